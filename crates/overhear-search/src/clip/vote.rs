//! Finds the places that most of a window's triplets agree on.

use std::cmp::Reverse;

use overhear_analysis::peaks::Peak;
use overhear_store::Stored;
use overhear_store::segment::Segment;
use overhear_store::segment::postings::{Posting, Postings};

use super::library_size;
use super::lookup::{self, Found, Lookup};
use super::stage::Stage;
use super::window::Alignment;
use crate::view::View;

const PITCH_GRID_CENTS: i32 = 48;
/// Votes are counted a page of the timeline at a time, so that the tallies stay in the cache.
const PAGE_BITS: u32 = 18;

/// A place that is worth weighing.
pub struct Guess<'a> {
    pub track: Stored<'a>,
    pub alignment: Alignment,
    support: u16,
}

#[derive(Clone, Copy, Default)]
struct Vote {
    /// Where it puts the window's middle, on the segment's timeline.
    place: u32,
    /// From its anchor to there, in the track and in the query.
    track_ticks: i16,
    query_ticks: i16,
    cents: i16,
    weight: u16,
}

/// The places with most support from a window's peaks, best first.
pub fn guesses<'a>(
    view: &View<'a>,
    peaks: &[Peak],
    middle_tick: u32,
    stage: &Stage,
) -> Vec<Guess<'a>> {
    let indexes: Vec<Postings<'_>> = view.segments().iter().map(Postings::of).collect();
    let probes = lookup::probes(peaks, stage);
    let lookups = lookup::choose(&probes, &indexes, stage);
    let found = Vec::from_iter(indexes.iter().map(|index| Found::new(*index, &lookups)));

    // The rarer and the stronger a triplet, the more it says.
    let postings: usize = indexes.iter().map(|index| index.all.len()).sum();
    let weight = |(number, lookup): (usize, &Lookup<'_>)| {
        let count: usize = found.iter().map(|found| found.of(number).len()).sum();
        let rarity = (postings as f32).max(1e6) / (count as f32 + 2.0);
        (2.0 * (rarity * lookup.probe.promise.powf(0.7)).log2() - 17.0).max(2.0) as u16
    };
    let weights = Vec::from_iter(lookups.iter().enumerate().map(weight));

    let mut count = Count::new(view, stage, middle_tick);
    let (mut votes, mut sorted) = (Vec::new(), Vec::new());
    for (segment, found) in view.segments().iter().zip(found) {
        votes.clear();
        for (number, lookup) in lookups.iter().enumerate() {
            let vote =
                |posting: &Posting| vote(lookup, *posting, stage, middle_tick, weights[number]);
            votes.extend(found.of(number).iter().map(vote));
        }
        sort_into_pages(&votes, &mut sorted);
        for page in sorted.chunk_by(|a, b| a.place >> PAGE_BITS == b.place >> PAGE_BITS) {
            if page.len() >= stage.least_votes.into() {
                count.add_page(segment, page);
            }
        }
    }
    count.keep_best();
    count.guesses
}

#[inline(always)]
fn vote(
    lookup: &Lookup<'_>,
    posting: Posting,
    stage: &Stage,
    middle_tick: u32,
    weight: u16,
) -> Vote {
    let (own, stored) = (lookup.probe.triplet, posting.triplet(lookup.cell));
    let tempo = (stored.gaps[1] as f32 + 0.5) * (1.0 / own.gaps[1] as f32);
    let tempo = tempo.max(1.0 - stage.tempo_change).min(1.0 + stage.tempo_change);
    let query_ticks = middle_tick.wrapping_sub(own.tick) as i16;
    let track_ticks = (tempo * f32::from(query_ticks)) as i16;
    let off = own.intervals[0] - stored.intervals[0] + own.intervals[1] - stored.intervals[1];
    Vote {
        place: stored.tick.wrapping_add_signed(track_ticks.into()),
        track_ticks,
        query_ticks,
        cents: (own.cents - stored.cents + off / 3) as i16,
        weight,
    }
}

fn sort_into_pages(votes: &[Vote], sorted: &mut Vec<Vote>) {
    let page = |vote: &Vote| (vote.place >> PAGE_BITS) as usize;
    let pages = votes.iter().map(page).max().map_or(0, |last| last + 1);
    if votes.len() < pages / 8 {
        sorted.clear();
        sorted.extend(votes.iter().rev());
        return sorted.sort_by_key(page);
    }
    let mut ends = vec![0_u32; pages];
    votes.iter().for_each(|vote| ends[page(vote)] += 1);
    (1..ends.len()).for_each(|page| ends[page] += ends[page - 1]);
    sorted.resize(votes.len(), Vote::default());
    for vote in votes {
        ends[page(vote)] -= 1;
        sorted[ends[page(vote)] as usize] = *vote;
    }
}

