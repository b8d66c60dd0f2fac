//! Searches a library's melodies for a hum.

use overhear_analysis::melody::Hum;
use overhear_control::Control;
use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};

use super::parameters::CONFIDENT_SCORE;
use super::rank::{TuneMatch, rank};
use super::score::score;
use super::tune::{Position, tunes};
use crate::matches::Hit;
use crate::view::View;
use crate::{Details, Result};

/// The best position in each of up to `limit` tracks.
pub(crate) fn search(
    view: &View<'_>,
    hum: &Hum,
    limit: usize,
    control: &Control,
) -> Result<Vec<Hit>> {
    let tracks: Vec<_> = view.tracks().collect();
    let mut melodies = Vec::with_capacity(tracks.len());
    for track in &tracks {
        control.check()?;
        melodies.push(melody::decode(track.unchecked(Column::Melody)));
    }
    let tunes = tunes(&melodies);
    let hit = |matched: TuneMatch| {
        let Position { tune, tempo, .. } = matched.adapted.position;
        let (track, line) = (tracks[tunes[tune].track], tunes[tune].line);
        // The search read the melody without its checksum, and no result may rest on corrupt data.
        track.checked(Column::Melody)?;
        let score = score(hum.frames(), matched.log_cost);
        let details = Details {
            start: Some(rounded(line.seconds_at(matched.adapted.first_frame as usize), 2)),
            tempo: Some(rounded(tempo.into(), 2)),
            pitch: Some(rounded(matched.semitones_above_tune().into(), 1)),
            guess: Some(score < CONFIDENT_SCORE),
            ..Details::default()
        };
        Ok(Hit { entry: track.entry(), score, details })
    };
    rank(hum.frames(), &tunes, limit, control)?.into_iter().map(hit).collect()
}
