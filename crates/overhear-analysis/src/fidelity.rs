//! What tells a better copy of a recording from a worse one: its bandwidth, its peaks and its stereo.
//!
//! None of these says much alone, since music may be dull, loud or mono by design. They are for
//! comparing copies. The values below belong to the database's format.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use serde::{Deserialize, Serialize};

use crate::dsp::vector::{dot, ln};
use crate::dsp::{SILENCE_LEVEL, Stft};

/// The width of a band of [`Fidelity::spectrum`].
pub const SPECTRUM_BAND_HZ: u32 = 250;
const WINDOW_SAMPLES: usize = 1024;
/// One window in this many is measured. That is five a second at the rate of a CD.
const WINDOW_STRIDE: usize = 8;
/// A bin's power for twice the rounding noise of 16 bits, under a Hann window.
const FLOOR_POWER: f32 = 2.0 / 12.0 / (1 << 30) as f32 * 0.375 * WINDOW_SAMPLES as f32;
/// The mean of two channels of 16 bits is a whole number of these steps.
const STEPS_OF_16_BITS: f32 = 65_536.0;

/// The waveform's peak is taken in blocks of this length, 23 ms.
const PEAK_BLOCK_SAMPLES: usize = 256;
/// The crest is the peak that this share of the blocks exceed. A codec's overshoots are rarer.
const CREST_SHARE: f64 = 0.02;
/// Peaks are counted in steps of this size, from [`SILENCE_LEVEL`] up.
const PEAK_STEP_DB: f32 = 0.05;
/// They reach 20 dB over full scale.
const PEAK_STEPS: usize = 2000;
/// The width of a recording that has one channel, or two equal ones.
const MONO_WIDTH_DB: f32 = -100.0;

/// The measurements of one copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fidelity {
    /// The mean level of each band up to half the sample rate, in decibels over the noise of 16 bits.
    pub spectrum: Vec<u8>,
    /// How far its highest peaks are above its mean power. Clipping lowers this.
    pub crest_db: f32,
    /// The power of left minus right, against that of left plus right.
    pub width_db: f32,
    /// Whether its samples need more than 16 bits.
    pub is_finer_than_16_bits: bool,
}

/// Takes the measurements from a stream.
pub(crate) struct FidelityMeter {
    level: Level,
    stft: Stft,
    /// The stream's first rate. Samples at another are left out of the spectrum.
    rate_hz: Option<u32>,
    /// How far the stream is into a stride of windows, in samples.
    phase: usize,
    window: Vec<f32>,
    /// For each bin, the sum of its logarithms. A codec that often drops a band lowers this mean.
    log_powers: Vec<f64>,
    windows: u32,
    is_finer_than_16_bits: bool,
    mid_energy: f64,
    side_energy: f64,
    /// The waveform's samples that do not fill a block yet.
    pending: Vec<f32>,
    /// How many blocks have their peak in each step.
    peak_counts: Vec<u32>,
    /// The sum of those blocks' variances.
    block_powers: f64,
}

impl FidelityMeter {
    pub fn new() -> Self {
        Self {
            level: overhear_simd::level(),
            stft: Stft::new(WINDOW_SAMPLES, WINDOW_SAMPLES),
            rate_hz: None,
            phase: 0,
            window: Vec::new(),
            log_powers: vec![0.0; WINDOW_SAMPLES / 2],
            windows: 0,
            is_finer_than_16_bits: false,
            mid_energy: 0.0,
            side_energy: 0.0,
            pending: Vec::new(),
            peak_counts: vec![0; PEAK_STEPS],
            block_powers: 0.0,
        }
    }

    /// Takes the mono mix at the file's own rate.
    pub fn push(&mut self, rate_hz: u32, mut samples: &[f32]) {
        self.mid_energy += energy(self.level, samples);
        while *self.rate_hz.get_or_insert(rate_hz) == rate_hz && !samples.is_empty() {
            let is_measured = self.phase < WINDOW_SAMPLES;
            let end = if is_measured { WINDOW_SAMPLES } else { WINDOW_STRIDE * WINDOW_SAMPLES };
            let (now, later) = samples.split_at(samples.len().min(end - self.phase));
            if is_measured {
                self.window.extend_from_slice(now);
            }
            if self.window.len() == WINDOW_SAMPLES {
                self.measure_window();
            }
            self.phase = (self.phase + now.len()) % (WINDOW_STRIDE * WINDOW_SAMPLES);
            samples = later;
        }
    }

    /// Takes half the difference of left and right.
    pub fn push_side(&mut self, samples: &[f32]) {
        self.side_energy += energy(self.level, samples);
    }

    /// Takes the waveform, whose rate is the same for every copy.
    pub fn push_waveform(&mut self, samples: &[f32]) {
        self.pending.extend_from_slice(samples);
        let (blocks, _) = self.pending.as_chunks::<PEAK_BLOCK_SAMPLES>();
        for block in blocks {
            // Both leave out the block's mean, since some codecs remove what is too low to hear.
            let (peak, power) = dispatch!(self.level, simd => swing_and_variance(simd, block));
            if peak > SILENCE_LEVEL {
                let step = 20.0 * (peak / SILENCE_LEVEL).log10() / PEAK_STEP_DB;
                self.peak_counts[(step as usize).min(PEAK_STEPS - 1)] += 1;
                self.block_powers += f64::from(power);
            }
        }
        self.pending.drain(..blocks.len() * PEAK_BLOCK_SAMPLES);
    }

