//! One pass over some folders: walk them, compare with the catalogue, read what is new, and settle
//! what was not found. `index`, the watcher, a repair and a search of a folder all run this.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use overhear_audio::AudioError;
use overhear_store::catalogue::{Change, FileQuery, KnownFile};
use overhear_store::{Writer, nanoseconds};

use crate::batch::Batch;
use crate::identify::{Identified, identify};
use crate::missing::Survey;
use crate::pool::Pool;
use crate::presence::Presence;
use crate::read::{self, Job, Outcome};
use crate::rules::Barred;
use crate::sheets::Sheets;
use crate::sighting::{FolderRows, Sighting};
use crate::vanished::Vanished;
use crate::walk::{Link, Visited, Walk, walk};
use crate::{Event, FileStatus, IndexOptions, Result, Rules, Summary};

/// The first commit comes soon, so that a short run is not all lost.
const FIRST_COMMIT: Duration = Duration::from_millis(400);
/// Later commits are this far apart, which is all the work that a kill can lose.
const COMMIT_INTERVAL: Duration = Duration::from_secs(3);
/// How often progress is reported while no file is finished.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// During a run, merging waits until there are this many segments.
const SEGMENTS_WHILE_RUNNING: usize = 24;

/// What one pass looks at.
pub struct Pass<'a> {
    /// Files and folders, as [`Rules::name`] gives them. What is under no known folder is cached.
    pub scopes: &'a [PathBuf],
    pub options: &'a IndexOptions,
    /// Whether a file is being written, and must be left for later.
    pub is_busy: &'a dyn Fn(&Sighting) -> bool,
    /// Whether to keep quiet about the files that are as they were.
    pub changes_only: bool,
}

/// What a pass did.
pub struct PassResult {
    pub summary: Summary,
    /// The files that were left for later.
    pub postponed: Vec<PathBuf>,
    /// The links that it followed.
    pub links: Vec<Link>,
}

/// What the stages of a pass share.
struct Run<'a> {
    pass: &'a Pass<'a>,
    writer: &'a Writer,
    rules: &'a Rules,
    presence: &'a Presence<'a>,
    batch: Batch<'a>,
    jobs: Vec<Job>,
    postponed: Vec<PathBuf>,
    /// The known files that a sighting has been identified as.
    claimed: HashSet<i64>,
}

impl<'a> Pass<'a> {
    /// A pass that waits for no file, and reports all.
    pub fn new(scopes: &'a [PathBuf], options: &'a IndexOptions) -> Self {
        Self { scopes, options, is_busy: &|_| false, changes_only: false }
    }

    pub fn run(&self, writer: &Writer, on_event: &mut dyn FnMut(Event<'_>)) -> Result<PassResult> {
        let catalogue = writer.catalogue();
        let rules = &Rules::load(catalogue, writer.folder())?;
        let presence = &Presence::new(catalogue);
        let mut known = BTreeMap::new();
        for scope in self.scopes {
            let files = catalogue.files(FileQuery::Under(scope))?;
            known.extend(files.into_iter().map(|file| (file.id, file)));
        }
        let Walk { files, failures, barred, links } =
            walk(rules, self.scopes, &self.options.control)?;
        let unreadable = failures.iter().filter(|(_, cause)| matches!(cause, AudioError::Io(_)));
        let unreadable = unreadable.map(|(visited, _)| visited.path.clone()).collect();

        let mut run = Run {
            pass: self,
            writer,
            rules,
            presence,
            batch: Batch::new(writer, presence),
            jobs: Vec::new(),
            postponed: Vec::new(),
            claimed: HashSet::new(),
        };
        let mut folders = FolderRows::new(writer, presence);
        let sightings = folders.sightings(rules, files)?;
        let identified = identify(&sightings, &known, catalogue, presence)?;
        run.plan(sightings, identified)?;
        run.refuse(failures, barred, &mut folders)?;
        run.batch.changes.append(&mut folders.changes);
        run.batch.commit(on_event)?;
        run.read_jobs(on_event)?;

        let Run { mut batch, postponed, .. } = run;
        // Last, because a file that seems to be missing may turn up among those that were read.
        let scopes = &self.scopes.iter().map(PathBuf::as_path).collect();
        let (prune, changes_only) = (self.options.prune, self.changes_only);
        Survey { rules, presence, scopes, unreadable, prune, changes_only }
            .settle(known.values(), &mut batch)?;
        let now_ns = nanoseconds(SystemTime::now());
        let has_changed = batch.has_changed || !batch.changes.is_empty();
        if has_changed || catalogue.has_expired_paths(now_ns)? {
            batch.changes.push(Change::Sweep { now_ns });
        }
        batch.commit(on_event)?;
        writer.tidy(1)?;
        Ok(PassResult { summary: batch.summary, postponed, links })
    }
}

impl Run<'_> {
    /// Settles the files that need no reading, and makes jobs of the others.
    fn plan(&mut self, sightings: Vec<Sighting>, identified: Vec<Identified>) -> Result<()> {
        let reread = self.pass.options.reread;
        let mut sheets = Sheets::default();
        for (sighting, known) in sightings.into_iter().zip(identified) {
            self.pass.options.control.check()?;
            self.claimed.extend(known.file.as_ref().map(|file| file.id));
            let layout = sheets.layout_of(names_of(&sighting, known.file.as_ref()));
            let is_current = |file: &&KnownFile| {
                !reread && file.stamp.is_untouched(sighting.stamp) && file.recipe == layout.recipe()
            };
            if let Some(file) = known.file.as_ref().filter(is_current) {
                let status = self.batch.keep(file, &sighting)?;
                let is_news = matches!(status, FileStatus::Added | FileStatus::Moved);
                if is_news || !self.pass.changes_only {
                    let reason = file.reason.clone().filter(|_| file.hash.is_none());
                    self.batch.report(sighting.path(), status, reason);
                }
            } else if (self.pass.is_busy)(&sighting) {
                known.file.iter().for_each(|file| self.batch.leave_alone(file));
                self.postponed.push(sighting.path().into());
            } else {
                self.jobs.push(Job { sighting, known, layout, reread });
            }
        }
        Ok(())
    }

