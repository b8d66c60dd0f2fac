//! How other processes of the same user find the node that serves a database.
//!
//! The node holds a lock on `serve.lock`, which the system releases however the node ends. So a
//! `serve.json` that a crash has left behind is never believed, and its token is never sent to
//! whoever has the port now.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{Error, Result};

const LOCK: &str = "serve.lock";
const NOTICE: &str = "serve.json";
const LAUNCHER: &str = "serve.html";

/// Where a node listens, and how to be let in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Running {
    /// The scheme, host and port.
    pub url: String,
    /// For `Authorization: Bearer`.
    pub token: String,
    /// Opens the page, and gives the browser the token as a cookie.
    pub link: String,
}

impl Running {
    /// The node that serves the database in `folder`, if one does.
    pub fn find(folder: &Path) -> Option<Self> {
        let lock = File::open(folder.join(LOCK)).ok()?;
        matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)).then_some(())?;
        serde_json::from_slice(&fs::read(folder.join(NOTICE)).ok()?).ok()
    }

    /// A file that sends a browser on to the link. Other users can read a browser's command line,
    /// so the link itself must not stand there.
    pub fn launcher(folder: &Path) -> PathBuf {
        folder.join(LAUNCHER)
    }
}

/// The sole right to serve a database.
pub(crate) struct Claim {
    folder: PathBuf,
    _lock: File,
}

impl Claim {
    pub fn new(folder: &Path) -> Result<Self> {
        let path = folder.join(LOCK);
        let lock = File::create(&path).map_err(Error::at(&path))?;
        // `Running::find` holds the lock for a moment.
        for _ in 0..10 {
            match lock.try_lock() {
                Ok(()) => {
                    let claim = Self { folder: folder.into(), _lock: lock };
                    claim.withdraw();
                    return Ok(claim);
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(cause)) => return Err(Error::Io { path, cause }),
            }
        }
        Err(Error::AlreadyRunning)
    }

    pub fn announce(&self, running: &Running) -> Result<()> {
        let onward = format!(r#"<meta http-equiv="refresh" content="0;url={}">"#, running.link);
        self.write(LAUNCHER, &format!("<!doctype html>{onward}<title>overhear</title>"))?;
        self.write(NOTICE, &overhear_library::to_json(running).to_string())
    }

    /// A temporary file is readable by its owner alone, and appears whole.
    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        let mut file = NamedTempFile::new_in(&self.folder).map_err(Error::at(&path))?;
        file.write_all(text.as_bytes()).map_err(Error::at(&path))?;
        file.persist(&path).map(drop).map_err(|failure| Error::Io { path, cause: failure.error })
    }

    fn withdraw(&self) {
        for name in [NOTICE, LAUNCHER] {
            fs::remove_file(self.folder.join(name)).ok();
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.withdraw();
    }
}
