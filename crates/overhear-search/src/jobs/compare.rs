//! `compare`: the stretches that two files share, and where they differ within those.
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

use super::differences::{Alignment, BandPowers, Contrast, Difference, Pair, clipped_side};
use crate::kinds::clip::follower::{Distortion, find_passages};
use crate::kinds::clip::parameters::MAX_QUERY_SECONDS;
use crate::kinds::clip::passage::Passage;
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
    /// By how many decibels the first file is louder.
    pub level: f64,
    /// Where and how the first file differs. It is empty if the pitch differs too much to tell.
    pub differences: Vec<Difference>,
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
        let wanted = Wanted { copy_measures: true, ..wanted };
        audio.with_control(control).analyse(wanted).map_err(|error| error.in_file(path))
    };
    let stored = Wanted { peak_ranks: STORED_RANKS, ..Wanted::NOTHING };
    let (query, track) = rayon::join(|| analyse(a, Wanted::QUERY_PEAKS), || analyse(b, stored));
    let (query, track) = (query?, track?);

    let record = Record::new(&track);
    let index = SegmentSet::of_peaks(record.ticks, record.as_ref().column(Column::Peaks))?;
    let passages = find_passages(&View::of_all(&index), Distortion::Any, query.peaks, control)?;
    let [a, b] = [&query.band_levels, &track.band_levels].map(|levels| BandPowers::new(levels));
    let clipped = query.fidelity.zip(track.fidelity).and_then(|(a, b)| clipped_side(&a, &b));
    let pair = Pair { a: &a, b: &b, is_clipped: clipped.is_some() };
    Ok(Comparison {
        a_duration: rounded(query.seconds, 3),
        b_duration: rounded(track.seconds, 3),
        stretches: passages.iter().map(|traced| stretch(&traced.passage, &pair)).collect(),
    })
}

fn stretch(passage: &Passage, pair: &Pair<'_>) -> Stretch {
    let Contrast { level_db, differences, .. } = pair.contrast(&Alignment::of(passage).inner());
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
        level: rounded(level_db.into(), 1),
        differences,
    }
}
