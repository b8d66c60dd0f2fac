//! Summarises a recording's frames in a fixed number of measurements.

use std::f32::consts::TAU;

use fearless_simd::dispatch;

use super::frames::{Frames, Series};
use super::matrix_log::matrix_log;
use super::parameters::{
    BANDS, BEAT_EDGES_SECONDS, CEPSTRA, CEPSTRUM_LAGS_FRAMES, DIMENSIONS, FRAMES_PER_SECOND,
    HARMONY_LAG_FRAMES, LOG_OFFSET, MIN_FRAMES, MODULATION_EDGES, MODULATION_FRAMES, OCTAVES,
    QUANTILES, SHAPES, STATISTICS_STRIDE_FRAMES, VARIANCE_FLOOR,
};
use crate::dsp::fft::Complex;
use crate::dsp::vector::dot;
use crate::dsp::{Moments, Stft, quantile};

/// The length of what [`statistics`] returns.
const STATISTICS: usize = 7;

/// The number of measurements in each family, in the order in which they are stored.
pub(super) const FAMILIES: [usize; 9] = [
    CEPSTRA * STATISTICS,                 // statistics of the cepstra
    2 * OCTAVES * STATISTICS,             // statistics of spectral contrast
    SHAPES * STATISTICS,                  // statistics of the spectrum's shape
    CEPSTRA * (CEPSTRA + 1) / 2,          // the cepstra's covariance
    2 * CEPSTRA,                          // the cepstra's changes
    3 * BANDS,                            // spectral flux
    BANDS * (MODULATION_EDGES.len() - 1), // modulation
    2 * (BEAT_EDGES_SECONDS.len() - 1),   // beat
    4 * 6,                                // harmony
];

/// A recording's measurements, each in its own unit. All are finite.
#[derive(Clone, Debug)]
pub struct Measurements(pub Vec<f32>);

impl Measurements {
    pub(super) fn of(frames: &Frames) -> Option<Self> {
        let series = &frames.series;
        if series.cepstra[0].len() < MIN_FRAMES {
            return None;
        }
        let mut values = Vec::with_capacity(DIMENSIONS);
        let summarised = series.cepstra.iter().chain(&series.contrasts).chain(&series.shapes);
        values.extend(summarised.flat_map(|series| statistics(series)));
        values.extend(log_covariance(&series.cepstra));
        values.extend(CEPSTRUM_LAGS_FRAMES.iter().flat_map(|lag| changes(series, *lag)));
        for moments in series.flux.iter().map(|flux| Moments::of(flux)) {
            values.extend([log(moments.mean), log(moments.std_dev), signed_log(moments.skew)]);
        }
        values.extend(modulation(series));
        values.extend(beat(series));
        values.extend(harmony(&series.chroma));
        values.iter().all(|value| value.is_finite()).then_some(Self(values))
    }
}

/// A logarithm that stays finite at zero.
fn log(size: f32) -> f32 {
    (size + LOG_OFFSET).ln()
}

/// Shrinks large values of either sign, as the logarithm does.
fn signed_log(value: f32) -> f32 {
    value.abs().ln_1p().copysign(value)
}

fn statistics(series: &[f32]) -> [f32; STATISTICS] {
    let mut values: Vec<f32> = series.iter().step_by(STATISTICS_STRIDE_FRAMES).copied().collect();
    let Moments { mean, std_dev, skew, kurtosis } = Moments::of(&values);
    let [low, median, high] = QUANTILES.map(|share| quantile(&mut values, share));
    [mean, log(std_dev), signed_log(skew), signed_log(kurtosis), low, median, high]
}

fn centred(series: &[f32]) -> Vec<f32> {
    let mean = series.iter().sum::<f32>() / series.len().max(1) as f32;
    series.iter().map(|value| value - mean).collect()
}

/// The lower triangle of the matrix logarithm of the cepstra's covariance. After that logarithm,
/// Euclidean distance is a fair measure of how two covariances differ.
fn log_covariance(cepstra: &[Vec<f32>; CEPSTRA]) -> impl Iterator<Item = f32> {
    let frames = cepstra[0].len() as f64;
    let centred = cepstra.each_ref().map(|series| centred(series));
    let cells = (0..CEPSTRA).flat_map(|i| (0..=i).map(move |j| (i, j)));
    let mut covariance = [[0.0; CEPSTRA]; CEPSTRA];
    for (i, j) in cells.clone() {
        let product =
            dispatch!(overhear_simd::level(), simd => dot(simd, &centred[i], &centred[j]));
        let value = f64::from(product) / frames + if i == j { VARIANCE_FLOOR } else { 0.0 };
        covariance[i][j] = value;
        covariance[j][i] = value;
    }
    let log = matrix_log(covariance, VARIANCE_FLOOR);
    cells.map(move |(i, j)| log[i][j] as f32)
}

