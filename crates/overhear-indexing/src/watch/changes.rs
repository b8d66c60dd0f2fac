//! What has changed since it was last indexed, and whether it is time to look.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use overhear_store::nanoseconds;

use crate::sighting::Sighting;

/// A file that has changed within this time may still be on its way.
const QUIET: Duration = Duration::from_secs(2);
/// Linux tells when a writer closes a file. One that stays open is waited for this long.
const OPEN_FILE_QUIET: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Changes {
    /// The paths to scan, as the user sees them, and from when.
    due: HashMap<PathBuf, Instant>,
    /// The files that a writer has open, without links, and when it last wrote.
    open_files: HashMap<PathBuf, Instant>,
}

impl Changes {
    /// Follows which files are open. Returns whether the event may have changed anything.
    pub fn note(&mut self, kind: EventKind, real: &Path) -> bool {
        match kind {
            EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                self.open_files.insert(real.into(), Instant::now());
            }
            EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Remove(_) => {
                self.open_files.remove(real);
            }
            EventKind::Access(_) => return false,
            _ => {}
        }
        true
    }

    /// Has `path` scanned after a moment, in which more changes may gather.
    pub fn mark(&mut self, path: PathBuf) {
        self.due.entry(path).or_insert_with(|| Instant::now() + QUIET);
    }

    /// Has `path` scanned at once.
    pub fn mark_now(&mut self, path: PathBuf) {
        self.due.insert(path, Instant::now());
    }

    /// The paths whose time has come, without those that lie in another's.
    pub fn take_due(&mut self) -> Vec<PathBuf> {
        self.open_files.retain(|_, written| written.elapsed() < OPEN_FILE_QUIET);
        let now = Instant::now();
        let mut due = Vec::from_iter(self.due.extract_if(|_, from| *from <= now).map(|(p, _)| p));
        due.sort();
        due.dedup_by(|inner, outer| inner.starts_with(outer));
        due
    }

    /// Whether a file is still being written.
    pub fn is_busy(&self, sighting: &Sighting) -> bool {
        // A time far in the future is a wrong clock's, and not worth waiting for.
        let age_ns = nanoseconds(SystemTime::now()).abs_diff(sighting.stamp.modified_ns);
        let mut names = sighting.paths.iter().flat_map(|known| known.names());
        age_ns < QUIET.as_nanos() as u64 || names.any(|name| self.open_files.contains_key(name))
    }
}
