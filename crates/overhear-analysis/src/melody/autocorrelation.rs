//! A frame's normalised autocorrelation, at lags finer than a sample. It peaks at the period of a
//! voice.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use crate::dsp::fft::{Complex, Fft};

/// The length of a frame: three periods of the lowest pitch.
pub const WINDOW_SAMPLES: usize = 384;
/// A whistle's period is only a few samples, so lags are taken at this many to a sample.
pub const LAGS_PER_SAMPLE: usize = 4;
/// The lags that are searched: the periods from 3.5 kHz down to 65 Hz.
pub const LAGS: Range<usize> = 9..123 * LAGS_PER_SAMPLE;
/// A frame is padded to this length, so that those lags do not wrap around.
const FFT_SAMPLES: usize = 512;
/// The bins that count. Lower ones hold rumble and mains hum.
const BINS: Range<usize> = 4..FFT_SAMPLES / 2;
/// The lags in one period of the padded frame. They are computed in pairs, as complex numbers.
const LAG_PAIRS: usize = FFT_SAMPLES * LAGS_PER_SAMPLE / 2;

/// Computes an autocorrelation as the Fourier transform of the frame's power spectrum.
pub struct Correlator {
    window: [f32; WINDOW_SAMPLES],
    /// Undoes the fall of the window's own autocorrelation, at each lag.
    correction: Vec<f32>,
    /// For each bin, the phase shift of one lag.
    twiddles: Vec<Complex<f32>>,
    to_spectrum: Fft,
    spectrum: Vec<Complex<f32>>,
    to_lags: Fft,
    lag_pairs: Vec<Complex<f32>>,
    correlation: Vec<f32>,
}

impl Correlator {
    pub fn new() -> Self {
        let hann = |at: usize| (PI * (at as f32 + 0.5) / WINDOW_SAMPLES as f32).sin().powi(2);
        let hann_correlation = |lag: usize| {
            let share = lag as f32 / (WINDOW_SAMPLES * LAGS_PER_SAMPLE) as f32;
            let (sin, cos) = (TAU * share).sin_cos();
            (1.0 - share) * (2.0 + cos) / 3.0 + sin / TAU
        };
        let twiddle = |bin: usize| Complex::cis(PI * bin as f32 / LAG_PAIRS as f32);
        Self {
            window: std::array::from_fn(hann),
            correction: (0..=LAGS.end).map(|lag| 1.0 / hann_correlation(lag)).collect(),
            twiddles: (0..BINS.end).map(twiddle).collect(),
            to_spectrum: Fft::new(FFT_SAMPLES),
            spectrum: vec![Complex::ZERO; FFT_SAMPLES],
            to_lags: Fft::new(LAG_PAIRS),
            lag_pairs: vec![Complex::ZERO; LAG_PAIRS],
            correlation: Vec::new(),
        }
    }

    /// Returns a frame's power, and its correlation from lag 0 to the end of [`LAGS`]. The
    /// correlation is 1 at the period of a perfectly periodic sound.
    pub fn correlate(&mut self, samples: &[f32]) -> (f32, &[f32]) {
        let mean = samples.iter().sum::<f32>() / WINDOW_SAMPLES as f32;
        for ((tapered, sample), weight) in self.spectrum.iter_mut().zip(samples).zip(&self.window) {
            *tapered = ((sample - mean) * weight).into();
        }
        self.spectrum[WINDOW_SAMPLES..].fill(Complex::ZERO);
        self.to_spectrum.fft_inplace(&mut self.spectrum);

        // The even lags are the transform of the power spectrum. The odd lags are that of the same
        // spectrum shifted by one lag. Both are real, so one transform gives the two as its real
        // and imaginary parts.
        self.lag_pairs.fill(Complex::ZERO);
        for bin in BINS {
            let power = self.spectrum[bin].norm_sqr();
            let Complex { re: cos, im: sin } = self.twiddles[bin];
            self.lag_pairs[bin] = Complex::new(1.0 + sin, cos) * power;
            self.lag_pairs[LAG_PAIRS - bin] = Complex::new(1.0 - sin, cos) * power;
        }
        self.to_lags.fft_inplace(&mut self.lag_pairs);

        let power = self.lag_pairs[0].re.max(1e-12);
        let lags = self.lag_pairs[..=LAGS.end / 2].iter().flat_map(|pair| [pair.re, pair.im]);
        self.correlation.clear();
        self.correlation.extend(lags);
        for (value, correction) in self.correlation.iter_mut().zip(&self.correction) {
            *value *= correction / power;
        }
        (power, &self.correlation[..=LAGS.end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_correlates_as_a_cosine_of_its_period() {
        let period_samples = 10.3;
        let tone = |n: usize| (TAU * n as f32 / period_samples).sin();
        let mut correlator = Correlator::new();
        let (_, correlation) = correlator.correlate(&Vec::from_iter((0..WINDOW_SAMPLES).map(tone)));
        for (lag, value) in correlation.iter().enumerate() {
            let expected = (TAU * lag as f32 / LAGS_PER_SAMPLE as f32 / period_samples).cos();
            assert!((value - expected).abs() < 0.01, "{value} at lag {lag}");
        }
    }
}
