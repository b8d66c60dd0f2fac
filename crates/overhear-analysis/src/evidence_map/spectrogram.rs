//! Keeps a few seconds of the shared spectra.

use std::ops::Range;

use super::FRAME_TICKS;
use crate::SPECTRUM_WINDOW_SAMPLES;

pub(super) const SPECTRUM_BINS: usize = SPECTRUM_WINDOW_SAMPLES / 2;
/// A spectrum with no more power than this in any bin is silent. It is a tone at about -98 dB.
const SILENT_POWER: f32 = 1e-5;

/// Every second power spectrum of a stretch of audio.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spectrogram {
    /// The time of the first frame.
    pub first_tick: u32,
    /// One every [`FRAME_TICKS`].
    pub frames: Vec<[f32; SPECTRUM_BINS]>,
}

impl Spectrogram {
    /// The time that it covers.
    pub fn ticks(&self) -> Range<u32> {
        self.first_tick..self.first_tick + self.frames.len() as u32 * FRAME_TICKS
    }

    /// Removes and returns the frames before a tick.
    pub fn take_before(&mut self, tick: u32) -> Self {
        let count = tick.saturating_sub(self.first_tick).div_ceil(FRAME_TICKS) as usize;
        let frames = self.frames.drain(..count.min(self.frames.len())).collect();
        let taken = Self { first_tick: self.first_tick, frames };
        self.first_tick = taken.ticks().end;
        taken
    }
}

/// Fills a spectrogram from the first sound on, until it is full.
pub(crate) struct SpectrogramKeeper {
    spectrogram: Spectrogram,
    max_frames: usize,
    skips_next: bool,
    has_sound: bool,
}

impl SpectrogramKeeper {
    pub fn new(max_frames: usize) -> Self {
        let frames = Vec::new();
        Self {
            spectrogram: Spectrogram { first_tick: 0, frames },
            max_frames,
            skips_next: false,
            has_sound: false,
        }
    }

    pub fn push(&mut self, power: &[f32]) {
        let Spectrogram { first_tick, frames } = &mut self.spectrogram;
        self.skips_next = !self.skips_next;
        if !self.skips_next || frames.len() == self.max_frames {
            return;
        }
        self.has_sound = self.has_sound || power.iter().any(|power| *power > SILENT_POWER);
        if !self.has_sound {
            *first_tick += FRAME_TICKS;
        } else {
            frames.push(*power.first_chunk().expect("a spectrum has all these bins"));
        }
    }

    /// Removes and returns the frames so far, which makes room for as many more.
    pub fn take(&mut self) -> Spectrogram {
        self.spectrogram.take_before(u32::MAX)
    }

    pub fn finish(self) -> Spectrogram {
        self.spectrogram
    }
}
