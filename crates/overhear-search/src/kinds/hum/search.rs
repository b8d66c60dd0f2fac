//! Searches a library's melodies for a hum.

use overhear_analysis::melody::Hum;
use overhear_control::Control;
use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};

use super::doubt::are_sure;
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
    let matches = rank(hum.frames(), &tunes, limit, control)?;
    let are_sure = are_sure(hum, &tunes, &matches);
    let hit = |(matched, is_sure): (TuneMatch, bool)| {
        let Position { tune, tempo, .. } = matched.adapted.position;
        let (track, line) = (tracks[tunes[tune].track], tunes[tune].line);
        // The search read the melody without its checksum, and no result may rest on corrupt data.
        track.checked(Column::Melody)?;
        let score = score(hum.frames(), matched.log_cost);
        let details = Details {
            start: Some(rounded(line.seconds_at(matched.adapted.first_frame as usize), 2)),
            tempo: Some(rounded(tempo.into(), 2)),
            pitch: Some(rounded(matched.semitones_above_tune().into(), 1)),
            guess: Some(!is_sure),
            ..Details::default()
        };
        Ok(Hit { entry: track.entry(), score, details })
    };
    matches.into_iter().zip(are_sure).take(limit).map(hit).collect()
}
