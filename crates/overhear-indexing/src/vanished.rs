//! The deleted files that a new file may turn out to be: moved between drives, or retagged too.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use overhear_store::Writer;
use overhear_store::catalogue::{FileQuery, KnownFile};
use overhear_store::segment::Column;
use parking_lot::Mutex;

use crate::Result;
use crate::analyse::AnalysedTrack;
use crate::presence::Presence;

/// Hands out each known file once. A file that is away is never among them: a file with its
/// content is a copy.
#[derive(Default)]
pub struct Vanished {
    by_size: HashMap<u64, Vec<KnownFile>>,
    /// By the bits of the first track's length. It is filled as lengths come up.
    by_length: Mutex<HashMap<u64, Vec<KnownFile>>>,
    claimed: Mutex<HashSet<i64>>,
}

impl Vanished {
    /// Looks for the deleted files of these sizes. Those in `claimed` are spoken for.
    pub fn new(
        sizes: HashSet<u64>,
        claimed: HashSet<i64>,
        writer: &Writer,
        presence: &Presence<'_>,
    ) -> Result<Self> {
        let mut vanished = Self { claimed: claimed.into(), ..Self::default() };
        for bytes in sizes {
            let files = vanished.deleted(FileQuery::Bytes(bytes), writer, presence)?;
            vanished.by_size.extend((!files.is_empty()).then_some((bytes, files)));
        }
        Ok(vanished)
    }

    pub fn has_size(&self, bytes: u64) -> bool {
        self.by_size.contains_key(&bytes)
    }

    /// Whether nobody had claimed the file yet.
    pub fn claim(&self, file: &KnownFile) -> bool {
        self.claimed.lock().insert(file.id)
    }

    /// Claims a file with this content. Of several, one that keeps its name is the one that moved.
    pub fn claim_by_hash(&self, path: &Path, bytes: u64, hash: [u8; 32]) -> Option<KnownFile> {
        let files = self.by_size.get(&bytes)?.iter();
        let mut same: Vec<_> = files.filter(|file| file.hash == Some(hash)).collect();
        same.sort_by_key(|file| file.paths[0].path.file_name() != path.file_name());
        same.into_iter().find(|file| self.claim(file)).cloned()
    }

    /// Claims a file whose tracks have exactly the sound of these.
    pub fn claim_by_sound(
        &self,
        tracks: &[AnalysedTrack],
        writer: &Writer,
        presence: &Presence<'_>,
    ) -> Result<Option<KnownFile>> {
        let Some(seconds) = tracks.first().map(|track| track.seconds) else { return Ok(None) };
        let mut by_length = self.by_length.lock();
        let candidates = match by_length.entry(seconds.to_bits()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(self.deleted(FileQuery::Seconds(seconds), writer, presence)?)
            }
        };
        if candidates.is_empty() {
            return Ok(None);
        }
        let segments = writer.segments()?;
        for file in candidates {
            let old_tracks = writer.catalogue().tracks_of_file(file.id)?;
            let is_same = old_tracks.len() == tracks.len()
                && old_tracks.iter().zip(tracks).all(|(old, new)| {
                    segments.stored(old.entry).is_some_and(|stored| {
                        // A MIDI file has only a melody.
                        [Column::Peaks, Column::Melody].into_iter().all(|column| {
                            stored.unchecked(column) == new.record.as_ref().column(column)
                        })
                    })
                });
            if is_same && self.claim(file) {
                return Ok(Some(file.clone()));
            }
        }
        Ok(None)
    }

    fn deleted(
        &self,
        query: FileQuery<'_>,
        writer: &Writer,
        presence: &Presence<'_>,
    ) -> Result<Vec<KnownFile>> {
        let mut deleted = Vec::new();
        for file in writer.catalogue().files(query)? {
            let is_free = file.hash.is_some() && !self.claimed.lock().contains(&file.id);
            if is_free && presence.is_deleted(&file)? {
                deleted.push(file);
            }
        }
        Ok(deleted)
    }
}
