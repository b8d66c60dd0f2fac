//! Keeps a database current, by running a pass over the folders in which something has changed.
//!
//! The watcher decides only where and when to look. What it finds there is the pass's business.

mod changes;
mod watches;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use changes::Changes;
use overhear_store::Store;
use watches::Watches;

use crate::index::remember;
use crate::pass::Pass;
use crate::{Error, Event, IndexOptions, Result, Rules};

/// Network drives tell of no changes, so everything is scanned this often.
const RESCAN_INTERVAL: Duration = Duration::from_secs(600);
/// How often to look whether a folder has been added, or a drive has come or gone.
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Indexes `paths` and the known folders, and then whatever changes in them, until its control
/// stops it. Files that are still being written are waited for, and only changes are reported.
pub fn watch(
    store: &Store,
    paths: &[PathBuf],
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<()> {
    if let Some(path) = paths.iter().find(|path| !path.exists()) {
        return Err(Error::Missing(path.clone()));
    }
    match keep_current(store, paths, options, on_event) {
        Err(Error::Store(overhear_store::Error::Stopped(_))) => Ok(()),
        result => result,
    }
}

fn keep_current(
    store: &Store,
    paths: &[PathBuf],
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<()> {
    let control = &options.control;
    if !paths.is_empty() || options.exclude.is_some() {
        remember(&store.writer(control, || on_event(Event::Waiting))?, paths, options)?;
    }
    let mut changes = Changes::default();
    let mut watches = Watches::new(store.folder())?;
    let mut started = Instant::now();
    let mut next_review = started;
    loop {
        control.check()?;
        let has_lost_events = watches.drain(&mut changes);
        if has_lost_events || started.elapsed() > RESCAN_INTERVAL {
            // Every known folder is new to new watches, and so is scanned.
            watches = Watches::new(store.folder())?;
            started = Instant::now();
            next_review = started;
        }
        if Instant::now() >= next_review {
            watches.review(&store.catalogue()?.roots()?, &mut changes, on_event);
            next_review = Instant::now() + REVIEW_INTERVAL;
        }
        let due = changes.take_due();
        if due.is_empty() {
            std::thread::sleep(POLL_INTERVAL);
            continue;
        }
        let writer = store.writer(control, || on_event(Event::Waiting))?;
        // A folder may have been removed from the library during the wait.
        let rules = Rules::load(writer.catalogue(), writer.folder())?;
        let scopes = Vec::from_iter(due.into_iter().filter(|path| rules.root_of(path).is_some()));
        let is_busy = |sighting: &_| changes.is_busy(sighting);
        let pass = Pass { scopes: &scopes, options, is_busy: &is_busy, changes_only: true };
        let result = pass.run(&writer, on_event)?;
        watches.set_links(&scopes, result.links);
        result.postponed.into_iter().for_each(|file| changes.mark(file));
        on_event(Event::Finished(&result.summary));
    }
}
