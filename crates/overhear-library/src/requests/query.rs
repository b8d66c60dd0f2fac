//! What every request with audio has: where the audio comes from, and the usual options.

use std::io::Read;
use std::path::{Path, PathBuf};

use overhear_audio::AudioError;
use overhear_search::{Listening, OptionError, QueryError};
use overhear_store::{Span, Track};
use serde::Deserialize;
use utoipa::ToSchema;

use super::Caller;
use super::parse::{parse_seconds, paths};
use crate::{Error, Library, Result, SearchOptions};

/// Where the audio of a query comes from.
pub enum Source {
    /// A file, indexed or not.
    File(PathBuf),
    /// The indexed track with this id.
    Track(i64),
    /// A temporary file, which may hold only so much audio.
    Upload {
        /// The file.
        path: PathBuf,
        /// How far it may be decoded.
        limit_seconds: f64,
    },
    /// Bytes that can be read only once, such as those of standard input.
    Stream(Box<dyn Read + Send + Sync>),
}

impl Source {
    /// What a user means by a name: the file if there is one, or else the track with that id.
    pub fn named(library: &Library, name: &Path) -> Self {
        let id = name.to_str().and_then(|text| text.parse().ok());
        match id.filter(|id| !name.exists() && library.track(*id).is_ok()) {
            Some(id) => Self::Track(id),
            None => Self::File(name.into()),
        }
    }
}

/// The options of every search, and of a scan.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, ToSchema)]
#[serde(default)]
pub struct QueryOptions {
    /// How many matches to list for each query: 10 by default, and all for `phrase` and `scan`.
    #[arg(long, value_name = "N")]
    #[schema(minimum = 1)]
    pub limit: Option<usize>,
    /// Use the query from this second.
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    pub from: Option<f64>,
    /// Use the query up to this second.
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    pub to: Option<f64>,
    /// Search only this folder.
    #[arg(long = "in", value_name = "FOLDER")]
    #[serde(rename = "in", deserialize_with = "paths")]
    #[schema(value_type = Vec<String>)]
    pub folders: Vec<PathBuf>,
}

impl QueryOptions {
    /// Fails if an option is out of its range.
    pub fn check(&self) -> Result<(), OptionError> {
        OptionError::unless_at_least("limit", self.limit, 1)
    }

    pub(super) fn search_options(&self, caller: &Caller, default_limit: usize) -> SearchOptions {
        let limit = self.limit.unwrap_or(default_limit);
        SearchOptions { limit, ..caller.options_for(self.folders.clone()) }
    }

    pub(super) fn span(&self) -> Span {
        Span::new(self.from, self.to)
    }
}

/// The part of a track's file that a span of the track is. It fails if the file is not there.
pub(super) fn audio_of(track: &Track, span: Span) -> Result<Listening<'_>> {
    if track.offline {
        return Err(Error::Query(QueryError::Audio(AudioError::Missing)));
    }
    Ok(Listening::new(&track.path, span.within(track.span())))
}
