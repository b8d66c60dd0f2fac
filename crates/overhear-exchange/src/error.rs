//! What can go wrong in answering a peer.

/// Why a payload was not judged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is not a valid payload.
    #[error(transparent)]
    Malformed(#[from] overhear_overlay::Malformed),
    /// The library failed, or the control stopped the work.
    #[error(transparent)]
    Library(#[from] overhear_library::Error),
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &str {
        match self {
            Self::Malformed(_) => "malformed_message",
            Self::Library(error) => error.code(),
        }
    }
}

impl From<overhear_library::SearchError> for Error {
    fn from(error: overhear_library::SearchError) -> Self {
        Self::Library(error.into())
    }
}
