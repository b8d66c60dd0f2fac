//! A MIDI file as a track, which has a melody and no other analysis.

use std::path::Path;

use overhear_analysis::Analysis;
use overhear_analysis::melody::{Melody, Note};
use overhear_audio::midi::{self, Score};
use overhear_audio::{AudioError, Damage, Encoding, Tags};

use super::analyse::{Analysed, AnalysedTrack};
use crate::store::Record;

/// The [`Encoding::codec`] of a MIDI file.
pub const MIDI_CODEC: &str = "midi";

pub fn melody_of(score: &Score) -> Melody<'static> {
    let note = |&midi::Note { start, end, key, .. }| Note { start, end, key };
    Melody::of_parts(score.parts.iter().map(|part| part.notes.iter().map(note).collect()).collect())
}

/// The file's one track, and how it is damaged.
pub fn analyse(path: &Path) -> Result<Analysed, AudioError> {
    let score = Score::read(path)?;
    let (seconds, melody) = (score.seconds, melody_of(&score));
    let track = AnalysedTrack {
        offset_seconds: None,
        seconds,
        tags: Tags { title: score.title, ..Tags::default() },
        encoding: Encoding { codec: MIDI_CODEC.into(), ..Encoding::default() },
        record: Record::new(&Analysis { seconds, melody, ..Analysis::default() }),
    };
    Ok((vec![track], score.damage.map(|damage| Damage::Reported(damage).to_string())))
}
