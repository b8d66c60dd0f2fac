//! The short-time Fourier transform of a stream.

use std::cell::RefCell;
use std::f64::consts::TAU;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, prelude::*};
use realfft::num_complex::Complex;
use realfft::{RealFftPlanner, RealToComplex};

thread_local! {
    /// The planner keeps its plans, which take longer to make than a short clip takes to analyse.
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
}

/// Power spectra under a periodic Hann window. Frame `n` is centred on sample `n` times the hop,
/// with silence before the start and after the end.
pub struct Stft {
    level: Level,
    fft: Arc<dyn RealToComplex<f32>>,
    window: Vec<f32>,
    hop_samples: usize,
    pending: Vec<f32>,
    frame: Vec<f32>,
    spectrum: Vec<Complex<f32>>,
    scratch: Vec<Complex<f32>>,
    power: Vec<f32>,
}

impl Stft {
    /// The hop must not exceed the window.
    pub fn new(window_samples: usize, hop_samples: usize) -> Self {
        let fft = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(window_samples));
        let hann = |n| (0.5 - 0.5 * (TAU * n as f64 / window_samples as f64).cos()) as f32;
        Self {
            level: overhear_simd::level(),
            window: (0..window_samples).map(hann).collect(),
            hop_samples,
            pending: vec![0.0; window_samples / 2],
            frame: fft.make_input_vec(),
            spectrum: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            power: vec![0.0; window_samples / 2 + 1],
            fft,
        }
    }

    /// Takes the next samples, and calls `on_frame` with each spectrum that they complete.
    pub fn push(&mut self, samples: &[f32], mut on_frame: impl FnMut(&[f32])) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.extend_from_slice(samples);
        let mut start = 0;
        while let Some(frame) = pending.get(start..start + self.window.len()) {
            on_frame(self.power_of(frame));
            start += self.hop_samples;
        }
        pending.drain(..start);
        self.pending = pending;
    }

    /// Gives the last frames, up to the one centred on the end.
    pub fn finish(&mut self, on_frame: impl FnMut(&[f32])) {
        self.push(&vec![0.0; self.window.len() / 2], on_frame);
    }

    /// The power in each bin, from 0 Hz to half the rate, of one window's worth of samples.
    pub fn power_of(&mut self, samples: &[f32]) -> &[f32] {
        dispatch!(self.level, simd => self.transform(simd, samples));
        &self.power
    }

    #[inline(always)]
    fn transform<S: Simd>(&mut self, _: S, samples: &[f32]) {
        for ((out, sample), weight) in self.frame.iter_mut().zip(samples).zip(&self.window) {
            *out = sample * weight;
        }
        self.fft
            .process_with_scratch(&mut self.frame, &mut self.spectrum, &mut self.scratch)
            .expect("the plan made the buffers");
        for (power, bin) in self.power.iter_mut().zip(&self.spectrum) {
            *power = bin.norm_sqr();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_equal_the_plain_transform_at_every_instruction_set() {
        let input = crate::dsp::noise(3, 300);
        for (name, level) in overhear_simd::levels() {
            let (mut stft, mut frames) = (Stft { level, ..Stft::new(64, 16) }, Vec::new());
            input
                .chunks(37)
                .for_each(|block| stft.push(block, |power| frames.push(power.to_vec())));
            stft.finish(|power| frames.push(power.to_vec()));
            assert_eq!(frames.len(), 300 / 16 + 1);
            for (number, frame) in frames.iter().enumerate() {
                for (bin, power) in frame.iter().enumerate() {
                    let term = |n: usize| {
                        let sample = input.get((16 * number + n).wrapping_sub(32)).unwrap_or(&0.0);
                        let angle = -std::f32::consts::TAU * (bin * n % 64) as f32 / 64.0;
                        Complex::from_polar(sample * stft.window[n], angle)
                    };
                    let plain = (0..64).map(term).sum::<Complex<f32>>().norm_sqr();
                    assert!((power - plain).abs() < 1e-3, "{name}");
                }
            }
        }
    }
}
