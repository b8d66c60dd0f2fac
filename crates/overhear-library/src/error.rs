//! What can go wrong with a database or a query.

use std::io;
use std::path::{Path, PathBuf};

use overhear_analysis::melody::HumError;
use overhear_audio::AudioError;

/// The result of a call into the library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation on a database failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file of the database cannot be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// SQLite failed.
    #[error("cannot use the catalogue: {0}")]
    Catalogue(rusqlite::Error),
    /// A later overhear wrote the database.
    #[error(
        "the database has format {found}, but this overhear reads only up to {}: upgrade overhear",
        crate::FORMAT_VERSION
    )]
    NewerFormat {
        /// The database's format version.
        found: u32,
    },
    /// A segment is missing or fails its checksum.
    #[error("{} {problem}: run `overhear check --repair`", path.display())]
    Damaged {
        /// The segment.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// No indexed track has this id or path.
    #[error("{0} is not an indexed track")]
    NoSuchTrack(String),
    /// Nothing at or under this path is indexed.
    #[error("nothing is indexed at {}", .0.display())]
    NotIndexed(PathBuf),
    /// This path was never shared.
    #[error("{} is not shared", .0.display())]
    NotShared(PathBuf),
    /// A share is a whole folder, so no part of it can be more private than the rest.
    #[error("{} is shared as part of {}: unshare that, and share its other parts", path.display(), folder.display())]
    InsideShare {
        /// The part.
        path: PathBuf,
        /// The shared folder.
        folder: PathBuf,
    },
    /// A file that a job needs cannot be used.
    #[error("{} {cause}", path.display())]
    Unusable {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: QueryError,
    },
    /// A pattern of files to keep out cannot be read.
    #[error("{pattern} is not a pattern: {why}")]
    BadPattern {
        /// The pattern.
        pattern: String,
        /// Why not.
        why: &'static str,
    },
    /// A playlist has no seed, or an impossible length.
    #[error(
        "a playlist needs a seed, and a length of 1 to {} tracks",
        crate::jobs::MAX_PLAYLIST_TRACKS
    )]
    BadPlaylist,
    /// The system will not tell of changes to files.
    #[error("cannot watch for changes: {0}")]
    Watch(notify::Error),
    /// The nearest-neighbour index failed.
    #[error("cannot search by sound: {0}")]
    Neighbours(#[from] overhear_lsh::Error),
    /// The query is at fault.
    #[error("the query {0}")]
    Query(#[from] QueryError),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Catalogue(error)
    }
}

/// Why audio cannot be used. Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// It cannot be decoded.
    #[error(transparent)]
    Audio(#[from] AudioError),
    /// It has too little audio.
    #[error("is too short: {seconds:.1} s, and at least {least_seconds} s are needed")]
    TooShort {
        /// Its length.
        seconds: f64,
        /// The limit.
        least_seconds: f64,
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
    #[error("is too long: the limit is {most_seconds} s, so choose a part with --from and --to")]
    TooLong {
        /// The limit.
        most_seconds: f64,
    },
    /// Its range or reach is impossible.
    #[error("cannot be searched for: {0}")]
    Warp(#[from] overhear_warp::Error),
    /// Too much of the library may be within its range.
    #[error(
        "would take more than the limit of {} minutes of CPU time at range {range}: use a smaller range, a louder passage or fewer tracks",
        crate::search::phrase::MAX_CPU_MINUTES
    )]
    RangeTooWide {
        /// The range.
        range: f64,
    },
    /// It has no sound.
    #[error("is silent")]
    Silent,
    /// The wanted part is not a stretch of time.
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
