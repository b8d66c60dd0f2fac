//! The threads that read files. They are not joined, so that one which hangs can be left behind.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::analyse::Heartbeat;
use crate::read::{Job, Outcome};
use crate::vanished::Vanished;
use crate::{IndexOptions, Progress};

/// Files are read in order of path, but this many for each thread at the end go largest first, so
/// that the threads finish together.
const BALANCED_TAIL: usize = 32;
/// Lets the threads work on during a commit or a small merge.
const WAITING_RESULTS: usize = 256;

/// What the threads do with each file.
type Reader = fn(&Job, &Vanished, &Heartbeat<'_>) -> Outcome;

struct Shared {
    read: Reader,
    queue: Mutex<VecDeque<Job>>,
    vanished: Arc<Vanished>,
    results: SyncSender<(Job, Outcome)>,
}

#[derive(Default)]
struct Worker {
    /// Whoever takes the job from here reports it.
    job: Mutex<Option<Job>>,
    beats: AtomicU64,
    dismissed: AtomicBool,
}

struct Watch {
    worker: Arc<Worker>,
    beats: u64,
    since: Instant,
}

pub struct Pool {
    shared: Arc<Shared>,
    results: Receiver<(Job, Outcome)>,
    watches: Vec<Watch>,
    stall_limit: Duration,
    progress: Progress,
}

impl Pool {
    pub fn start(
        read: Reader,
        mut jobs: Vec<Job>,
        vanished: Arc<Vanished>,
        options: &IndexOptions,
    ) -> Self {
        let (files, bytes) = (jobs.len(), jobs.iter().map(|job| job.sighting.stamp.bytes).sum());
        let threads = options.threads.get().min(files);
        let tail = &mut jobs[files.saturating_sub(BALANCED_TAIL * threads)..];
        tail.sort_by_key(|job| std::cmp::Reverse(job.sighting.stamp.bytes));

        let (sender, results) = sync_channel(WAITING_RESULTS);
        let shared =
            Arc::new(Shared { read, queue: Mutex::new(jobs.into()), vanished, results: sender });
        let watches = (0..threads).map(|_| spawn(shared.clone())).collect();
        let progress = Progress { files, bytes, ..Progress::default() };
        Self { shared, results, watches, stall_limit: options.stall_limit, progress }
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    pub fn is_done(&self) -> bool {
        self.progress.files_done == self.progress.files
    }

    /// The next file that is finished or given up, if there is one within `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<(Job, Outcome)> {
        let (job, outcome) =
            self.give_up_stalled().or_else(|| self.results.recv_timeout(patience).ok())?;
        self.progress.files_done += 1;
        self.progress.bytes_done += job.sighting.stamp.bytes;
        Some((job, outcome))
    }

    fn give_up_stalled(&mut self) -> Option<(Job, Outcome)> {
        self.watches.iter_mut().find_map(|watch| {
            let beats = watch.worker.beats.load(Relaxed);
            if std::mem::replace(&mut watch.beats, beats) != beats {
                watch.since = Instant::now();
            }
            let job =
                watch.worker.job.lock().take_if(|_| watch.since.elapsed() > self.stall_limit)?;
            std::mem::replace(watch, spawn(self.shared.clone()))
                .worker
                .dismissed
                .store(true, Relaxed);
            let reason = format!("gave no audio for {} s", self.stall_limit.as_secs_f64());
            Some((job, Outcome::Refused { reason, lasting: false }))
        })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.watches.iter().for_each(|watch| watch.worker.dismissed.store(true, Relaxed));
    }
}

fn spawn(shared: Arc<Shared>) -> Watch {
    let worker = Arc::new(Worker::default());
    let watch = Watch { worker: worker.clone(), beats: 0, since: Instant::now() };
    std::thread::spawn(move || {
        let heartbeat = || {
            worker.beats.fetch_add(1, Relaxed);
            if worker.dismissed.load(Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        while heartbeat().is_continue() {
            let Some(job) = shared.queue.lock().pop_front() else { return };
            *worker.job.lock() = Some(job.clone());
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                (shared.read)(&job, &shared.vanished, &heartbeat)
            }));
            let failed =
                |_| Outcome::Refused { reason: "made the analysis fail".into(), lasting: false };
            let Some(job) = worker.job.lock().take() else { return };
            if shared.results.send((job, outcome.unwrap_or_else(failed))).is_err() {
                return;
            }
        }
    });
    watch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_costs_only_its_own_file() {
        let read: Reader = |job, _, _| {
            assert!(!job.reread, "as a decoder might");
            Outcome::Refused { reason: String::new(), lasting: true }
        };
        let jobs = [false, true, false].map(|reread| Job { reread, ..Job::default() });
        let options = IndexOptions { threads: 1.try_into().unwrap(), ..IndexOptions::default() };
        let mut pool = Pool::start(read, jobs.into(), Arc::default(), &options);
        let was_read = [(); 3].map(|()| {
            let (_, outcome) = pool.next(Duration::from_secs(60)).unwrap();
            matches!(outcome, Outcome::Refused { lasting: true, .. })
        });
        assert_eq!(was_read, [true, false, true]);
    }
}
