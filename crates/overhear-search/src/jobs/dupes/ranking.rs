//! Which copy of a recording is the best, by what is in its audio.
//!
//! Each flaw is a comparison of two copies with a margin, since music may be dull, loud or mono by
//! design. The flaws are tried in turn, and each removes the copies that have it against another.

use std::ops::Range;

use overhear_analysis::fidelity::SPECTRUM_BAND_HZ;
use serde::Serialize;

use super::copy::{Measures, TrackCopy};
use super::parameters::*;

/// Why a copy comes after the first. The gravest is listed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// Its file cannot be reached.
    Offline,
    /// It has to be read again to be measured, and that cannot be done now.
    Unmeasured,
    /// Its decoder met damage.
    Damaged,
    /// It lacks some sound at an end.
    Incomplete,
    /// It is not in a folder that is to be kept.
    NotKept,
    /// It was made from a smaller copy, and holds nothing more.
    Converted,
    /// Its peaks are cut off.
    Clipped,
    /// It has lost its stereo.
    Mono,
    /// It was resampled from the other's rate, and has fewer channels, though the other's are equal.
    Downmixed,
    /// It has lost high frequencies.
    LessBandwidth,
    /// Its codec is lossy.
    Lossy,
    /// It has fewer bits, samples or channels.
    LowerResolution,
    /// It has a lower bit rate, weighted by codec.
    LowerBitRate,
    /// Nothing was found against it.
    Equal,
}

impl Flaw {
    const ALL: [Self; 13] = [
        Self::Offline,
        Self::Unmeasured,
        Self::Damaged,
        Self::Incomplete,
        Self::NotKept,
        Self::Converted,
        Self::Clipped,
        Self::Mono,
        Self::Downmixed,
        Self::LessBandwidth,
        Self::Lossy,
        Self::LowerResolution,
        Self::LowerBitRate,
    ];

    /// The rest of a sentence that starts with the copy's name.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Offline => "is offline",
            Self::Unmeasured => "has not been measured",
            Self::Damaged => "is damaged",
            Self::Incomplete => "lacks some sound at an end",
            Self::NotKept => "is not in a folder to keep",
            Self::Clipped => "is clipped",
            Self::Mono => "is mono",
            Self::Downmixed => "was resampled and mixed down",
            Self::LessBandwidth => "has less bandwidth",
            Self::Converted => "was converted from a smaller copy",
            Self::Lossy => "is lossy",
            Self::LowerResolution => "has a lower resolution",
            Self::LowerBitRate => "has a lower bit rate",
            Self::Equal => "is as good",
        }
    }

    fn is_in_the_audio(self) -> bool {
        !matches!(self, Self::Offline | Self::Unmeasured | Self::NotKept | Self::Downmixed)
    }

    /// Whether `copy` has this flaw, as against `other`.
    fn holds(self, copy: &TrackCopy<'_>, other: &TrackCopy<'_>) -> bool {
        let (own, others) = (&copy.track.encoding, &other.track.encoding);
        let measured = |test: &dyn Fn(&Measures<'_>, &Measures<'_>) -> bool| {
            copy.measures.as_ref().zip(other.measures.as_ref()).is_some_and(|(a, b)| test(a, b))
        };
        let crest_is_lower = |by| measured(&|a, b| a.fidelity.crest_db + by < b.fidelity.crest_db);
        match self {
            Self::Offline => copy.track.offline && !other.track.offline,
            Self::Unmeasured => copy.measures.is_none() && other.measures.is_some(),
            Self::Damaged => copy.track.warning.is_some() && other.track.warning.is_none(),
            Self::Incomplete => {
                measured(&|a, b| length(&a.extent) + INCOMPLETE_SECONDS < length(&b.sound))
            }
            Self::NotKept => !copy.is_kept && other.is_kept,
            Self::Clipped => crest_is_lower(CLIPPED_CREST_DB),
            Self::Mono => measured(&|a, b| {
                let widths = (a.fidelity.width_db, b.fidelity.width_db);
                widths.1 > MIN_STEREO_WIDTH_DB.max(widths.0 + MONO_MARGIN_DB)
            }),
            Self::Downmixed => own.channels < others.channels && is_upsampled(copy, other),
            Self::LessBandwidth => measured(&|a, b| lacks_bands(a, b, others.codec == "opus")),
            Self::Converted => {
                (is_transcoded(copy, other) || (others.lossless && is_upsampled(copy, other)))
                    && ![Self::Mono, Self::LessBandwidth].iter().any(|it| it.holds(other, copy))
            }
            Self::Lossy => !own.lossless && others.lossless,
            Self::LowerResolution => {
                let is_lower = (own.sample_rate, own.channels, is_fine(copy))
                    < (others.sample_rate, others.channels, is_fine(other));
                // Slight clipping costs more than resolution gains, and only lossless copies show it.
                let is_other_clipped = measured(&|a, b| {
                    b.fidelity.crest_db + LOSSLESS_CLIPPED_CREST_DB < a.fidelity.crest_db
                });
                own.lossless && others.lossless && is_lower && !is_other_clipped
            }
            Self::LowerBitRate => {
                !(own.lossless || others.lossless)
                    && BIT_RATE_MARGIN * copy.weighted_bit_rate() < other.weighted_bit_rate()
            }
            Self::Equal => false,
        }
    }
}

