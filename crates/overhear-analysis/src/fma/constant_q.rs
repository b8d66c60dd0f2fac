//! The constant-Q transform of seven octaves from C1, summed into pitch classes.
//!
//! One set of twelve filters serves every octave, on a signal whose rate is halved each time
//! (Schörkhuber and Klapuri).

use std::borrow::Cow;
use std::f64::consts::TAU;

use super::halve::halved;
use super::parameters::{ASSUMED_RATE_HZ, FILTER_PERIODS, FILTER_SPARSITY, HOP_SAMPLES, OCTAVES};
use super::spectrogram::Projection;
use crate::dsp::Resampler;
use crate::dsp::fft::Complex;

type Complex64 = Complex<f64>;

/// C7, the lowest note of the highest octave.
const TOP_OCTAVE_HZ: f64 = 2_093.004_522_404_789;
/// The highest filter reaches this far, at the highest tuning.
const HIGHEST_FILTER_HZ: f64 = 4250.0;
/// The frames in one matrix product.
const FRAMES_PER_BATCH: usize = 96;

/// For each frame, the sum over all octaves of each pitch class's magnitude, from C.
pub fn pitch_classes(rate_hz: u32, samples: &[f32], tuning_semitones: f32) -> Vec<[f32; 12]> {
    let mut rate_hz = f64::from(rate_hz);
    let mut signal = Cow::Borrowed(samples);
    if rate_hz < 2.0 * HIGHEST_FILTER_HZ {
        signal = Resampler::convert(rate_hz as u32, ASSUMED_RATE_HZ as u32, samples).into();
        rate_hz = ASSUMED_RATE_HZ.into();
    }
    let mut classes = vec![[0.0; 12]; signal.len() / HOP_SAMPLES + 1];
    let mut hop = HOP_SAMPLES;
    // At a high rate, most of the spectrum lies above every filter, so halve the rate first.
    while rate_hz > 8.0 * HIGHEST_FILTER_HZ && hop >> OCTAVES > 0 {
        (signal, rate_hz, hop) =
            (halved(overhear_simd::level(), &signal).into(), rate_hz / 2.0, hop / 2);
    }
    let lowest_hz = TOP_OCTAVE_HZ * (f64::from(tuning_semitones) / 12.0).exp2();
    let filters = filters(lowest_hz / rate_hz);
    for octave in 0..OCTAVES {
        if octave > 0 {
            (signal, hop) = (halved(overhear_simd::level(), &signal).into(), hop / 2);
        }
        add_octave(&signal, hop, &filters, 2f32.powi(octave as i32).sqrt(), &mut classes);
    }
    classes
}

/// Applies the twelve filters to each frame of `signal`, and adds their magnitudes to `classes`.
fn add_octave(signal: &[f32], hop: usize, filters: &[f32], gain: f32, classes: &mut [[f32; 12]]) {
    let size = filters.len() / 24;
    let filters = Projection::<24>::new(filters);
    let mut frames = Vec::new();
    for (batch, classes) in classes.chunks_mut(FRAMES_PER_BATCH).enumerate() {
        frames.clear();
        for frame in 0..classes.len() {
            // Frames are centred, with silence before the start and after the end.
            let centre = (batch * FRAMES_PER_BATCH + frame) * hop;
            let inside = centre.saturating_sub(size / 2)..signal.len().min(centre + size / 2);
            frames.resize(frames.len() + (size / 2).saturating_sub(centre), 0.0);
            frames.extend_from_slice(signal.get(inside).unwrap_or_default());
            frames.resize((frame + 1) * size, 0.0);
        }
        for (classes, response) in classes.iter_mut().zip(filters.apply(&frames)) {
            let (real, imaginary) = response.split_at(12);
            for ((class, real), imaginary) in classes.iter_mut().zip(real).zip(imaginary) {
                *class += gain * (real * real + imaginary * imaginary).sqrt();
            }
        }
    }
}

/// The real parts of twelve filters, then their imaginary parts. `lowest` is in cycles per sample.
fn filters(lowest: f64) -> Vec<f32> {
    let size = ((FILTER_PERIODS / lowest).ceil() as usize).next_power_of_two();
    let twiddles: Vec<_> =
        (0..size).map(|n| Complex64::cis(-TAU * n as f64 / size as f64)).collect();
    let filters: Vec<_> =
        (0..12).map(|note| filter(lowest * (f64::from(note) / 12.0).exp2(), &twiddles)).collect();
    let all = || filters.iter().flatten();
    all().map(|tap| tap.re as f32).chain(all().map(|tap| tap.im as f32)).collect()
}

/// A Hann-windowed complex tone. librosa drops the smallest bins of its spectrum. This does the
/// same, and transforms the rest back into taps.
fn filter(frequency: f64, twiddles: &[Complex64]) -> Vec<Complex64> {
    let size = twiddles.len();
    let length = FILTER_PERIODS / frequency;
    let taps = (length / 2.0).floor() as usize + (length / 2.0).ceil() as usize;
    let mut spectrum = vec![Complex64::ZERO; size / 2 + 1];
    for tap in 0..taps {
        let hann = 0.5 - 0.5 * (TAU * tap as f64 / taps as f64).cos();
        let value = Complex64::from_polar(hann, TAU * frequency * tap as f64);
        let position = (size - taps) / 2 + tap;
        for (number, bin) in spectrum.iter_mut().enumerate() {
            *bin += value * twiddles[(number * position) & (size - 1)];
        }
    }
    let mut sizes: Vec<f64> = spectrum.iter().map(|bin| bin.norm_sqr().sqrt()).collect();
    sizes.sort_by(f64::total_cmp);
    let mut allowance = FILTER_SPARSITY * sizes.iter().sum::<f64>();
    let least_kept = sizes.iter().find(|&&size| {
        allowance -= size;
        allowance <= 0.0
    });
    let least_kept = least_kept.copied().unwrap_or(0.0);
    let kept = spectrum.iter().enumerate().filter(|(_, bin)| bin.norm_sqr().sqrt() >= least_kept);
    let kept: Vec<_> = kept.collect();
    let scale = length.sqrt() / (taps * size) as f64;
    let tap =
        |n: usize| kept.iter().map(move |(k, bin)| *bin * twiddles[(k * n) & (size - 1)] * scale);
    (0..size).map(|n| tap(n).sum()).collect()
}
