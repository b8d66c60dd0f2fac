//! Why a simulation gives no result.

use std::path::PathBuf;

use overhear_control::Stopped;

use crate::report::WriteError;

/// Why a simulation or the peer-to-peer experiment failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SimulationError {
    #[error("the setting `{name}` is {value}, but must be {allowed}")]
    Setting { name: &'static str, value: f64, allowed: String },
    #[error("a simulation needs at least {least} different recordings, but {} has {found}", folder.display())]
    FewSongs { folder: PathBuf, found: usize, least: usize },
    #[error("no recording has a phrase that is followed by {0} samples of sound")]
    NoQuery(usize),
    #[error(
        "one query would put {gigabytes:.1} GB on the network at once, over the limit of {limit} GB"
    )]
    TooMuchTraffic { gigabytes: f64, limit: f64 },
    #[error("{} cannot be read as it was indexed", .0.display())]
    Unreadable(PathBuf),
    #[error(transparent)]
    Library(#[from] overhear_library::Error),
    #[error(transparent)]
    Exchange(#[from] overhear_exchange::Error),
    #[error(transparent)]
    Warp(#[from] overhear_warp::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

impl SimulationError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Setting { .. } => "invalid_setting",
            Self::FewSongs { .. } => "too_few_songs",
            Self::NoQuery(_) => "songs_too_short",
            Self::TooMuchTraffic { .. } => "too_much_traffic",
            Self::Unreadable(_) => "unreadable_file",
            Self::Library(_) | Self::Exchange(_) => "library_error",
            Self::Warp(error) => error.code(),
            Self::Write(error) => error.code(),
            Self::Stopped(stopped) => stopped.code(),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, SimulationError>;
