//! `compare`: the stretches that two files share.
//!
//! The second file is indexed in memory, and the first is scanned for it.

use std::path::Path;

use overhear_analysis::peaks::STORED_RANKS;
use overhear_analysis::{Analysis, Wanted};
use overhear_control::Control;
use overhear_store::json::rounded;
use overhear_store::segment::{Column, Record};
use overhear_store::{SegmentSet, Span};
use serde::Serialize;

use crate::kinds::clip::follower::{Distortion, find_passages};
use crate::kinds::clip::parameters::MAX_QUERY_SECONDS;
use crate::kinds::clip::passage::TracedPassage;
use crate::kinds::clip::score::{details, score_of, seconds_of};
use crate::matches::shown_score;
use crate::view::View;
use crate::{Listening, Result};

/// A stretch that two files share. Times are in seconds.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Stretch {
    /// Where it starts in the first file.
    pub a_start: f64,
    /// Where it ends there.
    pub a_end: f64,
    /// Where it starts in the second file.
    pub b_start: f64,
    /// Where it ends there.
    pub b_end: f64,
    /// How much later it starts in the second file.
    pub offset: f64,
    /// The first file's tempo over the second's.
    pub tempo: f64,
    /// By how many semitones the first file is higher.
    pub pitch: f64,
    /// From 0 to 1, as for a clip.
    pub score: f64,
}

/// What two files have in common.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Comparison {
    /// The first file's length in seconds.
    pub a_duration: f64,
    /// The second file's.
    pub b_duration: f64,
    /// In order of their place in the first file. No part of that file is in two of them.
    pub stretches: Vec<Stretch>,
}

/// Compares two audio files, without a database.
pub fn compare(a: &Path, b: &Path, control: &Control) -> Result<Comparison> {
    let analyse = |path: &Path, wanted| -> Result<Analysis> {
        let audio = Listening::new(path, Span::WHOLE.limited_to(MAX_QUERY_SECONDS));
        audio.with_control(control).analyse(wanted).map_err(|error| error.in_file(path))
    };
    let stored = Wanted { peak_ranks: STORED_RANKS, ..Wanted::NOTHING };
    let (query, track) = rayon::join(|| analyse(a, Wanted::QUERY_PEAKS), || analyse(b, stored));
    let (query, track) = (query?, track?);

    let record = Record::new(&track);
    let index = SegmentSet::of_peaks(record.ticks, record.as_ref().column(Column::Peaks))?;
    let passages = find_passages(&View::of_all(&index), Distortion::Any, query.peaks, control)?;
    Ok(Comparison {
        a_duration: rounded(query.seconds, 3),
        b_duration: rounded(track.seconds, 3),
        stretches: passages.iter().map(stretch).collect(),
    })
}

fn stretch(TracedPassage { passage, .. }: &TracedPassage) -> Stretch {
    let (a, b) = (&passage.query_ticks, &passage.track_ticks);
    let details = details(b.start, passage.tempo(), passage.cents);
    Stretch {
        a_start: seconds_of(a.start),
        a_end: seconds_of(a.end),
        b_start: seconds_of(b.start),
        b_end: seconds_of(b.end),
        offset: seconds_of(b.start - a.start),
        tempo: details.tempo.unwrap_or(1.0),
        pitch: details.pitch.unwrap_or(0.0),
        score: shown_score(score_of(passage.evidence)),
    }
}
