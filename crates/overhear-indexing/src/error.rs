//! What can go wrong with a run, and with one file of it.

use std::path::PathBuf;

use overhear_audio::AudioError;
use overhear_control::Stopped;
use overhear_store::MIN_SECONDS;

/// The result of a call that changes a database.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run could not go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The database cannot be read or written.
    #[error(transparent)]
    Store(#[from] overhear_store::Error),
    /// There is nothing to watch at this path.
    #[error("{} {}", .0.display(), AudioError::Missing)]
    Missing(PathBuf),
    /// Nothing at or under this path is indexed.
    #[error("nothing is indexed at {}", .0.display())]
    NotIndexed(PathBuf),
    /// This path is not shared.
    #[error("{} is not shared", .0.display())]
    NotShared(PathBuf),
    /// A share is a whole folder with all that is linked into it, so no part of it can be closed.
    #[error("{} is shared as part of {}: unshare that, and share its other parts", path.display(), folder.display())]
    InsideShare {
        /// The part.
        path: PathBuf,
        /// The shared folder.
        folder: PathBuf,
    },
    /// A folder was to move to a path at which there is none.
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    /// A folder was to move to one that has none of its files.
    #[error("{} holds none of the files that are indexed in {}", new.display(), old.display())]
    NotMoved {
        /// Where the files were.
        old: PathBuf,
        /// Where they were said to be.
        new: PathBuf,
    },
    /// A pattern of files to keep out cannot be read.
    #[error("{pattern} is not a pattern: {why}")]
    BadPattern {
        /// The pattern.
        pattern: String,
        /// Why not.
        why: &'static str,
    },
    /// The system will not tell of changes to files.
    #[error("cannot watch for changes: {0}")]
    Watch(notify::Error),
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Store(error) => error.code(),
            Self::Missing(_) => "missing",
            Self::NotIndexed(_) => "not_indexed",
            Self::NotShared(_) => "not_shared",
            Self::InsideShare { .. } => "inside_share",
            Self::NotAFolder(_) => "not_a_folder",
            Self::NotMoved { .. } => "not_moved",
            Self::BadPattern { .. } => "bad_pattern",
            Self::Watch(_) => "cannot_watch",
        }
    }
}

impl From<Stopped> for Error {
    fn from(stopped: Stopped) -> Self {
        Self::Store(stopped.into())
    }
}

/// Why one file is refused. Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error(transparent)]
    Audio(#[from] AudioError),
    #[error("is too short: {seconds:.1} s, and at least {MIN_SECONDS} s are needed")]
    TooShort { seconds: f64 },
    #[error("is silent")]
    Silent,
}
