//! How much evidence a match needs, and how a match is reported.

use overhear_store::json::rounded;
use overhear_store::segment::postings::Postings;

use super::parameters::{
    BASE_LOG_ODDS, BASE_THRESHOLD, HALF_SCORE_EVIDENCE, LOG_ODDS_PER_LOG_SIZE, SECOND,
    THRESHOLD_PER_LOG_SIZE, UNIT_LIBRARY_POSTINGS,
};
use crate::Details;
use crate::view::View;

/// In units of about 16 hours of music. It is at least 1, because a smaller library has as many
/// candidates verified, and so as many chances of a false match.
pub fn library_size(view: &View<'_>) -> f32 {
    let postings: usize = view.segments().iter().map(|s| Postings::of(s).all.len()).sum();
    (postings as f32 / UNIT_LIBRARY_POSTINGS).max(1.0)
}

/// The evidence that a match needs. It rises with the number of places that could match by chance.
pub fn threshold(view: &View<'_>) -> f32 {
    BASE_THRESHOLD + THRESHOLD_PER_LOG_SIZE * library_size(view).ln()
}

/// The log odds that the judge must give a match. They rise in the same way.
pub fn min_log_odds(view: &View<'_>) -> f32 {
    BASE_LOG_ODDS + LOG_ODDS_PER_LOG_SIZE * library_size(view).ln()
}

/// From 0 to 1.
pub fn score_of(evidence: f32) -> f64 {
    f64::from(evidence) / (f64::from(evidence) + HALF_SCORE_EVIDENCE)
}

/// The inverse of [`score_of`]. A score of 1 would need infinite evidence, so it counts as the
/// highest one below 1 that is ever shown.
pub fn evidence_of(score: f64) -> f32 {
    let score = score.min(0.9999);
    (HALF_SCORE_EVIDENCE * score / (1.0 - score)) as f32
}

/// Ticks as seconds, rounded to the precision that a match's place has.
pub fn seconds_of(ticks: f64) -> f64 {
    rounded(ticks / SECOND, 2)
}

/// The details of a match that starts at `track_tick`.
pub fn details(track_tick: f64, tempo: f64, cents: f32) -> Details {
    Details {
        start: Some(seconds_of(track_tick)),
        tempo: Some(rounded(tempo, 3)),
        pitch: Some(rounded(f64::from(cents) / 100.0, 2)),
        ..Details::default()
    }
}
