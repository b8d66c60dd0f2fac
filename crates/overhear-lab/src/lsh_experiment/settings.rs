//! The settings of the hashing experiment, and its errors.

use std::num::NonZeroUsize;

use overhear_control::Stopped;

use crate::report::WriteError;

/// The number of neighbours that each query asks for.
pub(super) const K: usize = 10;
/// The smallest table that gives a meaningful recall.
pub(super) const MIN_ROWS: usize = 2 * K;

/// The size of the hashing experiment.
#[derive(Clone, Copy, Debug)]
pub struct LshSettings {
    /// How many rows are drawn as queries. Every figure uses the same ones.
    pub queries: NonZeroUsize,
    /// How often each index is built, each time with other hyperplanes.
    pub runs: NonZeroUsize,
    /// Chooses the queries, and the hyperplanes of the first run.
    pub seed: u64,
}

/// Why the experiment stopped.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ExperimentError {
    #[error("the table has {0} rows of numbers, but the experiment needs at least {MIN_ROWS}")]
    FewRows(usize),
    #[error(transparent)]
    Search(#[from] overhear_lsh::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

impl ExperimentError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::FewRows(_) => "too_few_rows",
            Self::Search(error) => error.code(),
            Self::Write(error) => error.code(),
            Self::Thread(_) => "cannot_start_thread",
            Self::Stopped(stopped) => stopped.code(),
        }
    }
}
