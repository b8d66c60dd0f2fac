//! How to index.

use std::num::NonZeroUsize;
use std::time::Duration;

use overhear_control::Control;

/// How to index.
#[derive(Clone, Debug)]
pub struct IndexOptions {
    /// How many files to read at once.
    pub threads: NonZeroUsize,
    /// Forget deleted files now, and not after 30 days. Files that are away are never forgotten.
    pub prune: bool,
    /// Analyse every file again, whatever its stamp says.
    pub reread: bool,
    /// Patterns of names or paths to keep out, which replace those stored for the folders.
    pub exclude: Option<Vec<String>>,
    /// A file that gives no audio for this long is refused, and tried again by the next run.
    pub stall_limit: Duration,
    /// A run that is stopped commits what is done, and then fails with the reason.
    pub control: Control,
}

impl Default for IndexOptions {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            prune: false,
            reread: false,
            exclude: None,
            stall_limit: Duration::from_secs(120),
            control: Control::default(),
        }
    }
}
