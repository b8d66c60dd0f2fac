//! Which recording is this clip from, and where in it.
//!
//! Triplets of the clip's peaks vote for places, and each place with votes is weighed against all
//! the peaks stored there. A long clip is cut into windows, and a match in one is followed through
//! the others.

pub(crate) mod copies;
mod follower;
mod lookup;
mod packed;
mod stage;
mod strand;
mod vote;
mod window;

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use follower::{Expect, Follower};
use overhear_analysis::Wanted;
use overhear_analysis::peaks::{Peak, STORED_RANKS, TICKS_PER_SECOND};
use overhear_store::Stored;
use overhear_store::json::rounded;
use overhear_store::segment::Column;
use overhear_store::segment::peaks::StoredPeaks;
use overhear_store::segment::postings::Postings;
use serde::{Deserialize, Serialize};
use stage::{STAGES, Stage, UNCHANGED, WARPED};
pub(crate) use strand::Passage;
use window::{AGREEING_EVIDENCE, Alignment, Fit, Window};

use super::{Details, Hit};
use crate::view::View;
use crate::{Listening, Result};

/// All of a query's peaks are held in memory.
pub(crate) const MAX_HOURS: f64 = 24.0;
const WINDOW_TICKS: u32 = 6 * TICKS_PER_SECOND;
/// A long clip is looked up in this many of its windows.
const MAX_SEARCHED_WINDOWS: usize = 8;
/// With this much more evidence than a match needs, no dearer stage is tried. Less is often the
/// right track at the wrong one of its repeats.
const SURE_MARGIN: f32 = 50.0;
/// At four bytes each.
const MAX_SENT_PEAKS: usize = 430;
/// The evidence that gives a score of one half.
const EVEN_EVIDENCE: f64 = 25.0;

/// The peaks of some audio that is to be identified.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "packed::Packed", try_from = "packed::Packed")]
pub struct Clip(Vec<Peak>);

impl From<Vec<Peak>> for Clip {
    fn from(mut peaks: Vec<Peak>) -> Self {
        peaks.sort_by_key(|peak| peak.tick);
        Self(peaks)
    }
}

impl Clip {
    /// The few seconds with the most strong peaks, small enough to send to peers. They keep their
    /// times, so a match's start is still that of the whole clip.
    pub fn most_telling(self) -> Self {
        let telling =
            |window: &&Window<'_>| window.peaks.iter().filter(|p| p.rank < STORED_RANKS).count();
        let windows = self.windows();
        // A clip's edges are where fades and other tracks are.
        let inner = if windows.len() > 2 { &windows[1..windows.len() - 1] } else { &windows[..] };
        let mut peaks =
            inner.iter().max_by_key(telling).map_or(Vec::new(), |best| best.peaks.to_vec());
        peaks.sort_by_key(|peak| peak.rank);
        peaks.truncate(MAX_SENT_PEAKS);
        peaks.into()
    }

    /// Windows of about equal length that cover the peaks.
    fn windows(&self) -> Vec<Window<'_>> {
        let (Some(first), Some(last)) = (self.0.first(), self.0.last()) else { return Vec::new() };
        let length = u64::from(last.tick - first.tick) + 1;
        let count = ((length + u64::from(WINDOW_TICKS) / 2) / u64::from(WINDOW_TICKS)).max(1);
        let edge = |number: u64| first.tick.saturating_add((length * number / count) as u32);
        let mut numbers: Vec<u64> = self
            .0
            .iter()
            .map(|peak| ((u64::from(peak.tick - first.tick) + 1) * count - 1) / length)
            .collect();
        numbers.dedup();
        numbers
            .into_iter()
            .map(|number| Window::new(&self.0, edge(number)..edge(number + 1)))
            .collect()
    }
}

/// A track's place under a query.
#[derive(Clone, Copy)]
struct Placing<'a> {
    track: Stored<'a>,
    fit: Fit,
}

