//! Chooses what to read of the index for a window, within a stage's budget, and reads it.
//!
//! The index files triplets of peaks in cells, by their shape. Distortion may have moved a query's
//! triplet to a neighbouring cell, so each triplet can need several look-ups.

use fearless_simd::dispatch;
use overhear_analysis::peaks::Peak;
use overhear_store::segment::postings::{self, Cell, Posting, Postings, Shape};
use overhear_store::segment::triplets::{Triplet, for_each_triplet};

use super::parameters::{
    ANCHOR_MARGIN_CENTS, ANCHOR_RANGE_CENTS, GAP_TOLERANCE_TICKS, INTERVAL_TOLERANCE_SHARE,
    LOG_CHANCE_PER_WEAKNESS, NEIGHBOUR_CELL_CHANCE, SEEK_COST_POSTINGS, SEGMENT_POSTINGS, Stage,
};
use super::window::tolerance_cents;

/// Postings are tested this many at a time, in vector lanes.
const CHUNK_POSTINGS: usize = 256;

/// A query's triplet, and how far a stored one may differ from it.
pub struct Probe {
    pub triplet: Triplet,
    /// Roughly how likely it is to be in the index, relative to the strongest triplets.
    pub stored_chance: f32,
    anchor_tolerance_cents: i32,
    interval_tolerance_cents: [i32; 2],
    /// The limits on the time from a stored triplet's anchor to its last peak.
    min_length_ticks: i32,
    max_length_ticks: i32,
}

impl Probe {
    fn new(triplet: Triplet, weakness: u32, stage: &Stage) -> Self {
        let anchor_tolerance = tolerance_cents(triplet.cents);
        let interval_tolerance = |interval: i32| {
            let both = anchor_tolerance + tolerance_cents(triplet.cents + interval);
            (INTERVAL_TOLERANCE_SHARE * both) as i32 + 1
        };
        let length = triplet.gaps[1];
        let stretch = (length as f32 * stage.tempo_change) as i32 + GAP_TOLERANCE_TICKS;
        Self {
            triplet,
            stored_chance: (-LOG_CHANCE_PER_WEAKNESS * weakness as f32).exp(),
            anchor_tolerance_cents: stage.pitch_change_cents
                + anchor_tolerance as i32
                + ANCHOR_MARGIN_CENTS,
            interval_tolerance_cents: triplet.intervals.map(interval_tolerance),
            min_length_ticks: length - stretch,
            max_length_ticks: length + stretch,
        }
    }

    /// The shapes whose cells are looked up. In time it allows half the tolerance of `matches`.
    fn shape(&self) -> Shape {
        let Triplet { intervals, gaps, .. } = self.triplet;
        let (tolerances, slack_ticks) = (self.interval_tolerance_cents, GAP_TOLERANCE_TICKS / 2);
        let ratio = |error: i32| (gaps[0] + error) as f32 / gaps[1] as f32;
        Shape {
            intervals: [0, 1].map(|n| intervals[n] - tolerances[n]..=intervals[n] + tolerances[n]),
            ratio: ratio(-slack_ticks)..=ratio(slack_ticks),
            length_ticks: self.min_length_ticks + slack_ticks..=self.max_length_ticks - slack_ticks,
        }
    }

    /// It has no branches, so that the compiler can vectorise a loop over it.
    #[inline(always)]
    fn matches(&self, stored: &Triplet) -> bool {
        let query = &self.triplet;
        ((stored.intervals[0] - query.intervals[0]).abs() <= self.interval_tolerance_cents[0])
            & ((stored.intervals[1] - query.intervals[1]).abs() <= self.interval_tolerance_cents[1])
            & (self.min_length_ticks <= stored.gaps[1])
            & (stored.gaps[1] <= self.max_length_ticks)
            & ((stored.gaps[0] * query.gaps[1] - query.gaps[0] * stored.gaps[1]).abs()
                <= GAP_TOLERANCE_TICKS * query.gaps[1])
    }
}

/// A probe for each triplet of `peaks`, which must be in order of time.
pub fn probes(peaks: &[Peak], stage: &Stage) -> Vec<Probe> {
    let mut probes = Vec::new();
    for_each_triplet(peaks.iter().copied(), stage.density, |triplet, weakness| {
        probes.push(Probe::new(triplet, weakness, stage));
        // Two peaks of one chord may have been stored in the other order.
        let Triplet { intervals: [a, b], gaps, .. } = triplet;
        if gaps[1] - gaps[0] <= GAP_TOLERANCE_TICKS / 2 {
            probes.push(Probe::new(Triplet { intervals: [b, a], ..triplet }, weakness, stage));
        }
    });
    probes
}

