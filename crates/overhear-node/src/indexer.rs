//! Indexes in the background, one run after another, and says how far it is.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use overhear_library::{Event, FileStatus, IndexOptions, Library, Progress};
use serde::Serialize;
use utoipa::ToSchema;

/// How many runs may wait.
const MAX_QUEUED: usize = 64;

/// What to index.
#[derive(Clone, PartialEq)]
pub(crate) struct Job {
    /// None means all that has been indexed before.
    pub paths: Vec<PathBuf>,
    pub prune: bool,
}

/// A run of the indexer.
#[derive(Clone, Default, Serialize, ToSchema)]
pub(crate) struct Run {
    /// What it indexes. None means all the known folders.
    paths: Vec<String>,
    /// Whether it waits for another process that writes to the database.
    waiting: bool,
    /// `files_done` of `files`, and `bytes_done` of `bytes`, once the folders have been listed.
    #[schema(value_type = Option<Object>)]
    progress: Option<Progress>,
    /// For how long it has been reading files.
    seconds: f64,
    /// How many files have got each status, as `overhear index` names them.
    #[schema(value_type = BTreeMap<String, usize>)]
    files: BTreeMap<FileStatus, usize>,
    /// Whether it was told to stop.
    stopped: bool,
    /// Why it failed.
    error: Option<String>,
    #[serde(skip)]
    reading_since: Option<Instant>,
}

/// What the indexer does.
#[derive(Serialize, ToSchema)]
pub(crate) struct Activity {
    /// The run that is under way.
    pub running: Option<Run>,
    /// How many more wait.
    queued: usize,
    /// The run that ended last.
    finished: Option<Run>,
}

#[derive(Default)]
struct State {
    running: Option<Run>,
    queued: VecDeque<Job>,
    finished: Option<Run>,
    stop: Arc<AtomicBool>,
}

#[derive(Clone)]
pub(crate) struct Indexer {
    library: Arc<Library>,
    options: IndexOptions,
    state: Arc<Mutex<State>>,
}

impl Indexer {
    pub fn new(library: Arc<Library>, options: IndexOptions) -> Self {
        Self { library, options, state: Arc::default() }
    }

    /// Returns at once, with `false` if too many runs wait.
    pub fn add(&self, job: Job) -> bool {
        let mut state = self.state();
        if state.queued.len() >= MAX_QUEUED {
            return false;
        }
        if !state.queued.contains(&job) {
            state.queued.push_back(job);
        }
        if state.running.is_none() {
            let (mut next, indexer) = (state.start_next(), self.clone());
            std::thread::spawn(move || {
                while let Some(job) = next {
                    next = indexer.run(job);
                }
            });
        }
        true
    }

    /// Drops the runs that wait. The one under way keeps what it has done.
    pub fn stop(&self) {
        let mut state = self.state();
        state.queued.clear();
        state.stop.store(true, Ordering::Relaxed);
        state.running.iter_mut().for_each(|run| run.stopped = true);
    }

    pub fn activity(&self) -> Activity {
        let State { running, queued, finished, .. } = &*self.state();
        Activity { running: running.clone(), queued: queued.len(), finished: finished.clone() }
    }

    /// Gives the next job.
    fn run(&self, Job { paths, prune }: Job) -> Option<Job> {
        let options =
            IndexOptions { prune, stop: self.state().stop.clone(), ..self.options.clone() };
        let mut on_event =
            |event: Event<'_>| self.state().running.iter_mut().for_each(|run| run.note(event));
        let error =
            self.library.index(&paths, &options, &mut on_event).err().map(|e| e.to_string());
        let mut state = self.state();
        state.finished = state.running.take().map(|run| Run { error, ..run });
        state.start_next()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn start_next(&mut self) -> Option<Job> {
        let job = self.queued.pop_front()?;
        let paths = job.paths.iter().map(|path| path.to_string_lossy().into()).collect();
        (self.running, self.stop) = (Some(Run { paths, ..Run::default() }), Arc::default());
        Some(job)
    }
}

impl Run {
    fn note(&mut self, event: Event<'_>) {
        self.waiting = matches!(event, Event::Waiting);
        match event {
            Event::Waiting | Event::Finished(_) | Event::Unwatched { .. } => {}
            Event::Progress(progress) => {
                self.seconds =
                    self.reading_since.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
                self.progress = Some(progress);
            }
            Event::File(report) => *self.files.entry(report.status).or_default() += 1,
        }
    }
}
