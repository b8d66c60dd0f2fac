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
}

/// Fills a spectrogram from the first sound on, until it is full.
pub(crate) struct SpectrogramKeeper {
    spectrogram: Spectrogram,
    max_frames: usize,
    skips_next: bool,
}

impl SpectrogramKeeper {
    pub fn new(max_frames: usize) -> Self {
        let frames = Vec::with_capacity(max_frames);
        Self { spectrogram: Spectrogram { first_tick: 0, frames }, max_frames, skips_next: false }
    }

    pub fn push(&mut self, power: &[f32]) {
        let Spectrogram { first_tick, frames } = &mut self.spectrogram;
        self.skips_next = !self.skips_next;
        if !self.skips_next || frames.len() == self.max_frames {
            return;
        }
        if frames.is_empty() && power.iter().all(|power| *power <= SILENT_POWER) {
            *first_tick += FRAME_TICKS;
        } else {
            frames.push(*power.first_chunk().expect("a spectrum has all these bins"));
        }
    }

    pub fn finish(self) -> Spectrogram {
        self.spectrogram
    }
}
