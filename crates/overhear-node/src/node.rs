//! What the parts of a node share.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use overhear_library::{Error, IndexOptions, Library, StoreError, TrackFilter};
use overhear_swarm::Peering;
use tokio::sync::Semaphore;

use crate::indexer::Indexer;
use crate::latest::Latest;
use crate::queue::Queue;

/// How many tracks may be converted for players at once.
const PLAYERS: usize = 32;
/// How often to look whether the database is still the one that was opened.
const DATABASE_CHECK_INTERVAL: Duration = Duration::from_millis(500);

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

    /// Waits until another database is in this one's place. From the moment that this one has gone,
    /// requests fail and the node is offline.
    pub(crate) async fn replacement(&self) {
        loop {
            tokio::time::sleep(DATABASE_CHECK_INTERVAL).await;
            let library = self.library.clone();
            let generation = tokio::task::spawn_blocking(move || library.generation()).await;
            if let Ok(Err(error @ Error::Store(StoreError::Replaced { .. }))) = generation {
                tracing::error!(%error);
                break;
            }
        }
        self.indexer.stop();
        self.peering.stop().await;
        // Whoever is deleting or copying the folder may not have finished.
        let mut quiet_checks = 0;
        while quiet_checks < 2 {
            tokio::time::sleep(DATABASE_CHECK_INTERVAL).await;
            quiet_checks =
                if Library::exists(self.library.folder()) { quiet_checks + 1 } else { 0 };
        }
    }
}
