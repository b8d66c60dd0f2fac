//! What a search answers.

use overhear_store::Track;
use overhear_store::json::rounded;
use serde::{Deserialize, Serialize};

/// What a kind of search can say about a match, beyond its score.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Details {
    /// The second in the track at which the query begins.
    pub start: Option<f64>,
    /// The query's tempo over the track's.
    pub tempo: Option<f64>,
    /// By how many semitones the query is higher than the track.
    pub pitch: Option<f64>,
    /// Whether it fits too poorly to count as a match, given what else was searched.
    pub guess: Option<bool>,
    /// By how many whole semitones, from -5 to 6, the query's key is above the track's.
    pub transpose: Option<i32>,
    /// The warping distance, as an RMS difference a sample.
    pub distance: Option<f64>,
    /// The second in a scanned recording at which the track starts to play.
    pub query_start: Option<f64>,
    /// The second at which it stops.
    pub query_end: Option<f64>,
    /// Whether the track was heard from its start to its end, with nothing replaced.
    pub whole: Option<bool>,
    /// The share of the track that was heard in this play, from 0 to 1.
    pub heard: Option<f64>,
}

impl Details {
    /// Whether all its numbers are finite. Those of a peer may not be.
    pub fn is_finite(&self) -> bool {
        let Self { start, tempo, pitch, distance, query_start, query_end, heard, .. } = *self;
        [start, tempo, pitch, distance, query_start, query_end, heard]
            .into_iter()
            .flatten()
            .all(f64::is_finite)
    }
}

/// An answer to a query.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Match {
    /// The track.
    #[serde(flatten)]
    pub track: Track,
    /// From 0 to 1. It does not depend on what else the library holds.
    pub score: f64,
    /// Where and how it matches.
    #[serde(flatten)]
    pub details: Details,
}

impl Match {
    /// Orders the plays of a recording by time.
    pub fn in_order_of_play(&self, other: &Self) -> std::cmp::Ordering {
        let start = |play: &Self| play.details.query_start.unwrap_or_default();
        start(self).total_cmp(&start(other))
    }

    /// Whether it is listed only because nothing better was found.
    pub fn is_guess(&self) -> bool {
        self.details.guess == Some(true)
    }
}

/// A track that may hold a match, but whose file could not be read to make sure.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Unverified {
    /// The track.
    #[serde(flatten)]
    pub track: Track,
    /// Why not, as the rest of a sentence that starts with the file's name.
    pub reason: String,
}

/// The result of a search.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Best first.
    pub matches: Vec<Match>,
    /// It is empty except in a phrase search, the only one that reads the tracks' files.
    pub unverified: Vec<Unverified>,
}

/// A score as users see it, rounded to four decimals.
pub(crate) fn shown_score(score: f64) -> f64 {
    rounded(score, 4)
}

/// A match whose track has not been looked up in the catalogue yet.
pub(crate) struct Hit {
    pub entry: u64,
    pub score: f64,
    pub details: Details,
}