fn peaks_of(track: Stored<'_>) -> StoredPeaks<'_> {
    StoredPeaks::new(track.unchecked(Column::Peaks))
}

/// In units of about 16 hours of music, and at least 1: a smaller library has as many places weighed.
fn library_size(view: &View<'_>) -> f32 {
    let postings: usize = view.segments().iter().map(|s| Postings::of(s).all.len()).sum();
    (postings as f32 / 1.5e6).max(1.0)
}

/// The evidence that a match needs. It rises with the number of places that could match by chance.
fn threshold(view: &View<'_>) -> f32 {
    // Measured: the best chance placing passes each further 2.3 of evidence e times less often.
    21.5 + 2.3 * library_size(view).ln()
}

/// The placings that one stage finds for a window, best first.
fn placings<'a>(view: &View<'a>, window: &Window<'_>, stage: &Stage) -> Vec<Placing<'a>> {
    let weigh = |guess: vote::Guess<'a>| Placing {
        track: guess.track,
        fit: window.fit(peaks_of(guess.track), guess.alignment),
    };
    let mut placings: Vec<_> =
        vote::guesses(view, window.peaks, window.middle_tick() as u32, stage)
            .into_iter()
            .map(weigh)
            .collect();
    placings.sort_by(|a, b| b.fit.evidence.total_cmp(&a.fit.evidence));
    placings
}

pub(super) fn hear(audio: Listening<'_>) -> Result<Clip> {
    let span = audio.span.limited_to(audio.span.from_seconds + MAX_HOURS * 3600.0);
    Ok(Listening { span, ..audio }.analyse(Wanted::QUERY_PEAKS)?.peaks.into())
}

pub(super) fn search(view: &View<'_>, clip: &Clip) -> Result<Vec<Hit>> {
    const FOLLOWED_PLACINGS: usize = 12;
    let (windows, threshold) = (clip.windows(), threshold(view));
    let searched = windows.len().min(MAX_SEARCHED_WINDOWS);
    let mut best: BTreeMap<u64, Placing<'_>> = BTreeMap::new();
    for stage in &STAGES {
        for number in (0..searched).map(|n| (2 * n + 1) * windows.len() / (2 * searched)) {
            let placings = placings(view, &windows[number], stage);
            for (rank, mut placing) in placings.into_iter().enumerate() {
                if rank < FOLLOWED_PLACINGS && placing.fit.evidence > threshold / 2.0 {
                    placing.fit = follow(&windows, number, placing);
                }
                if !placing.fit.proves(threshold) {
                    continue;
                }
                let kept = best.entry(placing.track.entry()).or_insert(placing);
                if placing.fit.evidence > kept.fit.evidence {
                    *kept = placing;
                }
            }
        }
        if best.values().any(|placing| placing.fit.evidence >= threshold + SURE_MARGIN) {
            break;
        }
    }
    // Beside a strong match, a faint one is a track that happens to share a few of its notes.
    let strongest = best.values().fold(0.0, |most, placing| placing.fit.evidence.max(most));
    let least = (strongest / 5.0).min(threshold + SURE_MARGIN);
    best.into_values().filter(|placing| placing.fit.evidence >= least).map(hit).collect()
}

/// Adds the evidence of the windows on both sides, and fits one line through all that agree.
fn follow(windows: &[Window<'_>], found_in: usize, Placing { track, fit }: Placing<'_>) -> Fit {
    let centred = fit.alignment.through(windows[found_in].middle_tick());
    let mut whole = fit;
    let mut outermost = |numbers: &mut dyn Iterator<Item = usize>, edge: fn(&Range<u32>) -> u32| {
        let mut last = centred;
        for window in numbers.map(|number| &windows[number]) {
            let next = window.fit(peaks_of(track), last.through(edge(&window.ticks).into()));
            if next.continues(last) {
                let gain = next.evidence - AGREEING_EVIDENCE;
                whole.evidence += gain;
                whole.doubt += next.doubt.min(gain);
                last = next.alignment.through(window.middle_tick());
            }
        }
        last
    };
    let first = outermost(&mut (0..found_in).rev(), |ticks| ticks.end);
    let last = outermost(&mut (found_in + 1..windows.len()), |ticks| ticks.start);
    Fit { alignment: first.aimed_at(last), ..whole }
}

fn hit(Placing { track, fit }: Placing<'_>) -> Result<Hit> {
    track.checked(Column::Peaks)?;
    Ok(hit_at(track.entry(), fit.alignment, fit.evidence))
}

fn hit_at(entry: u64, alignment: Alignment, evidence: f32) -> Hit {
    let details = Details {
        start: Some(seconds_of(alignment.track_tick_at(0.0))),
        tempo: Some(rounded(alignment.tempo, 3)),
        pitch: Some(rounded(f64::from(alignment.cents) / 100.0, 2)),
        ..Details::default()
    };
    Hit { entry, score: f64::from(evidence) / (f64::from(evidence) + EVEN_EVIDENCE), details }
}

/// To the precision that a place is known with.
pub(crate) fn seconds_of(ticks: f64) -> f64 {
    rounded(ticks / f64::from(TICKS_PER_SECOND), 2)
}
