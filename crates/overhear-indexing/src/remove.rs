//! Takes files and folders out of a database.

use std::path::PathBuf;

use overhear_store::catalogue::{Change, TrackFilter};
use overhear_store::writer::Writer;
use overhear_store::{Store, Track, paths};

use crate::{Error, Result};

/// Forgets the tracks at or under each path, and returns them. The files are not touched.
pub fn remove(store: &Store, paths: &[PathBuf]) -> Result<Vec<Track>> {
    let mut writer = Writer::lock(store.folder(), || {})?;
    let (roots, mut removed, mut changes) = (writer.catalogue.roots()?, Vec::new(), Vec::new());
    for path in paths.iter().map(|path| paths::resolve(path)) {
        if writer.catalogue.files_under(&path)?.is_empty() && !roots.contains(&path) {
            return Err(Error::NotIndexed(path));
        }
        let filter = TrackFilter { under: Some(path.clone()), ..TrackFilter::default() };
        removed.extend(writer.catalogue.tracks(&filter)?);
        changes.push(Change::ForgetUnder(path));
    }
    writer.commit(changes, Vec::new())?;
    writer.tidy(1)?;
    removed.sort_by_key(|track| track.id);
    removed.dedup_by_key(|track| track.id);
    Ok(removed)
}
