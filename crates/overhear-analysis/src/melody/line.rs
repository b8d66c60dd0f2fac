//! A track's melody as it is stored and searched: a line of pitches for each voice.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::units::{FRAME_SECONDS, MAX_REST_FRAMES, UNITS_PER_SEMITONE};

/// The frames that one value of [`Line::sketch`] averages.
pub const SKETCH_FRAMES: usize = 4;
/// A sketch counts pitch in these steps to the semitone, modulo 256.
pub const SKETCH_STEPS_PER_SEMITONE: i32 = 10;

/// The MIDI key of pitch code 0. Codes rise in half semitones.
const LOWEST_KEY: f32 = 36.0;
const PITCH_CODES: i32 = 128;
const CODES_PER_OCTAVE: i32 = 24;
/// The bit of a [`Frame`] that marks a gap.
const GAP: u8 = 0x80;

/// Where a melody's pitches came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// They were estimated from sound, so some are wrong.
    #[default]
    Recording,
    /// They were written down.
    Notes,
}

/// A track's melody: all that a hum is compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Melody<'a> {
    /// Where the pitches came from.
    pub source: Source,
    /// Its voices, the likeliest tune first. A recording has one at most.
    #[serde(borrow)]
    pub lines: Vec<Line<'a>>,
}

/// One frame of a line, in a byte: a pitch code, and a bit that marks a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame(u8);

impl Frame {
    /// A frame at a MIDI pitch, which is moved by octaves if it is outside C2 to D♯7.
    pub fn new(key: f32, gap: bool) -> Self {
        let code = (2.0 * (key - LOWEST_KEY)).round() as i32;
        let top_octave = PITCH_CODES - CODES_PER_OCTAVE;
        let code = match code {
            ..0 => code.rem_euclid(CODES_PER_OCTAVE),
            PITCH_CODES.. => top_octave + (code - top_octave) % CODES_PER_OCTAVE,
            _ => code,
        };
        Self(code as u8 | if gap { GAP } else { 0 })
    }

    /// The MIDI pitch in [`UNITS_PER_SEMITONE`]. A rest holds the pitch before it.
    #[inline(always)]
    pub fn pitch(self) -> i16 {
        (i16::from(self.0 & !GAP) + 2 * LOWEST_KEY as i16) * (UNITS_PER_SEMITONE / 2)
    }

    /// Whether the frame is part of a rest, or the break between two notes.
    #[inline(always)]
    pub fn is_gap(self) -> bool {
        self.0 & GAP != 0
    }
}

/// A stretch of time that a line leaves out. With these, a frame's time in the track can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Cut {
    /// The first frame after the cut.
    before: u32,
    /// The frames left out so far, by this cut and all earlier ones.
    total: u32,
}

/// A pitch track with its long rests cut short, as people cut them when they hum.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Line<'a> {
    cuts: Vec<Cut>,
    #[serde(borrow)]
    sketch: Cow<'a, [u8]>,
    #[serde(borrow)]
    frames: Cow<'a, [u8]>,
}

impl Line<'_> {
    /// The number of frames.
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// Whether it has no frames.
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// Frame `at`, or the last one if the line ends before that. The line must not be empty.
    #[inline(always)]
    pub fn frame(&self, at: usize) -> Frame {
        Frame(self.frames[at.min(self.frames.len() - 1)])
    }

    /// The second of the track at which frame `at` begins.
    pub fn seconds_at(&self, at: usize) -> f64 {
        let earlier = self.cuts.partition_point(|cut| cut.before as usize <= at);
        let left_out = self.cuts[..earlier].last().map_or(0, |cut| cut.total);
        (at as f64 + f64::from(left_out)) * FRAME_SECONDS
    }

    /// Each frame's second in the track, and its MIDI pitch unless it is a gap.
    pub fn contour(&self) -> impl Iterator<Item = (f64, Option<f32>)> {
        self.frames.iter().enumerate().map(|(at, &byte)| {
            let key = f32::from(Frame(byte).pitch()) / f32::from(UNITS_PER_SEMITONE);
            (self.seconds_at(at), (!Frame(byte).is_gap()).then_some(key))
        })
    }

    /// A downsampled copy of the line, which is all that a shortlist has to read. It has the
    /// [`sketch_value`] of every [`SKETCH_FRAMES`] frames.
    pub fn sketch(&self) -> &[u8] {
        &self.sketch
    }
}

/// The mean of some pitches in a sketch's steps. Differences between values wrap around, so they
/// are right up to a little over an octave.
pub fn sketch_value(pitches: impl ExactSizeIterator<Item = i16>) -> u8 {
    let divisor = pitches.len() as i32 * i32::from(UNITS_PER_SEMITONE);
    let sum: i32 = pitches.map(i32::from).sum();
    ((sum * SKETCH_STEPS_PER_SEMITONE + divisor / 2) / divisor) as u8
}

/// Makes a [`Line`] from its start to its end.
#[derive(Debug, Default)]
pub(super) struct LineBuilder {
    frames: Vec<u8>,
    cuts: Vec<Cut>,
    /// The stored frames of the current rest.
    resting: usize,
}

impl LineBuilder {
    pub fn sound(&mut self, frame: Frame) {
        self.resting = 0;
        self.frames.push(frame.0);
    }

    /// Adds a rest, which holds the last pitch. Only its beginning is stored.
    pub fn rest(&mut self, frames: usize) {
        let mut kept = 0;
        if let Some(&held) = self.frames.last() {
            kept = frames.min(MAX_REST_FRAMES - self.resting);
            self.frames.resize(self.frames.len() + kept, held | GAP);
            self.resting += kept;
        }
        self.skip(frames - kept);
    }

    /// Lets time pass without storing it.
    pub fn skip(&mut self, frames: usize) {
        let before = self.frames.len() as u32;
        let total = self.cuts.last().map_or(0, |cut| cut.total).saturating_add(frames as u32);
        match self.cuts.last_mut() {
            Some(cut) if cut.before == before => cut.total = total,
            _ if frames > 0 => self.cuts.push(Cut { before, total }),
            _ => {}
        }
    }

    /// The line, if it has any sound. It ends in a rest, so a hum may run past its last note.
    pub fn finish(mut self) -> Option<Line<'static>> {
        self.rest(MAX_REST_FRAMES);
        let value = |bytes: &[u8]| sketch_value(bytes.iter().map(|&byte| Frame(byte).pitch()));
        let sketch = self.frames.chunks(SKETCH_FRAMES).map(value).collect();
        let line = Line { cuts: self.cuts, sketch, frames: self.frames.into() };
        (!line.is_empty()).then_some(line)
    }
}
