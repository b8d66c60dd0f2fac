//! Indexes in the background, on request and when files change, and says how far it is.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use overhear_library::{
    Control, Error, Event, FileStatus, IndexOptions, Library, PassedOver, Progress,
};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use utoipa::ToSchema;

/// How many runs may wait.
const MAX_QUEUED: usize = 64;
/// How long the watcher rests after a failure.
const RETRY: Duration = Duration::from_secs(60);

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
    /// How far it is, once the folders have been listed.
    progress: Option<Progress>,
    /// For how long it has been reading files.
    seconds: f64,
    /// How many files have got each status, as `overhear index` names them.
    #[schema(value_type = BTreeMap<String, usize>)]
    files: BTreeMap<FileStatus, usize>,
    /// The folders whose files are offline.
    passed_over: Vec<PassedOver>,
    /// Whether it was told to stop.
    stopped: bool,
    /// Why it failed.
    error: Option<String>,
    /// The stable name of `error`.
    code: Option<String>,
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
    /// Whether changes to files are picked up. A stop suspends that until the next run.
    watching: bool,
    /// The folders whose changes only the periodic rescan finds, and why.
    unwatched: BTreeMap<String, String>,
}

#[derive(Default)]
struct State {
    running: Option<Run>,
    queued: VecDeque<Job>,
    finished: Option<Run>,
    control: Control,
    /// What stops the watcher, if there is to be one.
    watcher: Option<Control>,
    /// The watcher's own run.
    pass: Option<Run>,
    unwatched: BTreeMap<String, String>,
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
        if state.watcher.is_some() && !state.is_watching() {
            self.start_watcher(&mut state);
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

    /// From now on, indexes whatever changes in the known folders.
    pub fn watch(&self) {
        self.start_watcher(&mut self.state());
    }

    /// Drops the runs that wait. The one under way keeps what it has done. The watcher would only
    /// take it up again, so that stops too.
    pub fn stop(&self) {
        let State { running, queued, control, watcher, pass, .. } = &mut *self.state();
        queued.clear();
        watcher.iter().chain([&*control]).for_each(Control::cancel);
        running.iter_mut().chain(pass).for_each(|run| run.stopped = true);
    }

    pub fn activity(&self) -> Activity {
        let state = self.state();
        // Each of the two may be waiting for the other.
        let runs = state.running.iter().chain(&state.pass);
        Activity {
            running: runs.min_by_key(|run| run.waiting).cloned(),
            queued: state.queued.len(),
            finished: state.finished.clone(),
            watching: state.is_watching(),
            unwatched: state.unwatched.clone(),
        }
    }

    fn start_watcher(&self, state: &mut State) {
        let control = state.watcher.insert(Control::default()).clone();
        let (indexer, options) = (self.clone(), IndexOptions { control, ..self.options.clone() });
        std::thread::spawn(move || {
            while let Err(error) = indexer
                .library
                .watch(&[], &options, &mut |event| indexer.state().note_watched(event))
            {
                let mut state = indexer.state();
                state.finished = Some(state.pass.take().unwrap_or_default().failed(&error));
                drop(state);
                std::thread::sleep(RETRY);
            }
        });
    }

    /// Gives the next job.
    fn run(&self, Job { paths, prune }: Job) -> Option<Job> {
        let options =
            IndexOptions { prune, control: self.state().control.clone(), ..self.options.clone() };
        let mut on_event =
            |event: Event<'_>| self.state().running.iter_mut().for_each(|run| run.note(event));
        let result = self.library.index(&paths, &options, &mut on_event);
        let mut state = self.state();
        state.finished = state.running.take().map(|run| match result {
            Ok(summary) => Run { passed_over: summary.passed_over, ..run },
            Err(Error::Stopped(_)) => run,
            Err(error) => run.failed(&error),
        });
        state.start_next()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

impl State {
    fn is_watching(&self) -> bool {
        self.watcher.as_ref().is_some_and(|control| control.check().is_ok())
    }

    /// A pass that finds nothing to do is no news.
    fn note_watched(&mut self, event: Event<'_>) {
        match event {
            Event::Unwatched { root, cause } => {
                self.unwatched.insert(root.to_string_lossy().into(), cause.into());
            }
            Event::Finished(_) => {
                let news = self.pass.take().filter(|pass| !pass.files.is_empty());
                self.finished = news.or(self.finished.take());
            }
            Event::Waiting => {}
            Event::Progress(_) | Event::File(_) => self.pass.get_or_insert_default().note(event),
        }
    }

    fn start_next(&mut self) -> Option<Job> {
        let job = self.queued.pop_front()?;
        let paths = job.paths.iter().map(|path| path.to_string_lossy().into()).collect();
        self.running = Some(Run { paths, ..Run::default() });
        self.control = Control::default();
        Some(job)
    }
}

impl Run {
    /// No caller waits for a run, so its failure goes to the log too.
    fn failed(self, error: &overhear_library::Error) -> Self {
        tracing::warn!(code = error.code(), "indexing failed: {error}");
        Self { error: Some(error.to_string()), code: Some(error.code().into()), ..self }
    }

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
