//! What every search and job runs on.

use std::collections::HashSet;
use std::sync::Arc;

use overhear_control::Control;
use overhear_store::json::rounded;
use overhear_store::{Snapshot, Track};

use crate::view::View;
use crate::{Hit, Match, Result};

/// The tracks to search, by their entries, in any order. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If not all tracks, then these.
    pub only: Option<Vec<u64>>,
    /// Those that are no answer.
    pub except: Vec<u64>,
}

/// Some tracks of a database at one moment, and the caller's control over work on them.
#[derive(Clone)]
pub struct Searcher {
    pub(crate) snapshot: Arc<Snapshot>,
    selection: Selection,
    pub(crate) control: Control,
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

    pub(crate) fn view(&self) -> View<'_> {
        let Selection { only, except } = &self.selection;
        View { set: self.snapshot.segment_set(), only: only.as_deref(), except }
    }

    /// The selected tracks, in no particular order.
    pub(crate) fn tracks(&self) -> Result<Vec<Track>> {
        let (view, mut tracks) = (self.view(), self.snapshot.tracks()?);
        tracks.retain(|track| view.allows_entry(track.entry));
        // A selection may name tracks that the catalogue does not list.
        if let Some(only) = view.only {
            let listed: HashSet<u64> = tracks.iter().map(|track| track.entry).collect();
            for &entry in only {
                if !listed.contains(&entry) && view.allows_entry(entry) {
                    self.control.check()?;
                    tracks.extend(self.snapshot.track(entry)?);
                }
            }
        }
        Ok(tracks)
    }

    /// Keeps the order. A track that was removed during the search is left out.
    pub(crate) fn look_up(&self, hits: Vec<Hit>) -> Result<Vec<Match>> {
        let mut matches = Vec::with_capacity(hits.len());
        for Hit { entry, score, details } in hits {
            let (track, score) = (self.snapshot.track(entry)?, rounded(score, 4));
            matches.extend(track.map(|track| Match { track, score, details }));
        }
        Ok(matches)
    }
}
