//! How a segment is named, in the catalogue and on disk.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// What the catalogue knows of a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentName {
    /// Its number, which names its file.
    pub id: u64,
    /// The checksum in its trailer. Format 1 did not record it.
    pub checksum: Option<u32>,
}

pub fn folder_of(database: &Path) -> PathBuf {
    database.join("segments")
}

pub fn path_of(database: &Path, id: u64) -> PathBuf {
    folder_of(database).join(format!("{id:06}.seg"))
}

/// The ids of the segment files in a database's folder, in use or not.
pub fn files_in(database: &Path) -> Result<Vec<u64>> {
    let folder = folder_of(database);
    let entries: Vec<_> = match folder.read_dir().and_then(Iterator::collect) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        entries => entries.map_err(Error::at(&folder))?,
    };
    let id_of =
        |entry: &std::fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".seg")?.parse().ok();
    Ok(entries.iter().filter_map(id_of).collect())
}
