//! The power in a few bands, eight times a second.
//!
//! Codecs keep these levels closely, and a voice that is added or taken away moves them. So they
//! tell a copy of a recording from a variant of it. The values below belong to the database's format.

use fearless_simd::{Level, dispatch};

use crate::{SPECTRUM_HOP_SAMPLES, SPECTRUM_RATE_HZ};

/// On the pairs of `tools/copy_pairs.py`, 8 and 16 bands told variants about as well.
pub const BANDS: usize = 12;
/// The shared spectra in one frame.
const FRAME_SPECTRA: usize = 8;
const SPECTRUM_SECONDS: f64 = SPECTRUM_HOP_SAMPLES as f64 / SPECTRUM_RATE_HZ as f64;
/// The length of a frame: 128 ms, which is less than a syllable.
pub const FRAME_SECONDS: f64 = FRAME_SPECTRA as f64 * SPECTRUM_SECONDS;
/// The middle of the first frame.
pub const FIRST_FRAME_SECONDS: f64 = (FRAME_SPECTRA - 1) as f64 / 2.0 * SPECTRUM_SECONDS;

/// The bins at which the bands meet. They run from 100 to 3,800 Hz, evenly on a scale like the mel.
const EDGE_BINS: [usize; BANDS + 1] = [13, 27, 43, 62, 84, 110, 142, 178, 221, 272, 332, 403, 486];
const BINS: usize = EDGE_BINS[BANDS];
const STEPS_PER_DB: f32 = 2.0;
/// The level of step 0. It is 120 dB under a tone at full scale.
const LOWEST_DB: f32 = -70.0;

/// The level of each band, in half decibels.
pub type Frame = [u8; BANDS];

/// The power that a level stands for.
pub fn power_of(level: u8) -> f32 {
    10_f32.powf((f32::from(level) / STEPS_PER_DB + LOWEST_DB) / 10.0)
}

/// Sums the shared spectra into frames.
pub(crate) struct BandMeter {
    level: Level,
    sums: Box<[f32; BINS]>,
    spectra: usize,
    frames: Vec<Frame>,
}

impl BandMeter {
    pub fn new() -> Self {
        let (level, sums) = (overhear_simd::level(), Box::new([0.0; BINS]));
        Self { level, sums, spectra: 0, frames: Vec::new() }
    }

    pub fn push(&mut self, power: &[f32]) {
        dispatch!(self.level, _ => {
            self.sums.iter_mut().zip(&power[..BINS]).for_each(|(sum, power)| *sum += power);
        });
        self.spectra += 1;
        if self.spectra == FRAME_SPECTRA {
            self.close_frame();
        }
    }

    pub fn finish(mut self) -> Vec<Frame> {
        if self.spectra > 0 {
            self.close_frame();
        }
        self.frames
    }

    fn close_frame(&mut self) {
        self.frames.push(std::array::from_fn(|band| {
            let sum: f32 = self.sums[EDGE_BINS[band]..EDGE_BINS[band + 1]].iter().sum();
            let decibels = 10.0 * (sum / FRAME_SPECTRA as f32).log10();
            (STEPS_PER_DB * (decibels - LOWEST_DB)).round() as u8
        }));
        self.sums.fill(0.0);
        self.spectra = 0;
    }
}
