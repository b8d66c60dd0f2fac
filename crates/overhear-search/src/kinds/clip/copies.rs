//! Whether two indexed tracks are the same recording, from their stored peaks alone.

use std::collections::BTreeMap;
use std::ops::Range;

use overhear_analysis::peaks::{Peak, TICKS_PER_SECOND};
use overhear_control::Control;
use overhear_store::segment::Column;
use overhear_store::{SegmentSet, Stored};

use super::follower::{Distortion, find_passages};
use super::parameters::{
    COPY_EXCERPT_TICKS, COPY_STAGE, MAX_COPY_CENTS, MAX_COPY_TEMPO_CHANGE, MAX_MISSING_TICKS,
    MIN_COPY_SHARE, MIN_PARTIAL_TICKS, PARTIAL_COVERAGE, SECOND, Stage, WHOLE_COVERAGE,
};
use super::passage::{Passage, TracedPassage};
use super::score::threshold;
use super::vote::{Candidate, candidates};
use super::window::{QueryWindow, stored_peaks};
use crate::Result;
use crate::view::View;

/// How one track is a copy of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CopyKind {
    /// All of each is in the other.
    Whole,
    /// The shorter is an excerpt or an edit of the longer.
    Partial,
}

/// A quick shortlist for [`copy_kind`]. It looks up `excerpt_count` excerpts of `track`, and returns
/// the entries that pass `is_wanted` and match at least two of them.
pub fn possible_copies(
    view: &View<'_>,
    track: Stored<'_>,
    excerpt_count: usize,
    is_wanted: impl Fn(u64) -> bool,
) -> Vec<u64> {
    let peaks = stored_peaks(track);
    let budget_postings = COPY_STAGE.budget_postings * view.segments().len() as f32;
    let stage = Stage { budget_postings, ..COPY_STAGE };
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

/// Whether the two tracks are copies, and of which kind. It follows the longer through the shorter.
pub fn copy_kind(tracks: [Stored<'_>; 2], control: &Control) -> Result<Option<CopyKind>> {
    for track in tracks {
        track.checked(Column::Peaks)?;
    }
    let [a, b] = tracks.map(|track| (AudibleLength::of(track), track));
    let [(shorter_length, shorter), (longer_length, longer)] =
        if a.0 <= b.0 { [a, b] } else { [b, a] };
    let shorter_peaks: Vec<Peak> = stored_peaks(shorter).all().collect();
    let longer_peaks: Vec<Peak> = stored_peaks(longer).all().collect();

    // An index of the one track, so that the cost does not grow with the library.
    let index = SegmentSet::of_peaks(longer.ticks(), longer.unchecked(Column::Peaks))?;
    let traced =
        find_passages(&View::of_all(&index), Distortion::Codec, shorter_peaks.clone(), control)?;
    let passages: Vec<Passage> =
        traced.into_iter().filter(is_copied).map(|traced| traced.passage).collect();

    // One track may repeat a loop that the other has only once, so both sides are measured.
    let shared = |passages: &[Passage]| {
        let in_shorter =
            AudibleLength::within(&shorter_peaks, passages.iter().map(|p| &p.query_ticks));
        let in_longer =
            AudibleLength::within(&longer_peaks, passages.iter().map(|p| &p.track_ticks));
        AudibleLength { ticks: in_shorter.ticks.min(in_longer.ticks) }
    };
    let min_partial_ticks = (PARTIAL_COVERAGE * shorter_length.ticks).max(MIN_PARTIAL_TICKS);
    Ok(if passages.chunks(1).any(|single| shared(single).covers(longer_length)) {
        Some(CopyKind::Whole)
    } else if shared(&passages).ticks >= min_partial_ticks {
        Some(CopyKind::Partial)
    } else {
        None
    })
}

/// Whether a passage differs from the track by no more than a codec would make it.
fn is_copied(TracedPassage { passage, heard_share, .. }: &TracedPassage) -> bool {
    f64::from(*heard_share) >= MIN_COPY_SHARE
        && (passage.tempo() - 1.0).abs() < MAX_COPY_TEMPO_CHANGE
        && passage.cents.abs() < MAX_COPY_CENTS
}
