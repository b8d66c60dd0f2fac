//! Keeps heavy work off the async threads, and bounds how much of it runs and waits.

use std::num::NonZeroUsize;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinError;

/// How many requests may upload or wait, beside those that run.
const WAITING: usize = 32;

#[derive(Clone)]
pub(crate) struct Queue {
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

/// The right to wait for a worker. Dropping it gives the place up.
pub(crate) struct Place {
    place: OwnedSemaphorePermit,
    workers: Arc<Semaphore>,
}

impl Queue {
    pub fn new(workers: NonZeroUsize) -> Self {
        let semaphore = |permits| Arc::new(Semaphore::new(permits));
        Self { places: semaphore(workers.get() + WAITING), workers: semaphore(workers.get()) }
    }

    /// `None` if the queue is full.
    pub fn enter(&self) -> Option<Place> {
        let place = self.places.clone().try_acquire_owned().ok()?;
        Some(Place { place, workers: self.workers.clone() })
    }
}

impl Place {
    /// Waits for a worker, in order of arrival. Work that has started keeps its worker to the end,
    /// even if its caller has gone.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let worker = self.workers.acquire_owned().await.expect("it is never closed");
        tokio::task::spawn_blocking(move || {
            let _held = (worker, self.place);
            work()
        })
        .await
    }
}
