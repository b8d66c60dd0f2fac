//! Brings the database up to date with files and folders.

mod midi;
mod plan;
mod pool;
mod read;
mod report;
mod walk;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use midi::{MIDI_CODEC, melody_of};
use plan::{Job, Plan};
use pool::Pool;
use read::Outcome;
pub use report::{Event, FileReport, FileStatus, Progress, Summary};

use crate::catalogue::{Change, NewFile, NewTrack};
use crate::store::{self, Record};
use crate::writer::Writer;
use crate::{Library, Result, paths};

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
    /// Whether a later rescan should visit these paths too.
    pub remember: bool,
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
            remember: true,
            stall_limit: Duration::from_secs(120),
            stop: Arc::default(),
        }
    }
}

impl Library {
    /// Indexes what is new or changed at `paths` or, if there are none, wherever it has indexed
    /// before. A file that cannot be used is reported, and the run goes on.
    pub fn index(
        &self,
        paths: &[PathBuf],
        options: &IndexOptions,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<Summary> {
        let mut writer = Writer::lock(&self.folder, || on_event(Event::Waiting))?;
        let known = writer.catalogue.roots()?;
        let mut roots: Vec<PathBuf> = paths.iter().map(|path| paths::resolve(path)).collect();
        // Outer folders last, so that they replace the roots within them.
        roots.sort_by(|a, b| b.cmp(a));
        let is_new =
            |root: &&PathBuf| root.exists() && !known.iter().any(|old| root.starts_with(old));
        if options.remember {
            writer.commit(
                roots.iter().filter(is_new).cloned().map(Change::AddRoot).collect(),
                vec![],
            )?;
        }
        run(
            &mut writer,
            &self.folder,
            if paths.is_empty() { known } else { roots },
            options,
            on_event,
        )
    }
}

pub(crate) fn run(
    writer: &mut Writer,
    database: &Path,
    mut roots: Vec<PathBuf>,
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<Summary> {
    roots.sort();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    let Plan { settled, changes, jobs, mut missing, gone } =
        Plan::new(&writer.catalogue, &roots, database)?;
    let mut batch = Batch { changes, reports: settled, ..Batch::default() };
    batch.commit(writer, on_event)?;

    let mut pool = Pool::start(jobs, gone, options);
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
    // After an early stop, a file that seems to be missing may only have moved.
    for file in missing.into_values().filter(|_| pool.is_done()) {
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
struct Batch {
    changes: Vec<Change>,
    records: Vec<(u64, Record)>,
    reports: Vec<FileReport>,
    summary: Summary,
}

impl Batch {
    fn add(&mut self, writer: &mut Writer, job: Job, outcome: Outcome) {
        let Job { path, stamp, known } = job;
        let indexed = known.filter(|known| known.hash.is_some()).map(|known| known.id);
        let mut file = NewFile {
            path: path.clone(),
            stamp,
            recipe: store::recipe(),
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

    fn commit(&mut self, writer: &mut Writer, on_event: &mut dyn FnMut(Event<'_>)) -> Result<()> {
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
