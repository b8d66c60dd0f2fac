//! What the parts of a node share.

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::body::Bytes;
use overhear_library::{IndexOptions, Library, TrackFilter};
use overhear_swarm::Peering;
use tokio::sync::Semaphore;

use crate::indexer::Indexer;
use crate::latest::Latest;
use crate::queue::Queue;

/// How many tracks may be converted for players at once.
const PLAYERS: usize = 32;

/// One database, and the means to work on it from async code.
pub struct Node {
    pub(crate) library: Arc<Library>,
    pub(crate) queue: Queue,
    pub(crate) peering: Arc<Peering>,
    pub(crate) indexer: Indexer,
    pub(crate) players: Arc<Semaphore>,
    /// The ids of the tracks, by the library's generation and the filter.
    pub(crate) listing: Latest<(i64, TrackFilter), Vec<i64>>,
    /// The map as JSON, by the generation and the number of clusters.
    pub(crate) map: Latest<(i64, Option<NonZeroUsize>), Bytes>,
}

impl Node {
    /// As many searches run at once as `options` has threads.
    pub fn new(library: Library, options: IndexOptions) -> Self {
        let library = Arc::new(library);
        Self {
            queue: Queue::new(options.threads),
            peering: Arc::new(Peering::new(library.clone(), options.threads)),
            indexer: Indexer::new(library.clone(), options),
            players: Arc::new(Semaphore::new(PLAYERS)),
            listing: Latest::default(),
            map: Latest::default(),
            library,
        }
    }

    /// From now on, indexes whatever changes in the library's folders.
    pub fn watch(&self) {
        self.indexer.watch();
    }
}
