//! Brings the database up to date with files and folders.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use overhear_store::catalogue::{Change, NewFile, NewTrack, Stamp};
use overhear_store::segment::Record;
use overhear_store::writer::Writer;
use overhear_store::{Store, paths};

use crate::plan::{Job, Plan};
use crate::pool::Pool;
use crate::read::{self, Outcome};
use crate::{Event, FileReport, FileStatus, Result, Summary, exclude};

/// The first commit comes soon, so that a short run is not all lost, and later ones are this far
/// apart, which is all the work that a kill can lose.
const COMMIT_INTERVAL: Duration = Duration::from_secs(3);
const FIRST_COMMIT: Duration = Duration::from_millis(400);
/// During a run, merging waits until there are this many segments.
const SEGMENTS_WHILE_RUNNING: usize = 24;

/// How to index.
#[derive(Clone, Debug)]
pub struct IndexOptions {
    /// How many files to read at once.
    pub threads: NonZeroUsize,
    /// Forget missing files, instead of marking them offline.
    pub prune: bool,
    /// Patterns of names or paths to keep out, which replace those stored for the folders.
    pub exclude: Option<Vec<String>>,
    /// A file that gives no audio for this long is refused, and tried again by the next run.
    pub stall_limit: Duration,
    /// Set this to commit what is done and return early.
    pub stop: Arc<AtomicBool>,
}

impl Default for IndexOptions {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            prune: false,
            exclude: None,
            stall_limit: Duration::from_secs(120),
            stop: Arc::default(),
        }
    }
}

/// Indexes what is new or changed at `paths` or, if there are none, wherever it has indexed
/// before. A file that cannot be used is reported, and the run goes on.
pub fn index(
    store: &Store,
    paths: &[PathBuf],
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<Summary> {
    let mut writer = Writer::lock(store.folder(), || on_event(Event::Waiting))?;
    let roots = remember(&mut writer, paths, options)?;
    run(&mut writer, store.folder(), Pass::over(roots), options, on_event)
}

/// Stores the paths and their patterns for later scans, and returns what to scan now.
pub(crate) fn remember(
    writer: &mut Writer,
    paths: &[PathBuf],
    options: &IndexOptions,
) -> Result<Vec<PathBuf>> {
    let known = writer.catalogue.roots()?;
    let mut roots: Vec<PathBuf> = paths.iter().map(|path| paths::resolve(path)).collect();
    // Outer folders last, so that they replace the roots within them.
    roots.sort_by(|a, b| b.cmp(a));
    let is_new = |root: &&PathBuf| root.exists() && !known.iter().any(|old| root.starts_with(old));
    let mut changes: Vec<_> = roots.iter().filter(is_new).cloned().map(Change::AddRoot).collect();
    let roots = if paths.is_empty() { known } else { roots };
    if let Some(patterns) = &options.exclude {
        patterns.iter().try_for_each(|pattern| exclude::Rule::new(pattern).map(drop))?;
        changes.extend(roots.iter().map(|folder| Change::Exclude {
            folder: folder.clone(),
            patterns: patterns.iter().map(|text| exclude::from_folder(folder, text)).collect(),
        }));
    }
    writer.commit(changes, Vec::new())?;
    Ok(roots)
}

/// What one run looks at.
pub(crate) struct Pass<'a> {
    pub roots: Vec<PathBuf>,
    /// Whether a file is being written, and must be left for later.
    pub is_busy: &'a dyn Fn(&Path, Stamp) -> bool,
    /// Whether to keep quiet about the files that are as they were.
    pub changes_only: bool,
}

impl Pass<'_> {
    pub fn over(roots: Vec<PathBuf>) -> Self {
        Self { roots, is_busy: &|_, _| false, changes_only: false }
    }
}

