//! The list of the kinds of search.
//!
//! A [`Question`] says which kind is wanted, and with which options. Together with some audio it
//! gives a [`Query`], which a library or a peer answers.
//!
//! # Adding a kind
//!
//! Write a module with `hear`, `search` and `routing_vector`, as `similar` has. Declare it here, and
//! give [`Question`] and [`Query`] a variant each. The compiler then points to each `match` in this
//! file that needs an arm. Nothing else in this crate or in `overhear-exchange` has to change.
//!
//! A kind's options are a struct in its own module, as [`phrase::PhraseOptions`] is.

pub mod clip;
pub mod hum;
pub mod phrase;
pub(crate) mod similar;
pub mod versions;

use overhear_analysis::descriptor::Descriptor;
use overhear_store::Track;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Findings, Listening, OptionError, Result, Searcher};

/// How many matches a ranking has, unless the user says otherwise.
pub const DEFAULT_LIMIT: usize = 10;

/// A kind of search, with its options. The commands and the routes of the API are made from this
/// list, with each variant's comment as their summary.
#[derive(Clone, Debug, clap::Subcommand, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    /// Which recording is this clip from, and where in it.
    #[command(
        after_help = "Example:\n  overhear find clip.m4a\n  overhear find set.mp3 --from 12:30 --to 12:40"
    )]
    Find,
    /// What sounds like this track.
    #[command(
        after_help = "Example:\n  overhear similar ~/Music/song.flac --limit 20\n  overhear similar 694 --table features.csv"
    )]
    Similar,
    /// Which tune is this, hummed, sung or whistled.
    #[command(after_help = "Example:\n  overhear hum memo.m4a")]
    Hum,
    /// Every place whose waveform is within a warping distance of this clip.
    #[command(
        after_help = "Example:\n  overhear phrase song.flac --from 1:02 --to 1:05 --range 0.5"
    )]
    Phrase(#[schema(inline)] phrase::PhraseOptions),
    /// Other performances of this piece, in any key, tempo or instrumentation.
    #[command(after_help = "Example:\n  overhear versions ~/Music/prelude.flac")]
    Versions,
}

impl Question {
    /// Fails if an option is out of its range.
    pub fn check(&self) -> Result<(), OptionError> {
        match self {
            Self::Phrase(options) => options.check(),
            Self::Find | Self::Similar | Self::Hum | Self::Versions => Ok(()),
        }
    }

    /// Whether the query's own file is left out, because it would always be the best match.
    pub fn leaves_out_query(&self) -> bool {
        matches!(self, Self::Similar | Self::Versions)
    }

    /// How many matches to give, unless the user says otherwise.
    pub fn default_limit(&self) -> usize {
        if matches!(self, Self::Phrase(_)) { usize::MAX } else { DEFAULT_LIMIT }
    }
}

/// The summary of some audio that one kind of search needs. It holds nothing of any library, so it
/// can be sent to peers. They know a variant by its number, so a new one goes last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    /// For [`Question::Find`].
    Find(clip::Clip),
    /// For [`Question::Similar`].
    Similar(Descriptor),
    /// For [`Question::Hum`].
    Hum(hum::Hum),
    /// For [`Question::Phrase`].
    Phrase(phrase::PhraseQuery),
    /// For [`Question::Versions`].
    Versions(versions::Performance),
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

    /// The query for a whole indexed track, made without decoding it. It is `None` if the index does
    /// not hold what this kind of search needs.
    pub fn from_index(
        question: &Question,
        searcher: &Searcher,
        track: &Track,
    ) -> Result<Option<Self>> {
        let Some(stored) = searcher.stored(track) else { return Ok(None) };
        Ok(match question {
            Question::Similar => similar::stored_query(stored)?.map(Self::Similar),
            Question::Versions => versions::stored_query(stored)?.map(Self::Versions),
            Question::Find | Question::Hum | Question::Phrase(_) => None,
        })
    }

    /// The best `limit` matches among the searcher's tracks.
    pub fn search(&self, searcher: &Searcher, limit: usize) -> Result<Findings> {
        let (view, control) = (&searcher.view(), searcher.control());
        let mut hits = match self {
            Self::Find(clip) => clip::search(view, clip, limit, control)?,
            Self::Similar(descriptor) => similar::search(view, descriptor, limit, control)?,
            Self::Hum(hum) => hum::search(view, hum, limit, control)?,
            Self::Phrase(phrase) => return phrase::search(searcher, phrase, limit),
            Self::Versions(performance) => versions::search(view, performance, limit, control)?,
        };
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.entry.cmp(&b.entry)));
        hits.truncate(limit);
        Ok(Findings { matches: searcher.look_up(hits)?, unverified: Vec::new() })
    }

    /// Whether one track can be listed several times, each with its own start.
    pub fn lists_every_occurrence(&self) -> bool {
        matches!(self, Self::Phrase(_))
    }

    /// The query as peers get it, which may be shorter.
    pub fn for_peers(&self) -> Self {
        match self {
            Self::Find(clip) => Self::Find(clip.for_peers()),
            Self::Similar(_) | Self::Hum(_) | Self::Phrase(_) | Self::Versions(_) => self.clone(),
        }
    }

    /// A larger query for peers, for when nobody is sure of a match for the first. Its answers replace
    /// the first one's guesses.
    pub fn second_for_peers(&self) -> Option<Self> {
        if let Self::Find(clip) = self { clip.with_coarse_map().map(Self::Find) } else { None }
    }

    /// Whether a guess is worth showing. For `find` it only stands until the second query.
    pub fn lists_guesses(&self) -> bool {
        !matches!(self, Self::Find(_))
    }

    /// Whether the lack of a match may just mean that the audio is too short.
    pub fn is_short(&self) -> bool {
        matches!(self, Self::Find(clip) if clip.is_short())
    }

    /// Whether it is meant to be one voice, but sounds like a full recording.
    pub fn is_not_one_voice(&self) -> bool {
        matches!(self, Self::Hum(hum) if !hum.is_one_voice())
    }

    /// A vector whose cosine with that of another query of the same kind tells how alike they are.
    /// Peers use it to route a query to those that answered similar ones. It should not depend on
    /// where in a piece the query begins.
    pub fn routing_vector(&self) -> Vec<f32> {
        match self {
            Self::Find(clip) => clip::routing_vector(clip),
            Self::Similar(descriptor) => descriptor.unit_vector(),
            Self::Hum(hum) => hum::routing_vector(hum),
            // A phrase is routed by its lower bound, since relays never see the query itself.
            Self::Phrase(_) => Vec::new(),
            Self::Versions(performance) => versions::routing_vector(performance),
        }
    }
}
