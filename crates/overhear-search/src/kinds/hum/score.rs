//! Turns the cost of an alignment into the probability that the tune is the one that was meant.
//!
//! Nothing here looks at other tunes, so a score means the same in every library.

use overhear_analysis::dsp::quantile;
use overhear_analysis::melody::{FRAME_SECONDS, HumFrame, Source, UNITS_PER_SEMITONE};

use super::parameters::*;
use super::tune::Tune;

/// The logarithm of an alignment's mean error in semitones, adjusted for how likely people are to
/// hum from this frame of the tune and at this tempo. Less is better.
pub fn log_cost(mean_error: f32, tune: &Tune<'_>, first_frame: f32, tempo: f32) -> f32 {
    let first = first_frame as usize;
    let around = first.saturating_sub(REST_FRAMES_BEFORE)..first + REST_FRAMES_AFTER;
    let rests = around.filter(|&frame| tune.line.frame(frame).is_gap());
    let after_rest = rests.take(FULL_REST_FRAMES).count() as f32 / FULL_REST_FRAMES as f32;
    let at_beginning = ((BEGINNING_FRAMES - first_frame) / BEGINNING_FADE_FRAMES).clamp(0.0, 1.0);

    let start_term = (BEGINNING_TERM * at_beginning).min(AFTER_REST_TERM * after_rest);
    let source_term = if tune.source == Source::Recording { RECORDING_TERM } else { 0.0 };
    let tempo_term = TEMPO_TERM * tempo.ln().powi(2);
    (mean_error + ERROR_FLOOR_SEMITONES).ln() + start_term + source_term + tempo_term
}

/// From 0 to 1. It falls as the log cost rises.
pub fn score(hum: &[HumFrame], log_cost: f32) -> f64 {
    let seconds = hum.len() as f64 * FRAME_SECONDS;
    let log_odds = LOG_ODDS_PER_LOG_COST * (EVEN_ODDS_LOG_COST - f64::from(log_cost))
        + LOG_ODDS_PER_LOG_LENGTH * (seconds / REFERENCE_SECONDS).ln();
    let spread_factor = (f64::from(spread_semitones(hum)) / FULL_SCORE_SPREAD_SEMITONES)
        .clamp(MIN_SPREAD_FACTOR, 1.0);
    let length_factor = (seconds / FULL_SCORE_SECONDS).min(1.0);
    spread_factor * length_factor / (1.0 + (-log_odds).exp())
}

/// The mean error that the hum would have against one long note at its median pitch.
fn spread_semitones(hum: &[HumFrame]) -> f32 {
    let mut keys: Vec<f32> = hum.iter().map(|frame| frame.key()).collect();
    let median = quantile(&mut keys, 0.5);
    let cap = f32::from(MAX_FRAME_ERROR) / f32::from(UNITS_PER_SEMITONE);
    let error = |frame: &HumFrame| (frame.key() - median).abs().min(cap) * f32::from(frame.weight);
    hum.iter().map(error).sum::<f32>() / (hum.len() as f32 * f32::from(HumFrame::FULL))
}
