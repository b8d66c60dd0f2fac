//! This peer's own searches.

use std::sync::Arc;
use std::time::Duration;

use overhear_overlay::{MAX_MESSAGE_BYTES, MAX_TIMEOUT, QueryId, Report, Search};

use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::subscribers::Updates;
use crate::swarm::Swarm;

/// An upper bound on what the overlay adds to a payload.
const HEADER_BYTES: usize = 1024;

/// A search that has begun.
pub struct RunningSearch {
    swarm: Arc<Swarm>,
    id: QueryId,
    updates: Updates,
}

impl RunningSearch {
    /// Waits for progress. Returns all that is found so far, and whether the search is over.
    pub async fn next(&mut self) -> Result<(Report, bool)> {
        self.updates.changed().await.map_err(|_| Error::Stopped)?;
        let so_far = {
            let state = self.swarm.state();
            state.overlay.report(state.started.elapsed(), self.id)
        };
        match so_far {
            Some(report) => Ok((report, false)),
            None => Ok((self.end().await?, true)),
        }
    }

    /// Waits for the final report.
    pub async fn end(&mut self) -> Result<Report> {
        let last = self.updates.wait_for(Option::is_some).await.map_err(|_| Error::Stopped)?;
        Ok(last.clone().unwrap_or_default())
    }
}

impl Swarm {
    /// Sends a query to the other members.
    pub async fn ask(self: &Arc<Self>, search: Search) -> Result<RunningSearch> {
        let fits = |rung: &Vec<u8>| (1..=MAX_MESSAGE_BYTES - HEADER_BYTES).contains(&rung.len());
        if search.ladder.is_empty() || !search.ladder.iter().all(fits) || !search.route.is_valid() {
            return Err(Error::Invalid("the search is malformed"));
        }
        if !(Duration::from_millis(1)..=MAX_TIMEOUT).contains(&search.timeout) {
            return Err(Error::Invalid("a timeout is above 0 and at most 600 seconds"));
        }
        self.settled().await;
        let permit = self.subscribers.permit().await.ok_or(Error::Stopped)?;
        self.update(|state| {
            let is_refused =
                state.peers.values().any(|peer| peer.problem == Some(Problem::Removed));
            if state.is_removed() || (is_refused && state.links().next().is_none()) {
                return Err(Error::Removed);
            }
            let id = state.overlay.search(state.started.elapsed(), search);
            let updates = self.subscribers.subscribe(id, permit);
            Ok(RunningSearch { swarm: self.clone(), id, updates })
        })
    }
}
