//! What indexing tells its caller.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::AbsenceCause;

/// What became of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    /// It is new.
    Added,
    /// It was indexed, and has been read again.
    Updated,
    /// It was indexed under another path.
    Moved,
    /// It is as it was.
    Unchanged,
    /// It is damaged, and is indexed as far as it can be read.
    Partial,
    /// It cannot be used.
    Refused,
    /// It is out of reach, as on a drive that is away, and stays searchable.
    Offline,
    /// It is gone from a folder that is still there, and has left the library.
    Deleted,
    /// It is deleted or excluded, and has been forgotten.
    Pruned,
}

/// One file's result.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct FileReport {
    /// The file.
    #[serde(flatten, serialize_with = "overhear_store::json::path")]
    #[schema(value_type = overhear_store::json::PathText)]
    pub path: PathBuf,
    /// What became of it.
    pub status: FileStatus,
    /// Why, as the rest of a sentence that starts with its name.
    pub reason: Option<String>,
}

/// A folder behind which indexed files are out of reach. Pruning never forgets those.
#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct PassedOver {
    /// The folder.
    #[serde(flatten, serialize_with = "overhear_store::json::path")]
    #[schema(value_type = overhear_store::json::PathText)]
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: AbsenceCause,
    /// How many files it had.
    pub files: usize,
}

/// How far a run is through the files that it has to read.
#[derive(Clone, Copy, Debug, Default, Serialize, utoipa::ToSchema)]
#[schema(as = IndexProgress)]
pub struct Progress {
    /// The files that are done.
    pub files_done: usize,
    /// The files to read.
    pub files: usize,
    /// The size of those that are done.
    pub bytes_done: u64,
    /// The size of all.
    pub bytes: u64,
}

/// Something that happened during a run.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Another process is writing to the database, and this run waits for it.
    Waiting,
    /// Sent several times a second.
    Progress(Progress),
    /// A file's result is committed.
    File(&'a FileReport),
    /// While watching: the changes so far are indexed.
    Finished(&'a Summary),
    /// While watching: changes in a folder will be found only by the periodic rescan.
    Unwatched {
        /// The folder.
        root: &'a Path,
        /// What the system said.
        cause: &'a str,
    },
}

/// The totals of a run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// How many files got each status.
    pub files: BTreeMap<FileStatus, usize>,
    /// The length of the music that was analysed.
    pub seconds: f64,
    /// The folders whose files are offline.
    pub passed_over: Vec<PassedOver>,
}

impl Summary {
    pub(crate) fn count(&mut self, status: FileStatus) {
        *self.files.entry(status).or_default() += 1;
    }

    /// Whether the run met anything but refused and offline files.
    pub fn any_usable(&self) -> bool {
        self.files.keys().any(|status| !matches!(status, FileStatus::Refused | FileStatus::Offline))
    }
}
