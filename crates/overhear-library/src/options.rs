//! Where and how to search.

use std::path::PathBuf;

use overhear_control::Control;
use overhear_search::DEFAULT_LIMIT;

/// The tracks to search.
#[derive(Clone, Debug, Default)]
pub enum Scope {
    /// All that are indexed.
    #[default]
    Everything,
    /// Those at or under any of these paths.
    Under(Vec<PathBuf>),
    /// The same, and what [`Library::cache`](crate::Library::cache) has analysed there.
    WithCache(Vec<PathBuf>),
}

/// How to search.
#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// How many matches to give at most.
    pub limit: usize,
    /// Where to look.
    pub scope: Scope,
    /// Files and folders whose tracks are no answer.
    pub leave_out: Vec<PathBuf>,
    /// Stops the search, and follows its progress.
    pub control: Control,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            limit: DEFAULT_LIMIT,
            scope: Scope::Everything,
            leave_out: Vec::new(),
            control: Control::default(),
        }
    }
}
