//! A database: what it holds, how that is changed, and who may see it.

mod files;
mod selection;

use std::path::{Path, PathBuf};

use overhear_control::Control;
use overhear_indexing::{
    self as indexing, AnalysedFile, Event, FileStatus, IndexOptions, Offers, Relocation, Removal,
    Rules, Summary,
};
use overhear_search::{Findings, Match, Query, Searcher};
use overhear_store::catalogue::{Catalogue, Refusal, Share, Status, TrackFilter};
use overhear_store::{CheckReport, Store, Track};

use crate::{Error, Result, Scope, SearchOptions};

/// One database. It may be shared between threads, and searches work while another thread or
/// process indexes.
pub struct Library {
    store: Store,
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

    /// Whether `folder` holds a database.
    pub fn exists(folder: &Path) -> bool {
        Catalogue::exists_in(folder)
    }

    /// A number that rises with every change to the database, whichever process makes it.
    pub fn generation(&self) -> Result<i64> {
        Ok(self.store.catalogue()?.generation()?)
    }

    /// The tracks that pass `filter`, in order of path.
    pub fn tracks(&self, filter: &TrackFilter) -> Result<Vec<Track>> {
        Ok(self.store.catalogue()?.tracks(&self.named(filter)?)?)
    }

    /// The ids of the tracks that [`Library::tracks`] would give.
    pub fn track_ids(&self, filter: &TrackFilter) -> Result<Vec<i64>> {
        Ok(self.store.catalogue()?.track_ids(&self.named(filter)?)?)
    }

    /// The tracks with these ids, in that order, less those that have been removed.
    pub fn tracks_with_ids(&self, ids: &[i64]) -> Result<Vec<Track>> {
        let tracks = ids.iter().map(|id| self.track(*id));
        tracks.filter(|track| !matches!(track, Err(Error::NoSuchTrack(_)))).collect()
    }

    /// The track with this id.
    pub fn track(&self, id: i64) -> Result<Track> {
        let track = self.store.catalogue()?.track(id)?;
        track.ok_or(Error::NoSuchTrack(id.to_string()))
    }

    /// The same, with its file looked for now. It is offline unless `path` leads to that file.
    pub fn located_track(&self, id: i64) -> Result<Track> {
        let mut track = self.track(id)?;
        let scope = Scope::WithCache(vec![track.path.clone()]);
        let options = SearchOptions { scope, ..SearchOptions::default() };
        track.offline |= !self.refresh([&mut track], &options)?.is_empty();
        Ok(track)
    }

    /// The track that a user means by a path or, failing that, by an id.
    pub fn track_named(&self, name: &Path) -> Result<Track> {
        let at_path = self.tracks_at(name, |_| true)?;
        match (at_path.into_iter().next(), name.to_str().and_then(|id| id.parse().ok())) {
            (Some(track), _) => Ok(track),
            (None, Some(id)) => self.track(id),
            (None, None) => Err(Error::NoSuchTrack(name.display().to_string())),
        }
    }