    pub fn finish(self) -> Fidelity {
        let width_db = 10.0 * (self.side_energy / self.mid_energy).log10() as f32;
        Fidelity {
            spectrum: self.spectrum(),
            crest_db: self.crest_db(),
            width_db: width_db.max(MONO_WIDTH_DB),
            is_finer_than_16_bits: self.is_finer_than_16_bits,
        }
    }

    fn measure_window(&mut self) {
        if self.window.iter().any(|sample| sample.abs() > SILENCE_LEVEL) {
            let is_between_steps = |sample: &f32| {
                let steps = sample * STEPS_OF_16_BITS;
                steps != steps as i32 as f32
            };
            self.is_finer_than_16_bits =
                self.is_finer_than_16_bits || self.window.iter().any(is_between_steps);
            let bins = self.log_powers.iter_mut().zip(self.stft.power_of(&self.window));
            dispatch!(self.level, _ => {
                bins.for_each(|(sum, power)| *sum += f64::from(ln(1.0 + power / FLOOR_POWER)));
            });
            self.windows += 1;
        }
        self.window.clear();
    }

    fn spectrum(&self) -> Vec<u8> {
        let rate_hz = self.rate_hz.unwrap_or_default();
        let first_bin =
            |band: u32| (band * SPECTRUM_BAND_HZ) as usize * WINDOW_SAMPLES / rate_hz as usize;
        let level = |band| {
            let bins =
                &self.log_powers[first_bin(band)..first_bin(band + 1).max(first_bin(band) + 1)];
            let mean =
                bins.iter().sum::<f64>() / bins.len() as f64 / f64::from(self.windows.max(1));
            (10.0 * mean / std::f64::consts::LN_10).round() as u8
        };
        (0..rate_hz / 2 / SPECTRUM_BAND_HZ).map(level).collect()
    }

    fn crest_db(&self) -> f32 {
        let blocks = f64::from(self.peak_counts.iter().sum::<u32>());
        let mut above = 0.0;
        let step = self.peak_counts.iter().rposition(|count| {
            above += f64::from(*count);
            above > CREST_SHARE * blocks
        });
        step.map_or(0.0, |step| {
            let peak_db = step as f32 * PEAK_STEP_DB + 20.0 * SILENCE_LEVEL.log10();
            peak_db - 10.0 * (self.block_powers / blocks).log10() as f32
        })
    }
}

/// Half the distance from the least sample to the greatest, and the samples' variance.
#[inline(always)]
fn swing_and_variance<S: Simd>(simd: S, block: &[f32; PEAK_BLOCK_SAMPLES]) -> (f32, f32) {
    let mut least = f32x8::splat(simd, f32::MAX);
    let mut greatest = f32x8::splat(simd, f32::MIN);
    let mut sums = f32x8::splat(simd, 0.0);
    for chunk in block.as_chunks::<8>().0 {
        let chunk = f32x8::from_slice(simd, chunk);
        (least, greatest, sums) = (least.min(chunk), greatest.max(chunk), sums + chunk);
    }
    let count = PEAK_BLOCK_SAMPLES as f32;
    let variance = dot(simd, block, block) / count - (sums.reduce_sum() / count).powi(2);
    ((greatest.reduce_max() - least.reduce_min()) / 2.0, variance.max(0.0))
}

fn energy(level: Level, samples: &[f32]) -> f64 {
    dispatch!(level, simd => dot(simd, samples, samples)).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::{Resampler, noise};

    fn measure(samples: &[f32], side: &[f32], piece: usize) -> Fidelity {
        let mut meter = FidelityMeter::new();
        for piece in samples.chunks(piece) {
            meter.push(44_100, piece);
            meter.push_waveform(piece);
        }
        meter.push_side(side);
        meter.finish()
    }

    #[test]
    fn each_loss_shows_in_its_own_measure() {
        let wide = Resampler::convert(32_000, 44_100, &noise(1, 96_000));
        let clean = measure(&wide, &Vec::from_iter(wide.iter().map(|sample| sample / 10.0)), 4096);
        assert!((clean.width_db + 20.0).abs() < 0.1 && clean.is_finer_than_16_bits);
        assert_eq!(clean.spectrum, measure(&wide, &[], 777).spectrum);

        let narrow = measure(&Resampler::convert(16_000, 44_100, &noise(1, 48_000)), &[], 4096);
        let at_12_khz = 12_000 / SPECTRUM_BAND_HZ as usize;
        assert!(clean.spectrum[at_12_khz] > narrow.spectrum[at_12_khz] + 30, "{narrow:?}");
        assert_eq!(narrow.width_db, MONO_WIDTH_DB);

        let clip = |sample: &f32| (sample.clamp(-0.5, 0.5) * 32_768.0).round() / 32_768.0;
        let clipped = measure(&Vec::from_iter(wide.iter().map(clip)), &[], 4096);
        assert!(clipped.crest_db < clean.crest_db - 3.0 && !clipped.is_finer_than_16_bits);
    }
}
