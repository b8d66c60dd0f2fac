//! A database: what it holds, and how that is changed.

use std::path::{Path, PathBuf};

use overhear_indexing::{self as indexing, AnalysedFile, Event, IndexOptions, Summary};
use overhear_store::catalogue::{Refusal, Status, TrackFilter};
use overhear_store::{CheckReport, Store, Track, paths};

use crate::{Error, Result};

/// One database. It may be shared between threads, and searches work while another thread or
/// process indexes.
pub struct Library {
    pub(crate) store: Store,
}

impl Library {
    /// Opens the database in `folder`, or starts an empty one there.
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { store: Store::open(folder)? })
    }

    /// The database's folder.
    pub fn folder(&self) -> &Path {
        self.store.folder()
    }

    /// A number that rises with every change to the database, whichever process makes it.
    pub fn generation(&self) -> Result<i64> {
        Ok(self.store.catalogue().generation()?)
    }

    /// The tracks that pass `filter`, in order of path.
    pub fn tracks(&self, filter: &TrackFilter) -> Result<Vec<Track>> {
        Ok(self.store.catalogue().tracks(filter)?)
    }

    /// The ids of the tracks that [`Library::tracks`] would give.
    pub fn track_ids(&self, filter: &TrackFilter) -> Result<Vec<i64>> {
        Ok(self.store.catalogue().track_keys(filter)?.into_iter().map(|(id, _)| id).collect())
    }

    /// The tracks with these ids, in that order, less those that have been removed.
    pub fn tracks_with_ids(&self, ids: &[i64]) -> Result<Vec<Track>> {
        let tracks = ids.iter().map(|id| self.track(*id));
        tracks.filter(|track| !matches!(track, Err(Error::NoSuchTrack(_)))).collect()
    }

    /// The track with this id.
    pub fn track(&self, id: i64) -> Result<Track> {
        let track = self.store.catalogue().track_with("tracks.id", id)?;
        track.ok_or(Error::NoSuchTrack(id.to_string()))
    }

    /// The track that a user means by a path or, failing that, by an id.
    pub fn track_named(&self, name: &Path) -> Result<Track> {
        let at_path = self.store.catalogue().tracks_of_file(&paths::resolve(name))?;
        match (at_path.into_iter().next(), name.to_str().and_then(|id| id.parse().ok())) {
            (Some(track), _) => Ok(track),
            (None, Some(id)) => self.track(id),
            (None, None) => Err(Error::NoSuchTrack(name.display().to_string())),
        }
    }

    /// The files that could not be indexed, with the reasons.
    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        Ok(self.store.catalogue().refusals()?)
    }

    /// Totals.
    pub fn status(&self) -> Result<Status> {
        Ok(self.store.catalogue().status(self.folder())?)
    }

    /// Whether no track is indexed.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.tracks(&TrackFilter { limit: Some(1), ..TrackFilter::default() })?.is_empty())
    }

    /// Indexes what is new or changed at `paths` or, if there are none, wherever it has indexed
    /// before. A file that cannot be used is reported, and the run goes on.
    pub fn index(
        &self,
        paths: &[PathBuf],
        options: &IndexOptions,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<Summary> {
        Ok(indexing::index(&self.store, paths, options, on_event)?)
    }

    /// Indexes `paths` and the known folders, and then whatever changes in them, until it is stopped.
    pub fn watch(
        &self,
        paths: &[PathBuf],
        options: &IndexOptions,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<()> {
        Ok(indexing::watch(&self.store, paths, options, on_event)?)
    }

    /// Indexes files from their analyses, for bulk loads and benchmarks.
    pub fn import(&self, files: impl IntoIterator<Item = AnalysedFile>) -> Result<Summary> {
        Ok(indexing::import(&self.store, files)?)
    }

    /// Forgets the tracks at or under each path, and returns them. The files are not touched.
    pub fn remove(&self, paths: &[PathBuf]) -> Result<Vec<Track>> {
        Ok(indexing::remove(&self.store, paths)?)
    }

    /// Reads the whole database, and verifies every checksum and that every track has its analyses.
    pub fn check(&self) -> Result<CheckReport> {
        Ok(self.store.check()?)
    }

    /// Rebuilds what is damaged, and checks the result.
    pub fn repair(
        &self,
        options: &IndexOptions,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<CheckReport> {
        Ok(indexing::repair(&self.store, options, on_event)?)
    }
}
