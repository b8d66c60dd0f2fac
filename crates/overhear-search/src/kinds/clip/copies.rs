//! Which indexed tracks share most of their sound, from their stored peaks alone.

use std::collections::BTreeMap;
use std::ops::Range;

use overhear_analysis::peaks::{Peak, TICKS_PER_SECOND};
use overhear_control::Control;
use overhear_store::segment::Column;
use overhear_store::{SegmentSet, Stored};

use super::follower::{Distortion, find_passages};
use super::parameters::{
    COPY_EXCERPT_TICKS, COPY_STAGE, MAX_MISSING_TICKS, MIN_PARTIAL_TICKS, MIN_VARIANT_SHARE,
    PARTIAL_COVERAGE, SAME_LENGTH_COVERAGE, SECOND, SPEED_COPY_STAGE, Stage, VARIANT_EXCERPTS,
    WHOLE_COPY_EXCERPTS, WHOLE_COVERAGE,
};
use super::passage::{Passage, TracedPassage};
use super::score::threshold;
use super::vote::{Candidate, candidates};
use super::window::{QueryWindow, stored_peaks};
use crate::Result;
use crate::view::View;

/// A quick shortlist for [`shared_sound`]. It looks up a few excerpts of `track`, and returns the
/// entries that pass `is_wanted` and match at least two of them.
pub fn possible_copies(
    view: &View<'_>,
    track: Stored<'_>,
    with_variants: bool,
    is_wanted: impl Fn(u64) -> bool,
) -> Vec<u64> {
    let search = |stage, count| matching_entries(view, track, stage, count, &is_wanted);
    match with_variants {
        false => search(COPY_STAGE, WHOLE_COPY_EXCERPTS),
        true => {
            [search(COPY_STAGE, VARIANT_EXCERPTS), search(SPEED_COPY_STAGE, WHOLE_COPY_EXCERPTS)]
                .concat()
        }
    }
}

fn matching_entries(
    view: &View<'_>,
    track: Stored<'_>,
    stage: Stage,
    excerpt_count: usize,
    is_wanted: impl Fn(u64) -> bool,
) -> Vec<u64> {
    let peaks = stored_peaks(track);
    let budget_postings = stage.budget_postings * view.segments().len() as f32;
    let stage = Stage { budget_postings, ..stage };
    let mut excerpts = Vec::new();
    // For each entry, its candidates, each with the number of its excerpt.
    let mut by_entry = BTreeMap::<u64, Vec<(usize, Candidate<'_>)>>::new();
    for number in 0..excerpt_count {
        // Excerpts are spaced by peaks and not by time, so that none falls in a silence.
        let Some(middle) = peaks.nth(peaks.len() * (number + 1) / (excerpt_count + 1)) else {
            break;
        };
        let start = middle.tick.saturating_sub(COPY_EXCERPT_TICKS / 2);
        let ticks = start..start + COPY_EXCERPT_TICKS;
        let excerpt: Vec<Peak> = peaks.during(ticks.clone()).collect();
        for candidate in candidates(view, &excerpt, start + COPY_EXCERPT_TICKS / 2, &stage) {
            if is_wanted(candidate.track.entry()) {
                by_entry.entry(candidate.track.entry()).or_default().push((number, candidate));
            }
        }
        excerpts.push((excerpt, ticks));
        // With one excerpt left, no entry can still match two.
        if by_entry.is_empty() && number + 2 == excerpt_count {
            break;
        }
    }
    let is_match = |(number, candidate): &(usize, Candidate<'_>)| {
        let (peaks, ticks) = &excerpts[*number];
        let window = QueryWindow::new(peaks, ticks.clone());
        window.verify(candidate.track, candidate.mapping).evidence >= threshold(view)
    };
    // Verifying costs more than voting, so it waits until an entry has votes from two excerpts.
    by_entry.retain(|_, candidates| {
        let by_excerpt = candidates.chunk_by(|a, b| a.0 == b.0);
        by_excerpt.clone().count() > 1
            && by_excerpt.filter(|candidates| candidates.iter().any(is_match)).nth(1).is_some()
    });
    by_entry.into_keys().collect()
}

/// A length of audio that counts only the seconds with a peak in them, and so no silence.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct AudibleLength {
    ticks: f64,
}

impl AudibleLength {
    pub fn of(track: Stored<'_>) -> Self {
        Self::of_peaks(stored_peaks(track).all())
    }

