//! Locks and private files in the database's folder, for the swarm and the server.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// One of the node's files cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    pub cause: io::Error,
}

impl FileError {
    /// Names the file that an I/O error is about.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self { path: path.into(), cause }
    }
}

/// Takes a lock that the system releases however the process ends. `None` if another process has it.
pub fn try_lock(folder: &Path, name: &str) -> Result<Option<File>, FileError> {
    in_folder(folder, name, |path| {
        let file = File::create(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    })
}

/// Replaces a file atomically. Only its owner can read it, as with every temporary file.
pub fn write_private(folder: &Path, name: &str, bytes: &[u8]) -> Result<(), FileError> {
    in_folder(folder, name, |path| {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        Ok(file.persist(path).map(drop)?)
    })
}

fn in_folder<T>(
    folder: &Path,
    name: &str,
    work: impl FnOnce(&Path) -> io::Result<T>,
) -> Result<T, FileError> {
    let path = folder.join(name);
    fs::create_dir_all(folder).and_then(|()| work(&path)).map_err(FileError::at(&path))
}
