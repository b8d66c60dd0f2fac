//! Keeps the database current, by indexing the folders in which something has changed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant, SystemTime};

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use notify::{RecursiveMode, Watcher};
use overhear_store::Store;
use overhear_store::catalogue::Stamp;
use overhear_store::writer::Writer;

use crate::run::{Pass, remember, run};
use crate::{Error, Event, IndexOptions, Result, walk};

/// A file that has changed within this time may still be on its way.
const QUIET: Duration = Duration::from_secs(2);
/// Linux tells when a writer closes a file. One that stays open is waited for this long.
const OPEN_FILE_QUIET: Duration = Duration::from_secs(60);
/// Network drives tell of no changes, and nor does a drive that is plugged in.
const RESCAN_INTERVAL: Duration = Duration::from_secs(600);
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// What has changed since it was last indexed, and when it last did.
#[derive(Default)]
struct Changes {
    folders: HashMap<PathBuf, Instant>,
    open_files: HashMap<PathBuf, Instant>,
}

impl Changes {
    fn note(&mut self, kind: EventKind, path: PathBuf) {
        match kind {
            EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                self.open_files.insert(path.clone(), Instant::now());
            }
            EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Remove(_) => {
                self.open_files.remove(&path);
            }
            EventKind::Access(_) => return,
            _ => {}
        }
        // A file's sheet and ignore file are beside it, so the folder is the least to look at.
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        self.folders.entry(folder.into()).or_insert_with(Instant::now);
    }

    fn is_busy(&self, path: &Path, stamp: Stamp) -> bool {
        let now = Stamp::new(0, Some(SystemTime::now()));
        // A time far in the future is a wrong clock's, and not worth waiting for.
        now.modified_ns.abs_diff(stamp.modified_ns) < QUIET.as_nanos() as u64
            || self.open_files.contains_key(path)
    }
}

/// Indexes `paths` and the known folders, and then whatever changes in them, until `options.stop` is set.
/// Files that are still being written are waited for, and only changes are reported. A file
/// that disappears is marked offline, unless `options.prune` is set.
pub fn watch(
    store: &Store,
    paths: &[PathBuf],
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<()> {
    if let Some(path) = paths.iter().find(|path| !path.exists()) {
        return Err(Error::Missing(path.clone()));
    }
    if !paths.is_empty() || options.exclude.is_some() {
        remember(&mut Writer::lock(store.folder(), || on_event(Event::Waiting))?, paths, options)?;
    }
    let (sender, notices) = channel();
    let mut watcher = notify::recommended_watcher(sender).map_err(Error::Watch)?;
    let (mut changes, mut roots) = (Changes::default(), HashSet::new());
    let mut rescanned = Instant::now();
    while !options.stop.load(Ordering::Relaxed) {
        let mut must_rescan = rescanned.elapsed() > RESCAN_INTERVAL;
        for notice in notices.try_iter() {
            let Ok(notice) = notice else { continue };
            must_rescan |= notice.need_rescan();
            let paths = notice.paths.into_iter().filter(|path| !path.starts_with(store.folder()));
            paths.for_each(|path| changes.note(notice.kind, path));
        }
        if must_rescan {
            (roots, rescanned) = (HashSet::new(), Instant::now());
        }
        let known: HashSet<PathBuf> = store.catalogue().roots()?.into_iter().collect();
        for root in known.difference(&roots) {
            if let Err(cause) = watcher.watch(root, RecursiveMode::Recursive)
                && root.exists()
            {
                on_event(Event::Unwatched { root, cause: &cause.to_string() });
            }
            changes.folders.insert(root.clone(), Instant::now() - QUIET);
        }
        roots = known;

        changes.open_files.retain(|_, written| written.elapsed() < OPEN_FILE_QUIET);
        let due = changes.folders.extract_if(|_, since| since.elapsed() >= QUIET);
        let due: Vec<PathBuf> = due.flat_map(|(folder, _)| to_index(&folder, &roots)).collect();
        if due.is_empty() {
            std::thread::sleep(POLL_INTERVAL);
            continue;
        }
        let mut writer = Writer::lock(store.folder(), || on_event(Event::Waiting))?;
        // A folder may have been removed from the library during the wait.
        let known = writer.catalogue.roots()?;
        let due =
            due.into_iter().filter(|f| known.iter().any(|root| f.starts_with(root))).collect();
        let is_busy = |path: &Path, stamp| changes.is_busy(path, stamp);
        let pass = Pass { roots: due, is_busy: &is_busy, changes_only: true };
        let summary = run(&mut writer, store.folder(), pass, options, on_event)?;
        for file in summary.postponed.clone() {
            changes.note(EventKind::Any, file);
        }
        on_event(Event::Finished(&summary));
    }
    Ok(())
}

/// What to index for a change in `folder`: itself, or the single files in it that are roots.
fn to_index(folder: &Path, roots: &HashSet<PathBuf>) -> Vec<PathBuf> {
    match folder.ancestors().find(|up| roots.contains(*up)) {
        Some(root) if walk::passes_over(folder.strip_prefix(root).unwrap_or(folder)) => Vec::new(),
        Some(_) => vec![folder.into()],
        None => roots.iter().filter(|root| root.parent() == Some(folder)).cloned().collect(),
    }
}
