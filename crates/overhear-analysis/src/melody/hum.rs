//! Turns a hummed, sung or whistled query into the frames that are searched for.

use serde::{Deserialize, Serialize};

use super::line::Frame;
use super::pitch::{Pitch, track_pitch};
use super::units::{FRAME_SECONDS, MAX_REST_FRAMES, UNITS_PER_SEMITONE};
use crate::dsp::quantile;

// Holding the pitch through rests comes from a prototype that was tuned on the hums of MIR-QBSH and
// IOACAS. No separate measurement is on record for the values below.

/// Only this much of a hum is searched for (19.2 s, not counting what is cut from rests).
pub const LONGEST_HUM_FRAMES: usize = 300;
/// A hum needs this many frames with a pitch (1.5 s).
const MIN_PITCHED_FRAMES: usize = 24;
/// With fewer pitched frames than this, a sound counts as having no pitch at all.
const MIN_DETECTED_FRAMES: usize = 5;
/// A dip in loudness of this depth counts fully as a break between notes, and a lesser one in part.
const BREAK_DECIBELS: f32 = 10.0;
/// A dip is measured against the loudest of this many pitch frames on each side.
const BREAK_REACH_FRAMES: usize = 4;
/// The weight of the pitch that is held through a rest, where a steady note has 1.
const REST_WEIGHT: f32 = 0.2;
/// A pitch that is farther than this from the hum's median is taken for an octave error, and moved.
const MAX_RANGE_SEMITONES: f32 = 14.0;
/// Two pitches of one frame that differ by less than this are a glide, and are averaged.
const MAX_GLIDE_SEMITONES: f32 = 3.0;
/// A frame is loud if it is within this of the level that a tenth of the frames exceed.
const LOUD_RANGE_DB: f32 = 8.0;
/// The median periodicity of one voice's loud frames. Measured: 97% of hums are above it, and 95% of
/// full recordings below.
const MIN_VOICE_PERIODICITY: f32 = 0.92;
/// The depth of one voice's pauses. Measured: 90% of hums are above it, and 98% of recordings below.
const MIN_PAUSE_DB: f32 = 25.0;

/// Why a sound cannot be searched for as a hum. Each message follows the query's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HumError {
    /// It is silence, noise or whispering.
    #[error("has no pitch in it: hum, sing or whistle close to the microphone")]
    NoPitch,
    /// It has too little pitch to tell tunes apart.
    #[error(
        "is too short: it has {pitched_seconds:.1} s of pitch, and a hum needs {:.1} s (8 s or more is best)",
        MIN_PITCHED_FRAMES as f64 * FRAME_SECONDS
    )]
    TooShort {
        /// How much pitch it has.
        pitched_seconds: f64,
    },
    /// It was not made by [`Hum::of_samples`].
    #[error("is not a valid hum")]
    Invalid,
}

impl HumError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoPitch => "no_pitch",
            Self::TooShort { .. } => "hum_too_short",
            Self::Invalid => "invalid_hum",
        }
    }
}

/// One frame of a hum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HumFrame {
    /// The MIDI pitch in [`UNITS_PER_SEMITONE`]. A rest holds the pitch before it.
    pub pitch: i16,
    /// How far the pitch is to be trusted, up to [`HumFrame::FULL`]: little in rests and glides.
    pub weight: u8,
    /// How much this is a rest or a break between notes, up to [`HumFrame::FULL`].
    pub gap: u8,
}

impl HumFrame {
    /// The greatest weight and gap.
    pub const FULL: u8 = 15;

    fn new(key: f32, weight: f32, gap: f32) -> Self {
        let share = |share: f32| (share * f32::from(Self::FULL)).round() as u8;
        let pitch = (key * f32::from(UNITS_PER_SEMITONE)).round() as i16;
        Self { pitch, weight: share(weight), gap: share(gap) }
    }

    /// A frame of a stored melody, as if it were sung.
    pub fn of_written(frame: Frame) -> Self {
        let rest = Self::new(0.0, REST_WEIGHT, 1.0);
        let note = Self::new(0.0, 1.0, 0.0);
        Self { pitch: frame.pitch(), ..if frame.is_gap() { rest } else { note } }
    }

    /// Whether it has no pitch of its own.
    pub fn is_rest(self) -> bool {
        self == Self { pitch: self.pitch, ..Self::new(0.0, REST_WEIGHT, 1.0) }
    }

    /// The MIDI pitch.
    pub fn key(self) -> f32 {
        f32::from(self.pitch) / f32::from(UNITS_PER_SEMITONE)
    }
}

/// A hum's frames from its first note on, with long rests cut short. At most 1.2 kB as postcard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(Vec<HumFrame>, bool)")]
pub struct Hum {
    frames: Vec<HumFrame>,
    is_one_voice: bool,
}

impl TryFrom<(Vec<HumFrame>, bool)> for Hum {
    type Error = HumError;

