//! A MIDI file as a track, which has a melody and no other analysis.

use std::path::Path;

use overhear_analysis::Analysis;
use overhear_audio::midi::Score;
use overhear_audio::{AudioError, Damage, Encoding, Tags};
use overhear_store::MIDI_CODEC;
use overhear_store::segment::{Record, melody};

use crate::analyse::{Analysed, AnalysedTrack};

/// The file's one track, and how it is damaged.
pub fn analyse(path: &Path) -> Result<Analysed, AudioError> {
    let score = Score::read(path)?;
    let (seconds, melody) = (score.seconds, melody::of_score(&score));
    let track = AnalysedTrack {
        offset_seconds: None,
        seconds,
        tags: Tags { title: score.title, ..Tags::default() },
        encoding: Encoding { codec: MIDI_CODEC.into(), ..Encoding::default() },
        record: Record::new(&Analysis { seconds, melody, ..Analysis::default() }),
    };
    Ok((vec![track], score.damage.map(|damage| Damage::Reported(damage).to_string())))
}
