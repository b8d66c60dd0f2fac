//! FMA's features of known signals, and each vector kernel against a plain version.

use std::f32::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::parameters::{ASSUMED_HZ_PER_BIN, BINS, CONTRAST_BANDS};
use super::spectrogram::Magnitudes;
use super::*;

fn tone(rate_hz: u32, hz: f32) -> Vec<f32> {
    let cycles = |n| (f64::from(n) * f64::from(hz) / f64::from(rate_hz)).fract() as f32;
    (0..2 * rate_hz).map(|n| 0.5 * (TAU * cycles(n)).sin()).collect()
}

fn value(values: &[f32], name: &str) -> f32 {
    values[columns().position(|column| column.to_string() == name).unwrap()]
}

#[test]
fn columns_are_sorted_as_in_fma() {
    let keys: Vec<_> = columns().map(|c| (c.feature, c.statistic, c.number)).collect();
    assert!(keys.len() == COLUMNS && keys.is_sorted());
}

#[test]
fn a_tone_has_its_pitch_class_at_every_rate() {
    for rate_hz in [8000, 22_050, 48_000, 192_000] {
        // A third of a semitone sharp, which the tuning must take up.
        let values = features(rate_hz, &tone(rate_hz, 880.0 * (0.33f32 / 12.0).exp2()));
        assert_eq!(value(&values, "chroma_cqt_median_10"), 1.0, "{rate_hz}");
        assert!(value(&values, "chroma_cqt_median_04") < 0.05, "{rate_hz}");
        let apparent_hz = 897.0 * 22_050.0 / rate_hz as f32;
        assert!((value(&values, "spectral_centroid_median_01") - apparent_hz).abs() < 5.0);
        assert!((value(&values, "zcr_median_01") - apparent_hz / 11_025.0).abs() < 1e-3);
        // A sine's RMS, times that of the Hann window.
        assert!((value(&values, "rmse_median_01") - 0.5 * (0.5f32 * 0.375).sqrt()).abs() < 1e-3);
    }
}

#[test]
fn silence_and_scraps_give_finite_values() {
    for (rate_hz, samples) in [(44_100, &[0.0; 5000][..]), (1000, &[0.3]), (768_000, &[])] {
        let values = features(rate_hz, samples);
        assert!(values.len() == COLUMNS && values.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn statistics_are_those_of_a_population() {
    let mut values = Vec::new();
    summarise(&[[9.0], [1.0], [2.0], [4.0]], &mut values);
    let right = [-1.0, 9.0, 4.0, 3.0, 1.0, 0.768_417, 3.082_207];
    assert!(values.iter().zip(right).all(|(a, b)| (a - b).abs() < 1e-4), "{values:?}");
}

#[test]
fn batched_kernels_agree_with_plain_ones() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let powers: Vec<[f32; BINS]> =
        (0..13).map(|_| std::array::from_fn(|_| random.random::<f32>().powi(4))).collect();
    let near = |a: f32, b: f32| (a - b).abs() <= 1e-4 * b.abs();
    for (name, level) in overhear_simd::levels() {
        let mut magnitudes = Magnitudes::default();
        let mut shapes = Shapes::default();
        let mut tuning = Tuning::of_magnitudes(ASSUMED_RATE_HZ);
        magnitudes.fill(level, &powers);
        shapes.add(level, &magnitudes);
        tuning.add(level, &magnitudes);
        let mut peaks = 0;
        for (frame, powers) in powers.iter().enumerate() {
            let bins = powers.map(f32::sqrt);
            let total: f32 = bins.iter().sum();
            let hz = |bin: usize| bin as f32 * ASSUMED_HZ_PER_BIN;
            let mean =
                |of: &dyn Fn(f32) -> f32| (0..BINS).map(|n| of(hz(n)) * bins[n] / total).sum();
            let centroid: f32 = mean(&|hz| hz);
            assert!(near(shapes.centroid_hz[frame], centroid), "{name}");
            assert!(near(shapes.bandwidth_hz[frame].powi(2), mean(&|hz| (hz - centroid).powi(2))));
            let reached = (0..BINS).find(|&n| bins[..=n].iter().sum::<f32>() >= 0.85 * total);
            assert_eq!(shapes.roll_off_hz[frame], hz(reached.unwrap()), "{name}");

            // A band starts a bin early, and all but the last end a bin early.
            for band in 0..CONTRAST_BANDS {
                let above = |octave: usize| (0..BINS).find(|&n| hz(n) > (200 << octave) as f32);
                let start = band.checked_sub(1).and_then(above).map_or(0, |bin| bin - 1);
                let count = above(band).unwrap_or(BINS) - start;
                let mut sorted = bins[start..above(band).map_or(BINS, |bin| bin - 1)].to_vec();
                sorted.sort_by(f32::total_cmp);
                let few = (count as f32 * 0.02).round().max(1.0);
                let low: f32 = sorted.iter().take(few as usize).sum();
                let high: f32 = sorted.iter().rev().take(few as usize).sum();
                assert!(near(shapes.valleys[frame][band], low / few), "{name} {band}");
                assert!(near(shapes.peaks[frame][band], high / few), "{name} {band}");
            }
            let stands_out = |n: usize| bins[n] > bins[n - 1].max(0.1 * greatest(&bins));
            let pitched = (0..BINS).filter(|&n| (150.0..4000.0).contains(&hz(n)));
            peaks += pitched.filter(|&n| stands_out(n) && bins[n] >= bins[n + 1]).count();
        }
        assert_eq!(tuning.peaks.len(), peaks, "{name}");
    }
}
