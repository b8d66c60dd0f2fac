//! Melodies: of recordings, of written notes, and of someone humming.

mod evidence;
mod hum;
mod lead;
mod line;
mod network;
mod notes;
mod phrases;
mod pitch;

pub use evidence::{Evidence, EvidenceReader};
pub use hum::{Hum, HumError, HumFrame, LONGEST_HUM_FRAMES};
pub(crate) use lead::LeadTracker;
pub use line::{Frame, Line, SKETCH_FRAMES, SKETCH_STEPS_PER_SEMITONE, sketch_value};
pub use notes::Note;
pub use phrases::Phrase;
pub use pitch::{PITCH_HOP_SAMPLES, Pitch, track_pitch};
use serde::{Deserialize, Serialize};

/// The length of a melody's frames.
pub const FRAME_SECONDS: f64 = 0.064;
/// Pitches are MIDI keys times this.
pub const UNITS_PER_SEMITONE: i16 = 16;
/// Rests are cut to this length (0.77 s), in tunes and hums alike.
const LONGEST_REST_FRAMES: usize = 12;

/// Where a melody's pitches came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// They were estimated from sound, so some are wrong.
    #[default]
    Recording,
    /// They were written down.
    Notes,
}

/// All that `hum` knows of a track.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Melody<'a> {
    /// Where the pitches came from.
    pub source: Source,
    /// Its voices, the likeliest tune first. A recording has one at most.
    #[serde(borrow)]
    pub lines: Vec<Line<'a>>,
}

fn hertz(key: f32) -> f32 {
    440.0 * ((key - 69.0) / 12.0).exp2()
}
