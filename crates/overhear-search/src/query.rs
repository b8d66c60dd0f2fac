//! The kinds of search: a [`Question`] about some audio becomes a [`Query`], which gives matches.

use overhear_analysis::descriptor::Descriptor;
use overhear_store::Track;
use serde::{Deserialize, Serialize};

use crate::clip::{self, Clip};
use crate::phrase::{self, Phrase, PhraseOptions};
use crate::versions::{self, Performance};
use crate::{Findings, Listening, Result, Searcher, hum, similar};

/// How many matches a ranking has, unless the user says otherwise.
pub const DEFAULT_LIMIT: usize = 10;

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
        if matches!(self, Self::Phrase(_)) { usize::MAX } else { DEFAULT_LIMIT }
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
    pub fn hear(question: &Question, audio: Listening<'_>) -> Result<Self> {
        Ok(match question {
            Question::Find => Self::Find(clip::hear(audio)?),
            Question::Similar => Self::Similar(similar::hear(audio)?),
            Question::Hum => Self::Hum(hum::hear(audio)?),
            Question::Phrase(options) => Self::Phrase(phrase::hear(audio, *options)?),
            Question::Versions => Self::Versions(versions::hear(audio)?),
        })
    }
}

impl Searcher {
    /// The best `limit` matches of a query, and the tracks that could not be ruled in or out.
    pub fn search(&self, query: &Query, limit: usize) -> Result<Findings> {
        let view = self.view();
        let mut hits = match query {
            Query::Find(clip) => clip::search(&view, clip)?,
            Query::Similar(descriptor) => similar::search(&view, descriptor, limit)?,
            Query::Hum(hum) => hum::search(&view, hum, limit)?,
            Query::Phrase(phrase) => return phrase::search(self, phrase, limit),
            Query::Versions(performance) => versions::search(&view, performance, limit)?,
        };
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.entry.cmp(&b.entry)));
        hits.truncate(limit);
        Ok(Findings { matches: self.look_up(hits)?, unverified: Vec::new() })
    }

    /// The query that a whole track would give, if what is stored of it will do.
    pub fn stored_query(&self, question: &Question, track: &Track) -> Result<Option<Query>> {
        match (question, self.snapshot.stored(track.entry)) {
            (Question::Similar, Some(stored)) => similar::stored_query(stored),
            (Question::Versions, Some(stored)) => versions::stored_query(stored),
            _ => Ok(None),
        }
    }
}
