//! A database's verbs. Each gives the JSON that the command line prints.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use overhear_library::map::{Cluster, MAX_CLUSTERS};
use overhear_library::search::phrase::{DEFAULT_REACH, PhraseOptions};
use overhear_library::{
    Event, IndexOptions, Listening, Question, SearchOptions, TrackFilter, to_json,
};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::arrays::at_least;
use crate::errors::{of_library, of_query, of_value};
use crate::requests::{Playlist, Request, scope};
use crate::running::in_background;

#[pyclass(frozen, module = "overhear._native")]
pub struct Library {
    library: Arc<overhear_library::Library>,
    threads: NonZeroUsize,
}

impl Library {
    fn run<T: Serialize>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&overhear_library::Library) -> PyResult<T> + Send + 'static,
    ) -> PyResult<String> {
        let library = self.library.clone();
        in_background(py, self.threads.get(), move || Ok(to_json(&job(&library)?).to_string()))?
    }

    /// Like [`Self::run`], for a job that heeds [`IndexOptions::stop`], which Ctrl-C sets.
    fn stoppable<T: Serialize>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&overhear_library::Library, IndexOptions) -> PyResult<T> + Send + 'static,
    ) -> PyResult<String> {
        let options = IndexOptions { threads: self.threads, ..IndexOptions::default() };
        let stop = options.stop.clone();
        let result = self.run(py, |library| job(library, options));
        stop.store(true, Ordering::Relaxed);
        result
    }

    fn ask(&self, py: Python<'_>, question: Question, request: Request) -> PyResult<String> {
        self.run(py, move |library| {
            let (path, span) = request.audio(library)?;
            let leave_out = Vec::from_iter(question.leaves_out_query().then(|| path.clone()));
            let options = SearchOptions { leave_out, ..request.options(question.default_limit())? };
            let query = library.query(&question, Listening::new(&path, span));
            let findings = query.and_then(|query| library.findings(&query, &options));
            let findings = findings.map_err(|error| of_query(&request.subject, error))?;
            Ok((findings.matches, findings.unverified))
        })
    }
}

#[pymethods]
impl Library {
    #[new]
    fn new(py: Python<'_>, db: Option<PathBuf>, threads: Option<i64>) -> PyResult<Self> {
        let threads = threads.map_or(Ok(0), |threads| at_least(1, "threads", threads))?;
        let threads = NonZeroUsize::new(threads).unwrap_or(IndexOptions::default().threads);
        let db = db.or_else(|| Some(dirs::data_dir()?.join("overhear")));
        let db = db.ok_or_else(|| PyOSError::new_err("there is no data folder here: give `db`"))?;
        let library = in_background(py, 1, move || overhear_library::Library::open(&db))?;
        Ok(Self { library: Arc::new(library.map_err(of_library)?), threads })
    }

    fn folder(&self) -> PathBuf {
        self.library.folder().into()
    }

    fn index(
        &self,
        py: Python<'_>,
        paths: Vec<PathBuf>,
        prune: bool,
        exclude: Option<Vec<String>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<String> {
        self.stoppable(py, move |library, options| {
            let options = IndexOptions { prune, exclude, ..options };
            let (mut reports, mut called) = (Vec::new(), Ok(()));
            let mut on_event = |event: Event<'_>| match (event, &progress) {
                (Event::File(report), _) => reports.push(report.clone()),
                (Event::Progress(now), Some(call)) if !options.stop.load(Ordering::Relaxed) => {
                    called =
                        Python::attach(|py| call.call1(py, (now.files_done, now.files)).map(drop));
                    options.stop.fetch_or(called.is_err(), Ordering::Relaxed);
                }
                _ => {}
            };
            library.index(&paths, &options, &mut on_event).map_err(of_library)?;
            called.map(|()| reports)
        })
    }

