//! Everything that can go wrong in a call to a library.

use std::io;
use std::path::PathBuf;

use overhear_control::Stopped;
use overhear_search::{OptionError, QueryError};

/// The result of a call into the library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. One cause has one form, whichever part of the library met it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The database cannot be read or written.
    #[error(transparent)]
    Store(overhear_store::Error),
    /// The caller's control ended the work.
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// The query is at fault.
    #[error("the query {0}")]
    Query(#[from] QueryError),
    /// Indexing failed for another cause.
    #[error(transparent)]
    Indexing(overhear_indexing::Error),
    /// A search or a job failed for another cause.
    #[error(transparent)]
    Search(overhear_search::Error),
    /// No indexed track has this id or path.
    #[error("{0} is not an indexed track")]
    NoSuchTrack(String),
    /// An option is out of its range.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// A folder that was to be searched has no usable file.
    #[error("there is no music to search in {}", .0.display())]
    NoMusic(PathBuf),
    /// A query that came as a stream could not be saved.
    #[error("cannot save the query: {0}")]
    Stream(io::Error),
    /// A query that came as a stream is too large to be saved.
    #[error("the query is larger than the limit of {} GB for a stream", max_bytes / 1_000_000_000)]
    StreamTooLarge {
        /// The limit.
        max_bytes: u64,
    },
    /// The peers could not be asked.
    #[error("{cause}")]
    Peers {
        /// The stable name of the cause.
        code: String,
        /// The error of whatever reaches them.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &str {
        match self {
            Self::Store(error) => error.code(),
            Self::Stopped(stopped) => stopped.code(),
            Self::Query(error) => error.code(),
            Self::Indexing(error) => error.code(),
            Self::Search(error) => error.code(),
            Self::NoSuchTrack(_) => "no_such_track",
            Self::Option(_) => OptionError::CODE,
            Self::NoMusic(_) => "no_music",
            Self::Stream(_) => "io",
            Self::StreamTooLarge { .. } => "stream_too_large",
            Self::Peers { code, .. } => code,
        }
    }
}

impl From<overhear_store::Error> for Error {
    fn from(error: overhear_store::Error) -> Self {
        match error {
            overhear_store::Error::Stopped(stopped) => Self::Stopped(stopped),
            other => Self::Store(other),
        }
    }
}

impl From<overhear_indexing::Error> for Error {
    fn from(error: overhear_indexing::Error) -> Self {
        match error {
            overhear_indexing::Error::Store(error) => error.into(),
            other => Self::Indexing(other),
        }
    }
}

impl From<overhear_search::Error> for Error {
    fn from(error: overhear_search::Error) -> Self {
        match error {
            overhear_search::Error::Store(error) => error.into(),
            overhear_search::Error::Stopped(stopped) => Self::Stopped(stopped),
            overhear_search::Error::Query(error) => Self::Query(error),
            other => Self::Search(other),
        }
    }
}