    /// The files that could not be indexed, with the reasons.
    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        Ok(self.store.catalogue()?.refusals()?)
    }

    /// Totals.
    pub fn status(&self) -> Result<Status> {
        let status = self.store.catalogue()?.status()?;
        let gone = status.roots.iter().filter(|root| indexing::is_gone(root)).cloned().collect();
        Ok(Status { gone, ..status })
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

    /// Analyses what is new or changed at `paths`, for searches in [`Scope::WithCache`]. What lies
    /// outside the known folders does not become part of the library.
    pub fn cache(
        &self,
        paths: &[PathBuf],
        options: &IndexOptions,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<Summary> {
        let summary = indexing::cache(&self.store, paths, options, on_event)?;
        let has_music = summary.files.keys().any(|status| {
            !matches!(status, FileStatus::Refused | FileStatus::Deleted | FileStatus::Pruned)
        });
        match paths.first() {
            Some(path) if !has_music => Err(Error::NoMusic(path.clone())),
            _ => Ok(summary),
        }
    }

    /// Brings the analyses of some indexed or cached files up to date, unless the database is read-only.
    pub(crate) fn read_again(
        &self,
        files: &[PathBuf],
        options: &IndexOptions,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<()> {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        match indexing::cache(&self.store, files, options, on_event).map_err(Error::from) {
            Err(Error::Store(overhear_store::Error::Io { cause, .. }))
                if matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem) =>
            {
                Ok(())
            }
            result => result.map(drop),
        }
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
    pub fn remove(
        &self,
        paths: &[PathBuf],
        removal: Removal,
        control: &Control,
    ) -> Result<Vec<Track>> {
        Ok(indexing::remove(&self.store, paths, removal, control)?)
    }

    /// Records that the folder `old` now lives at `new`, with its shares and patterns.
    pub fn relocate(&self, old: &Path, new: &Path, control: &Control) -> Result<Relocation> {
        Ok(indexing::relocate(&self.store, old, new, control)?)
    }

    /// Reads the whole database, and verifies every checksum and that every track has its analyses.
    pub fn check(&self, control: &Control) -> Result<CheckReport> {
        Ok(self.store.check(control)?)
    }

    /// Rebuilds what is damaged, and checks the result.
    pub fn repair(
        &self,
        options: &IndexOptions,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<CheckReport> {
        Ok(indexing::repair(&self.store, options, on_event)?)
    }

    /// All shares, in order of path.
    pub fn shares(&self) -> Result<Vec<Share>> {
        let shares = self.store.catalogue()?.shares()?.into_iter();
        Ok(shares.map(|share| Share { gone: indexing::is_gone(&share.path), ..share }).collect())
    }

    /// Opens the tracks at or under `path` to peers, also those that are indexed later.
    pub fn share(&self, path: &Path, downloads: bool) -> Result<Share> {
        Ok(indexing::share(&self.store, path, downloads)?)
    }

    /// Changes whether a share allows downloads. It fails if the share has been closed meanwhile.
    pub fn set_downloads(&self, path: &Path, downloads: bool) -> Result<()> {
        Ok(indexing::set_downloads(&self.store, path, downloads)?)
    }

    /// Closes everything at or under the paths to peers, or else changes nothing.
    pub fn unshare(&self, paths: &[PathBuf]) -> Result<()> {
        Ok(indexing::unshare(&self.store, paths)?)
    }

    /// A track of each file that peers may download, and whose hash begins with these bytes.
    pub fn downloadable(&self, hash_prefix: &[u8]) -> Result<Vec<Track>> {
        Ok(self.offers()?.downloadable(hash_prefix)?)
    }

    /// What peers may see and download at this moment.
    pub fn offers(&self) -> Result<Offers<'_>> {
        Ok(Offers::new(self.store.catalogue()?, self.rules()?))
    }

    /// The tracks that `options` select, for the functions of [`search`](crate::search) to work on.
    pub fn searcher(&self, options: &SearchOptions) -> Result<Searcher> {
        self.searcher_except(options, Vec::new())
    }

    /// The tracks that `options` select, less those whose files have been deleted.
    pub fn selected_tracks(&self, options: &SearchOptions) -> Result<Vec<Track>> {
        let mut tracks = self.searcher(options)?.tracks()?;
        self.drop_deleted(&mut tracks, options)?;
        Ok(tracks)
    }

    /// The matches of a query, best first.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<Vec<Match>> {
        Ok(self.findings(query, options)?.matches)
    }

    /// The matches of a query, and the tracks that could not be ruled in or out.
    pub fn findings(&self, query: &Query, options: &SearchOptions) -> Result<Findings> {
        self.without_deleted(
            options,
            |searcher| Ok(query.search(searcher, options.limit)?),
            |Findings { matches, unverified }| {
                let unverified = unverified.iter_mut().map(|doubt| &mut doubt.track);
                matches.iter_mut().map(|found| &mut found.track).chain(unverified).collect()
            },
        )
    }

    /// The known folders.
    pub(crate) fn roots(&self) -> Result<Vec<PathBuf>> {
        Ok(self.rules()?.roots().map(Path::to_owned).collect())
    }

    fn rules(&self) -> Result<Rules> {
        Ok(Rules::load(self.store.catalogue()?, self.folder())?)
    }

    fn named(&self, filter: &TrackFilter) -> Result<TrackFilter> {
        Ok(TrackFilter { under: self.names(filter.under.as_slice())?.pop(), ..filter.clone() })
    }
}
