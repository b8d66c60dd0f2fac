//! Sums up a recording's frames in a fixed number of measurements.

use std::f32::consts::TAU;

use faer::{Mat, Side};
use fearless_simd::dispatch;
use realfft::num_complex::Complex;

use super::frames::{BANDS, CEPSTRA, FRAMES_PER_SECOND, Frames, OCTAVES, SHAPES, Series};
use crate::dsp::vector::dot;
use crate::dsp::{Moments, Stft, quantile};

const MIN_FRAMES: usize = 8;
const STATISTICS: usize = 7;
const MODULATION_FRAMES: usize = 128;
/// In bins of a third of a hertz.
const MODULATION_EDGES: [usize; 9] = [1, 3, 5, 8, 12, 18, 27, 42, 65];
/// The lags in which to look for a beat.
const BEAT_EDGES_SECONDS: [f32; 5] = [0.12, 0.25, 0.5, 1.0, 2.0];

/// The number of measurements in each family, in the order in which they are stored.
pub(super) const FAMILIES: [usize; 9] = [
    CEPSTRA * STATISTICS,
    2 * OCTAVES * STATISTICS,
    SHAPES * STATISTICS,
    CEPSTRA * (CEPSTRA + 1) / 2,
    2 * CEPSTRA,
    3 * BANDS,
    BANDS * (MODULATION_EDGES.len() - 1),
    2 * (BEAT_EDGES_SECONDS.len() - 1),
    4 * 6,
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
        let mut values = Vec::with_capacity(super::DIMENSIONS);
        let summarised = series.cepstra.iter().chain(&series.contrasts).chain(&series.shapes);
        values.extend(summarised.flat_map(|series| statistics(series)));
        values.extend(log_covariance(&series.cepstra)?);
        values.extend([1, 4].iter().flat_map(|lag| changes(series, *lag)));
        for moments in series.rises.iter().map(|rises| Moments::of(rises)) {
            values.extend([log(moments.mean), log(moments.spread), signed_log(moments.skew)]);
        }
        values.extend(modulation(series));
        values.extend(beat(series));
        values.extend(harmony(&series.chroma));
        values.iter().all(|value| value.is_finite()).then_some(Self(values))
    }
}

fn log(size: f32) -> f32 {
    (size + 1e-3).ln()
}

fn signed_log(value: f32) -> f32 {
    value.abs().ln_1p().copysign(value)
}

fn statistics(series: &[f32]) -> [f32; STATISTICS] {
    // Frames overlap fourfold, so every third one tells as much as all.
    let mut values: Vec<f32> = series.iter().step_by(3).copied().collect();
    let Moments { mean, spread, skew, kurtosis } = Moments::of(&values);
    let [low, median, high] = [0.02, 0.5, 0.98].map(|share| quantile(&mut values, share));
    [mean, log(spread), signed_log(skew), signed_log(kurtosis), low, median, high]
}

/// Each row's products with itself and with the rows before it.
fn products(rows: &[Vec<f32>]) -> Mat<f64> {
    let product = |a: &[f32], b| dispatch!(overhear_simd::level(), simd => dot(simd, a, b));
    Mat::from_fn(rows.len(), rows.len(), |i, j| {
        if j > i { 0.0 } else { product(&rows[i], &rows[j]).into() }
    })
}

fn centred(series: &[f32]) -> Vec<f32> {
    let mean = series.iter().sum::<f32>() / series.len().max(1) as f32;
    series.iter().map(|value| value - mean).collect()
}

/// The matrix logarithm, under which Euclidean distance between covariances makes sense.
fn log_covariance(cepstra: &[Vec<f32>; CEPSTRA]) -> Option<impl Iterator<Item = f32>> {
    let frames = cepstra[0].len() as f64;
    let eigen = products(&cepstra.each_ref().map(|series| centred(series)))
        .self_adjoint_eigen(Side::Lower)
        .ok()?;
    let logs: Vec<f64> =
        (0..CEPSTRA).map(|k| (eigen.S()[k].max(0.0) / frames + 1e-3).ln()).collect();
    let cells = (0..CEPSTRA).flat_map(|i| (0..=i).map(move |j| (i, j)));
    Some(cells.map(move |(i, j)| {
        (0..CEPSTRA).map(|k| eigen.U()[(i, k)] * logs[k] * eigen.U()[(j, k)]).sum::<f64>() as f32
    }))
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

/// How strongly each band's level swings, from once in three seconds to twenty times a second.
fn modulation(series: &Series) -> Vec<f32> {
    let mut stft = Stft::new(MODULATION_FRAMES, MODULATION_FRAMES);
    let mut values = Vec::new();
    for levels in &series.levels {
        let (mut sums, mut count) = ([0.0; MODULATION_EDGES.len() - 1], 0.0);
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
        let onset = |frame| series.rises.iter().map(|rises| rises[frame]).sum();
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

/// A Fourier transform across the pitch classes, whose magnitudes are the same in every key.
fn harmony(chroma: &[Vec<f32>; 12]) -> impl Iterator<Item = f32> {
    (1..=6).flat_map(|cycles| {
        let mut terms = vec![Complex::<f32>::default(); chroma[0].len()];
        for (class, shares) in chroma.iter().enumerate() {
            let turn = Complex::from_polar(1.0, TAU * (cycles * class) as f32 / 12.0);
            terms.iter_mut().zip(shares).for_each(|(term, share)| *term += turn * share);
        }
        let frames = terms.len() as f32;
        let sizes =
            Moments::of(&terms.iter().map(|term| term.norm_sqr().sqrt()).collect::<Vec<_>>());
        let lasting = terms.iter().sum::<Complex<f32>>().norm() / frames;
        let moves =
            terms.windows(9).map(|span| (span[8] - span[0]).norm_sqr()).sum::<f32>() / frames;
        [log(sizes.mean), log(sizes.spread), lasting / (sizes.mean + 1e-6), log(moves.sqrt())]
    })
}
