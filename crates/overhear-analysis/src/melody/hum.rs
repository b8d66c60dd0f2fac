//! A hummed, sung or whistled query.

use serde::{Deserialize, Serialize};

use super::pitch::{Pitch, track_pitch};
use super::{FRAME_SECONDS, LONGEST_REST_FRAMES, UNITS_PER_SEMITONE};
use crate::dsp::quantile;

/// Only this much of a hum is searched for (19.2 s, not counting what is cut from rests).
pub const LONGEST_HUM_FRAMES: usize = 300;
/// A hum needs this many frames with a pitch (1.5 s).
const LEAST_PITCHED_FRAMES: usize = 24;
/// Fewer frames with a pitch than this are chance.
const STRAY_FRAMES: usize = 5;
/// A dip in loudness of this much is wholly a break between notes.
const BREAK_DECIBELS: f32 = 10.0;
/// A dip is measured against the loudest of this many pitch frames on each side.
const BREAK_REACH: usize = 4;
/// How much the pitch that is held through a rest counts.
const REST_WEIGHT: f32 = 0.2;
/// Pitch that is this far from the hum's median, and more, is an octave slip or someone else.
const WIDEST_RANGE_SEMITONES: f32 = 14.0;

/// Why a sound cannot be searched for as a hum. Each message follows the query's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HumError {
    /// It is silence, noise or whispering.
    #[error("has no pitch in it: hum, sing or whistle close to the microphone")]
    NoPitch,
    /// It has too little pitch to tell tunes apart.
    #[error(
        "is too short: it has {pitched_seconds:.1} s of pitch, and a hum needs {:.1} s (8 s or more is best)",
        LEAST_PITCHED_FRAMES as f64 * FRAME_SECONDS
    )]
    TooShort {
        /// How much pitch it has.
        pitched_seconds: f64,
    },
    /// It was not made by [`Hum::of_samples`].
    #[error("is not a valid hum")]
    Invalid,
}

/// A moment of a hum.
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
#[serde(try_from = "Vec<HumFrame>")]
pub struct Hum(Vec<HumFrame>);

impl TryFrom<Vec<HumFrame>> for Hum {
    type Error = HumError;

    fn try_from(frames: Vec<HumFrame>) -> Result<Self, HumError> {
        let sound = |frame: &HumFrame| {
            (0.0..128.0).contains(&frame.key()) && frame.weight.max(frame.gap) <= HumFrame::FULL
        };
        let fits = (LEAST_PITCHED_FRAMES..=LONGEST_HUM_FRAMES).contains(&frames.len());
        if fits && frames.iter().all(sound) { Ok(Self(frames)) } else { Err(HumError::Invalid) }
    }
}

impl Hum {
    /// The hum in samples at [`SPECTRUM_RATE_HZ`](crate::SPECTRUM_RATE_HZ).
    pub fn of_samples(samples: &[f32]) -> Result<Self, HumError> {
        Self::of_pitches(&track_pitch(samples))
    }

    fn of_pitches(track: &[Pitch]) -> Result<Self, HumError> {
        let mut keys: Vec<f32> = track.iter().filter_map(|pitch| pitch.key).collect();
        match keys.len() / 2 {
            ..STRAY_FRAMES => return Err(HumError::NoPitch),
            pitched @ ..LEAST_PITCHED_FRAMES => {
                return Err(HumError::TooShort { pitched_seconds: pitched as f64 * FRAME_SECONDS });
            }
            _ => {}
        }
        let usual = quantile(&mut keys, 0.5);
        let key_at = |at: usize| {
            let key = track.get(at)?.key?;
            let octaves = ((key - usual).abs() - WIDEST_RANGE_SEMITONES).max(0.0) / 12.0;
            Some(key - 12.0 * octaves.ceil().copysign(key - usual))
        };
        let pitched = |pitch: &Pitch| pitch.key.is_some();
        let first = track.iter().position(pitched).unwrap_or_default();
        let last = track.iter().rposition(pitched).unwrap_or_default();

        let (mut frames, mut resting) = (Vec::<HumFrame>::new(), 0);
        for at in (first..=last).step_by(2) {
            let gap = gap_at(track, at).max(gap_at(track, last.min(at + 1)));
            let sung = match (key_at(at), key_at(at + 1)) {
                (Some(a), Some(b)) => {
                    let glide = (a - b).abs();
                    Some((if glide < 3.0 { a.midpoint(b) } else { a }, 1.0 / (1.0 + glide)))
                }
                (a, b) => a.or(b).map(|key| (key, REST_WEIGHT.midpoint(1.0))),
            };
            resting = if sung.is_some() { 0 } else { resting + 1 };
            if resting <= LONGEST_REST_FRAMES {
                let (key, weight) = sung.unwrap_or_else(|| (held_key(&frames), REST_WEIGHT));
                frames.push(HumFrame::new(key, weight, gap));
            }
        }
        frames.truncate(LONGEST_HUM_FRAMES);
        frames.try_into()
    }

    /// A written melody as a hum: its keys, one a frame, with `None` for gaps.
    pub fn of_keys(keys: impl Iterator<Item = Option<f32>>) -> Result<Self, HumError> {
        Self::of_pitches(
            &keys.flat_map(|key| [Pitch { key, decibels: 0.0 }; 2]).collect::<Vec<_>>(),
        )
    }

    /// Its frames, each [`FRAME_SECONDS`] long.
    pub fn frames(&self) -> &[HumFrame] {
        &self.0
    }
}

/// The median of the last three frames, as a voice falls away at the very end of a note.
fn held_key(frames: &[HumFrame]) -> f32 {
    let mut keys: Vec<f32> = frames.iter().rev().take(3).map(|frame| frame.key()).collect();
    quantile(&mut keys, 0.5)
}

/// From 0 inside a note to 1 in a rest or a deep dip between notes.
fn gap_at(track: &[Pitch], at: usize) -> f32 {
    let own = track[at].decibels;
    let loudest = |side: &[Pitch]| side.iter().map(|pitch| pitch.decibels).fold(own, f32::max);
    let before = loudest(&track[at.saturating_sub(BREAK_REACH)..at]);
    let after = loudest(&track[at..track.len().min(at + 1 + BREAK_REACH)]);
    track[at].key.map_or(1.0, |_| ((before.min(after) - own) / BREAK_DECIBELS).min(1.0))
}
