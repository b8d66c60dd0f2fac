//! What peers may search and download.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::catalogue::{KnownFile, Stamp};
use crate::store::Column;
use crate::{Error, Library, Result, Track, TrackFilter, paths};

/// A folder or file whose tracks peers may search.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// Where it is. Peers never learn this.
    #[serde(flatten, serialize_with = "crate::json::path")]
    pub path: PathBuf,
    /// Whether they may also download its tracks' files.
    pub downloads: bool,
}

impl Share {
    /// The innermost of `shares` that holds `file`. Its settings are the ones that count.
    pub fn holding<'a>(shares: &'a [Self], file: &Path) -> Option<&'a Self> {
        let holding = shares.iter().filter(|share| file.starts_with(&share.path));
        holding.max_by_key(|share| share.path.as_os_str().len())
    }
}

impl Library {
    /// All shares, in order of path.
    pub fn shares(&self) -> Result<Vec<Share>> {
        self.catalogue().shares()
    }

    /// Opens the tracks at or under `path` to peers, also those that are indexed later.
    pub fn share(&self, path: &Path, downloads: bool) -> Result<Share> {
        let share = Share { path: paths::resolve(path), downloads };
        let under = Some(share.path.clone());
        if self.tracks(&TrackFilter { under, limit: Some(1), ..TrackFilter::default() })?.is_empty()
        {
            return Err(Error::NotIndexed(share.path));
        }
        self.catalogue().put_share(&share)?;
        Ok(share)
    }

    /// Closes everything at or under `path` to peers, or else changes nothing.
    pub fn unshare(&self, path: &Path) -> Result<()> {
        let path = paths::resolve(path);
        let is_above = |share: &Share| share.path != path && path.starts_with(&share.path);
        if let Some(Share { path: folder, .. }) = self.shares()?.into_iter().find(is_above) {
            return Err(Error::InsideShare { path, folder });
        }
        match self.catalogue().drop_shares_under(&path)? {
            0 => Err(Error::NotShared(path)),
            _ => Ok(()),
        }
    }

    /// A track of each unchanged file that peers may download, and whose hash begins with these bytes.
    pub fn downloadable(&self, hash_start: &[u8]) -> Result<Vec<Track>> {
        let (shares, catalogue) = (self.shares()?, self.catalogue());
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

    /// A hash of what a track sounds like. Copies that differ only in their tags have the same.
    pub fn sound_hash(&self, track: &Track) -> Result<[u8; 32]> {
        let snapshot = self.snapshot()?;
        let outline = snapshot.stored(track.entry).map(|stored| stored.checked(Column::Outline));
        Ok(match outline.transpose()?.unwrap_or_default() {
            // A MIDI file has no waveform.
            [] => track.hash,
            outline => blake3::hash(outline).into(),
        })
    }
}