/// Counts votes in boxes of time and pitch, on two grids that are half a step apart.
struct Count<'a, 'v> {
    view: &'v View<'a>,
    stage: &'v Stage,
    middle_tick: u32,
    pitches: usize,
    /// All zero between pages.
    tallies: Vec<u16>,
    boxes: Vec<[u32; 2]>,
    guesses: Vec<Guess<'a>>,
    /// The support that a further guess has to beat.
    to_beat: u16,
    places: usize,
}

impl<'a, 'v> Count<'a, 'v> {
    fn new(view: &'v View<'a>, stage: &'v Stage, middle_tick: u32) -> Self {
        let pitches =
            (2 * stage.pitch_change_cents as usize).div_ceil(PITCH_GRID_CENTS as usize) + 1;
        let tallies = vec![0; 2 * pitches * ((1 << PAGE_BITS) / stage.grid_ticks as usize + 2)];
        let places = (stage.places as f32 * library_size(view).powf(stage.growth)) as usize;
        Self {
            view,
            stage,
            middle_tick,
            pitches,
            tallies,
            boxes: Vec::new(),
            guesses: Vec::new(),
            to_beat: 0,
            places,
        }
    }

    fn add_page(&mut self, segment: &'a Segment, votes: &[Vote]) {
        let (half_steps_a_tick, pitches) =
            (2.0 / self.stage.grid_ticks as f32, self.pitches as i32);
        let boxes = |vote: &Vote| {
            let time = ((vote.place % (1 << PAGE_BITS)) as f32 * half_steps_a_tick) as i32;
            let pitch =
                (i32::from(vote.cents) + self.stage.pitch_change_cents) / (PITCH_GRID_CENTS / 2);
            let number = |grid: i32| {
                (time + grid) / 2 * pitches + ((pitch + grid) / 2).clamp(0, pitches - 1)
            };
            [2 * number(0) as u32, 2 * number(1) as u32 + 1]
        };
        self.boxes.clear();
        self.boxes.extend(votes.iter().map(boxes));
        let mut most = 0;
        for (vote, boxes) in votes.iter().zip(&self.boxes) {
            for number in boxes {
                let tally = &mut self.tallies[*number as usize];
                *tally = tally.saturating_add(vote.weight);
                most = most.max(*tally);
            }
        }
        if most > self.to_beat {
            self.propose(segment, votes);
        }
        self.boxes.as_flattened().iter().for_each(|number| self.tallies[*number as usize] = 0);
    }

    /// Gives each well supported box one guess, through its weightiest vote.
    fn propose(&mut self, segment: &'a Segment, votes: &[Vote]) {
        let mut ranked = Vec::new();
        for (vote, boxes) in votes.iter().zip(&self.boxes) {
            let support = self.tallies[boxes[0] as usize].max(self.tallies[boxes[1] as usize]);
            if support > self.to_beat.max((self.stage.least_votes - 1) * vote.weight) {
                ranked.push((support, vote, boxes.map(|number| number as usize)));
            }
        }
        ranked.sort_unstable_by_key(|(support, vote, _)| Reverse((*support, vote.weight)));
        for (support, vote, boxes) in ranked {
            let is_new = boxes
                .map(|number| std::mem::take(&mut self.tallies[number]))
                .iter()
                .all(|tally| *tally > 0);
            let anchor_tick = vote.place.wrapping_add_signed(-i32::from(vote.track_ticks));
            let slot =
                (is_new && support > self.to_beat).then(|| segment.slot_at(anchor_tick)).flatten();
            if let Some(slot) = slot.filter(|slot| self.view.allows(segment, *slot)) {
                let alignment = Alignment {
                    query_tick: f64::from(self.middle_tick) - f64::from(vote.query_ticks),
                    track_tick: (anchor_tick - segment.slots()[slot].first_tick).into(),
                    tempo: 1.0,
                    cents: vote.cents.into(),
                };
                self.guesses.push(Guess { track: Stored { segment, slot }, alignment, support });
                if self.guesses.len() >= 2 * self.places {
                    self.keep_best();
                }
            }
        }
    }

    fn keep_best(&mut self) {
        self.guesses.sort_by_key(|guess| Reverse(guess.support));
        self.to_beat =
            self.guesses.get(self.places).map_or(0, |first_dropped| first_dropped.support);
        self.guesses.truncate(self.places);
    }
}
