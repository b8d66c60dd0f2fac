//! The 518 columns of the Free Music Archive's `features.csv` (Defferrard and others): seven
//! statistics of each of 74 values per frame, over the whole track, at the track's own rate.
//!
//! They follow librosa's definitions and FMA's way of calling it. FMA passes the true sample rate
//! only to the constant-Q transform and the mel bands, so everything else assumes 22,050 Hz.
//!
//! ```
//! use overhear_analysis::fma;
//!
//! let tone = |n: usize| (n as f32 * 440.0 * std::f32::consts::TAU / 22_050.0).sin();
//! let values = fma::features(22_050, &(0..22_050).map(tone).collect::<Vec<_>>());
//! let at = fma::columns().position(|column| column.to_string() == "spectral_centroid_median_01");
//! assert!((values[at.unwrap()] - 440.0).abs() < 5.0);
//! ```

mod chroma;
mod columns;
mod constant_q;
mod halve;
mod parameters;
mod shape;
mod spectrogram;
mod timbre;
mod tuning;

use crate::dsp::{Moments, greatest, quantile};
use columns::STATISTICS;
pub use columns::{COLUMNS, Column, columns};
use parameters::ASSUMED_RATE_HZ;
use shape::Shapes;
use timbre::Mels;
use tuning::Tuning;

/// Computes a value for each of [`columns`]. It needs the whole track at once, because chroma
/// depends on the tuning, which is estimated from all of it.
pub fn features(rate_hz: u32, samples: &[f32]) -> Vec<f32> {
    let level = overhear_simd::level();
    let mut shapes = Shapes::default();
    let mut mels = Mels::new(rate_hz);
    let mut true_tuning = Tuning::of_magnitudes(rate_hz as f32);
    let mut assumed_tuning = Tuning::of_powers(ASSUMED_RATE_HZ);
    let mut magnitudes = spectrogram::Magnitudes::default();
    spectrogram::in_batches(samples, |powers| {
        mels.add(level, powers);
        magnitudes.fill(level, powers);
        shapes.add(level, &magnitudes);
        true_tuning.add(level, &magnitudes);
        assumed_tuning.add(level, &magnitudes);
    });
    let classes = constant_q::pitch_classes(rate_hz, samples, true_tuning.semitones());
    let cens = chroma::energy_normalised(&classes);

    let mut values = Vec::with_capacity(COLUMNS);
    summarise(&cens, &mut values);
    summarise(&chroma::relative_to_strongest(classes), &mut values);
    summarise(&chroma::of_spectra(samples, assumed_tuning.semitones()), &mut values);
    summarise(&mels.cepstra(), &mut values);
    summarise(shapes.rms.as_chunks::<1>().0, &mut values);
    summarise(shapes.bandwidth_hz.as_chunks::<1>().0, &mut values);
    summarise(shapes.centroid_hz.as_chunks::<1>().0, &mut values);
    summarise(&shapes.contrasts(), &mut values);
    summarise(shapes.roll_off_hz.as_chunks::<1>().0, &mut values);
    summarise(&chroma::tonal_centroids(&cens), &mut values);
    summarise(shape::crossing_rates(samples).as_chunks::<1>().0, &mut values);
    values
}

/// Appends each of [`STATISTICS`] for each of a feature's `N` values.
fn summarise<const N: usize>(frames: &[[f32; N]], values: &mut Vec<f32>) {
    let statistics: [[f32; 7]; N] = std::array::from_fn(|number| {
        let mut series: Vec<f32> = frames.iter().map(|frame| frame[number]).collect();
        let Moments { mean, std_dev, skew, kurtosis } = Moments::of(&series);
        // This is the upper of two middle values, and it leaves the lesser values before it.
        let upper = quantile(&mut series, 0.5);
        let (below, above) = series.split_at(series.len() / 2);
        let lower = if below.len() == above.len() { greatest(below) } else { upper };
        let min = below.iter().fold(upper, |min, &value| if value < min { value } else { min });
        [kurtosis, greatest(above), mean, lower.midpoint(upper), min, skew, std_dev]
    });
    values.extend((0..STATISTICS.len()).flat_map(|which| statistics.map(|all| all[which])));
}

#[cfg(test)]
mod tests;
