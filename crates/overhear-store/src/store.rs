//! An open database, shared by its readers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::catalogue::Catalogue;
use crate::{Result, Snapshot, paths};

/// An open database. It may be shared between threads.
pub struct Store {
    folder: PathBuf,
    catalogue: Arc<Mutex<Catalogue>>,
    latest: Mutex<Option<Arc<Snapshot>>>,
}

impl Store {
    /// Opens the database in `folder`, or starts an empty one there.
    pub fn open(folder: &Path) -> Result<Self> {
        let catalogue = Arc::new(Mutex::new(Catalogue::open(folder)?));
        Ok(Self { folder: paths::resolve(folder), catalogue, latest: Mutex::default() })
    }

    /// The database's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The readers' connection to the catalogue. Drop the guard before any use of a snapshot.
    pub fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock()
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
}
