//! Searches for a clip, stage by stage, until a match is confident.

use std::collections::BTreeMap;
use std::ops::Range;

use overhear_control::Control;
use overhear_store::Stored;
use overhear_store::segment::Column;

use super::parameters::{
    CHANCE_WINDOW_EVIDENCE, CONFIDENT_MARGIN, EXTENDED_CANDIDATES, EXTENSION_THRESHOLD_SHARE,
    MAX_EVIDENCE_RATIO, MAX_SEARCHED_WINDOWS, STAGES, Stage,
};
use super::query::Clip;
use super::score::{details, score_of, threshold};
use super::vote::{Candidate, candidates};
use super::window::{QueryWindow, Verification};
use crate::Result;
use crate::matches::Hit;
use crate::view::View;

/// A candidate with the result of verifying it.
#[derive(Clone, Copy)]
pub(super) struct VerifiedCandidate<'a> {
    pub track: Stored<'a>,
    pub verification: Verification,
}

impl VerifiedCandidate<'_> {
    fn evidence(&self) -> f32 {
        self.verification.evidence
    }

    fn into_hit(self) -> Result<Hit> {
        // The search read the peaks without their checksum, and no result may rest on corrupt data.
        self.track.checked(Column::Peaks)?;
        let mapping = self.verification.mapping;
        Ok(Hit {
            entry: self.track.entry(),
            score: score_of(self.evidence()),
            details: details(mapping.track_tick_at(0.0), mapping.tempo, mapping.cents),
        })
    }
}

/// The best place in each track that holds the clip.
pub(crate) fn search(view: &View<'_>, clip: &Clip, control: &Control) -> Result<Vec<Hit>> {
    let mut windows = Vec::new();
    for ticks in clip.window_ticks() {
        control.check()?;
        windows.push(QueryWindow::new(clip.peaks(), ticks));
    }
    let threshold = threshold(view);
    let confident = threshold + CONFIDENT_MARGIN;
    let count = windows.len().min(MAX_SEARCHED_WINDOWS);
    // The middle window of each of `count` equal parts.
    let searched = (0..count).map(|part| (2 * part + 1) * windows.len() / (2 * count));

    let mut best_by_entry: BTreeMap<u64, VerifiedCandidate<'_>> = BTreeMap::new();
    for stage in &STAGES {
        for index in searched.clone() {
            control.check()?;
            let verified = search_window(view, &windows[index], stage);
            for (rank, mut candidate) in verified.into_iter().enumerate() {
                if rank < EXTENDED_CANDIDATES
                    && candidate.evidence() > EXTENSION_THRESHOLD_SHARE * threshold
                {
                    control.check()?;
                    candidate.verification = extend(&windows, index, candidate);
                }
                if !candidate.verification.passes(threshold) {
                    continue;
                }
                let best = best_by_entry.entry(candidate.track.entry()).or_insert(candidate);
                if candidate.evidence() > best.evidence() {
                    *best = candidate;
                }
            }
        }
        if best_by_entry.values().any(|candidate| candidate.evidence() >= confident) {
            break;
        }
    }
    let strongest = best_by_entry.values().map(VerifiedCandidate::evidence).fold(0.0, f32::max);
    let min_evidence = (strongest / MAX_EVIDENCE_RATIO).min(confident);
    let kept = best_by_entry.into_values().filter(|candidate| candidate.evidence() >= min_evidence);
    kept.map(VerifiedCandidate::into_hit).collect()
}

/// Finds and verifies one stage's candidates for a window. The best comes first.
pub(super) fn search_window<'a>(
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
    verified.sort_by(|a, b| b.evidence().total_cmp(&a.evidence()));
    verified
}

/// Adds the evidence of the other windows that continue a candidate from window `found_in`, and
/// takes the tempo from the outermost two.
fn extend(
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
