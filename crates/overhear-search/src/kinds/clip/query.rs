//! The query of `find`: the spectral peaks of some audio, and the spectrogram of its start.

use std::ops::Range;
use std::sync::Arc;

use overhear_analysis::evidence_map::{CoarseMap, EvidenceMap, Spectrogram};
use overhear_analysis::peaks::{MAX_CENTS, Peak, QUERY_RANKS, STORED_RANKS, TICKS_PER_SECOND};
use overhear_analysis::{Analysis, Wanted};
use serde::{Deserialize, Serialize};

use super::parameters::{
    CLIP_WINDOW_TICKS, MAP_FRAMES, MAX_PEAKS_PER_SECOND, MAX_QUERY_SECONDS, MAX_SENT_MAP_BYTES,
    MAX_SENT_PEAKS, STRONG_RANKS, TELLING_FRAMES,
};
use super::window::peaks_during;
use crate::histogram::centred_histogram;
use crate::{Listening, Result};

/// Some audio that is to be identified.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "PackedClip", try_from = "PackedClip")]
pub struct Clip {
    peaks: Vec<Peak>,
    detail: Detail,
}

/// What a clip has beside its peaks, to make an evidence map from.
#[derive(Clone, Debug, PartialEq)]
enum Detail {
    None,
    /// It never leaves this machine.
    Spectrogram(Arc<Spectrogram>),
    Coarse(CoarseMap),
}

impl From<Analysis> for Clip {
    fn from(Analysis { peaks, spectrogram, .. }: Analysis) -> Self {
        Self::with_spectrogram(peaks, spectrogram)
    }
}

impl From<Vec<Peak>> for Clip {
    fn from(mut peaks: Vec<Peak>) -> Self {
        peaks.sort_by_key(|peak| peak.tick);
        Self { peaks, detail: Detail::None }
    }
}

impl Clip {
    /// The analyses that a clip is made from.
    pub const WANTED: Wanted = Wanted { spectrogram_frames: MAP_FRAMES, ..Wanted::QUERY_PEAKS };

    /// A clip whose peaks and frames count their ticks from the same moment.
    pub(super) fn with_spectrogram(peaks: Vec<Peak>, spectrogram: Spectrogram) -> Self {
        Self { detail: Detail::Spectrogram(Arc::new(spectrogram)), ..peaks.into() }
    }

    /// Its peaks, in order of time.
    pub fn peaks(&self) -> &[Peak] {
        &self.peaks
    }

    /// The time that its map covers, if it has one.
    pub(super) fn mapped_ticks(&self) -> Option<Range<u32>> {
        match &self.detail {
            Detail::None => None,
            Detail::Spectrogram(spectrogram) => Some(spectrogram.ticks()),
            Detail::Coarse(map) => Some(map.ticks()),
        }
    }

    pub(super) fn map(&self) -> Option<EvidenceMap> {
        match &self.detail {
            Detail::None => None,
            Detail::Spectrogram(spectrogram) => EvidenceMap::new(spectrogram),
            Detail::Coarse(map) => map.expand(),
        }
    }

    /// Whether it has sound, but so little that a track may well be missed.
    pub(crate) fn is_short(&self) -> bool {
        matches!(&self.detail, Detail::Spectrogram(it) if (1..TELLING_FRAMES).contains(&it.frames.len()))
    }

    /// The larger query for peers: a coarse map, and the peaks in it.
    pub fn with_coarse_map(&self) -> Option<Self> {
        let Detail::Spectrogram(spectrogram) = &self.detail else { return None };
        let map = CoarseMap::new(&EvidenceMap::new(spectrogram)?, MAX_SENT_MAP_BYTES);
        let strongest = Self::of_strongest(peaks_during(&self.peaks, &map.ticks()));
        Some(Self { detail: Detail::Coarse(map), ..strongest })
    }

