//! How likely it is that a fit is the tune that was meant.
//!
//! Nothing here looks at other tunes, so a score means the same in every library.

use overhear_analysis::dsp::quantile;
use overhear_analysis::melody::{FRAME_SECONDS, HumFrame, Source, UNITS_PER_SEMITONE};

use super::Tune;
use super::warp::ERROR_CAP;

// Each is a change in the logarithm of a fit's cost that the circumstance is worth.
/// People start at a tune's beginning far more often than at any other one place.
const AT_BEGINNING: f32 = -0.16;
/// They also start after a rest.
const AFTER_REST: f32 = -0.08;
/// They keep near the tune's tempo. This is per squared logarithm of the ratio.
const OFF_TEMPO: f32 = 0.45;
/// A melody that was taken from a recording has errors of its own, which the right hum pays for too.
const OF_RECORDING: f32 = -0.15;

/// The misfit at which an 8 s hum is as often right as wrong, in a library of a thousand songs.
const EVEN_MISFIT: f64 = -0.78;
/// How fast the log odds fall with the misfit, and rise with the logarithm of the hum's length.
const ODDS_PER_MISFIT: f64 = 7.0;
const ODDS_PER_LOG_LENGTH: f64 = 2.0;
/// A hum that is flatter or shorter than this fits many tunes well, and its scores shrink to match.
const TELLING_SPREAD_SEMITONES: f64 = 0.7;
const TELLING_SECONDS: f64 = 6.0;

/// From 0 to 1, and falling as the misfit rises.
pub(super) fn score(hum: &[HumFrame], misfit: f32) -> f64 {
    let seconds = hum.len() as f64 * FRAME_SECONDS;
    let log_odds = ODDS_PER_MISFIT * (EVEN_MISFIT - f64::from(misfit))
        + ODDS_PER_LOG_LENGTH * (seconds / 8.0).ln();
    let varied = (f64::from(spread(hum)) / TELLING_SPREAD_SEMITONES).clamp(0.01, 1.0);
    varied * (seconds / TELLING_SECONDS).min(1.0) / (1.0 + (-log_odds).exp())
}

/// The logarithm of a cost, corrected for where and how fast the hum would have been. Less is better.
pub(super) fn misfit(cost: f32, tune: &Tune<'_>, first_frame: f32, tempo: f32) -> f32 {
    let first = first_frame as usize;
    let gaps = (first.saturating_sub(8)..first + 2).filter(|&at| tune.line.frame(at).is_gap());
    let after_rest = gaps.take(5).count() as f32 / 5.0;
    // Singers stretch or swallow a first note, so the beginning fades out over the first second.
    let at_beginning = ((16.0 - first_frame) / 10.0).clamp(0.0, 1.0);
    let start = (AT_BEGINNING * at_beginning).min(AFTER_REST * after_rest);
    let source = if tune.source == Source::Recording { OF_RECORDING } else { 0.0 };
    (cost + 0.02).ln() + start + source + OFF_TEMPO * tempo.ln().powi(2)
}

/// How far a hum strays from its median, in semitones, counted as errors are.
fn spread(hum: &[HumFrame]) -> f32 {
    let mut keys: Vec<f32> = hum.iter().map(|frame| frame.key()).collect();
    let (median, cap) =
        (quantile(&mut keys, 0.5), f32::from(ERROR_CAP) / f32::from(UNITS_PER_SEMITONE));
    let error = |frame: &HumFrame| (frame.key() - median).abs().min(cap) * f32::from(frame.weight);
    hum.iter().map(error).sum::<f32>() / (hum.len() as f32 * f32::from(HumFrame::FULL))
}
