//! The short-time Fourier transform of a stream.

use std::f64::consts::TAU;

use fearless_simd::{Level, dispatch, prelude::*};

use super::fft::{Complex, Fft};

/// Power spectra under a periodic Hann window. Frame `n` is centred on sample `n` times the hop,
/// with silence before the start and after the end.
///
/// A frame's even and odd samples are packed as the real and imaginary parts of a complex signal of
/// half the length. Their spectra are separated here in vector lanes, which takes little more than
/// half the time of the `realfft` crate.
pub struct Stft {
    level: Level,
    fft: Fft,
    window: Vec<f32>,
    /// The cosines and sines of the twiddle factors, for each bin up to a quarter of the rate.
    twiddles: [Vec<f32>; 2],
    hop_samples: usize,
    pending: Vec<f32>,
    spectrum: Vec<Complex<f32>>,
    power: Vec<f32>,
}

impl Stft {
    /// The window must be a power of two from 4 to 131,072, and the hop must not exceed it.
    pub fn new(window_samples: usize, hop_samples: usize) -> Self {
        let half = window_samples / 2;
        let angle = |n| TAU * n as f64 / window_samples as f64;
        // The window is halved, since separating the spectra doubles them.
        let hann = |n| (0.25 - 0.25 * angle(n).cos()) as f32;
        let twiddles =
            |wave: fn(f64) -> f64| (1..=half / 2).map(|n| wave(-angle(n)) as f32).collect();
        Self {
            level: overhear_simd::level(),
            window: (0..window_samples).map(hann).collect(),
            twiddles: [twiddles(f64::cos), twiddles(f64::sin)],
            hop_samples,
            pending: vec![0.0; half],
            spectrum: vec![Complex::ZERO; half],
            power: vec![0.0; half + 1],
            fft: Fft::new(half),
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
        for (out, (pair, weights)) in self
            .spectrum
            .iter_mut()
            .zip(samples.as_chunks::<2>().0.iter().zip(self.window.as_chunks::<2>().0))
        {
            *out = Complex::new(pair[0] * weights[0], pair[1] * weights[1]);
        }
        self.fft.fft_inplace(&mut self.spectrum);

        // Each bin is worked out together with its mirror image about a quarter of the rate.
        let half = self.spectrum.len();
        let quarter = self.spectrum.len() / 2;
        let bins = &self.spectrum[1..][..quarter];
        let mirrors = &self.spectrum[quarter..][..quarter];
        let cosines = &self.twiddles[0][..quarter];
        let sines = &self.twiddles[1][..quarter];
        let (lows, highs) = self.power[1..].split_at_mut(quarter);
        let highs = &mut highs[..quarter];
        for at in 0..quarter {
            let bin = bins[at];
            let mirror = mirrors[quarter - 1 - at].conj();
            let even = bin + mirror;
            let odd = bin - mirror;
            let odd = Complex::new(odd.im, -odd.re) * Complex::new(cosines[at], sines[at]);
            lows[at] = (even + odd).norm_sqr();
            highs[quarter - 1 - at] = (even - odd).norm_sqr();
        }
        // The middle bin is its own mirror, so the upper ones were written one bin too high.
        self.power.copy_within(quarter + 2.., quarter + 1);
        let Complex { re: even, im: odd } = 2.0 * self.spectrum[0];
        (self.power[0], self.power[half]) = ((even + odd).powi(2), (even - odd).powi(2));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_equal_the_plain_transform_at_every_instruction_set() {
        let input = crate::dsp::noise(3, 300);
        for (name, level) in overhear_simd::levels() {
            let mut stft = Stft { level, ..Stft::new(64, 16) };
            let mut frames = Vec::new();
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
                        Complex::from_polar(sample * 2.0 * stft.window[n], angle)
                    };
                    let plain = (0..64).map(term).sum::<Complex<f32>>().norm_sqr();
                    assert!((power - plain).abs() < 1e-3, "{name}");
                }
            }
        }
    }
}
