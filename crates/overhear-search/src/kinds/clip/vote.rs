//! Finds the places that most of a window's triplets agree on, as a Hough transform does.
//!
//! Each matching posting votes for a time in the library and a change of pitch. The tracks of a
//! segment lie end to end on one timeline, so a time also names a track.

use std::cmp::Reverse;

use overhear_analysis::peaks::Peak;
use overhear_store::Stored;
use overhear_store::segment::Segment;
use overhear_store::segment::postings::{Posting, Postings};

use super::lookup::{self, Lookup, MatchingPostings};
use super::mapping::Mapping;
use super::parameters::{
    CHANCE_EXPONENT, MAX_VOTING_REACH_TICKS, MIN_RARITY_POSTINGS, MIN_WEIGHT, PITCH_GRID_CENTS,
    RARITY_PSEUDOCOUNT, Stage, WEIGHT_OFFSET, WEIGHT_PER_RARITY_BIT,
};
use super::score::library_size;
use crate::view::View;

/// Votes are counted one page of the timeline at a time, so that the histogram stays in the cache.
/// A page has 2 to this power ticks.
const PAGE_BITS: u32 = 18;

/// A place that has enough votes to be worth verifying.
pub struct Candidate<'a> {
    pub track: Stored<'a>,
    /// It has the stage's tempo until it is verified.
    pub mapping: Mapping,
    /// The sum of its votes' weights.
    support: u16,
}

#[derive(Clone, Copy, Default)]
struct Vote {
    /// Where it puts the window's middle, on the segment's timeline.
    tick: u32,
    /// The time from its triplet's anchor to the window's middle, in the track.
    track_ticks: i16,
    /// The same time in the query.
    query_ticks: i16,
    /// How far the query's pitch is above the track's.
    cents: i16,
    weight: u16,
}

/// The candidates for a window with these peaks and this middle. The best supported comes first.
pub fn candidates<'a>(
    view: &View<'a>,
    peaks: &[Peak],
    middle_tick: u32,
    stage: &Stage,
) -> Vec<Candidate<'a>> {
    let indexes: Vec<Postings<'_>> = view.segments().iter().map(Postings::of).collect();
    let probes = match stage.tempo {
        1.0 => lookup::probes(peaks, stage),
        tempo => lookup::probes(&at_tracks_tempo(peaks, middle_tick, tempo), stage),
    };
    let lookups = lookup::choose(&probes, &indexes, stage);
    let by_segment: Vec<_> =
        indexes.iter().map(|index| MatchingPostings::read(*index, &lookups)).collect();

    // A rare and strong triplet says most. Rarity is counted over all segments, so that a result
    // does not depend on how they happen to be merged.
    let postings: usize = indexes.iter().map(|index| index.all.len()).sum();
    let weight = |(number, lookup): (usize, &Lookup<'_>)| {
        let count: usize = by_segment.iter().map(|matching| matching.of(number).len()).sum();
        let rarity =
            (postings as f32).max(MIN_RARITY_POSTINGS) / (count as f32 + RARITY_PSEUDOCOUNT);
        let bits = (rarity * lookup.probe.stored_chance.powf(CHANCE_EXPONENT)).log2();
        (WEIGHT_PER_RARITY_BIT * bits - WEIGHT_OFFSET).max(MIN_WEIGHT) as u16
    };
    let weights: Vec<u16> = lookups.iter().enumerate().map(weight).collect();

    let mut counter = VoteCounter::new(view, stage, middle_tick);
    let (mut votes, mut sorted) = (Vec::new(), Vec::new());
    for (segment, matching) in view.segments().iter().zip(by_segment) {
        votes.clear();
        for (number, lookup) in lookups.iter().enumerate() {
            let vote = |posting: &Posting| {
                Vote::new(lookup, *posting, stage, middle_tick, weights[number])
            };
            votes.extend(matching.of(number).iter().map(vote));
        }
        sort_by_page(&votes, &mut sorted);
        for page in sorted.chunk_by(|a, b| a.page() == b.page()) {
            if page.len() >= stage.min_votes.into() {
                counter.count_page(segment, page);
            }
        }
    }
    counter.keep_best();
    counter.candidates
}