/// The index of the best copy, and why each is not that. Of equal copies, the earliest is the best.
pub fn rank(copies: &[&TrackCopy<'_>]) -> (usize, Vec<Flaw>) {
    let mut flaws = vec![Flaw::Equal; copies.len()];
    let mut left = Vec::from_iter(0..copies.len());
    for flaw in Flaw::ALL {
        // Any copy that beats the one before is a rival, so the best is one however large the group.
        let beats = |a: usize, b: usize| flaw.holds(copies[b], copies[a]);
        let champion = left.iter().copied().reduce(|a, b| if beats(b, a) { b } else { a });
        let rivals = Vec::from_iter(left.iter().copied().take(MAX_RIVALS).chain(champion));
        let (flawed, sound): (Vec<usize>, Vec<usize>) =
            left.iter().partition(|&&own| rivals.iter().any(|&rival| beats(rival, own)));
        if !sound.is_empty() {
            flawed.into_iter().for_each(|index| flaws[index] = flaw);
            left = sound;
        }
    }
    (left[0], flaws)
}

/// What makes the audio of `copy` worse than that of `other`, if it is.
pub fn audio_flaw(copy: &TrackCopy<'_>, other: &TrackCopy<'_>) -> Option<Flaw> {
    let flaws = Flaw::ALL.into_iter().filter(|flaw| flaw.is_in_the_audio());
    let mut deciding = flaws.filter(|flaw| flaw.holds(copy, other) != flaw.holds(other, copy));
    deciding.next().filter(|flaw| flaw.holds(copy, other))
}

fn length(seconds: &Range<f64>) -> f64 {
    seconds.end - seconds.start
}

fn is_fine(copy: &TrackCopy<'_>) -> bool {
    copy.measures.as_ref().is_some_and(|measures| measures.fidelity.is_finer_than_16_bits)
}

/// Whether `other` has content in two neighbouring bands where `copy` has none to speak of.
fn lacks_bands(copy: &Measures<'_>, other: &Measures<'_>, is_other_opus: bool) -> bool {
    let (own, others) = (&copy.fidelity.spectrum, &other.fidelity.spectrum);
    // A resampler mirrors some content to just above the old rate's range.
    let mirrored = own.len()..(IMAGE_REACH * own.len() as f32) as usize + 1;
    let gains = MATCHED_BANDS.map(|band| level(own, band) - level(others, band));
    let gain = gains.sum::<f32>() / MATCHED_BANDS.len() as f32;
    let is_lost = |band: usize| {
        let hertz = band as u32 * SPECTRUM_BAND_HZ;
        let edge = OPUS_EDGES_HZ.into_iter().rfind(|edge| is_other_opus && *edge <= hertz);
        // A codec's cutoff is not sharp, so content just under an edge may have been spread too.
        let first = edge.map_or(band, |edge| (edge / SPECTRUM_BAND_HZ) as usize - 1);
        let kept = (first..=band).map(|band| level(own, band)).fold(0.0, f32::max);
        !mirrored.contains(&band)
            && others[band] >= CONTENT_DB
            && level(others, band) + gain > kept + LOST_BAND_DB
    };
    (MATCHED_BANDS.end..others.len()).any(|band| is_lost(band) && is_lost(band - 1))
}

/// The frequency above which there is no content.
fn top_hz(measures: &Measures<'_>) -> u32 {
    let last = measures.fidelity.spectrum.iter().rposition(|level| *level >= CONTENT_DB);
    last.map_or(0, |band| (band as u32 + 1) * SPECTRUM_BAND_HZ)
}

/// That frequency, if the spectrum falls steeply there.
fn cutoff_hz(measures: &Measures<'_>) -> Option<u32> {
    let top_hz = top_hz(measures);
    let before = ((top_hz / SPECTRUM_BAND_HZ) as usize).checked_sub(CUTOFF_BANDS)?;
    let fall_db = f32::from(measures.fidelity.spectrum[before]) - f32::from(CONTENT_DB);
    (fall_db > LOST_BAND_DB).then_some(top_hz)
}

/// Whether `copy` was decoded from the lossy `source`, and stored with more bits.
fn is_transcoded(copy: &TrackCopy<'_>, source: &TrackCopy<'_>) -> bool {
    let Some((own, sources)) = copy.measures.as_ref().zip(source.measures.as_ref()) else {
        return false;
    };
    let is_lossless = copy.track.encoding.lossless;
    let is_larger = is_lossless || copy.bit_rate() > BIT_RATE_MARGIN * source.bit_rate();
    if source.track.encoding.lossless || !is_larger {
        return false;
    }
    let is_stereo = sources.fidelity.width_db > MIN_CODED_WIDTH_DB;
    let channel_bit_rate = source.bit_rate() / if is_stereo { 2.0 } else { 1.0 };
    let bits_per_hz = channel_bit_rate / f64::from(top_hz(sources));
    let has_its_cutoff = cutoff_hz(own).zip(cutoff_hz(sources)).is_some_and(|(own, sources)| {
        own.abs_diff(sources) <= SPECTRUM_BAND_HZ
            && sources <= MAX_CODEC_CUTOFF_HZ
            && bits_per_hz < MAX_CUTTING_BITS_PER_HZ
    });
    // Other codecs' files may be shorter than their sources, so only an MP3's length proves anything.
    let is_padded = source.track.encoding.codec == "mp3"
        && DECODER_PADDING_SECONDS.contains(&(copy.track.duration - source.track.duration));
    // An encoder that is short of bits moves some levels. A copy that has the same ones came after it.
    let is_the_same = |&(max_bits_per_hz, max_share): &(f64, f64)| {
        bits_per_hz < max_bits_per_hz && differing_share(own, sources) < max_share
    };
    (has_its_cutoff && (!is_lossless || is_padded)) || MAX_CONVERTED_SHARES.iter().any(is_the_same)
}

/// The share of the loud band levels that differ, from frame to frame as they are stored.
fn differing_share(a: &Measures<'_>, b: &Measures<'_>) -> f64 {
    let (a, b) = (a.levels.as_flattened(), b.levels.as_flattened());
    let least = a.iter().copied().fold(0, u8::max).saturating_sub(LOUD_STEPS);
    let (loud, differing) = a.iter().zip(b).fold((0_u32, 0_u32), |(loud, differing), (a, b)| {
        (loud + u32::from(*a > least), differing + u32::from(*a > least && a != b))
    });
    f64::from(differing) / f64::from(loud)
}

/// Whether `copy` has a higher sample rate than `source`, and yet falls away where that rate's range ends.
fn is_upsampled(copy: &TrackCopy<'_>, source: &TrackCopy<'_>) -> bool {
    let rate_hz = source.track.encoding.sample_rate;
    let falls_there = |measures: &Measures<'_>| {
        let [before, after] = [RESAMPLER_SLOPE.start, RESAMPLER_SLOPE.end]
            .map(|share| level(&measures.fidelity.spectrum, band_at(share, rate_hz)));
        before > after + RESAMPLER_FALL_DB
    };
    copy.track.encoding.sample_rate > rate_hz && copy.measures.as_ref().is_some_and(falls_there)
}

/// The band at this share of half a sample rate.
fn band_at(share: f32, rate_hz: u32) -> usize {
    (share * rate_hz as f32 / 2.0) as usize / SPECTRUM_BAND_HZ as usize
}

/// A band above the spectrum's end has no content.
fn level(spectrum: &[u8], band: usize) -> f32 {
    f32::from(*spectrum.get(band).unwrap_or(&0))
}