    fn try_from((frames, is_one_voice): (Vec<HumFrame>, bool)) -> Result<Self, HumError> {
        let is_valid = |frame: &HumFrame| {
            (0.0..128.0).contains(&frame.key()) && frame.weight.max(frame.gap) <= HumFrame::FULL
        };
        let fits = (MIN_PITCHED_FRAMES..=LONGEST_HUM_FRAMES).contains(&frames.len());
        let is_valid = fits && frames.iter().all(is_valid);
        is_valid.then_some(Self { frames, is_one_voice }).ok_or(HumError::Invalid)
    }
}

impl Hum {
    /// The hum in samples at [`SPECTRUM_RATE_HZ`](crate::SPECTRUM_RATE_HZ).
    pub fn of_samples(samples: &[f32]) -> Result<Self, HumError> {
        Self::of_pitches(&track_pitch(samples))
    }

    fn of_pitches(track: &[Pitch]) -> Result<Self, HumError> {
        let mut keys: Vec<f32> = track.iter().filter_map(|pitch| pitch.key).collect();
        // The pitch track has two frames for each of the hum's.
        match keys.len() / 2 {
            ..MIN_DETECTED_FRAMES => return Err(HumError::NoPitch),
            pitched @ ..MIN_PITCHED_FRAMES => {
                return Err(HumError::TooShort { pitched_seconds: pitched as f64 * FRAME_SECONDS });
            }
            _ => {}
        }
        let median = quantile(&mut keys, 0.5);
        let key_at = |at: usize| {
            let key = track.get(at)?.key?;
            let octaves = ((key - median).abs() - MAX_RANGE_SEMITONES).max(0.0) / 12.0;
            Some(key - 12.0 * octaves.ceil().copysign(key - median))
        };
        let pitched = |pitch: &Pitch| pitch.key.is_some();
        let first = track.iter().position(pitched).unwrap_or_default();
        let last = track.iter().rposition(pitched).unwrap_or_default();

        let mut frames = Vec::<HumFrame>::new();
        let mut resting = 0;
        for at in (first..=last).step_by(2) {
            let gap = gap_at(track, at).max(gap_at(track, last.min(at + 1)));
            let sung = match (key_at(at), key_at(at + 1)) {
                (Some(a), Some(b)) => {
                    let glide = (a - b).abs();
                    Some((
                        if glide < MAX_GLIDE_SEMITONES { a.midpoint(b) } else { a },
                        1.0 / (1.0 + glide),
                    ))
                }
                (a, b) => a.or(b).map(|key| (key, REST_WEIGHT.midpoint(1.0))),
            };
            resting = if sung.is_some() { 0 } else { resting + 1 };
            if resting <= MAX_REST_FRAMES {
                let (key, weight) = sung.unwrap_or_else(|| (held_key(&frames), REST_WEIGHT));
                frames.push(HumFrame::new(key, weight, gap));
            }
        }
        frames.truncate(LONGEST_HUM_FRAMES);
        (frames, is_one_voice(track)).try_into()
    }

    /// A written melody as a hum: its keys, one a frame, with `None` for gaps.
    pub fn of_keys(keys: impl Iterator<Item = Option<f32>>) -> Result<Self, HumError> {
        Self::of_pitches(
            &keys
                .flat_map(|key| [Pitch { key, decibels: 0.0, periodicity: 1.0 }; 2])
                .collect::<Vec<_>>(),
        )
    }

    /// Its frames, each [`FRAME_SECONDS`] long.
    pub fn frames(&self) -> &[HumFrame] {
        &self.frames
    }

    /// Whether it sounded like one voice, and not like a full recording.
    pub fn is_one_voice(&self) -> bool {
        self.is_one_voice
    }
}

/// One voice repeats itself closely wherever it is loud, and it stops for breath. A band does neither.
fn is_one_voice(track: &[Pitch]) -> bool {
    let mut levels = Vec::from_iter(track.iter().map(|pitch| pitch.decibels));
    let (quiet, loud) = (quantile(&mut levels, 0.05), quantile(&mut levels, 0.9));
    let loud_frames = track.iter().filter(|pitch| pitch.decibels >= loud - LOUD_RANGE_DB);
    let mut periodicities = Vec::from_iter(loud_frames.map(|pitch| pitch.periodicity));
    quantile(&mut periodicities, 0.5) >= MIN_VOICE_PERIODICITY || loud - quiet >= MIN_PAUSE_DB
}

/// The pitch to hold through a rest. It is the median of the last three frames, because a voice
/// drops at the very end of a note.
fn held_key(frames: &[HumFrame]) -> f32 {
    let mut keys: Vec<f32> = frames.iter().rev().take(3).map(|frame| frame.key()).collect();
    quantile(&mut keys, 0.5)
}

/// From 0 inside a note to 1 in a rest or a deep dip between notes.
fn gap_at(track: &[Pitch], at: usize) -> f32 {
    let own = track[at].decibels;
    let loudest = |side: &[Pitch]| side.iter().map(|pitch| pitch.decibels).fold(own, f32::max);
    let before = loudest(&track[at.saturating_sub(BREAK_REACH_FRAMES)..at]);
    let after = loudest(&track[at..track.len().min(at + 1 + BREAK_REACH_FRAMES)]);
    track[at].key.map_or(1.0, |_| ((before.min(after) - own) / BREAK_DECIBELS).min(1.0))
}
