//! The callers that wait for this peer's own searches.

use std::collections::HashMap;
use std::sync::Arc;

use overhear_overlay::{QueryId, Report};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

/// More searches wait, so that no neighbour has to refuse one.
const MAX_SEARCHES: usize = 8;

/// It is woken by each piece of progress, and holds the final report once there is one.
pub(crate) type Updates = watch::Receiver<Option<Report>>;

struct Subscriber {
    updates: watch::Sender<Option<Report>>,
    _permit: OwnedSemaphorePermit,
}

pub(crate) struct Subscribers {
    permits: Arc<Semaphore>,
    by_search: Mutex<HashMap<QueryId, Subscriber>>,
}

impl Default for Subscribers {
    fn default() -> Self {
        Self { permits: Arc::new(Semaphore::new(MAX_SEARCHES)), by_search: Mutex::default() }
    }
}

impl Subscribers {
    /// Waits until one more search may run. `None` if the node has stopped.
    pub async fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.permits.clone().acquire_owned().await.ok()
    }

    pub fn subscribe(&self, id: QueryId, permit: OwnedSemaphorePermit) -> Updates {
        let (updates, receiver) = watch::channel(None);
        self.by_search.lock().insert(id, Subscriber { updates, _permit: permit });
        receiver
    }

    pub fn on_progress(&self, id: QueryId) {
        if let Some(subscriber) = self.by_search.lock().get(&id) {
            subscriber.updates.send_replace(None);
        }
    }

    pub fn on_finished(&self, id: QueryId, report: Report) {
        if let Some(subscriber) = self.by_search.lock().remove(&id) {
            subscriber.updates.send_replace(Some(report));
        }
    }

    /// Ends every wait with an error.
    pub fn close(&self) {
        self.permits.close();
        self.by_search.lock().clear();
    }
}