/// How far each cepstral coefficient moves in `lag_frames`.
fn changes(series: &Series, lag_frames: usize) -> impl Iterator<Item = f32> {
    series.cepstra.iter().map(move |values| {
        let steps = series
            .excerpts
            .iter()
            .flat_map(|frames| values[frames.clone()].windows(lag_frames + 1));
        let squares: f32 = steps.map(|step| (step[lag_frames] - step[0]).powi(2)).sum();
        log((squares / values.len() as f32).sqrt())
    })
}

/// The modulation spectrum: how strongly each band's level swings, from once in three seconds to
/// twenty times a second.
fn modulation(series: &Series) -> Vec<f32> {
    let mut stft = Stft::new(MODULATION_FRAMES, MODULATION_FRAMES);
    let mut values = Vec::new();
    for levels in &series.levels {
        let mut sums = [0.0; MODULATION_EDGES.len() - 1];
        let mut count = 0.0;
        for frames in &series.excerpts {
            let last_start = frames.end.saturating_sub(MODULATION_FRAMES).max(frames.start);
            for start in (frames.start..=last_start).step_by(MODULATION_FRAMES / 3) {
                let mut window = centred(&levels[start..frames.end.min(start + MODULATION_FRAMES)]);
                window.resize(MODULATION_FRAMES, 0.0);
                let power = stft.power_of(&window);
                for (sum, edges) in sums.iter_mut().zip(MODULATION_EDGES.windows(2)) {
                    *sum += power[edges[0]..edges[1]].iter().sum::<f32>().sqrt();
                }
                count += 1.0;
            }
        }
        values.extend(sums.map(|sum| log(sum / count)));
    }
    values
}

/// The highest and the lowest autocorrelation of the onsets in each range of lags.
fn beat(series: &Series) -> Vec<f32> {
    let edges = BEAT_EDGES_SECONDS.map(|seconds| (seconds * FRAMES_PER_SECOND) as usize);
    let mut correlation = vec![0.0; edges[edges.len() - 1]];
    for frames in &series.excerpts {
        let onset = |frame| series.flux.iter().map(|flux| flux[frame]).sum();
        let onsets = centred(&frames.clone().map(onset).collect::<Vec<f32>>());
        for (lag, sum) in correlation.iter_mut().enumerate().take(onsets.len()) {
            *sum += dispatch!(overhear_simd::level(), simd => dot(simd, &onsets[lag..], &onsets));
        }
    }
    let extremes = edges.windows(2).flat_map(|lags| {
        let values = correlation[lags[0]..lags[1]].iter().copied();
        [values.clone().fold(f32::MIN, f32::max), values.fold(f32::MAX, f32::min)]
    });
    extremes.map(|value| value / (correlation[0] + 1e-6)).collect()
}

/// Measures harmony by a Fourier transform across the twelve pitch classes, whose magnitudes are
/// the same in every key. Each of its six terms gives a mean, a standard deviation, a stability and
/// a rate of change.
fn harmony(chroma: &[Vec<f32>; 12]) -> impl Iterator<Item = f32> {
    (1..=6).flat_map(|cycles| {
        let mut terms = vec![Complex::<f32>::default(); chroma[0].len()];
        for (class, shares) in chroma.iter().enumerate() {
            let turn = Complex::from_polar(1.0, TAU * (cycles * class) as f32 / 12.0);
            terms.iter_mut().zip(shares).for_each(|(term, share)| *term += turn * share);
        }
        let frames = terms.len() as f32;
        let magnitudes =
            Moments::of(&terms.iter().map(|term| term.norm_sqr().sqrt()).collect::<Vec<_>>());
        let stability = terms.iter().sum::<Complex<f32>>().norm() / frames;
        let steps = terms.iter().zip(terms.iter().skip(HARMONY_LAG_FRAMES));
        let moves = steps.map(|(from, to)| (to - from).norm_sqr()).sum::<f32>() / frames;
        [
            log(magnitudes.mean),
            log(magnitudes.std_dev),
            stability / (magnitudes.mean + 1e-6),
            log(moves.sqrt()),
        ]
    })
}
