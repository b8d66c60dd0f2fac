//! What every request is, and what its caller brings along.

use std::path::PathBuf;
use std::sync::Arc;

use overhear_control::Control;
use serde::Serialize;

use crate::{Library, Peers, Result, Scope, SearchOptions};

/// A search or a job.
pub trait Request {
    /// What every front shows, as JSON or in its own way.
    type Answer: Serialize;

    /// Checks the options, and does the work.
    fn answer(self, library: &Library, caller: &Caller) -> Result<Self::Answer>;
}

/// What a front adds to a request.
#[derive(Clone, Default)]
pub struct Caller {
    /// Stops the work, and follows its progress.
    pub control: Control,
    /// The peers to ask as well.
    pub peers: Option<Arc<dyn Peers>>,
    /// Whether the request's folders have just been given to [`Library::cache`], so that tracks
    /// there count even if they are not in the library.
    pub has_cached: bool,
}

impl Caller {
    /// The options for work on these folders or, if there are none, on the whole library.
    pub fn options_for(&self, folders: Vec<PathBuf>) -> SearchOptions {
        let scope = match (folders.is_empty(), self.has_cached) {
            (true, _) => Scope::Everything,
            (false, true) => Scope::WithCache(folders),
            (false, false) => Scope::Under(folders),
        };
        SearchOptions { scope, control: self.control.clone(), ..SearchOptions::default() }
    }
}
