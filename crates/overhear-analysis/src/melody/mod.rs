//! Extracts melodies, so that a hum can be compared with a track.
//!
//! | From | By way of | To |
//! |---|---|---|
//! | a recording | `evidence` (spectral features), `network` (each pitch's odds), `lead` (the best path) | [`Melody`] |
//! | written notes | `notes` | [`Melody`] |
//! | someone humming | `pitch` (autocorrelation), `hum` | [`Hum`] |
//!
//! A "key" is a pitch as a MIDI note number: 60 is middle C, and 1 is a semitone.

mod autocorrelation;
mod evidence;
mod hum;
mod lead;
mod line;
mod network;
mod notes;
mod phrases;
mod pitch;
mod units;

pub use evidence::{Evidence, EvidenceReader};
pub use hum::{Hum, HumError, HumFrame, LONGEST_HUM_FRAMES};
pub(crate) use lead::LeadTracker;
pub use line::{
    Frame, Line, Melody, SKETCH_FRAMES, SKETCH_STEPS_PER_SEMITONE, Source, sketch_value,
};
pub use notes::Note;
pub use phrases::Phrase;
pub use pitch::{PITCH_HOP_SAMPLES, Pitch, track_pitch};
pub(crate) use units::hertz;
pub use units::{FRAME_SECONDS, UNITS_PER_SEMITONE};
