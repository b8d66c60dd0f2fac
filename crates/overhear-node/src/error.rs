//! Why a node cannot start.

use std::io;
use std::net::SocketAddr;

/// The result of starting a node.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a node cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        /// The address.
        address: SocketAddr,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A database has one node at a time.
    #[error("another overhear is already serving this database")]
    AlreadyRunning,
    /// A chosen token could be guessed, or would not fit in a link.
    #[error("a token needs at least 16 characters, all of them letters, digits, - or _")]
    BadToken,
    /// A file in the database's folder cannot be written.
    #[error(transparent)]
    File(#[from] overhear_swarm::files::FileError),
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Listen { .. } => "cannot_listen",
            Self::AlreadyRunning => "already_serving",
            Self::BadToken => "bad_token",
            Self::File(_) => "io",
        }
    }
}
