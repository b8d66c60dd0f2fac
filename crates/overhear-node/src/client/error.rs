//! Why a client's call failed.

use std::io;
use std::path::PathBuf;

use serde::Deserialize;

/// The result of a client's call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a client's call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The node refused the request.
    #[error("{message}")]
    Refused {
        /// The code of the node's own error.
        code: String,
        /// Its sentence.
        message: String,
    },
    /// The server is gone, or is not of this version.
    #[error("cannot talk to this database's server: {0}")]
    Transport(#[from] io::Error),
    /// The server is there, and answers nothing. It may be suspended.
    #[error("this database's server at {url} does not answer")]
    Unresponsive {
        /// Where it listens.
        url: String,
    },
    /// The swarm cannot be used.
    #[error(transparent)]
    Swarm(#[from] overhear_swarm::Error),
    /// The database cannot be used.
    #[error(transparent)]
    Library(#[from] overhear_library::Error),
    /// A download cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A download ended early.
    #[error("the download broke off after {saved_bytes} of {bytes} bytes")]
    Interrupted {
        /// How much of it is kept.
        saved_bytes: u64,
        /// The file's size.
        bytes: u64,
    },
    /// The downloaded bytes do not have the file's hash.
    #[error("what the peer sent is not the file that it offered, so nothing was saved")]
    Corrupt,
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &str {
        match self {
            Self::Refused { code, .. } => code,
            Self::Transport(_) => "server_unreachable",
            Self::Unresponsive { .. } => "server_unresponsive",
            Self::Swarm(error) => error.code(),
            Self::Library(error) => error.code(),
            Self::Write { .. } => "io",
            Self::Interrupted { .. } => "download_interrupted",
            Self::Corrupt => "download_corrupt",
        }
    }

    /// The error that the body of a failed request describes.
    pub(super) fn from_response(body: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Failure {
            error: String,
            code: String,
        }
        match serde_json::from_slice(body) {
            Ok(Failure { error, code }) => Self::Refused { code, message: error },
            Err(cause) => Self::Transport(cause.into()),
        }
    }
}
