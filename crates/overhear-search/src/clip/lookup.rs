//! Chooses what to read of the index for a window, within a stage's budget, and reads it.

use fearless_simd::dispatch;
use overhear_analysis::peaks::Peak;
use overhear_store::segment::postings::{self, Cell, Posting, Postings, Shape};
use overhear_store::segment::triplets::{Triplet, for_each_triplet};

use super::stage::Stage;
use super::window::tolerance_cents;

/// How far damage moves a gap between two peaks.
const GAP_TICKS: i32 = 6;
/// Finding a run of postings in one segment costs as much as reading this many.
const SEEK_POSTINGS: f32 = 100.0;
/// Postings are tested this many at a time, in vector lanes.
const CHUNK_POSTINGS: usize = 256;
/// For each step of a triplet's weakness.
const PROMISE_LOST: f32 = 0.1;
/// Damage seldom moves a triplet out of its own cell.
const NEIGHBOUR_CHANCE: f32 = 0.25;
/// Anchors crowd into about three octaves, which tells what part of a cell a look-up reads.
const CROWDED_CENTS: f32 = 3600.0;

/// A query's triplet, and how far a stored one may differ from it.
pub struct Probe {
    pub triplet: Triplet,
    pitch_slack: i32,
    interval_slack: [i32; 2],
    length_ticks: (i32, i32),
    /// Roughly how likely it is to be stored, beside the strongest triplets.
    pub promise: f32,
}

impl Probe {
    fn new(triplet: Triplet, weakness: u32, stage: &Stage) -> Self {
        let own = tolerance_cents(triplet.cents);
        let slack =
            |interval: i32| (0.7 * (own + tolerance_cents(triplet.cents + interval))) as i32 + 1;
        let stretch = (triplet.gaps[1] as f32 * stage.tempo_change) as i32 + GAP_TICKS;
        Self {
            triplet,
            interval_slack: triplet.intervals.map(slack),
            pitch_slack: stage.pitch_change_cents + own as i32 + 4,
            length_ticks: (triplet.gaps[1] - stretch, triplet.gaps[1] + stretch),
            promise: (-PROMISE_LOST * weakness as f32).exp(),
        }
    }

    fn shape(&self) -> Shape {
        let Triplet { intervals, gaps, .. } = self.triplet;
        let ratio = |off: i32| (gaps[0] + off) as f32 / gaps[1] as f32;
        Shape {
            intervals: [0, 1].map(|n| {
                intervals[n] - self.interval_slack[n]..=intervals[n] + self.interval_slack[n]
            }),
            ratio: ratio(-GAP_TICKS / 2)..=ratio(GAP_TICKS / 2),
            length_ticks: self.length_ticks.0 + GAP_TICKS / 2..=self.length_ticks.1 - GAP_TICKS / 2,
        }
    }

    #[inline(always)]
    fn fits(&self, stored: &Triplet) -> bool {
        let own = &self.triplet;
        ((stored.intervals[0] - own.intervals[0]).abs() <= self.interval_slack[0])
            & ((stored.intervals[1] - own.intervals[1]).abs() <= self.interval_slack[1])
            & (self.length_ticks.0 <= stored.gaps[1])
            & (stored.gaps[1] <= self.length_ticks.1)
            & ((stored.gaps[0] * own.gaps[1] - own.gaps[0] * stored.gaps[1]).abs()
                <= GAP_TICKS * own.gaps[1])
    }
}

/// The peaks must be in order of time.
pub fn probes(peaks: &[Peak], stage: &Stage) -> Vec<Probe> {
    let mut probes = Vec::new();
    for_each_triplet(peaks.iter().copied(), stage.density, |triplet, weakness| {
        probes.push(Probe::new(triplet, weakness, stage));
        // The peaks of a chord may have been stored in the other order.
        let Triplet { intervals: [a, b], gaps, .. } = triplet;
        if gaps[1] - gaps[0] <= GAP_TICKS / 2 {
            probes.push(Probe::new(Triplet { intervals: [b, a], ..triplet }, weakness, stage));
        }
    });
    probes
}

/// One cell of every segment, to be searched for one probe.
pub struct Lookup<'a> {
    pub probe: &'a Probe,
    pub cell: Cell,
    /// In postings.
    cost: f32,
    /// Its cost over its chance of holding the match.
    price: f32,
}

/// The look-ups that promise most for their cost. In a large library those are the rare triplets.
pub fn choose<'a>(probes: &'a [Probe], indexes: &[Postings<'_>], stage: &Stage) -> Vec<Lookup<'a>> {
    let mut lookups = Vec::new();
    for probe in probes {
        let (read_part, own_cell) =
            (2.0 * probe.pitch_slack as f32 / CROWDED_CENTS, Cell::of(&probe.triplet));
        Cell::for_each_in(&probe.shape(), |cell| {
            let sizes =
                indexes.iter().map(|index| index.in_cell(cell).len()).filter(|size| *size > 0);
            let cost: f32 = sizes.map(|size| size as f32 * read_part + SEEK_POSTINGS).sum();
            let chance = probe.promise * if cell == own_cell { 1.0 } else { NEIGHBOUR_CHANCE };
            lookups.extend((cost > 0.0).then_some(Lookup {
                probe,
                cell,
                cost,
                price: cost / chance,
            }));
        });
    }
    let mut left = stage.budget;
    if lookups.iter().map(|lookup| lookup.cost).sum::<f32>() > left {
        lookups.sort_unstable_by_key(|lookup| lookup.price.to_bits());
        lookups.retain(|lookup| {
            let is_affordable = left > 0.0;
            left -= lookup.cost;
            is_affordable
        });
    }
    lookups
}

/// The postings of one segment that fit each look-up.
pub struct Found {
    postings: Vec<Posting>,
    /// Where each look-up's start, and where the last one's end.
    starts: Vec<usize>,
}

impl Found {
    pub fn new(index: Postings<'_>, lookups: &[Lookup<'_>]) -> Self {
        let mut found = Self { postings: Vec::new(), starts: vec![0] };
        for batch in lookups.chunks(postings::SEEKS_AT_ONCE) {
            let wanted = batch.iter().map(|Lookup { probe, cell, .. }| {
                let cents = probe.triplet.cents;
                (index.in_cell(*cell), cents - probe.pitch_slack..=cents + probe.pitch_slack)
            });
            for (lookup, run) in batch.iter().zip(postings::with_pitches(wanted)) {
                run.chunks(CHUNK_POSTINGS).for_each(|chunk| found.keep_fitting(lookup, chunk));
                found.starts.push(found.postings.len());
            }
        }
        found
    }

    pub fn of(&self, lookup: usize) -> &[Posting] {
        &self.postings[self.starts[lookup]..self.starts[lookup + 1]]
    }

    /// Without a branch for each posting, since which of them fit is a toss-up.
    fn keep_fitting(&mut self, lookup: &Lookup<'_>, chunk: &[Posting]) {
        let (mut fits, mut kept) = ([false; CHUNK_POSTINGS], self.postings.len());
        dispatch!(overhear_simd::level(), _simd => {
            for at in 0..chunk.len().min(CHUNK_POSTINGS) {
                fits[at] = lookup.probe.fits(&chunk[at].triplet(lookup.cell));
            }
        });
        self.postings.extend_from_slice(chunk);
        for (posting, fits) in chunk.iter().zip(fits) {
            self.postings[kept] = *posting;
            kept += usize::from(fits);
        }
        self.postings.truncate(kept);
    }
}
