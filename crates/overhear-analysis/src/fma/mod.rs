//! The 518 columns of the Free Music Archive's `features.csv` (Defferrard and others): seven
//! statistics of 74 values a frame, over the whole track, at the track's own rate.
//!
//! They follow librosa's definitions and FMA's way of calling it. So only the constant-Q transform
//! and the mel bands know the true rate; all else takes it to be 22,050 Hz.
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
mod constant_q;
mod halve;
mod shape;
mod spectrogram;
mod timbre;
mod tuning;

use std::fmt;

use crate::dsp::{Moments, quantile};
use shape::Shapes;
use timbre::Mels;
use tuning::Tuning;

/// The number of columns.
pub const COLUMNS: usize = 518;

const WINDOW_SAMPLES: usize = 2048;
const HOP_SAMPLES: usize = 512;
const BINS: usize = WINDOW_SAMPLES / 2 + 1;
const ASSUMED_RATE_HZ: f32 = 22_050.0;
const ASSUMED_HZ_PER_BIN: f32 = ASSUMED_RATE_HZ / WINDOW_SAMPLES as f32;

const STATISTICS: [&str; 7] = ["kurtosis", "max", "mean", "median", "min", "skew", "std"];
const FAMILIES: [(&str, usize); 11] = [
    ("chroma_cens", 12),
    ("chroma_cqt", 12),
    ("chroma_stft", 12),
    ("mfcc", timbre::CEPSTRA),
    ("rmse", 1),
    ("spectral_bandwidth", 1),
    ("spectral_centroid", 1),
    ("spectral_contrast", shape::BANDS),
    ("spectral_rolloff", 1),
    ("tonnetz", 6),
    ("zcr", 1),
];

/// What FMA's three header rows say of a column. It is displayed as `mfcc_mean_01`.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Such as `mfcc`.
    pub feature: &'static str,
    /// Such as `mean`.
    pub statistic: &'static str,
    /// Which of the feature's values, from 1.
    pub number: usize,
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{:02}", self.feature, self.statistic, self.number)
    }
}

/// The columns, in FMA's order.
pub fn columns() -> impl Iterator<Item = Column> {
    FAMILIES.into_iter().flat_map(|(feature, count)| {
        STATISTICS.into_iter().flat_map(move |statistic| {
            (1..=count).map(move |number| Column { feature, statistic, number })
        })
    })
}

/// A value for each of [`columns`]. It takes a whole track, because the tuning of all of it must be
/// known before any chroma is.
pub fn features(rate_hz: u32, samples: &[f32]) -> Vec<f32> {
    let level = overhear_simd::level();
    let (mut shapes, mut mels) = (Shapes::default(), Mels::new(rate_hz));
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
    summarise(shapes.level.as_chunks::<1>().0, &mut values);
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
        let Moments { mean, spread, skew, kurtosis } = Moments::of(&series);
        // This is the upper of two middle values, and it leaves the lesser values before it.
        let upper = quantile(&mut series, 0.5);
        let (below, above) = series.split_at(series.len() / 2);
        let lower = if below.len() == above.len() { greatest(below) } else { upper };
        let min = below.iter().fold(upper, |min, &value| if value < min { value } else { min });
        [kurtosis, greatest(above), mean, lower.midpoint(upper), min, skew, spread]
    });
    values.extend((0..STATISTICS.len()).flat_map(|which| statistics.map(|all| all[which])));
}

fn greatest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |most, &value| if value > most { value } else { most })
}

#[cfg(test)]
mod tests;
