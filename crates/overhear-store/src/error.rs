//! What can go wrong with a database's own files.

use std::io;
use std::path::{Path, PathBuf};

use overhear_control::Stopped;

/// The result of a call into the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a database cannot be read or written.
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
    /// There are segments, but no catalogue that names their tracks.
    #[error(
        "{} is empty or missing, though the database has segments: restore a copy of it, or delete \
         the database's folder and index again",
        path.display()
    )]
    CatalogueLost {
        /// The catalogue's file.
        path: PathBuf,
    },
    /// The database was deleted, or another took its place, since it was opened.
    #[error("the database at {} was deleted or replaced while it was open", path.display())]
    Replaced {
        /// The database's folder.
        path: PathBuf,
    },
    /// The caller's control ended the work.
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// A segment is missing or fails its checksum.
    #[error("{} {problem}", path.display())]
    Damaged {
        /// The segment.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io { .. } => "io",
            Self::Catalogue(_) => "catalogue",
            Self::NewerFormat { .. } => "newer_format",
            Self::CatalogueLost { .. } => "catalogue_lost",
            Self::Replaced { .. } => "replaced",
            Self::Stopped(stopped) => stopped.code(),
            Self::Damaged { .. } => "damaged",
        }
    }

    /// Names the file that an I/O error is about.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Catalogue(error)
    }
}