/// The search of one cell, in every segment, for one probe.
pub struct Lookup<'a> {
    pub probe: &'a Probe,
    pub cell: Cell,
    cost_postings: f32,
    /// Its cost divided by its chance of finding the match.
    cost_per_chance: f32,
}

/// The look-ups with the best chances for their cost, up to the stage's budget. In a large library
/// they are those of the rare triplets.
pub fn choose<'a>(probes: &'a [Probe], indexes: &[Postings<'_>], stage: &Stage) -> Vec<Lookup<'a>> {
    // The cost is that of a fully merged library, so that merging changes no result.
    let postings: usize = indexes.iter().map(|index| index.all.len()).sum();
    let seek_cost = SEEK_COST_POSTINGS * (postings as f32 / SEGMENT_POSTINGS).max(1.0);
    let mut lookups = Vec::new();
    for probe in probes {
        let read_share = 2.0 * probe.anchor_tolerance_cents as f32 / ANCHOR_RANGE_CENTS;
        let own_cell = Cell::of(&probe.triplet);
        Cell::for_each_in(&probe.shape(), |cell| {
            let size: usize = indexes.iter().map(|index| index.in_cell(cell).len()).sum();
            let cost = size as f32 * read_share + seek_cost;
            let cell_chance = if cell == own_cell { 1.0 } else { NEIGHBOUR_CELL_CHANCE };
            if size > 0 {
                let cost_per_chance = cost / (probe.stored_chance * cell_chance);
                lookups.push(Lookup { probe, cell, cost_postings: cost, cost_per_chance });
            }
        });
    }
    let mut budget = stage.budget_postings;
    if lookups.iter().map(|lookup| lookup.cost_postings).sum::<f32>() > budget {
        // Positive floats sort as their bits do.
        lookups.sort_unstable_by_key(|lookup| lookup.cost_per_chance.to_bits());
        lookups.retain(|lookup| {
            let is_affordable = budget > 0.0;
            budget -= lookup.cost_postings;
            is_affordable
        });
    }
    lookups
}

/// For each look-up, the postings of one segment that match its probe.
pub struct MatchingPostings {
    postings: Vec<Posting>,
    /// Where each look-up's postings start, and where those of the last one end.
    starts: Vec<usize>,
}

impl MatchingPostings {
    pub fn read(index: Postings<'_>, lookups: &[Lookup<'_>]) -> Self {
        let mut matching = Self { postings: Vec::new(), starts: vec![0] };
        for batch in lookups.chunks(postings::SEEKS_AT_ONCE) {
            let wanted = batch.iter().map(|Lookup { probe, cell, .. }| {
                let (cents, tolerance) = (probe.triplet.cents, probe.anchor_tolerance_cents);
                (index.in_cell(*cell), cents - tolerance..=cents + tolerance)
            });
            for (lookup, run) in batch.iter().zip(postings::with_pitches(wanted)) {
                run.chunks(CHUNK_POSTINGS).for_each(|chunk| matching.add(lookup, chunk));
                matching.starts.push(matching.postings.len());
            }
        }
        matching
    }

    /// Those of the look-up with this index.
    pub fn of(&self, lookup: usize) -> &[Posting] {
        &self.postings[self.starts[lookup]..self.starts[lookup + 1]]
    }

    /// Adds the postings that match. It does not branch on each, since the CPU could not predict that.
    fn add(&mut self, lookup: &Lookup<'_>, chunk: &[Posting]) {
        let mut matches = [false; CHUNK_POSTINGS];
        dispatch!(overhear_simd::level(), _simd => {
            for at in 0..chunk.len().min(CHUNK_POSTINGS) {
                matches[at] = lookup.probe.matches(&chunk[at].triplet(lookup.cell));
            }
        });
        let mut kept = self.postings.len();
        self.postings.extend_from_slice(chunk);
        for (posting, matches) in chunk.iter().zip(matches) {
            self.postings[kept] = *posting;
            kept += usize::from(matches);
        }
        self.postings.truncate(kept);
    }
}
