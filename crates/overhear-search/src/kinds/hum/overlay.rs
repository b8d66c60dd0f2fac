//! A hum laid over a track's melody, for drawing the two together.

use overhear_analysis::melody::{FRAME_SECONDS, Hum, UNITS_PER_SEMITONE};
use overhear_store::Track;
use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};
use serde::Serialize;

use super::align::{HumAligner, PathStep};
use super::parameters::FINE;
use super::rank::rank;
use super::tune::tunes;
use crate::{Result, Searcher};

/// A moment of a hum, and the moment of a tune that it is aligned with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct OverlayPoint {
    /// Seconds since the hum's first note, with its long rests cut short.
    pub hum_second: f64,
    /// The second in the track.
    pub track_second: f64,
    /// The hum's MIDI pitch, moved into the tune's key. None in a rest.
    pub hummed: Option<f32>,
    /// The tune's MIDI pitch. None in a rest, or between notes.
    pub written: Option<f32>,
}

/// Aligns the hum with the place in `track` that it matches best. The result is empty if the track
/// has no melody.
pub fn overlay(searcher: &Searcher, hum: &Hum, track: &Track) -> Result<Vec<OverlayPoint>> {
    let hum = hum.frames();
    let melodies = [melody::decode(searcher.column(track, Column::Melody)?)];
    let tunes = tunes(&melodies);
    let Some(best) = rank(hum, &tunes, 1, searcher.control())?.pop() else {
        return Ok(Vec::new());
    };
    let position = &best.adapted.position;
    let line = tunes[position.tune].line;
    let key_shift = |frame| best.adapted.key_shifts[frame];
    let (path, _) = HumAligner::new(hum, FINE).path(line, position, key_shift);

    let transposition = best.semitones_above_tune();
    let point = |step: &PathStep| {
        let hummed = hum[step.hum_frame as usize];
        let written = line.frame(step.tune_frame as usize);
        let written_key = f32::from(written.pitch()) / f32::from(UNITS_PER_SEMITONE);
        OverlayPoint {
            hum_second: rounded(f64::from(step.hum_frame) * FRAME_SECONDS, 3),
            track_second: rounded(line.seconds_at(step.tune_frame as usize), 3),
            hummed: (!hummed.is_rest()).then(|| hummed.key() - transposition),
            written: (!written.is_gap()).then_some(written_key),
        }
    };
    Ok(path.iter().map(point).collect())
}
