//! What peers may search and download.

use std::path::Path;

use overhear_store::catalogue::{KnownFile, Share, Stamp, TrackFilter};
use overhear_store::{Track, paths};

use crate::{Error, Library, Result};

impl Library {
    /// All shares, in order of path.
    pub fn shares(&self) -> Result<Vec<Share>> {
        Ok(self.store.catalogue().shares()?)
    }

    /// Opens the tracks at or under `path` to peers, also those that are indexed later.
    pub fn share(&self, path: &Path, downloads: bool) -> Result<Share> {
        let share = Share { path: paths::resolve(path), downloads };
        let under = Some(share.path.clone());
        if self.tracks(&TrackFilter { under, limit: Some(1), ..TrackFilter::default() })?.is_empty()
        {
            return Err(Error::NotIndexed(share.path));
        }
        self.store.catalogue().put_share(&share)?;
        Ok(share)
    }

    /// Closes everything at or under `path` to peers, or else changes nothing.
    pub fn unshare(&self, path: &Path) -> Result<()> {
        let path = paths::resolve(path);
        let is_above = |share: &Share| share.path != path && path.starts_with(&share.path);
        if let Some(Share { path: folder, .. }) = self.shares()?.into_iter().find(is_above) {
            return Err(Error::InsideShare { path, folder });
        }
        match self.store.catalogue().drop_shares_under(&path)? {
            0 => Err(Error::NotShared(path)),
            _ => Ok(()),
        }
    }

    /// A track of each unchanged file that peers may download, and whose hash begins with these bytes.
    pub fn downloadable(&self, hash_start: &[u8]) -> Result<Vec<Track>> {
        let (shares, catalogue) = (self.shares()?, self.store.catalogue());
        let mut tracks = Vec::new();
        for file in catalogue.copies(hash_start)? {
            let is_offered = Share::holding(&shares, &file).is_some_and(|share| share.downloads);
            let is_unchanged = |known: &KnownFile| Some(known.stamp) == Stamp::of(&file);
            if is_offered && catalogue.files_under(&file)?.iter().any(is_unchanged) {
                tracks.extend(catalogue.tracks_of_file(&file)?.pop());
            }
        }
        Ok(tracks)
    }
}
