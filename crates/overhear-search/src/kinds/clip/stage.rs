//! One stage of the search by index: a window's candidates, verified and followed through the clip.

use std::ops::Range;

use overhear_store::Stored;

use super::parameters::{CHANCE_WINDOW_EVIDENCE, Stage};
use super::vote::{Candidate, candidates};
use super::window::{QueryWindow, Verification};
use crate::view::View;

/// A candidate with the result of verifying it.
#[derive(Clone, Copy)]
pub struct VerifiedCandidate<'a> {
    pub track: Stored<'a>,
    pub verification: Verification,
}

/// Finds and verifies one stage's candidates for a window. The best comes first.
pub fn search_window<'a>(
    view: &View<'a>,
    window: &QueryWindow<'_>,
    stage: &Stage,
) -> Vec<VerifiedCandidate<'a>> {
    let verify = |Candidate { track, mapping, .. }| VerifiedCandidate {
        track,
        verification: window.verify(track, mapping),
    };
    let candidates = candidates(view, window.peaks, window.middle_tick() as u32, stage);
    let mut verified: Vec<_> = candidates.into_iter().map(verify).collect();
    verified.sort_by(|a, b| b.verification.evidence.total_cmp(&a.verification.evidence));
    verified
}

/// Adds the evidence of the other windows that continue a candidate from window `found_in`, and
/// takes the tempo from the outermost two.
pub fn extend(
    windows: &[QueryWindow<'_>],
    found_in: usize,
    VerifiedCandidate { track, verification }: VerifiedCandidate<'_>,
) -> Verification {
    let centre = verification.mapping.pivoted_at(windows[found_in].middle_tick());
    let mut total = verification;
    // Walks away from the centre, and returns the mapping of the last window that agreed.
    let mut walk = |windows: &mut dyn Iterator<Item = &QueryWindow<'_>>,
                    near_edge: fn(&Range<u32>) -> u32| {
        let mut last = centre;
        for window in windows {
            let next = window.verify(track, last.pivoted_at(near_edge(&window.ticks).into()));
            if next.continues(last) {
                let gain = next.evidence - CHANCE_WINDOW_EVIDENCE;
                total.evidence += gain;
                total.shared_notes_evidence += next.shared_notes_evidence.min(gain);
                last = next.mapping.pivoted_at(window.middle_tick());
            }
        }
        last
    };
    let first = walk(&mut windows[..found_in].iter().rev(), |ticks| ticks.end);
    let last = walk(&mut windows[found_in + 1..].iter(), |ticks| ticks.start);
    Verification { mapping: first.with_tempo_towards(last), ..total }
}