    fn of_peaks(peaks: impl Iterator<Item = Peak>) -> Self {
        let mut seconds = 0_u32;
        let mut previous = None;
        for peak in peaks {
            let second = Some(peak.tick / TICKS_PER_SECOND);
            seconds += u32::from(second != previous);
            previous = second;
        }
        Self { ticks: f64::from(seconds) * SECOND }
    }

    /// The length of the peaks that lie in any of the stretches.
    fn within<'a>(peaks: &[Peak], stretches: impl Iterator<Item = &'a Range<f64>> + Clone) -> Self {
        let is_within = |peak: &Peak| stretches.clone().any(|it| it.contains(&peak.tick.into()));
        Self::of_peaks(peaks.iter().copied().filter(is_within))
    }

    /// Whether this is enough of a track of length `whole` for a whole copy.
    pub fn covers(self, whole: Self) -> bool {
        self.ticks >= (WHOLE_COVERAGE * whole.ticks).max(whole.ticks - MAX_MISSING_TICKS)
    }
}

/// What two tracks share.
pub struct SharedSound {
    /// The strongest first. The first track is their query.
    pub passages: Vec<Passage>,
    /// The share of the peaks in them that agree.
    pub heard_share: f32,
    /// Whether one passage holds nearly all of both tracks.
    pub is_whole: bool,
    /// Whether it is too short to make one track a variant of the other.
    pub is_only_a_sample: bool,
}

/// `None` unless most of the shorter track is in the longer. It follows the longer through the shorter.
pub fn shared_sound(
    tracks: [Stored<'_>; 2],
    distortion: Distortion,
    control: &Control,
) -> Result<Option<SharedSound>> {
    for track in tracks {
        track.checked(Column::Peaks)?;
    }
    let [a, b] = tracks.map(|track| (AudibleLength::of(track), track));
    let is_first_shorter = a.0 <= b.0;
    let [(shorter_length, shorter), (longer_length, longer)] =
        if is_first_shorter { [a, b] } else { [b, a] };
    let shorter_peaks: Vec<Peak> = stored_peaks(shorter).all().collect();
    let longer_peaks: Vec<Peak> = stored_peaks(longer).all().collect();

    // An index of the one track, so that the cost does not grow with the library.
    let index = SegmentSet::of_peaks(longer.ticks(), longer.unchecked(Column::Peaks))?;
    let mut traced =
        find_passages(&View::of_all(&index), distortion, shorter_peaks.clone(), control)?;
    traced.retain(|traced| traced.heard_share >= MIN_VARIANT_SHARE);
    traced.sort_by(|a, b| b.passage.evidence.total_cmp(&a.passage.evidence));
    let heard_share = mean_heard_share(&traced);
    let mut passages: Vec<Passage> = traced.into_iter().map(|traced| traced.passage).collect();

    // One track may repeat a loop that the other has only once, so both sides are measured.
    let shared = |passages: &[Passage]| {
        let in_shorter =
            AudibleLength::within(&shorter_peaks, passages.iter().map(|p| &p.query_ticks));
        let in_longer =
            AudibleLength::within(&longer_peaks, passages.iter().map(|p| &p.track_ticks));
        AudibleLength { ticks: in_shorter.ticks.min(in_longer.ticks) }
    };
    let shared_ticks = shared(&passages).ticks;
    let is_as_long = shorter_length.covers(longer_length);
    let coverage = if is_as_long { SAME_LENGTH_COVERAGE } else { PARTIAL_COVERAGE };
    if passages.is_empty() || shared_ticks < coverage * shorter_length.ticks {
        return Ok(None);
    }
    let is_whole = passages.chunks(1).any(|single| shared(single).covers(longer_length));
    if !is_first_shorter {
        passages.iter_mut().for_each(Passage::reverse);
    }
    let is_only_a_sample = !is_whole && shared_ticks < MIN_PARTIAL_TICKS;
    Ok(Some(SharedSound { passages, heard_share, is_whole, is_only_a_sample }))
}

/// Weighted by the passages' lengths.
fn mean_heard_share(traced: &[TracedPassage]) -> f32 {
    let ticks =
        |it: &TracedPassage| (it.passage.query_ticks.end - it.passage.query_ticks.start) as f32;
    let heard: f32 = traced.iter().map(|it| it.heard_share * ticks(it)).sum();
    heard / traced.iter().map(ticks).sum::<f32>()
}
