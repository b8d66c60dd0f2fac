//! Which tracks a caller means. Paths become tracks here, so that no matcher sees one, and results
//! are held against the file system, so that a deleted file leaves them before any scan.

use std::path::{Path, PathBuf};

use overhear_indexing::Presence;
use overhear_search::{Searcher, Selection};
use overhear_store::catalogue::{FileQuery, PathState};
use overhear_store::{Stamp, Track};

use super::Library;
use crate::{Result, Scope, SearchOptions};

impl Library {
    /// The tracks that `options` select, without those that have these entries.
    pub(crate) fn searcher_except(
        &self,
        options: &SearchOptions,
        mut except: Vec<u64>,
    ) -> Result<Searcher> {
        let snapshot = self.store.snapshot()?;
        let only = match &options.scope {
            Scope::Everything => None,
            Scope::Under(paths) => Some(self.entries_under(paths, PathState::Away)?),
            Scope::WithCache(paths) => Some(self.entries_under(paths, PathState::Cached)?),
        };
        except.extend(self.entries_under(&options.leave_out, PathState::Cached)?);
        Ok(Searcher::new(snapshot, Selection { only, except }, options.control.clone()))
    }

    /// The entries of the tracks under `paths`, whose state there is `worst` or better.
    pub(super) fn entries_under(&self, paths: &[PathBuf], worst: PathState) -> Result<Vec<u64>> {
        let mut entries = Vec::new();
        for name in self.names(paths)? {
            entries.extend(self.store.catalogue()?.entries_under(&name, worst)?);
        }
        Ok(entries)
    }

    /// The tracks with their paths and `offline` as they are now, and the entries of those whose
    /// files have been deleted.
    pub(crate) fn refresh<'t>(
        &self,
        tracks: impl IntoIterator<Item = &'t mut Track>,
        options: &SearchOptions,
    ) -> Result<Vec<u64>> {
        let cached_in = match &options.scope {
            Scope::WithCache(paths) => self.names(paths)?,
            Scope::Everything | Scope::Under(_) => Vec::new(),
        };
        let presence = Presence::new(self.store.catalogue()?);
        let mut deleted = Vec::new();
        for track in tracks {
            options.control.check()?;
            match presence.refresh(track, &cached_in)? {
                Some(current) => *track = current,
                None => deleted.push(track.entry),
            }
        }
        Ok(deleted)
    }

    /// Brings the tracks up to date, and drops those whose files have been deleted.
    pub(crate) fn drop_deleted(
        &self,
        tracks: &mut Vec<Track>,
        options: &SearchOptions,
    ) -> Result<()> {
        let mut deleted = self.refresh(&mut *tracks, options)?;
        deleted.sort_unstable();
        tracks.retain(|track| deleted.binary_search(&track.entry).is_err());
        Ok(())
    }

    /// Runs a job until its result names no deleted file. Only the result's files are looked at,
    /// unless deleted ones keep turning up.
    pub(crate) fn without_deleted<T>(
        &self,
        options: &SearchOptions,
        job: impl Fn(&Searcher) -> Result<T>,
        tracks_of: impl Fn(&mut T) -> Vec<&mut Track>,
    ) -> Result<T> {
        let mut except = Vec::new();
        loop {
            let searcher = self.searcher_except(options, except.clone())?;
            let result = job(&searcher);
            searcher.verify()?;
            let mut result = result?;
            let mut deleted = self.refresh(tracks_of(&mut result), options)?;
            // A job may name a track that it was given, whether or not that is selected.
            deleted.retain(|entry| !except.contains(entry));
            if deleted.is_empty() {
                return Ok(result);
            }
            if !except.is_empty() {
                deleted.extend(self.refresh(&mut searcher.tracks()?, options)?);
            }
            except.extend(deleted);
        }
    }

    /// The tracks of the indexed or cached file at `path`, if it is missing or has not changed.
    pub(crate) fn unchanged_tracks(&self, path: &Path) -> Result<Vec<Track>> {
        let now = path.metadata().ok().map(|metadata| Stamp::of(&metadata));
        self.tracks_at(path, |stamp| now.is_none_or(|now| stamp.is_untouched(now)))
    }

    /// The tracks of the indexed or cached file at `path`, whose stamp must pass `is_wanted`. If
    /// several drives have had a file there, it is the one that was seen last.
    pub(crate) fn tracks_at(
        &self,
        path: &Path,
        is_wanted: impl Fn(Stamp) -> bool,
    ) -> Result<Vec<Track>> {
        let (catalogue, name) = (self.store.catalogue()?, self.rules()?.name(path));
        let files = catalogue.files(FileQuery::Under(&name))?;
        let at_path = files.iter().filter(|file| is_wanted(file.stamp)).flat_map(|file| {
            let paths = file.paths.iter().filter(|known| known.names().any(|own| own == name));
            paths.map(|known| (known.state, file.id))
        });
        match at_path.min().filter(|(state, _)| *state <= PathState::Cached) {
            Some((_, file)) => Ok(catalogue.tracks_of_file(file)?),
            None => Ok(Vec::new()),
        }
    }

    /// The catalogue's names for paths that a user gives.
    pub(crate) fn names(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let rules = self.rules()?;
        Ok(paths.iter().map(|path| rules.name(path)).collect())
    }
}
