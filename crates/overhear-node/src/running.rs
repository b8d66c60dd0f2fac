//! How other processes of the same user find the node that serves a database.
//!
//! The node holds a lock on `serve.lock`, which the system releases however the node ends. So a
//! `serve.json` that a crash has left behind is never believed, and its token is never sent to
//! whoever has the port now.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use overhear_swarm::files::{try_lock, write_private};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const LOCK: &str = "serve.lock";
const NOTICE: &str = "serve.json";
const LAUNCHER: &str = "serve.html";

/// Where a node listens, and how to be let in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Running {
    /// The scheme, host and port.
    pub url: String,
    /// For `Authorization: Bearer`.
    pub token: String,
    /// Opens the page, and gives the browser the token as a cookie.
    pub link: String,
}

/// It shows only the address, which keeps the token out of logs.
impl fmt::Debug for Running {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Running").field("url", &self.url).finish_non_exhaustive()
    }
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
        // `Running::find` holds the lock for a moment.
        for _ in 0..10 {
            if let Some(lock) = try_lock(folder, LOCK)? {
                let claim = Self { folder: folder.into(), _lock: lock };
                claim.withdraw();
                return Ok(claim);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Err(Error::AlreadyRunning)
    }

    pub fn announce(&self, running: &Running) -> Result<()> {
        let onward = format!(r#"<meta http-equiv="refresh" content="0;url={}">"#, running.link);
        let page = format!("<!doctype html>{onward}<title>overhear</title>");
        let notice = overhear_library::to_json(running).to_string();
        write_private(&self.folder, LAUNCHER, page.as_bytes())?;
        Ok(write_private(&self.folder, NOTICE, notice.as_bytes())?)
    }

    fn withdraw(&self) {
        for name in [NOTICE, LAUNCHER] {
            if let Err(error) = fs::remove_file(self.folder.join(name))
                && error.kind() != ErrorKind::NotFound
            {
                tracing::warn!("cannot delete {name} in {}: {error}", self.folder.display());
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.withdraw();
    }
}
