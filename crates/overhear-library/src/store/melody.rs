//! The melody column, and the phrases that follow from it.

use overhear_analysis::melody::{Melody, Phrase};
use overhear_analysis::peaks::TICKS_PER_SECOND;

use super::Column;
use crate::snapshot::Stored;
use crate::{Library, Result, Track};

pub fn encode(melody: &Melody<'_>) -> Vec<u8> {
    postcard::to_stdvec(melody).expect("a melody is plain data")
}

/// Borrows the frames. A track that lacks the analysis has no lines, and no line is empty.
pub fn decode(bytes: &[u8]) -> Melody<'_> {
    let mut melody: Melody<'_> = postcard::from_bytes(bytes).unwrap_or_default();
    melody.lines.retain(|line| !line.is_empty());
    melody
}

pub fn phrases(track: Stored<'_>) -> Result<Vec<Phrase>> {
    let seconds = f64::from(track.segment.slots()[track.slot].ticks) / f64::from(TICKS_PER_SECOND);
    Ok(decode(track.checked(Column::Melody)?).phrases(seconds))
}

impl Library {
    /// A track's phrases, by the rule of [`Melody::phrases`], to the millisecond.
    pub fn phrases(&self, track: &Track) -> Result<Vec<Phrase>> {
        let found = self.snapshot()?.stored(track.entry).map(phrases).transpose()?;
        let round = |second: f64| crate::json::rounded(second.min(track.duration), 3);
        let rounded = |Phrase { start, end }| Phrase { start: round(start), end: round(end) };
        Ok(found.into_iter().flatten().map(rounded).collect())
    }
}