pub(crate) fn run(
    writer: &mut Writer,
    database: &Path,
    mut pass: Pass<'_>,
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<Summary> {
    pass.roots.sort();
    pass.roots.dedup_by(|inner, outer| inner.starts_with(outer));
    let Plan { mut settled, changes, jobs, postponed, excluded, mut missing, gone } =
        Plan::new(&writer.catalogue, &pass, database)?;
    if pass.changes_only {
        settled.clear();
        missing.retain(|_, file| !file.offline || options.prune);
    }
    settled.extend(excluded);
    // A file that seems to be missing may only have moved, to where it has not been read yet.
    let is_thorough = postponed.is_empty();
    let summary = Summary { postponed, ..Summary::default() };
    let mut batch = Batch { changes, reports: settled, summary, ..Batch::default() };
    batch.commit(writer, on_event)?;

    let mut pool = Pool::start(read::read, jobs, gone, options);
    let (started, mut next_commit) = (Instant::now(), FIRST_COMMIT);
    while !pool.is_done() && !options.stop.load(Ordering::Relaxed) {
        if let Some((job, outcome)) = pool.next(Duration::from_millis(100)) {
            if let Outcome::Moved { file } = outcome {
                missing.remove(&file);
            }
            batch.add(writer, job, outcome);
        }
        on_event(Event::Progress(pool.progress()));
        if started.elapsed() >= next_commit && !batch.reports.is_empty() {
            batch.commit(writer, on_event)?;
            writer.tidy(SEGMENTS_WHILE_RUNNING)?;
            next_commit = started.elapsed() + COMMIT_INTERVAL.min(started.elapsed());
        }
    }
    for file in missing.into_values().filter(|_| is_thorough && pool.is_done()) {
        if file.hash.is_none() {
            batch.changes.push(Change::Forget { file: file.id });
        } else if options.prune {
            batch.changes.push(Change::Forget { file: file.id });
            batch.reports.push(FileReport::new(file.path, FileStatus::Pruned, None));
        } else {
            batch.changes.extend((!file.offline).then_some(Change::MarkOffline { file: file.id }));
            let reason = Some("is missing, and stays searchable".into());
            batch.reports.push(FileReport::new(file.path, FileStatus::Offline, reason));
        }
    }
    batch.commit(writer, on_event)?;
    writer.tidy(1)?;
    Ok(batch.summary)
}

/// Finished work that waits for the next commit. Files are reported once they are safe on disk.
#[derive(Default)]
pub(crate) struct Batch {
    changes: Vec<Change>,
    records: Vec<(u64, Record)>,
    reports: Vec<FileReport>,
    pub summary: Summary,
}

impl Batch {
    pub fn add(&mut self, writer: &mut Writer, job: Job, outcome: Outcome) {
        let Job { path, stamp, layout, known } = job;
        let indexed = known.filter(|known| known.hash.is_some()).map(|known| known.id);
        let mut file = NewFile {
            path: path.clone(),
            stamp,
            recipe: layout.recipe(),
            hash: None,
            reason: None,
            tracks: vec![],
        };
        let (status, reason) = match outcome {
            Outcome::Same { file } => {
                self.changes.push(Change::Locate { file, path: path.clone(), stamp });
                (FileStatus::Unchanged, None)
            }
            Outcome::Moved { file } => {
                self.changes.push(Change::Locate { file, path: path.clone(), stamp });
                (FileStatus::Moved, None)
            }
            Outcome::Analysed { hash, warning, tracks } => {
                for track in tracks {
                    let (entry, seconds) = (writer.new_entry(), track.seconds);
                    self.summary.seconds += seconds;
                    self.records.push((entry, track.record));
                    file.tracks.push(NewTrack {
                        entry,
                        offset_seconds: track.offset_seconds,
                        seconds,
                        tags: track.tags,
                        encoding: track.encoding,
                    });
                }
                self.changes.push(Change::Put(NewFile {
                    hash: Some(hash),
                    reason: warning.clone(),
                    ..file
                }));
                match (&warning, indexed) {
                    (Some(_), _) => (FileStatus::Partial, warning),
                    (None, Some(_)) => (FileStatus::Updated, None),
                    (None, None) => (FileStatus::Added, None),
                }
            }
            Outcome::Refused { reason, lasting } => {
                // A passing fault must not cost a track that is indexed.
                if lasting || indexed.is_none() {
                    let recipe = if lasting { file.recipe } else { 0 };
                    self.changes.push(Change::Put(NewFile {
                        recipe,
                        reason: Some(reason.clone()),
                        ..file
                    }));
                }
                (FileStatus::Refused, Some(reason))
            }
        };
        self.reports.push(FileReport::new(path, status, reason));
    }

    pub fn commit(
        &mut self,
        writer: &mut Writer,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<()> {
        let records =
            self.records.iter().map(|(entry, record)| (*entry, record.as_ref())).collect();
        writer.commit(std::mem::take(&mut self.changes), records)?;
        self.records.clear();
        for report in self.reports.drain(..) {
            self.summary.count(report.status);
            on_event(Event::File(&report));
        }
        Ok(())
    }
}
