//! Whether two indexed tracks are the same recording, from their stored peaks alone.

use std::collections::BTreeSet;
use std::ops::Range;

use overhear_analysis::peaks::{Peak, TICKS_PER_SECOND};

use super::stage::Stage;
use super::window::Window;
use super::{Expect, Follower, Passage, UNCHANGED, peaks_of, placings, threshold};
use crate::Result;
use crate::snapshot::{Snapshot, Stored, View};
use crate::store::Column;

const SECOND: f64 = TICKS_PER_SECOND as f64;
const PROBE_TICKS: u32 = 4 * TICKS_PER_SECOND;
/// A copy is clean, so its rarest triplets are enough. The budget is for each segment.
const PROBE: Stage = Stage { budget: 3000.0, places: 6, growth: 0.0, ..UNCHANGED };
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

/// The other tracks that share a few seconds with this one at two of `probes` places.
pub fn suspects(view: &View<'_>, track: Stored<'_>, probes: usize) -> Vec<u64> {
    let (stored, least, mut entries) = (peaks_of(track), threshold(view), Vec::new());
    let stage = Stage { budget: PROBE.budget * view.snapshot.segments.len() as f32, ..PROBE };
    for number in 1..=probes {
        // By count of peaks and not by time, so that no probe falls in a silence.
        let Some(middle) = stored.all().nth(stored.len() * number / (probes + 1)) else { break };
        let start = middle.tick.saturating_sub(PROBE_TICKS / 2);
        let peaks: Vec<Peak> = stored.during(start..start + PROBE_TICKS).collect();
        let found = placings(view, &Window::new(&peaks, start..start + PROBE_TICKS), &stage);
        let found = found.iter().filter(|placing| placing.fit.evidence >= least);
        entries.extend(BTreeSet::from_iter(found.map(|placing| placing.track.entry())));
        if entries.is_empty() && number + 1 == probes {
            break;
        }
    }
    entries.sort_unstable();
    entries.chunk_by(u64::eq).filter(|hits| hits.len() > 1).map(|hits| hits[0]).collect()
}

pub fn kinship(tracks: [Stored<'_>; 2]) -> Result<Option<Kinship>> {
    let [a, b] = tracks.map(|track| peaks_of(track).all().collect::<Vec<_>>());
    tracks.iter().try_for_each(|track| track.checked(Column::Peaks).map(drop))?;
    let (shorter, longer, reference) =
        if sound_ticks(&a) <= sound_ticks(&b) { (a, b, tracks[1]) } else { (b, a, tracks[0]) };
    let alone = Snapshot::of_peaks(reference.ticks(), reference.unchecked(Column::Peaks))?;
    let mut passages = Follower::through(&View::of_all(&alone), Expect::Copy, shorter.clone())?;
    passages.retain(|passage| f64::from(passage.share) >= MIN_SHARE && is_unwarped(passage));

    // A loop that fills one track is in the other only once, so both sides are measured.
    let shared = |passages: &[Passage]| {
        let in_shorter = covered(&shorter, passages.iter().map(|passage| &passage.query_ticks));
        in_shorter.min(covered(&longer, passages.iter().map(|passage| &passage.track_ticks)))
    };
    let (short_ticks, long_ticks) = (sound_ticks(&shorter), sound_ticks(&longer));
    let needed = (WHOLE_COVER * long_ticks).max(long_ticks - MAX_MISSING_TICKS);
    Ok(if passages.chunks(1).any(|alone| shared(alone) >= needed) {
        Some(Kinship::Whole)
    } else if shared(&passages) >= (PARTIAL_COVER * short_ticks).max(MIN_EXCERPT_TICKS) {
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

/// The length of the seconds that have peaks.
fn sound_ticks(peaks: &[Peak]) -> f64 {
    covered(peaks, [&(0.0..f64::INFINITY)].into_iter())
}

/// The length of the seconds that have peaks in any of the stretches.
fn covered<'a>(peaks: &[Peak], stretches: impl Iterator<Item = &'a Range<f64>> + Clone) -> f64 {
    let within = |peak: &&Peak| stretches.clone().any(|ticks| ticks.contains(&peak.tick.into()));
    let mut seconds: Vec<u32> =
        peaks.iter().filter(within).map(|peak| peak.tick / TICKS_PER_SECOND).collect();
    seconds.dedup();
    seconds.len() as f64 * SECOND
}
