//! Runs peers' queries, on a few threads and within each asker's allowance.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use overhear_exchange::Responder;
use overhear_library::{Control, Library};
use overhear_overlay::{Job, Outcome, QueryId, Trouble};
use tokio::sync::Semaphore;

use crate::allowance::Allowance;

/// One member's queries may use a thread for this long without a pause.
const BURST: Duration = Duration::from_secs(60);
/// In the long run, they may use this share of one thread's time.
const SHARE: f64 = 0.25;
/// The most queries of one asker that may be between two rungs.
const MAX_PAUSED: usize = 16;

/// What is kept for one asker. Its jobs run one at a time, so it cannot take every worker.
pub(crate) struct Account {
    allowance: Allowance,
    /// Phrase searches that wait for their next rung, each with its deadline.
    paused: HashMap<QueryId, (Responder, Instant)>,
}

impl Default for Account {
    fn default() -> Self {
        Self { allowance: Allowance::new(BURST, SHARE), paused: HashMap::new() }
    }
}

impl Account {
    /// Frees the memory of the searches that are over.
    pub fn keep_only(&mut self, is_open: impl Fn(QueryId) -> bool) {
        self.paused.retain(|id, (_, deadline)| is_open(*id) && *deadline > Instant::now());
    }
}

/// The limit on how many queries of peers run at once.
pub(crate) struct Workers {
    library: Arc<Library>,
    free: Semaphore,
}

impl Workers {
    /// Peers get half the threads and at least two, so that one long query does not hold up all others.
    pub fn new(library: Arc<Library>, threads: NonZeroUsize) -> Self {
        Self { library, free: Semaphore::new((threads.get() / 2).max(2)) }
    }

    /// Answers one rung of a query. The work stops at `deadline`, or when the asker's allowance is used up.
    pub async fn run(&self, account: &mut Account, job: Job, deadline: Instant) -> Outcome {
        let _worker = self.free.acquire().await;
        let (id, began) = (job.id, Instant::now());
        let mut responder =
            account.paused.remove(&id).map(|(responder, _)| responder).unwrap_or_default();
        let stop_at = deadline.min(began + account.allowance.left(began));
        if stop_at <= began {
            tracing::info!("a peer's search is refused, since it has no time left");
            return failed(Trouble::Busy);
        }
        let library = self.library.clone();
        let control = Control::default().with_deadline(stop_at);
        // If this future is dropped, as when the swarm stops, the work ends too.
        let _cancel = control.cancel_on_drop();
        let respond = move || {
            // A pool of its own limits the job to one thread, and leaves the main pool to the owner's searches.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
            pool.map(|pool| {
                (pool.install(|| responder.respond(&library, &job, &control)), responder)
            })
        };
        let done = tokio::task::spawn_blocking(respond).await;
        account.allowance.spend(Instant::now(), began.elapsed());
        let (outcome, responder) = match done {
            Ok(Ok(done)) => done,
            Ok(Err(error)) => return crashed(&error),
            Err(error) => return crashed(&error),
        };
        if responder.has_survivors() {
            if account.paused.len() >= MAX_PAUSED {
                tracing::info!("a peer's search is refused, since it has too many under way");
                return failed(Trouble::Busy);
            }
            account.paused.insert(id, (responder, deadline));
        }
        outcome
    }
}

/// A reply with no answers.
pub(crate) fn failed(trouble: Trouble) -> Outcome {
    Outcome { answers: Vec::new(), trouble: Some(trouble) }
}

fn crashed(error: &dyn std::error::Error) -> Outcome {
    tracing::error!("the thread for a peer's search failed: {error}");
    failed(Trouble::Failed)
}

#[cfg(test)]
mod tests {
    use overhear_library::{IndexOptions, Listening, Query, Question};
    use overhear_overlay::network::{Graph, Network};

    use super::*;

    #[tokio::test]
    async fn an_asker_that_has_used_up_its_time_is_refused_and_others_are_not() {
        let db = tempfile::tempdir().unwrap();
        let (library, track) =
            (Library::open(db.path()).unwrap(), "../../samples/music/minuet.flac".as_ref());
        let query = Query::hear(&Question::Find, Listening::whole(track)).unwrap();
        library.index(&[track.into()], &IndexOptions::default(), &mut |_| {}).unwrap();
        library.share(track, false).unwrap();
        let (mut network, mut jobs) =
            (Network::new(&Graph::random(2, 1.0, 1), 1, |_, _| 0.0), Vec::new());
        network.search(0, overhear_exchange::search_for(&query, 1), &mut |_, job| {
            jobs.push(job.clone());
            Outcome::default()
        });

        let workers = Workers::new(Arc::new(library), NonZeroUsize::MIN);
        let (mut greedy, mut modest, deadline) =
            (Account::default(), Account::default(), Instant::now() + BURST);
        greedy.allowance.spend(Instant::now(), 2 * BURST);
        assert_eq!(
            workers.run(&mut greedy, jobs[0].clone(), deadline).await.trouble,
            Some(Trouble::Busy)
        );
        assert_eq!(workers.run(&mut modest, jobs[0].clone(), deadline).await.answers.len(), 1);
        assert!(modest.allowance.left(Instant::now()) < BURST);
    }
}