    /// Records the paths that the walk could not look at, and reports those it was not allowed to.
    fn refuse(
        &mut self,
        failures: Vec<(Visited, AudioError)>,
        barred: Vec<(PathBuf, Barred)>,
        folders: &mut FolderRows<'_>,
    ) -> Result<()> {
        let earlier_reports = self.batch.reports.len();
        for (visited, cause) in failures {
            let mut files = self.writer.catalogue().files(FileQuery::Under(&visited.path))?;
            let was_indexed = files.iter().any(|file| file.hash.is_some());
            let reason = cause.to_string();
            match cause {
                // What was indexed there is reported as offline or deleted instead.
                AudioError::Missing | AudioError::DanglingLink if was_indexed => {}
                _ if was_indexed || matches!(cause, AudioError::Missing) => {
                    self.batch.report(&visited.path, FileStatus::Refused, Some(reason));
                }
                _ => {
                    files.retain(|file| file.paths[0].path == visited.path);
                    let paths = vec![folders.known_path(self.rules, visited)?];
                    let job = Job {
                        sighting: Sighting { paths, ..Sighting::default() },
                        known: Identified { file: files.pop(), twins: Vec::new() },
                        ..Job::default()
                    };
                    self.batch.add(job, Outcome::Refused { reason, lasting: false })?;
                }
            }
        }
        for (path, why) in barred.into_iter().filter(|(_, why)| !matches!(why, Barred::Excluded)) {
            self.batch.report(&path, FileStatus::Refused, Some(why.to_string()));
        }
        if self.pass.changes_only {
            self.batch.reports.truncate(earlier_reports);
        }
        Ok(())
    }

    fn read_jobs(&mut self, on_event: &mut dyn FnMut(Event<'_>)) -> Result<()> {
        let Self { writer, presence, batch, .. } = self;
        let options = self.pass.options;
        let sizes = self.jobs.iter().map(|job| job.sighting.stamp.bytes).collect();
        let claimed = std::mem::take(&mut self.claimed);
        let vanished = Arc::new(Vanished::new(sizes, claimed, writer, presence)?);
        let jobs = std::mem::take(&mut self.jobs);
        let mut pool = Pool::start(read::read, jobs, vanished.clone(), options);
        let started = Instant::now();
        let mut next_commit = FIRST_COMMIT;
        while !pool.is_done() {
            if let Err(stopped) = options.control.check() {
                batch.commit(on_event)?;
                return Err(stopped.into());
            }
            if let Some((job, mut outcome)) = pool.next(PROGRESS_INTERVAL) {
                if let Outcome::Analysed { replaces: replaces @ None, tracks, .. } = &mut outcome
                    && job.known.file.as_ref().is_none_or(|file| file.hash.is_none())
                {
                    *replaces = vanished.claim_by_sound(tracks, writer, presence)?;
                }
                batch.add(job, outcome)?;
            }
            on_event(Event::Progress(pool.progress()));
            if started.elapsed() >= next_commit && !batch.reports.is_empty() {
                batch.commit(on_event)?;
                writer.tidy(SEGMENTS_WHILE_RUNNING)?;
                next_commit = started.elapsed() + COMMIT_INTERVAL.min(started.elapsed());
            }
        }
        Ok(())
    }
}

/// Every name of a file, in an order that does not depend on which of them this pass came to.
fn names_of<'a>(sighting: &'a Sighting, known: Option<&'a KnownFile>) -> Vec<&'a Path> {
    let stored = known.into_iter().flat_map(|file| &file.paths);
    let elsewhere = stored.filter(|known| {
        known.state.is_listed() && !sighting.has_path(&known.path) && known.path.exists()
    });
    let mut names: Vec<_> =
        sighting.paths.iter().chain(elsewhere).flat_map(|p| p.names()).collect();
    names.sort();
    names.dedup();
    names
}
