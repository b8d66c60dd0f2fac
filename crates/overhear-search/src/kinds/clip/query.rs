//! The query of `find`: the spectral peaks of some audio.

use std::ops::Range;

use overhear_analysis::Wanted;
use overhear_analysis::peaks::{MAX_CENTS, Peak, QUERY_RANKS, STORED_RANKS, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use super::parameters::{
    CLIP_WINDOW_TICKS, MAX_PEAKS_PER_SECOND, MAX_QUERY_SECONDS, MAX_SENT_PEAKS, STRONG_RANKS,
};
use super::window::peaks_during;
use crate::histogram::centred_histogram;
use crate::{Listening, Result};

/// The peaks of some audio that is to be identified.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "PackedClip", try_from = "PackedClip")]
pub struct Clip(Vec<Peak>);

impl From<Vec<Peak>> for Clip {
    fn from(mut peaks: Vec<Peak>) -> Self {
        peaks.sort_by_key(|peak| peak.tick);
        Self(peaks)
    }
}

impl Clip {
    /// Its peaks, in order of time.
    pub fn peaks(&self) -> &[Peak] {
        &self.0
    }

    /// The window with the most strong peaks, which is small enough to send to peers. The peaks keep
    /// their times, so a match still tells where the whole clip starts.
    pub(crate) fn best_window(&self) -> Self {
        let windows = self.window_ticks();
        // The first and last windows often hold a fade or another track.
        let inner = if windows.len() > 2 { &windows[1..windows.len() - 1] } else { &windows[..] };
        let best = inner
            .iter()
            .map(|ticks| peaks_during(&self.0, ticks))
            .max_by_key(|peaks| peaks.iter().filter(|peak| peak.rank < STORED_RANKS).count());
        let mut peaks = best.unwrap_or_default().to_vec();
        peaks.sort_by_key(|peak| peak.rank);
        peaks.truncate(MAX_SENT_PEAKS);
        peaks.into()
    }

    /// Cuts the clip into windows of about equal length, and leaves out those with no peak.
    pub(super) fn window_ticks(&self) -> Vec<Range<u32>> {
        let (Some(first), Some(last)) = (self.0.first(), self.0.last()) else { return Vec::new() };
        let length = u64::from(last.tick - first.tick) + 1;
        let usual = u64::from(CLIP_WINDOW_TICKS);
        let count = ((length + usual / 2) / usual).max(1);
        let window_of =
            |peak: &Peak| ((u64::from(peak.tick - first.tick) + 1) * count - 1) / length;
        let start_of = |window: u64| first.tick.saturating_add((length * window / count) as u32);

        let mut windows: Vec<u64> = self.0.iter().map(window_of).collect();
        windows.dedup();
        windows.into_iter().map(|window| start_of(window)..start_of(window + 1)).collect()
    }
}

pub(crate) fn hear(audio: Listening<'_>) -> Result<Clip> {
    let span = audio.span.limited_to(audio.span.from_seconds + MAX_QUERY_SECONDS);
    Ok(Listening { span, ..audio }.analyse(Wanted::QUERY_PEAKS)?.peaks.into())
}

/// How many peaks the clip has in each semitone.
pub(crate) fn routing_vector(clip: &Clip) -> Vec<f32> {
    let semitones = clip.0.iter().map(|peak| (usize::from(peak.cents / 100), 1.0));
    centred_histogram(usize::from(MAX_CENTS / 100) + 1, semitones)
}

/// A clip as it is sent to peers, in about four bytes a peak.
#[derive(Serialize, Deserialize)]
struct PackedClip(Vec<PackedPeak>);

#[derive(Serialize, Deserialize)]
struct PackedPeak {
    ticks_since_previous: u32,
    /// Little-endian. As a number it would be a varint, which can take three bytes.
    cents: [u8; 2],
    rank: u8,
}

impl From<Clip> for PackedClip {
    fn from(Clip(peaks): Clip) -> Self {
        let mut previous_tick = 0;
        let pack = |peak: &Peak| PackedPeak {
            ticks_since_previous: peak.tick - std::mem::replace(&mut previous_tick, peak.tick),
            cents: peak.cents.to_le_bytes(),
            rank: peak.rank,
        };
        Self(peaks.iter().map(pack).collect())
    }
}

/// The packed clip may come from anyone, so it is checked.
impl TryFrom<PackedClip> for Clip {
    type Error = &'static str;

    fn try_from(PackedClip(packed): PackedClip) -> Result<Self, Self::Error> {
        let mut tick = 0_u32;
        let unpack = |PackedPeak { ticks_since_previous, cents, rank }| {
            tick = tick.checked_add(ticks_since_previous).filter(|tick| *tick < u32::MAX)?;
            let peak = Peak { tick, cents: u16::from_le_bytes(cents), rank };
            (peak.cents < MAX_CENTS && rank < QUERY_RANKS).then_some(peak)
        };
        let peaks: Option<Vec<Peak>> = packed.into_iter().map(unpack).collect();
        let peaks = peaks.ok_or("a peak is out of range")?;

        let has_in_one_second = |count: usize, ranks: u8| {
            let ticks: Vec<u32> = peaks.iter().filter(|p| p.rank < ranks).map(|p| p.tick).collect();
            ticks.windows(count).any(|run| run[count - 1] - run[0] < TICKS_PER_SECOND)
        };
        if has_in_one_second(MAX_PEAKS_PER_SECOND, QUERY_RANKS)
            || has_in_one_second(MAX_PEAKS_PER_SECOND / 2, STRONG_RANKS)
        {
            return Err("the peaks are denser than any audio's");
        }
        Ok(Self(peaks))
    }
}
