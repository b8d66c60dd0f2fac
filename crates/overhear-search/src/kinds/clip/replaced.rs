//! Finds the parts of a passage in which the track is not heard, or only some layers of it are.

use super::parameters::{
    MAX_EXPECTED_HEARD_SHARE, MIN_REPLACED_EVIDENCE, REPLACED_EVIDENCE_PER_LOG_LENGTH,
    REPLACED_HEARD_FACTOR, SPOT_PEAKS,
};
use super::window::PeakEvidence;

/// The length of the runs in which far fewer of the `peaks` are heard than `heard_share`. It is
/// Page's cumulative sum test.
pub fn replaced_ticks(peaks: &[PeakEvidence], heard_share: f32) -> f64 {
    let expected = heard_share.min(MAX_EXPECTED_HEARD_SHARE);
    let if_heard = REPLACED_HEARD_FACTOR.ln();
    let if_missing = ((1.0 - REPLACED_HEARD_FACTOR * expected) / (1.0 - expected)).ln();
    let threshold = MIN_REPLACED_EVIDENCE
        + REPLACED_EVIDENCE_PER_LOG_LENGTH * (peaks.len() as f32 / SPOT_PEAKS).max(1.0).ln();

    let mut total_ticks = 0.0;
    let mut sum = 0.0_f32;
    // Where the run that is being summed starts, or how far it has been counted.
    let mut from_tick = 0.0;
    let mut is_counted = false;
    for peak in peaks {
        if sum <= 0.0 {
            (sum, from_tick, is_counted) = (0.0, peak.query_tick, false);
        }
        sum += if peak.is_heard() { if_heard } else { if_missing };
        // The sum is capped, so that the run ends soon after the track is back.
        if sum >= threshold {
            total_ticks += (peak.query_tick - from_tick).max(f64::from(!is_counted));
            (sum, from_tick, is_counted) = (threshold, peak.query_tick, true);
        }
    }
    total_ticks
}
