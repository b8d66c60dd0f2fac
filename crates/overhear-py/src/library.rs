//! A database's verbs. Each takes its options as JSON, and gives the JSON that the command line prints.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use overhear_library::requests::{
    Caller, ClustersRequest, DupesRequest, PlaylistRequest, QueryOptions, Request, ScanRequest,
    SearchRequest, ShowRequest, Source, parse_options, parse_question,
};
use overhear_library::{Error, Event, IndexOptions, PathText, Removal, TrackFilter, to_json};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::arrays::at_least;
use crate::errors::{of_library, of_query, of_value};
use crate::running::{Reporter, in_background, reporting};

#[pyclass(frozen, module = "overhear._native")]
pub struct Library {
    library: Arc<overhear_library::Library>,
    threads: NonZeroUsize,
}

/// A query as Python names it.
#[derive(FromPyObject)]
enum Audio {
    File(PathBuf),
    Track(i64),
}

impl From<Audio> for Source {
    fn from(audio: Audio) -> Self {
        match audio {
            Audio::File(path) => Self::File(path),
            Audio::Track(id) => Self::Track(id),
        }
    }
}

/// What a job works with. Ctrl-C cancels the control in its options.
struct Job<'a> {
    library: &'a overhear_library::Library,
    options: IndexOptions,
    /// Takes the numbers of files that are done, and of all files.
    reporter: &'a Reporter<(usize, usize), Outcome>,
}

/// A job's answer as JSON.
type Outcome = overhear_library::Result<String>;

impl Job<'_> {
    /// Analyses what is new in the request's folders, and then answers it.
    fn answer<R: Request>(
        &self,
        folders: &[PathBuf],
        request: R,
    ) -> overhear_library::Result<R::Answer> {
        if !folders.is_empty() {
            self.library.cache(folders, &self.options, &mut |_| ())?;
        }
        let control = self.options.control.clone();
        request.answer(self.library, &Caller { control, peers: None, has_cached: true })
    }
}

impl Library {
    /// Runs `work` in the background, and gives its result as JSON.
    fn run<T: Serialize, E: Into<Error>>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Job<'_>) -> Result<T, E> + Send + 'static,
    ) -> PyResult<String> {
        self.run_reporting(py, work, None)?.map_err(of_library)
    }

    /// `progress` is called with what `work` reports.
    fn run_reporting<T: Serialize, E: Into<Error>>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Job<'_>) -> Result<T, E> + Send + 'static,
        progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Outcome> {
        let library = self.library.clone();
        let options = IndexOptions { threads: self.threads, ..IndexOptions::default() };
        let _cancel = options.control.cancel_on_drop();
        let work = move |reporter: &Reporter<_, _>| {
            let answer = work(Job { library: &library, options, reporter }).map_err(E::into)?;
            Ok(to_json(&answer).to_string())
        };
        let on_report = |counts| progress.map_or(Ok(()), |call| call.call1(counts).map(drop));
        reporting(py, self.threads.get(), work, on_report)
    }
}

fn json(options: &str) -> PyResult<Value> {
    serde_json::from_str(options).map_err(of_value)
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
        reread: bool,
        exclude: Option<Vec<String>>,
        progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<String> {
        let is_followed = progress.is_some();
        let work = move |job: Job<'_>| {
            let options = IndexOptions { prune, reread, exclude, ..job.options };
            let mut reports = Vec::new();
            let mut on_event = |event: Event<'_>| match event {
                Event::File(report) => reports.push(report.clone()),
                Event::Progress(now)
                    if is_followed && !job.reporter.report((now.files_done, now.files)) =>
                {
                    options.control.cancel();
                }
                _ => {}
            };
            job.library.index(&paths, &options, &mut on_event).map(|_| reports)
        };
        self.run_reporting(py, work, progress)?.map_err(of_library)
    }

    /// Any kind of search, or `scan`. `subject` is what messages call the audio.
    fn search(
        &self,
        py: Python<'_>,
        kind: String,
        audio: Audio,
        subject: String,
        options: &str,
    ) -> PyResult<String> {
        let all = json(options)?;
        let options: QueryOptions = parse_options(&all).map_err(of_library)?;
        let work = move |job: Job<'_>| {
            let (folders, source) = (options.folders.clone(), audio.into());
            match kind.as_str() {
                "scan" => parse_options(&all)
                    .and_then(|own| job.answer(&folders, ScanRequest { source, options, own })),
                kind => parse_question(kind, &all).and_then(|question| {
                    job.answer(&folders, SearchRequest { question, source, options })
                }),
            }
        };
        self.run_reporting(py, work, None)?.map_err(|error| of_query(&subject, error))
    }

    fn dupes(&self, py: Python<'_>, options: &str) -> PyResult<String> {
        let request: DupesRequest = parse_options(&json(options)?).map_err(of_library)?;
        request.check().map_err(of_library)?;
        self.run(py, move |job| job.answer(&request.searched_folders(), request))
    }

    /// The files under a folder that `index` would read.
    fn files_in(&self, py: Python<'_>, folder: PathBuf) -> PyResult<String> {
        self.run(py, move |job| {
            let files = job.library.files_in(&folder, &job.options.control);
            files.map(|files| Vec::from_iter(files.iter().map(|it| PathText::from(it.as_path()))))
        })
    }

    fn playlist(&self, py: Python<'_>, options: &str) -> PyResult<String> {
        let request: PlaylistRequest = parse_options(&json(options)?).map_err(of_library)?;
        self.run(py, move |job| job.answer(&request.folders.clone(), request))
    }

    fn clusters(&self, py: Python<'_>, options: &str) -> PyResult<String> {
        let request: ClustersRequest = parse_options(&json(options)?).map_err(of_library)?;
        self.run(py, move |job| job.answer(&[], request))
    }

    fn show(&self, py: Python<'_>, track: PathBuf) -> PyResult<String> {
        self.run(py, move |job| job.answer(&[], ShowRequest { track }))
    }

    fn list(&self, py: Python<'_>, under: Option<PathBuf>, text: String) -> PyResult<String> {
        let filter = TrackFilter { under, text, ..TrackFilter::default() };
        self.run(py, move |job| job.library.tracks(&filter))
    }

    fn refused(&self, py: Python<'_>) -> PyResult<String> {
        self.run(py, |job| job.library.refusals())
    }

    fn remove(&self, py: Python<'_>, paths: Vec<PathBuf>, offline: bool) -> PyResult<String> {
        let removal = if offline { Removal::Offline } else { Removal::Everything };
        self.run(py, move |job| job.library.remove(&paths, removal, &job.options.control))
    }

    fn relocate(&self, py: Python<'_>, old: PathBuf, new: PathBuf) -> PyResult<String> {
        self.run(py, move |job| job.library.relocate(&old, &new, &job.options.control))
    }

    fn status(&self, py: Python<'_>) -> PyResult<String> {
        self.run(py, |job| job.library.status())
    }

    fn check(&self, py: Python<'_>, repair: bool) -> PyResult<String> {
        self.run(py, move |Job { library, options, .. }| match repair {
            true => library.repair(&options, &mut |_| ()),
            false => library.check(&options.control),
        })
    }
}
