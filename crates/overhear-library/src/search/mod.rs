//! Every search: a [`Question`] about some audio becomes a [`Query`], which gives [`Match`]es.

pub mod clip;
pub mod hum;
pub mod phrase;
pub(crate) mod similar;
mod versions;

use std::path::PathBuf;

use clip::Clip;
use overhear_analysis::descriptor::Descriptor;
use phrase::{Phrase, PhraseOptions};
use serde::{Deserialize, Serialize};
pub use versions::Performance;

use crate::snapshot::{Snapshot, View};
use crate::{Library, Listening, QueryError, Result, Track, paths};

/// What to ask about some audio.
#[derive(Clone, Debug)]
pub enum Question {
    /// Which recording is this, and where in it?
    Find,
    /// What sounds like this?
    Similar,
    /// Which tune is being hummed, sung or whistled?
    Hum,
    /// Where is this waveform, within a warping distance?
    Phrase(PhraseOptions),
    /// Which other performances of this piece are there?
    Versions,
}

impl Question {
    /// Whether the query's own file would be a useless answer.
    pub fn leaves_out_query(&self) -> bool {
        matches!(self, Self::Similar | Self::Versions)
    }

    /// How many matches to give, unless the user says otherwise.
    pub fn default_limit(&self) -> usize {
        if matches!(self, Self::Phrase(_)) { usize::MAX } else { SearchOptions::default().limit }
    }
}

/// The summary of some audio that one kind of search needs. It holds nothing of any library, so it
/// can be put to several.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    /// For [`Question::Find`].
    Find(Clip),
    /// For [`Question::Similar`].
    Similar(Descriptor),
    /// For [`Question::Hum`].
    Hum(hum::Hum),
    /// For [`Question::Phrase`].
    Phrase(Phrase),
    /// For [`Question::Versions`].
    Versions(Performance),
}

impl Query {
    /// Decodes and summarises audio.
    pub fn hear(question: &Question, audio: Listening<'_>) -> Result<Self, QueryError> {
        Ok(match question {
            Question::Find => Self::Find(clip::hear(audio)?),
            Question::Similar => Self::Similar(similar::hear(audio)?),
            Question::Hum => Self::Hum(hum::hear(audio)?),
            Question::Phrase(options) => Self::Phrase(phrase::hear(audio, *options)?),
            Question::Versions => Self::Versions(versions::hear(audio)?),
        })
    }
}

/// The tracks to search.
#[derive(Clone, Debug, Default)]
pub enum Scope {
    /// All that are indexed.
    #[default]
    Everything,
    /// Those at or under any of these paths.
    Under(Vec<PathBuf>),
}

/// How to search.
#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// How many matches to give at most.
    pub limit: usize,
    /// Where to look.
    pub scope: Scope,
    /// A file whose tracks are no answer.
    pub leave_out: Option<PathBuf>,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { limit: 10, scope: Scope::Everything, leave_out: None }
    }
}

/// What a kind of search can say about a match, beyond its score.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// The second in the track at which the query begins.
    pub start: Option<f64>,
    /// The query's tempo over the track's.
    pub tempo: Option<f64>,
    /// By how many semitones the query is higher than the track.
    pub pitch: Option<f64>,
    /// Whether it fits too poorly to count as found.
    pub guess: Option<bool>,
    /// By how many whole semitones, from -5 to 6, the query's key is above the track's.
    pub transpose: Option<i32>,
    /// The warping distance, as an RMS difference a sample.
    pub distance: Option<f64>,
    /// The second in a scanned recording at which the track starts to play.
    pub query_start: Option<f64>,
    /// The second at which it stops.
    pub query_end: Option<f64>,
}

/// An answer to a query.
#[derive(Clone, Debug, Serialize)]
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

    /// Whether it is listed only for want of anything better.
    pub fn is_guess(&self) -> bool {
        self.details.guess == Some(true)
    }
}

/// A track that may hold a match, but whose file could not be read to make sure.
#[derive(Clone, Debug, Serialize)]
pub struct Unverified {
    /// The track.
    #[serde(flatten)]
    pub track: Track,
    /// Why not, as the rest of a sentence that starts with the file's name.
    pub reason: String,
}

/// All that a search has to say.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Best first.
    pub matches: Vec<Match>,
    /// Only a phrase search reads the tracks' files, so only it has any.
    pub unverified: Vec<Unverified>,
}

/// A match whose track has not been looked up yet.
pub(crate) struct Hit {
    pub entry: u64,
    pub score: f64,
    pub details: Details,
}

impl Library {
    /// The matches of a query, best first.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<Vec<Match>> {
        Ok(self.findings(query, options)?.matches)
    }

    /// The matches of a query, and the tracks that could not be ruled in or out.
    pub fn findings(&self, query: &Query, options: &SearchOptions) -> Result<Findings> {
        let snapshot = self.snapshot()?;
        let view = self.view(&snapshot, options)?;
        let mut hits = match query {
            Query::Find(clip) => clip::search(&view, clip)?,
            Query::Similar(descriptor) => similar::search(&view, descriptor, options.limit)?,
            Query::Hum(hum) => hum::search(&view, hum, options.limit)?,
            Query::Phrase(phrase) => return phrase::search(self, phrase, options),
            Query::Versions(performance) => versions::search(&view, performance, options.limit)?,
        };
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.entry.cmp(&b.entry)));
        hits.truncate(options.limit);
        Ok(Findings { matches: self.look_up(hits)?, unverified: Vec::new() })
    }

    /// Like [`Query::hear`], but an indexed file is not decoded if what is stored of it will do.
    /// So an offline track can be a query too.
    pub fn query(&self, question: &Question, audio: Listening<'_>) -> Result<Query> {
        let from_stored = match question {
            Question::Similar => similar::stored_query,
            Question::Versions => versions::stored_query,
            _ => return Ok(Query::hear(question, audio)?),
        };
        let snapshot = self.snapshot()?;
        let tracks = self.catalogue().unchanged_tracks(&paths::resolve(audio.path))?;
        let track = tracks.into_iter().find(|track| track.audio().span == audio.span);
        let stored = track.and_then(|track| snapshot.stored(track.entry));
        match stored.map(from_stored).transpose()?.flatten() {
            Some(query) => Ok(query),
            None => Ok(Query::hear(question, audio)?),
        }
    }

    pub(crate) fn view<'a>(
        &self,
        snapshot: &'a Snapshot,
        options: &SearchOptions,
    ) -> Result<View<'a>> {
        let entries_under = |paths: &[PathBuf]| -> Result<Vec<u64>> {
            let mut entries = Vec::new();
            for path in paths {
                entries.extend(self.catalogue().entries_under(&paths::resolve(path))?);
            }
            entries.sort_unstable();
            Ok(entries)
        };
        let only = match &options.scope {
            Scope::Everything => None,
            Scope::Under(paths) => Some(entries_under(paths)?),
        };
        Ok(View { snapshot, only, except: entries_under(options.leave_out.as_slice())? })
    }

    /// Keeps the order. A track that was removed during the search is left out.
    pub(crate) fn look_up(&self, hits: Vec<Hit>) -> Result<Vec<Match>> {
        let catalogue = self.catalogue();
        let mut matches = Vec::with_capacity(hits.len());
        for Hit { entry, score, details } in hits {
            let (track, score) =
                (catalogue.track_with("entry", entry as i64)?, crate::json::rounded(score, 4));
            matches.extend(track.map(|track| Match { track, score, details }));
        }
        Ok(matches)
    }
}
