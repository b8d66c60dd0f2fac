//! Looks up a window's triplets, and finds the places that most of them agree on.

use overhear_analysis::peaks::Peak;

use super::triplets::{Density, Triplet, for_each_triplet};
use super::window::{Alignment, Window, tolerance_cents};
use crate::snapshot::{Stored, View};
use crate::store::postings::{self, Cell, Posting, Postings, Shape};

/// How far damage moves a gap between two peaks.
const GAP_TICKS: i32 = 6;
const PITCH_GRID_CENTS: f32 = 48.0;

/// One attempt at a window. The cheap ones come first, and most clips need no other.
#[derive(Clone, Copy)]
pub struct Stage {
    pub density: Density,
    /// The changes of tempo and pitch that it allows for.
    pub tempo_change: f32,
    pub pitch_change_cents: i32,
    /// Votes for places this close agree.
    pub grid_ticks: f32,
    /// It reads about this many postings at most, from the emptiest cells.
    pub budget: usize,
    /// How many places it proposes.
    pub places: usize,
}

/// A place that is worth weighing.
pub struct Guess<'a> {
    pub track: Stored<'a>,
    pub alignment: Alignment,
}

/// A query's triplet, and how far a stored one may differ from it.
struct Probe {
    triplet: Triplet,
    interval_slack: [i32; 2],
    pitch_slack: i32,
    length_ticks: (i32, i32),
}

