//! Decides whether a candidate that the peaks leave in doubt is a match.
//!
//! No one sum can tell that. A track that is faintly there lifts the evidence map a little at all its
//! peaks. Another piece on the same notes lifts it a lot at a few, and leaves the clip's own peaks
//! unexplained. So a small network weighs several measures (`cues`). `tools/fit_clips.py` fits it, and
//! says on what.

mod cues;
mod rivals;

use std::sync::LazyLock;

pub use cues::CUES;
use overhear_analysis::dsp::Layer;
use overhear_analysis::evidence_map::EvidenceMap;
use overhear_analysis::peaks::Peak;
use overhear_store::Stored;
pub use rivals::Rivals;

use super::mapping::Mapping;
use super::overlay::Overlay;
use super::parameters::{
    EVIDENCE_PER_SQUARED_Z, NEARLY_UNCHANGED_CENTS, NEARLY_UNCHANGED_TEMPO, UNCHANGED_BONUS_Z,
};
use super::window::QueryWindow;

/// `tools/fit_clips.py` has the same size.
const HIDDEN_UNITS: usize = 16;

static NETWORK: LazyLock<(Layer<HIDDEN_UNITS>, Layer<1>)> = LazyLock::new(|| {
    let weights = include_str!("weights.txt");
    (Layer::parse(weights, 0), Layer::parse(weights, 1))
});

/// What the judge makes of one candidate.
#[derive(Clone, Copy)]
pub struct Judgement {
    pub mapping: Mapping,
    pub cues: [f32; CUES],
    /// The log of the odds that the track plays in the clip.
    pub log_odds: f32,
    /// The evidence of the clip's peaks.
    pub peak_evidence: f32,
    /// The evidence of the map, on the same scale.
    pub map_evidence: f32,
    /// The share of the track's peaks that are the clip's too, or the reverse if that is less.
    pub mutual_share: f32,
}

/// The part of a clip that has an evidence map.
pub struct Judge<'a> {
    pub map: EvidenceMap,
    window: QueryWindow<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(map: EvidenceMap, peaks: &'a [Peak]) -> Self {
        Self { window: QueryWindow::new(peaks, map.first_tick..map.end_tick()), map }
    }

    /// There are `rivals` once the dense stage has run.
    pub fn judge(&self, track: Stored<'_>, rough: Mapping, rivals: Option<&Rivals>) -> Judgement {
        let overlay = self.best_overlay(track, rough);
        let (cues, peaks) = cues::measure(&overlay, &self.window, track, rivals);
        let (hidden_layer, output_layer) = &*NETWORK;
        let [log_odds] = output_layer.apply_once(&hidden_layer.apply_once(&cues, 0.0), f32::MIN);
        let map_evidence = EVIDENCE_PER_SQUARED_Z * overlay.z.max(0.0).powi(2);
        Judgement {
            mapping: overlay.mapping,
            cues,
            log_odds,
            peak_evidence: peaks.evidence,
            map_evidence,
            mutual_share: peaks.heard_share.min(peaks.explained_share),
        }
    }

    /// In noise a fit may stray from the truth, so it competes with what it started from, and with
    /// the track's own tempo and pitch.
    fn best_overlay(&self, track: Stored<'_>, rough: Mapping) -> Overlay<'_> {
        let rough = rough.pivoted_at(self.window.middle_tick());
        let mut mappings = vec![self.window.fit(track, rough), rough];
        let is_nearly_unchanged = (rough.tempo - 1.0).abs() < NEARLY_UNCHANGED_TEMPO
            && rough.cents.abs() < NEARLY_UNCHANGED_CENTS;
        if is_nearly_unchanged && !rough.is_unchanged() {
            mappings.push(Mapping { tempo: 1.0, cents: 0.0, ..rough });
        }
        let merit = |overlay: &Overlay<'_>| {
            overlay.z + if overlay.mapping.is_unchanged() { UNCHANGED_BONUS_Z } else { 0.0 }
        };
        let overlays = mappings.into_iter().map(|it| Overlay::aligned(&self.map, track, it));
        overlays.max_by(|a, b| merit(a).total_cmp(&merit(b))).expect("there are some")
    }
}
