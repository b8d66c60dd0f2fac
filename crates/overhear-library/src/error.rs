//! Everything that can go wrong in a call to a library.

use std::path::PathBuf;

use overhear_control::Stopped;
use overhear_search::QueryError;

/// The result of a call into the library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. One cause has one form, whichever part of the library met it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The database cannot be read or written.
    #[error(transparent)]
    Store(#[from] overhear_store::Error),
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
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Store(error) => error.code(),
            Self::Stopped(stopped) => stopped.code(),
            Self::Query(error) => error.code(),
            Self::Indexing(error) => error.code(),
            Self::Search(error) => error.code(),
            Self::NoSuchTrack(_) => "no_such_track",
            Self::NotIndexed(_) => "not_indexed",
            Self::NotShared(_) => "not_shared",
            Self::InsideShare { .. } => "inside_share",
        }
    }
}

impl From<overhear_indexing::Error> for Error {
    fn from(error: overhear_indexing::Error) -> Self {
        match error {
            overhear_indexing::Error::Store(error) => Self::Store(error),
            overhear_indexing::Error::NotIndexed(path) => Self::NotIndexed(path),
            other => Self::Indexing(other),
        }
    }
}

impl From<overhear_search::Error> for Error {
    fn from(error: overhear_search::Error) -> Self {
        match error {
            overhear_search::Error::Store(error) => Self::Store(error),
            overhear_search::Error::Stopped(stopped) => Self::Stopped(stopped),
            overhear_search::Error::Query(error) => Self::Query(error),
            other => Self::Search(other),
        }
    }
}