    fn search(&self, py: Python<'_>, verb: &str, request: Request) -> PyResult<String> {
        let question = match verb {
            "find" => Question::Find,
            "similar" => Question::Similar,
            "hum" => Question::Hum,
            "versions" => Question::Versions,
            _ => return Err(of_value(format!("there is no search called {verb}"))),
        };
        self.ask(py, question, request)
    }

    fn phrase(
        &self,
        py: Python<'_>,
        range: f64,
        reach: Option<i64>,
        at_phrases: bool,
        request: Request,
    ) -> PyResult<String> {
        let reach = reach.map_or(Ok(DEFAULT_REACH), |reach| at_least(0, "reach", reach))?;
        let options = PhraseOptions { reach, at_phrases, ..PhraseOptions::within(range) };
        self.ask(py, Question::Phrase(options), request)
    }

    fn scan(&self, py: Python<'_>, request: Request) -> PyResult<String> {
        let options = request.options(usize::MAX)?;
        self.run(py, move |library| {
            let (path, span) = request.audio(library)?;
            let plays = library.plays(Listening::new(&path, span), &options);
            Ok((plays.map_err(|error| of_query(&request.subject, error))?, json!([])))
        })
    }

    fn dupes(&self, py: Python<'_>, partial: bool, within: Option<PathBuf>) -> PyResult<String> {
        let options = SearchOptions { scope: scope(within), ..SearchOptions::default() };
        let _cancel = options.control.cancel_on_drop();
        self.run(py, move |library| library.dupes(partial, &options).map_err(of_library))
    }

    fn playlist(&self, py: Python<'_>, playlist: Playlist) -> PyResult<String> {
        self.run(py, |library| {
            let (playlist, options) = playlist.options(library)?;
            library.playlist(&playlist, &options).map_err(of_library)
        })
    }

    fn clusters(&self, py: Python<'_>, count: Option<i64>) -> PyResult<String> {
        let count = count.map(|count| at_least(1, "count", count)).transpose()?;
        if count > Some(MAX_CLUSTERS) {
            return Err(of_value(format!("`count` must be at most {MAX_CLUSTERS}")));
        }
        let options = SearchOptions::default();
        let _cancel = options.control.cancel_on_drop();
        self.run(py, move |library| {
            let line = |(number, Cluster { label, tracks }): (usize, Cluster)| {
                let (size, tracks) = (tracks.len(), library.tracks_with_ids(&tracks)?);
                Ok(json!({ "cluster": number, "label": label, "size": size, "tracks": tracks }))
            };
            let clusters = library
                .embedding(&options)
                .map_err(of_library)?
                .clusters(count.and_then(NonZeroUsize::new));
            let lines = (1..).zip(clusters.map_err(of_library)?).map(line);
            lines.collect::<overhear_library::Result<Vec<_>>>().map_err(of_library)
        })
    }

    fn list(&self, py: Python<'_>, under: Option<PathBuf>, text: String) -> PyResult<String> {
        let filter = TrackFilter { under, text, ..TrackFilter::default() };
        self.run(py, move |library| library.tracks(&filter).map_err(of_library))
    }

    fn refused(&self, py: Python<'_>) -> PyResult<String> {
        self.run(py, |library| library.refusals().map_err(of_library))
    }

    fn show(&self, py: Python<'_>, track: PathBuf) -> PyResult<String> {
        self.run(py, move |library| {
            let track = library.track_named(&track).map_err(of_library)?;
            let mut shown = to_json(&track);
            shown["phrases"] = json!(library.phrases(&track).map_err(of_library)?);
            Ok(shown)
        })
    }

    fn remove(&self, py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<String> {
        self.run(py, move |library| library.remove(&paths).map_err(of_library))
    }

    fn status(&self, py: Python<'_>) -> PyResult<String> {
        self.run(py, |library| library.status().map_err(of_library))
    }

    fn check(&self, py: Python<'_>, repair: bool) -> PyResult<String> {
        self.stoppable(py, move |library, options| {
            if repair { library.repair(&options, &mut |_| ()) } else { library.check() }
                .map_err(of_library)
        })
    }
}