/// The peaks as they would be without a change of tempo. The middle stays where it is, and their ticks
/// may wrap round below 0.
fn at_tracks_tempo(peaks: &[Peak], middle_tick: u32, tempo: f32) -> Vec<Peak> {
    let rescale = |peak: &Peak| {
        let ticks = (tempo * peak.tick.wrapping_sub(middle_tick) as i32 as f32) as i32;
        // A peak is ranked within a fixed time, which holds more of a faster track.
        let rank = ((f32::from(peak.rank) + 0.5) / tempo) as u8;
        let tick = middle_tick.wrapping_add_signed(ticks);
        (ticks.abs() <= MAX_VOTING_REACH_TICKS).then_some(Peak { tick, rank, ..*peak })
    };
    peaks.iter().filter_map(rescale).collect()
}

impl Vote {
    #[inline(always)]
    fn new(
        lookup: &Lookup<'_>,
        posting: Posting,
        stage: &Stage,
        middle_tick: u32,
        weight: u16,
    ) -> Self {
        let (query, stored) = (lookup.probe.triplet, posting.triplet(lookup.cell));
        let tempo = (stored.gaps[1] as f32 + 0.5) * (1.0 / query.gaps[1] as f32);
        let tempo = tempo.max(1.0 - stage.tempo_change).min(1.0 + stage.tempo_change);
        let query_ticks = middle_tick.wrapping_sub(query.tick) as i16;
        let track_ticks = (tempo * f32::from(query_ticks)) as i16;
        let interval_errors =
            query.intervals[0] - stored.intervals[0] + query.intervals[1] - stored.intervals[1];
        Self {
            tick: stored.tick.wrapping_add_signed(track_ticks.into()),
            track_ticks,
            query_ticks,
            // The mean over the triplet's three peaks.
            cents: (query.cents - stored.cents + interval_errors / 3) as i16,
            weight,
        }
    }

    #[inline(always)]
    fn page(&self) -> usize {
        (self.tick >> PAGE_BITS) as usize
    }
}

/// A counting sort, or a comparison sort if most pages have no vote. Both give the same order.
fn sort_by_page(votes: &[Vote], sorted: &mut Vec<Vote>) {
    let pages = votes.iter().map(Vote::page).max().map_or(0, |last| last + 1);
    if votes.len() < pages / 8 {
        sorted.clear();
        sorted.extend(votes.iter().rev());
        return sorted.sort_by_key(Vote::page);
    }
    let mut ends = vec![0_u32; pages];
    votes.iter().for_each(|vote| ends[vote.page()] += 1);
    (1..ends.len()).for_each(|page| ends[page] += ends[page - 1]);
    sorted.resize(votes.len(), Vote::default());
    for vote in votes {
        ends[vote.page()] -= 1;
        sorted[ends[vote.page()] as usize] = *vote;
    }
}

/// Counts votes in bins of time and pitch, and keeps the best candidates. There are two grids of
/// bins, half a step apart, so that a bin's edge splits the votes for a place in only one of them.
struct VoteCounter<'a, 'v> {
    view: &'v View<'a>,
    stage: &'v Stage,
    middle_tick: u32,
    pitch_bins: usize,
    /// The two grids, interleaved. It is all zero between pages.
    histogram: Vec<u16>,
    /// For each vote of the current page, its bin in each grid.
    bins: Vec<[u32; 2]>,
    candidates: Vec<Candidate<'a>>,
    max_candidates: usize,
    /// A further candidate needs more support than this.
    support_to_beat: u16,
}

impl<'a, 'v> VoteCounter<'a, 'v> {
    fn new(view: &'v View<'a>, stage: &'v Stage, middle_tick: u32) -> Self {
        let pitch_bins =
            (2 * stage.pitch_change_cents as usize).div_ceil(PITCH_GRID_CENTS as usize) + 1;
        let time_bins = (1 << PAGE_BITS) / stage.grid_ticks as usize + 3;
        let growth = library_size(view).powf(stage.candidate_growth);
        Self {
            view,
            stage,
            middle_tick,
            pitch_bins,
            histogram: vec![0; 2 * pitch_bins * time_bins],
            bins: Vec::new(),
            candidates: Vec::new(),
            max_candidates: (stage.candidates as f32 * growth) as usize,
            support_to_beat: 0,
        }
    }

