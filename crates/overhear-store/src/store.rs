//! An open database, shared by its readers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use overhear_control::Control;
use parking_lot::Mutex;

use crate::catalogue::Catalogue;
use crate::{Result, Snapshot, Writer, paths};

/// An open database. It may be shared between threads.
pub struct Store {
    folder: PathBuf,
    catalogue: Arc<Catalogue>,
    latest: Mutex<Option<Arc<Snapshot>>>,
}

impl Store {
    /// Opens the database in `folder`, or starts an empty one there.
    pub fn open(folder: &Path) -> Result<Self> {
        let catalogue = Arc::new(Catalogue::open(folder)?);
        Ok(Self { folder: paths::resolve(folder), catalogue, latest: Mutex::default() })
    }

    /// The database's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The readers' connection to the catalogue, unless the database has been deleted or replaced.
    pub fn catalogue(&self) -> Result<&Catalogue> {
        self.catalogue.verify()?;
        Ok(&self.catalogue)
    }

    /// The database as it is now. Its segments are mapped again only after a change.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut latest = self.latest.lock();
        if let Some(snapshot) = &*latest
            && snapshot.is_current()?
        {
            return Ok(snapshot.clone());
        }
        let snapshot = Snapshot::open(&self.folder, self.catalogue.clone())?;
        Ok(latest.insert(Arc::new(snapshot)).clone())
    }

    /// Waits for any other writer, and calls `on_wait` first if there is one.
    pub fn writer(&self, control: &Control, on_wait: impl FnOnce()) -> Result<Writer> {
        Writer::lock(&self.folder, self.catalogue()?, control, on_wait)
    }
}
