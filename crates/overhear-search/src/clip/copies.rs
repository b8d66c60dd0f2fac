//! Whether two indexed tracks are the same recording, from their stored peaks alone.

use std::collections::BTreeMap;
use std::ops::Range;

use overhear_analysis::peaks::{Peak, TICKS_PER_SECOND};
use overhear_store::segment::Column;
use overhear_store::{SegmentSet, Stored};

use super::stage::Stage;
use super::vote::{Guess, guesses};
use super::window::Window;
use super::{Expect, Follower, Passage, UNCHANGED, peaks_of, threshold};
use crate::Result;
use crate::view::View;

const SECOND: f64 = TICKS_PER_SECOND as f64;
const PROBE_TICKS: u32 = 4 * TICKS_PER_SECOND;
/// A copy is clean, so its rarest triplets are enough. The budget is for each segment.
const PROBE: Stage = Stage { budget: 3000.0, least_votes: 3, places: 6, growth: 0.0, ..UNCHANGED };
/// Codecs keep more of a track's peaks than this. Another tune over the same beat keeps fewer.
const MIN_SHARE: f64 = 0.6;
/// Of both tracks' sound for a duplicate, and of the shorter one's for an excerpt.
const WHOLE_COVER: f64 = 0.9;
const PARTIAL_COVER: f64 = 0.8;
/// A copy lacks no more than this of the other's sound, however long they are.
const MAX_MISSING_TICKS: f64 = 20.0 * SECOND;
/// Anything shorter is a sample, not an excerpt.
const MIN_EXCERPT_TICKS: f64 = 12.0 * SECOND;

/// How one recording is a copy of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kinship {
    /// All of each is in the other.
    Whole,
    /// The shorter is an excerpt or an edit of the longer.
    Partial,
}

/// The other tracks that share a few seconds with this one at two of `probes` places, among
/// the entries that `may_be_kin`.
pub fn suspects(
    view: &View<'_>,
    track: Stored<'_>,
    probes: usize,
    may_be_kin: impl Fn(u64) -> bool,
) -> Vec<u64> {
    let (stored, mut probed) = (peaks_of(track), Vec::new());
    let stage = Stage { budget: PROBE.budget * view.segments().len() as f32, ..PROBE };
    let mut guessed = BTreeMap::<u64, Vec<(usize, Guess<'_>)>>::new();
    for number in 0..probes {
        // By count of peaks and not by time, so that no probe falls in a silence.
        let Some(middle) = stored.nth(stored.len() * (number + 1) / (probes + 1)) else { break };
        let start = middle.tick.saturating_sub(PROBE_TICKS / 2);
        let peaks = Vec::from_iter(stored.during(start..start + PROBE_TICKS));
        let guesses = guesses(view, &peaks, start + PROBE_TICKS / 2, &stage).into_iter();
        for guess in guesses.filter(|guess| may_be_kin(guess.track.entry())) {
            guessed.entry(guess.track.entry()).or_default().push((number, guess));
        }
        probed.push((peaks, start..start + PROBE_TICKS));
        if guessed.is_empty() && number + 2 == probes {
            break;
        }
    }
    // Weighing a guess costs more than finding it, and few tracks are guessed twice.
    let is_shared = |(number, guess): &(usize, Guess<'_>)| {
        let (peaks, ticks) = &probed[*number];
        let fit = Window::new(peaks, ticks.clone()).fit(peaks_of(guess.track), guess.alignment);
        fit.evidence >= threshold(view)
    };
    guessed.retain(|_, guesses| {
        let by_probe = guesses.chunk_by(|a, b| a.0 == b.0);
        by_probe.clone().count() > 1
            && by_probe.filter(|guesses| guesses.iter().any(is_shared)).nth(1).is_some()
    });
    guessed.into_keys().collect()
}

/// The length of a track's seconds that have peaks.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Sound {
    ticks: f64,
}

impl Sound {
    pub fn of(track: Stored<'_>) -> Self {
        Self::of_peaks(peaks_of(track).all())
    }

    fn of_peaks(peaks: impl Iterator<Item = Peak>) -> Self {
        let count = |(seconds, last), peak: Peak| {
            let second = Some(peak.tick / TICKS_PER_SECOND);
            (seconds + u32::from(second != last), second)
        };
        Self { ticks: f64::from(peaks.fold((0, None), count).0) * SECOND }
    }

    /// Whether a copy that has this much of the `longer` sound is whole.
    pub fn is_all_of(self, longer: Self) -> bool {
        self.ticks >= (WHOLE_COVER * longer.ticks).max(longer.ticks - MAX_MISSING_TICKS)
    }
}

pub fn kinship(tracks: [Stored<'_>; 2]) -> Result<Option<Kinship>> {
    tracks.iter().try_for_each(|track| track.checked(Column::Peaks).map(drop))?;
    let [a, b] = tracks.map(|track| (Sound::of(track), track));
    let [(short, query), (long, reference)] = if a.0 <= b.0 { [a, b] } else { [b, a] };
    let [shorter, longer] = [query, reference].map(|track| Vec::from_iter(peaks_of(track).all()));
    let alone = SegmentSet::of_peaks(reference.ticks(), reference.unchecked(Column::Peaks))?;
    let mut passages = Follower::through(&View::of_all(&alone), Expect::Copy, shorter.clone())?;
    passages.retain(|passage| f64::from(passage.share) >= MIN_SHARE && is_unwarped(passage));

    // A loop that fills one track is in the other only once, so both sides are measured.
    let shared = |passages: &[Passage]| {
        let in_shorter = covered(&shorter, passages.iter().map(|passage| &passage.query_ticks));
        let in_longer = covered(&longer, passages.iter().map(|passage| &passage.track_ticks));
        Sound { ticks: in_shorter.ticks.min(in_longer.ticks) }
    };
    Ok(if passages.chunks(1).any(|alone| shared(alone).is_all_of(long)) {
        Some(Kinship::Whole)
    } else if shared(&passages).ticks >= (PARTIAL_COVER * short.ticks).max(MIN_EXCERPT_TICKS) {
        Some(Kinship::Partial)
    } else {
        None
    })
}

fn is_unwarped(passage: &Passage) -> bool {
    let length = |ticks: &Range<f64>| ticks.end - ticks.start;
    (length(&passage.track_ticks) / length(&passage.query_ticks) - 1.0).abs() < 0.01
        && passage.cents.abs() < 20.0
}

/// The sound of the peaks that lie in any of the stretches.
fn covered<'a>(peaks: &[Peak], stretches: impl Iterator<Item = &'a Range<f64>> + Clone) -> Sound {
    let within = |peak: &Peak| stretches.clone().any(|ticks| ticks.contains(&peak.tick.into()));
    Sound::of_peaks(peaks.iter().copied().filter(within))
}