    fn count_page(&mut self, segment: &'a Segment, votes: &[Vote]) {
        let half_steps_per_tick = 2.0 / self.stage.grid_ticks as f32;
        // Tracks start on the grid, so a track's bins are the same wherever it lies in a segment.
        let page_tick = (votes[0].page() as u32) << PAGE_BITS;
        let first_tick = page_tick - page_tick % self.stage.grid_ticks;
        let pitch_bins = self.pitch_bins as i32;
        let bins_of = |vote: &Vote| {
            // Both are in half steps of the grid.
            let time = (((vote.tick - first_tick) as f32 + 0.5) * half_steps_per_tick) as i32;
            let pitch =
                (i32::from(vote.cents) + self.stage.pitch_change_cents) / (PITCH_GRID_CENTS / 2);
            let bin = |grid: i32| {
                (time + grid) / 2 * pitch_bins + ((pitch + grid) / 2).clamp(0, pitch_bins - 1)
            };
            [2 * bin(0) as u32, 2 * bin(1) as u32 + 1]
        };
        self.bins.clear();
        self.bins.extend(votes.iter().map(bins_of));
        let mut best_support = 0;
        for (vote, bins) in votes.iter().zip(&self.bins) {
            for bin in bins {
                let support = &mut self.histogram[*bin as usize];
                *support = support.saturating_add(vote.weight);
                best_support = best_support.max(*support);
            }
        }
        if best_support > self.support_to_beat {
            self.add_candidates(segment, votes);
        }
        self.bins.as_flattened().iter().for_each(|bin| self.histogram[*bin as usize] = 0);
    }

    /// Makes one candidate for each well supported bin, from the heaviest vote in it.
    fn add_candidates(&mut self, segment: &'a Segment, votes: &[Vote]) {
        let mut ranked = Vec::new();
        for (vote, bins) in votes.iter().zip(&self.bins) {
            let bins = bins.map(|bin| bin as usize);
            let support = self.histogram[bins[0]].max(self.histogram[bins[1]]);
            if support > self.support_to_beat.max((self.stage.min_votes - 1) * vote.weight) {
                ranked.push((support, vote, bins));
            }
        }
        ranked.sort_unstable_by_key(|(support, vote, _)| Reverse((*support, vote.weight)));
        for (support, vote, bins) in ranked {
            // Emptying the bins stops the other votes in them from giving the same candidate again.
            let supports = bins.map(|bin| std::mem::take(&mut self.histogram[bin]));
            if supports.contains(&0) || support <= self.support_to_beat {
                continue;
            }
            let anchor_tick = vote.tick.wrapping_add_signed(-i32::from(vote.track_ticks));
            let Some(slot) = segment.slot_at(anchor_tick) else { continue };
            if !self.view.allows(segment, slot) {
                continue;
            }
            let mapping = Mapping {
                query_tick: f64::from(self.middle_tick)
                    - f64::from(f32::from(vote.query_ticks) / self.stage.tempo),
                track_tick: (anchor_tick - segment.slots()[slot].first_tick).into(),
                tempo: self.stage.tempo.into(),
                cents: vote.cents.into(),
            };
            self.candidates.push(Candidate { track: Stored { segment, slot }, mapping, support });
            if self.candidates.len() >= 2 * self.max_candidates {
                self.keep_best();
            }
        }
    }

    fn keep_best(&mut self) {
        self.candidates.sort_by_key(|candidate| Reverse(candidate.support));
        let first_dropped = self.candidates.get(self.max_candidates);
        self.support_to_beat = first_dropped.map_or(0, |candidate| candidate.support);
        self.candidates.truncate(self.max_candidates);
    }
}
