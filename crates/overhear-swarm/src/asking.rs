//! This peer's own searches.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use overhear_overlay::{MAX_MESSAGE_BYTES, MAX_TIMEOUT, QueryId, Report, Search};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::{Error, Problem, Result, Swarm};

/// More searches wait, so that no neighbour has to refuse one.
const MAX_SEARCHES: usize = 8;
/// More than the overlay adds to a payload.
const HEADER_BYTES: usize = 1024;

/// It holds the last report, once there is one.
type Watcher = watch::Sender<Option<Report>>;

/// Those who wait for searches.
pub(crate) struct Watchers {
    turns: Arc<Semaphore>,
    open: Mutex<HashMap<QueryId, (Watcher, OwnedSemaphorePermit)>>,
}

impl Default for Watchers {
    fn default() -> Self {
        Self { turns: Arc::new(Semaphore::new(MAX_SEARCHES)), open: Mutex::default() }
    }
}

impl Watchers {
    pub fn tell(&self, id: QueryId) {
        if let Some((watcher, _)) = self.open.lock().get(&id) {
            watcher.send_replace(None);
        }
    }

    pub fn finish(&self, id: QueryId, report: Report) {
        if let Some((watcher, _)) = self.open.lock().remove(&id) {
            watcher.send_replace(Some(report));
        }
    }

    pub fn abandon(&self) {
        self.turns.close();
        self.open.lock().clear();
    }
}

/// A search that has begun.
pub struct Asked {
    swarm: Arc<Swarm>,
    id: QueryId,
    news: watch::Receiver<Option<Report>>,
}

impl Asked {
    /// Waits for news. Gives all that is found so far, and whether that is the end.
    pub async fn next(&mut self) -> Result<(Report, bool)> {
        self.news.changed().await.map_err(|_| Error::Stopped)?;
        let so_far = {
            let state = self.swarm.view();
            state.overlay.report(state.started.elapsed(), self.id)
        };
        match so_far {
            Some(report) => Ok((report, false)),
            None => Ok((self.end().await?, true)),
        }
    }

    /// Waits for the final report.
    pub async fn end(&mut self) -> Result<Report> {
        let last = self.news.wait_for(Option::is_some).await.map_err(|_| Error::Stopped)?;
        Ok(last.clone().unwrap_or_default())
    }
}

impl Swarm {
    /// Sends a query to the other members.
    pub async fn ask(self: &Arc<Self>, search: Search) -> Result<Asked> {
        let fits = |rung: &Vec<u8>| (1..=MAX_MESSAGE_BYTES - HEADER_BYTES).contains(&rung.len());
        if search.ladder.is_empty() || !search.ladder.iter().all(fits) || !search.route.is_valid() {
            return Err(Error::Invalid("the search is malformed"));
        }
        if !(Duration::from_millis(1)..=MAX_TIMEOUT).contains(&search.timeout) {
            return Err(Error::Invalid("a timeout is above 0 and at most 600 seconds"));
        }
        self.settled().await;
        let turn = self.watchers.turns.clone().acquire_owned().await.map_err(|_| Error::Stopped)?;
        let (watcher, news) = watch::channel(None);
        let id = self.update(|state| {
            let is_refused =
                state.peers.values().any(|peer| peer.problem == Some(Problem::Removed));
            if is_refused && state.links().next().is_none() {
                return Err(Error::Removed);
            }
            let id = state.overlay.search(state.started.elapsed(), search);
            self.watchers.open.lock().insert(id, (watcher, turn));
            Ok(id)
        })?;
        Ok(Asked { swarm: self.clone(), id, news })
    }
}
