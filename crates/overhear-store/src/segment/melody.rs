//! The melody column, and the phrases that follow from it.

use overhear_analysis::melody::{Melody, Note, Phrase};
use overhear_analysis::peaks::TICKS_PER_SECOND;
use overhear_audio::midi::{self, Score};

use super::Column;
use crate::{Result, Stored};

/// The melody of a MIDI file, whether that is a track or a query.
pub fn of_score(score: &Score) -> Melody<'static> {
    let note = |&midi::Note { start, end, key, .. }| Note { start, end, key };
    Melody::of_parts(score.parts.iter().map(|part| part.notes.iter().map(note).collect()).collect())
}

pub(super) fn encode(melody: &Melody<'_>) -> Vec<u8> {
    postcard::to_stdvec(melody).expect("a melody is plain data")
}

/// Borrows the frames. A track that lacks the analysis has no lines, and no line is empty.
pub fn decode(bytes: &[u8]) -> Melody<'_> {
    let mut melody: Melody<'_> = postcard::from_bytes(bytes).unwrap_or_default();
    melody.lines.retain(|line| !line.is_empty());
    melody
}

/// A track's phrases, by the rule of [`Melody::phrases`].
pub fn phrases(track: Stored<'_>) -> Result<Vec<Phrase>> {
    let seconds = f64::from(track.ticks()) / f64::from(TICKS_PER_SECOND);
    Ok(decode(track.checked(Column::Melody)?).phrases(seconds))
}
