//! Mel-frequency cepstral coefficients, on Slaney's mel scale.

use std::f32::consts::{LN_10, PI};

use fearless_simd::{Level, dispatch};

use super::parameters::{BINS, CEPSTRA, MELS, MIN_POWER, MIN_POWER_SHARE, WINDOW_SAMPLES};
use super::spectrogram::Projection;
use crate::dsp::FilterBank;
use crate::dsp::vector::{ln, sum_and_max};

/// Slaney's scale is linear up to this mel, which is 1 kHz, and logarithmic above.
const KNEE_MEL: f64 = 15.0;
const HZ_PER_MEL: f64 = 1000.0 / KNEE_MEL;
/// Above the knee, the natural logarithm of the frequency grows by this for each mel: ln(6.4) / 27.
const LOG_STEP: f64 = 0.068_751_777_420_949_12;

/// The mel spectrum of every frame so far.
pub struct Mels {
    bank: FilterBank,
    /// The factor that gives each triangle an area of 1.
    gains: [f32; MELS],
    frames: Vec<[f32; MELS]>,
}

impl Mels {
    pub fn new(rate_hz: u32) -> Self {
        let top_hz = f64::from(rate_hz) / 2.0;
        let top = (top_hz / HZ_PER_MEL).min(KNEE_MEL) + (top_hz / 1000.0).ln().max(0.0) / LOG_STEP;
        let edges_hz: [f64; MELS + 2] = std::array::from_fn(|number| {
            let mel = top * number as f64 / (MELS + 1) as f64;
            mel.min(KNEE_MEL) * HZ_PER_MEL * ((mel - KNEE_MEL).max(0.0) * LOG_STEP).exp()
        });
        let edges = edges_hz.map(|hz| (hz * WINDOW_SAMPLES as f64 / f64::from(rate_hz)) as f32);
        let gains = std::array::from_fn(|mel| (2.0 / (edges_hz[mel + 2] - edges_hz[mel])) as f32);
        Self { bank: FilterBank::triangles(&edges, BINS), gains, frames: Vec::new() }
    }

    pub fn add(&mut self, level: Level, powers: &[[f32; BINS]]) {
        for powers in powers {
            let mels = self.frames.push_mut([0.0; MELS]);
            dispatch!(level, simd => self.bank.apply(simd, powers, mels));
            mels.iter_mut().zip(&self.gains).for_each(|(mel, gain)| *mel *= gain);
        }
    }

    /// Each frame's cosine transform (DCT-II) of its mel spectrum in decibels.
    pub fn cepstra(mut self) -> Vec<[f32; CEPSTRA]> {
        to_decibels(self.frames.as_flattened_mut());
        let cosine = |at: usize| {
            let cepstrum = (at / MELS) as f32;
            let mel = (at % MELS) as f32;
            let scale = if cepstrum == 0.0 { 1.0 } else { 2.0 } / MELS as f32;
            scale.sqrt() * (PI * cepstrum * (mel + 0.5) / MELS as f32).cos()
        };
        let cosines = Vec::from_iter((0..CEPSTRA * MELS).map(cosine));
        Projection::new(&cosines).apply(self.frames.as_flattened())
    }
}

/// Converts powers to decibels, after raising the least of them to a floor.
pub fn to_decibels(powers: &mut [f32]) {
    dispatch!(overhear_simd::level(), simd => {
        let floor = (sum_and_max(simd, powers).1 * MIN_POWER_SHARE).max(MIN_POWER);
        for power in powers {
            *power = ln(if *power > floor { *power } else { floor }) * (10.0 / LN_10);
        }
    });
}