    /// The window with the most strong peaks, unless the clip is already small enough to send. The
    /// peaks keep their times, so a match still tells where the whole clip starts.
    pub(crate) fn for_peers(&self) -> Self {
        if let Detail::Coarse(_) = self.detail {
            return self.clone();
        }
        let windows = self.window_ticks();
        // The first and last windows often hold a fade or another track.
        let inner = if windows.len() > 2 { &windows[1..windows.len() - 1] } else { &windows[..] };
        let best = inner
            .iter()
            .map(|ticks| peaks_during(&self.peaks, ticks))
            .max_by_key(|peaks| peaks.iter().filter(|peak| peak.rank < STORED_RANKS).count());
        Self::of_strongest(best.unwrap_or_default())
    }

    fn of_strongest(peaks: &[Peak]) -> Self {
        let mut peaks = peaks.to_vec();
        peaks.sort_by_key(|peak| peak.rank);
        peaks.truncate(MAX_SENT_PEAKS);
        peaks.into()
    }

    /// Cuts the clip into windows of about equal length, and leaves out those with no peak.
    pub(super) fn window_ticks(&self) -> Vec<Range<u32>> {
        let (Some(first), Some(last)) = (self.peaks.first(), self.peaks.last()) else {
            return Vec::new();
        };
        let length = u64::from(last.tick - first.tick) + 1;
        let usual = u64::from(CLIP_WINDOW_TICKS);
        let count = ((length + usual / 2) / usual).max(1);
        let window_of =
            |peak: &Peak| ((u64::from(peak.tick - first.tick) + 1) * count - 1) / length;
        let start_of = |window: u64| first.tick.saturating_add((length * window / count) as u32);

        let mut windows: Vec<u64> = self.peaks.iter().map(window_of).collect();
        windows.dedup();
        windows.into_iter().map(|window| start_of(window)..start_of(window + 1)).collect()
    }
}

pub(crate) fn hear(audio: Listening<'_>) -> Result<Clip> {
    let span = audio.span.limited_to(audio.span.from_seconds + MAX_QUERY_SECONDS);
    Ok(Listening { span, ..audio }.analyse(Clip::WANTED)?.into())
}

/// How many peaks the clip has in each semitone.
pub(crate) fn routing_vector(clip: &Clip) -> Vec<f32> {
    let semitones = clip.peaks.iter().map(|peak| (usize::from(peak.cents / 100), 1.0));
    centred_histogram(usize::from(MAX_CENTS / 100) + 1, semitones)
}

/// A clip as it is sent to peers, in about four bytes a peak.
#[derive(Serialize, Deserialize)]
struct PackedClip {
    peaks: Vec<PackedPeak>,
    map: Option<CoarseMap>,
}

#[derive(Serialize, Deserialize)]
struct PackedPeak {
    ticks_since_previous: u32,
    /// Little-endian. As a number it would be a varint, which can take three bytes.
    cents: [u8; 2],
    rank: u8,
}

impl From<Clip> for PackedClip {
    fn from(Clip { peaks, detail }: Clip) -> Self {
        let mut previous_tick = 0;
        let pack = |peak: &Peak| PackedPeak {
            ticks_since_previous: peak.tick - std::mem::replace(&mut previous_tick, peak.tick),
            cents: peak.cents.to_le_bytes(),
            rank: peak.rank,
        };
        let map = if let Detail::Coarse(map) = detail { Some(map) } else { None };
        Self { peaks: peaks.iter().map(pack).collect(), map }
    }
}

/// The packed clip may come from anyone, so it is checked.
impl TryFrom<PackedClip> for Clip {
    type Error = &'static str;

    fn try_from(PackedClip { peaks: packed, map }: PackedClip) -> Result<Self, Self::Error> {
        if packed.len() > MAX_SENT_PEAKS {
            return Err("a clip has more peaks than are ever sent");
        }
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
        if map.as_ref().is_some_and(|map| map.expand().is_none()) {
            return Err("the map is malformed");
        }
        Ok(Self { peaks, detail: map.map_or(Detail::None, Detail::Coarse) })
    }
}
