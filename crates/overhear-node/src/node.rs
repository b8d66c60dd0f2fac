//! What the parts of a node share.

use std::sync::Arc;

use overhear_library::{IndexOptions, Library};

use crate::queue::Queue;

/// One database, and the means to work on it from async code.
pub struct Node {
    pub(crate) library: Arc<Library>,
    pub(crate) queue: Queue,
}

impl Node {
    /// As many searches run at once as `options` has threads.
    pub fn new(library: Library, options: IndexOptions) -> Self {
        Self { library: Arc::new(library), queue: Queue::new(options.threads) }
    }
}