impl Probe {
    fn new(triplet: Triplet, stage: &Stage) -> Self {
        let own = tolerance_cents(triplet.cents);
        let slack =
            |interval: i32| (0.7 * (own + tolerance_cents(triplet.cents + interval))) as i32 + 1;
        let stretch = (triplet.gaps[1] as f32 * stage.tempo_change) as i32 + GAP_TICKS;
        Self {
            triplet,
            interval_slack: triplet.intervals.map(slack),
            pitch_slack: stage.pitch_change_cents + own as i32 + 4,
            length_ticks: (triplet.gaps[1] - stretch, triplet.gaps[1] + stretch),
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

    #[inline]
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

/// One cell of one segment, to be searched for one probe.
struct Lookup<'a> {
    postings: &'a [Posting],
    cell: Cell,
    probe: u32,
    segment: u16,
    /// The share of its segment that the cell holds.
    share: f32,
}

struct Vote {
    /// The anchor, on the segment's timeline and in the query.
    segment_tick: u32,
    query_tick: u32,
    /// Where it is counted, on two grids that are half a step apart.
    boxes: [u32; 2],
    cents: i16,
    segment: u16,
    weight: u16,
}

pub fn guesses<'a>(view: &View<'a>, window: &Window<'_>, stage: &Stage) -> Vec<Guess<'a>> {
    let votes = collect_votes(view, window, &probes(window.peaks, stage), stage);
    let mask = (8 * votes.len()).next_power_of_two() - 1;
    let mut tallies = vec![0_u16; mask + 1];
    for vote in &votes {
        for tally in vote.boxes.map(|number| number as usize & mask) {
            tallies[tally] = tallies[tally].saturating_add(vote.weight);
        }
    }
    let support =
        |vote: &Vote, tallies: &[u16]| vote.boxes.map(|number| tallies[number as usize & mask]);
    let strength = |vote: &Vote| support(vote, &tallies).into_iter().max().unwrap_or(0);
    let mut ranked: Vec<(u16, u16, u32)> =
        (0..).zip(&votes).map(|(number, vote)| (strength(vote), vote.weight, number)).collect();
    // A vote that stands alone is nearly always chance.
    ranked.retain(|(strength, own, _)| strength > own);
    ranked.sort_unstable_by(|a, b| b.cmp(a));

    let mut guesses = Vec::new();
    for vote in ranked.iter().map(|(.., number)| &votes[*number as usize]) {
        let is_new = !support(vote, &tallies).contains(&0);
        vote.boxes.iter().for_each(|number| tallies[*number as usize & mask] = 0);
        let segment = &view.snapshot.segments[usize::from(vote.segment)];
        let slot = is_new.then(|| segment.slot_at(vote.segment_tick)).flatten();
        if let Some(slot) = slot.filter(|slot| view.allows(segment, *slot)) {
            let alignment = Alignment {
                query_tick: vote.query_tick.into(),
                track_tick: (vote.segment_tick - segment.slots()[slot].first_tick).into(),
                tempo: 1.0,
                cents: vote.cents.into(),
            };
            guesses.push(Guess { track: Stored { segment, slot }, alignment });
            if guesses.len() == stage.places {
                break;
            }
        }
    }
    guesses
}

fn probes(peaks: &[Peak], stage: &Stage) -> Vec<Probe> {
    let mut probes = Vec::new();
    for_each_triplet(peaks.iter().copied(), stage.density, |triplet| {
        probes.push(Probe::new(triplet, stage));
        // The peaks of a chord may have been stored in the other order.
        let Triplet { intervals: [a, b], gaps, .. } = triplet;
        if gaps[1] - gaps[0] <= GAP_TICKS / 2 {
            probes.push(Probe::new(Triplet { intervals: [b, a], ..triplet }, stage));
        }
    });
    probes
}

fn collect_votes(
    view: &View<'_>,
    window: &Window<'_>,
    probes: &[Probe],
    stage: &Stage,
) -> Vec<Vote> {
    let indexes: Vec<Postings<'_>> = view.snapshot.segments.iter().map(Postings::of).collect();
    let mut lookups = Vec::new();
    for (number, probe) in (0..).zip(probes) {
        Cell::for_each_in(&probe.shape(), |cell| {
            for (segment, index) in (0..).zip(&indexes) {
                let postings = index.in_cell(cell);
                if !postings.is_empty() {
                    let share = postings.len() as f32 / index.all.len() as f32;
                    lookups.push(Lookup { postings, cell, probe: number, segment, share });
                }
            }
        });
    }
    // Anchors crowd into about three octaves, which tells what part of a cell a look-up reads.
    let read_part = (2 * stage.pitch_change_cents + 40) as f32 / 3600.0;
    if lookups.iter().map(|lookup| lookup.postings.len() as f32).sum::<f32>() * read_part
        > stage.budget as f32
    {
        lookups.sort_unstable_by_key(|lookup| lookup.share.to_bits());
    }

    let middle = window.middle_tick();
    let (mut votes, mut read) = (Vec::<Vote>::new(), 0);
    for Lookup { postings, cell, probe, segment, .. } in lookups {
        let (probe, first_vote) = (&probes[probe as usize], votes.len());
        let own = probe.triplet;
        let to_middle = (middle - f64::from(own.tick)) as f32;
        for posting in postings::with_pitch(
            postings,
            own.cents - probe.pitch_slack..=own.cents + probe.pitch_slack,
        ) {
            read += 1;
            let stored = posting.triplet(cell);
            if probe.fits(&stored) {
                let tempo = (stored.gaps[1] as f32 + 0.5) / own.gaps[1] as f32;
                let tempo = tempo.clamp(1.0 - stage.tempo_change, 1.0 + stage.tempo_change);
                let off =
                    own.intervals[0] - stored.intervals[0] + own.intervals[1] - stored.intervals[1];
                let cents = own.cents - stored.cents + off / 3;
                let place = (f64::from(stored.tick) + f64::from(tempo * to_middle))
                    / f64::from(stage.grid_ticks);
                let key = if stage.pitch_change_cents > 0 {
                    cents as f32 / PITCH_GRID_CENTS + 64.25
                } else {
                    0.0
                };
                let boxes = [0.0, 0.5].map(|shift: f32| {
                    let number =
                        ((place + f64::from(shift)) as u64) << 32 | ((key + shift) as u64) << 17;
                    let number = number | u64::from(segment) << 1 | u64::from(shift > 0.0);
                    let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
                });
                votes.push(Vote {
                    segment_tick: stored.tick,
                    query_tick: own.tick,
                    boxes,
                    cents: cents as i16,
                    segment,
                    weight: 0,
                });
            }
        }
        // The rarer a triplet, the more it says.
        let found = (votes.len() - first_vote) as f32 + 2.0;
        let rarity = (indexes[usize::from(segment)].all.len() as f32).max(1e6) / found;
        let weight = (2.0 * rarity.log2() - 20.0).max(2.0) as u16;
        votes[first_vote..].iter_mut().for_each(|vote| vote.weight = weight);
        if read > stage.budget {
            break;
        }
    }
    votes
}
