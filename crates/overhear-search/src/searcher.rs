//! What every search and job runs on.

use std::collections::HashSet;
use std::sync::Arc;

use overhear_control::Control;
use overhear_store::segment::Column;
use overhear_store::{Snapshot, Stored, Track};

use crate::Result;
use crate::matches::{Hit, Match, shown_score};
use crate::view::View;

/// The tracks to search, by their entries, in any order. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If not all tracks, then these.
    pub only: Option<Vec<u64>>,
    /// The tracks to leave out.
    pub except: Vec<u64>,
}

/// Some tracks of a database at one moment, and the caller's control over work on them.
#[derive(Clone)]
pub struct Searcher {
    snapshot: Arc<Snapshot>,
    selection: Selection,
    control: Control,
}

impl Searcher {
    /// Searches the selected tracks of a snapshot, until `control` says to stop.
    pub fn new(snapshot: Arc<Snapshot>, mut selection: Selection, control: Control) -> Self {
        for entries in selection.only.iter_mut().chain([&mut selection.except]) {
            entries.sort_unstable();
            entries.dedup();
        }
        Self { snapshot, selection, control }
    }

    pub(crate) fn control(&self) -> &Control {
        &self.control
    }

    /// Whether the database is still as this searcher sees it.
    pub(crate) fn is_current(&self) -> Result<bool> {
        Ok(self.snapshot.is_current()?)
    }

    pub(crate) fn view(&self) -> View<'_> {
        let Selection { only, except } = &self.selection;
        View { set: self.snapshot.segment_set(), only: only.as_deref(), except }
    }

    /// A track's analyses, whether or not it is selected.
    pub(crate) fn stored(&self, track: &Track) -> Option<Stored<'_>> {
        self.snapshot.stored(track.entry)
    }

    /// One analysis of a track, with its checksum verified. It is empty if the track lacks it.
    pub(crate) fn column(&self, track: &Track, column: Column) -> Result<&[u8]> {
        Ok(self.stored(track).map(|stored| stored.checked(column)).transpose()?.unwrap_or_default())
    }

    /// The track with this entry, unless it has been removed since the snapshot was taken.
    pub(crate) fn track(&self, entry: u64) -> Result<Option<Track>> {
        self.control.check()?;
        Ok(self.snapshot.track(entry)?)
    }

    /// Fails if the database was replaced, or a segment lost, so that results may be wrong.
    pub fn verify(&self) -> Result<()> {
        Ok(self.snapshot.verify()?)
    }

    /// The selected tracks, in no particular order.
    pub fn tracks(&self) -> Result<Vec<Track>> {
        let (view, mut tracks) = (self.view(), self.snapshot.tracks()?);
        tracks.retain(|track| view.allows_entry(track.entry));
        // A selection may name tracks that the catalogue does not list.
        if let Some(only) = view.only {
            let listed: HashSet<u64> = tracks.iter().map(|track| track.entry).collect();
            for &entry in only {
                if !listed.contains(&entry) && view.allows_entry(entry) {
                    tracks.extend(self.track(entry)?);
                }
            }
        }
        Ok(tracks)
    }

    /// Adds its track to each hit, and keeps their order. A track that has been removed is left out.
    pub(crate) fn look_up(&self, hits: Vec<Hit>) -> Result<Vec<Match>> {
        let mut matches = Vec::with_capacity(hits.len());
        for Hit { entry, score, details } in hits {
            let score = shown_score(score);
            matches.extend(self.track(entry)?.map(|track| Match { track, score, details }));
        }
        Ok(matches)
    }
}
