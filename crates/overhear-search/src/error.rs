//! What can go wrong with a search.

use std::path::{Path, PathBuf};

use overhear_analysis::melody::HumError;
use overhear_audio::AudioError;
use overhear_control::Stopped;

/// The result of a search or a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a search or a job failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The database cannot be read.
    #[error(transparent)]
    Store(#[from] overhear_store::Error),
    /// The caller's control ended the work.
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// A file that a job needs cannot be used.
    #[error("{} {cause}", path.display())]
    Unusable {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: QueryError,
    },
    /// A playlist has no seed, or an impossible length.
    #[error("a playlist needs a seed, and a length of 1 to {max_tracks} tracks")]
    BadPlaylist {
        /// The limit.
        max_tracks: usize,
    },
    /// The nearest-neighbour index failed.
    #[error("cannot search by sound: {0}")]
    Neighbours(#[from] overhear_lsh::Error),
    /// The query is at fault.
    #[error("the query {0}")]
    Query(#[from] QueryError),
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Store(error) => error.code(),
            Self::Stopped(stopped) => stopped.code(),
            Self::Query(cause) | Self::Unusable { cause, .. } => cause.code(),
            Self::BadPlaylist { .. } => "bad_playlist",
            Self::Neighbours(error) => error.code(),
        }
    }

    /// Names the file that is at fault, for a job that reads several.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Query(cause) => Self::Unusable { path: path.into(), cause },
            other => other,
        }
    }
}

/// Why audio cannot be used. Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// It cannot be decoded.
    #[error(transparent)]
    Audio(#[from] AudioError),
    /// It has too little audio.
    #[error("is too short: {seconds:.1} s, and at least {min_seconds} s are needed")]
    TooShort {
        /// Its length.
        seconds: f64,
        /// The limit.
        min_seconds: f64,
    },
    /// It has more audio than the caller allows.
    #[error("is longer than the limit of {} minutes", limit_seconds / 60.0)]
    OverLimit {
        /// The limit.
        limit_seconds: f64,
    },
    /// It cannot be searched for as a hum.
    #[error(transparent)]
    Hum(#[from] HumError),
    /// It has more audio than its kind of search takes.
    #[error("is too long: the limit is {max_seconds} s")]
    TooLong {
        /// The limit.
        max_seconds: f64,
    },
    /// Its range or reach is impossible.
    #[error("cannot be searched for: {0}")]
    Warp(#[from] overhear_warp::Error),
    /// So much of the library may be within its range that the search would take too long.
    #[error(
        "would take more than the limit of {max_cpu_minutes} minutes of CPU time at range {range}: use a smaller range, a louder passage or fewer tracks"
    )]
    RangeTooWide {
        /// The range.
        range: f64,
        /// The limit.
        max_cpu_minutes: u64,
    },
    /// It has no sound.
    #[error("is silent")]
    Silent,
    /// The wanted part starts before 0, or does not end after it starts.
    #[error("has no part from {from_seconds} s to {to_seconds} s")]
    BadSpan {
        /// Where the part starts.
        from_seconds: f64,
        /// Where the part ends.
        to_seconds: f64,
    },
    /// It ends before the wanted part starts.
    #[error("ends at {seconds:.1} s, before the part that was asked for")]
    EndsEarly {
        /// Its length.
        seconds: f64,
    },
}

impl QueryError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Audio(error) => error.code(),
            Self::TooShort { .. } => "too_short",
            Self::OverLimit { .. } => "over_limit",
            Self::Hum(error) => error.code(),
            Self::TooLong { .. } => "too_long",
            Self::Warp(error) => error.code(),
            Self::RangeTooWide { .. } => "range_too_wide",
            Self::Silent => "silent",
            Self::BadSpan { .. } => "bad_span",
            Self::EndsEarly { .. } => "ends_early",
        }
    }
}
