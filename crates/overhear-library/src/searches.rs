//! The searches and jobs of a library. Paths become tracks here, so that no matcher sees one.

use std::path::{Path, PathBuf};

use overhear_analysis::melody::Phrase;
use overhear_search::hum::{self, Hum, OverlayPoint};
use overhear_search::jobs::{self, DuplicateGroup, PlaylistRequest, Seed};
use overhear_search::map::Embedding;
use overhear_search::{Findings, Listening, Match, Query, Question, Searcher, Selection, browse};
use overhear_store::{Track, paths};

use crate::{Error, Library, Result, Scope, SearchOptions};

impl Library {
    /// The tracks that `options` select, as they are now.
    pub fn searcher(&self, options: &SearchOptions) -> Result<Searcher> {
        let snapshot = self.store.snapshot()?;
        let entries_under = |paths: &[PathBuf]| -> Result<Vec<u64>> {
            let mut entries = Vec::new();
            for path in paths {
                entries.extend(snapshot.catalogue().entries_under(&paths::resolve(path))?);
            }
            Ok(entries)
        };
        let only = match &options.scope {
            Scope::Everything => None,
            Scope::Under(paths) => Some(entries_under(paths)?),
        };
        let selection = Selection { only, except: entries_under(&options.leave_out)? };
        Ok(Searcher::new(snapshot, selection, options.control.clone()))
    }

    fn searcher_of_all(&self) -> Result<Searcher> {
        self.searcher(&SearchOptions::default())
    }

    /// The matches of a query, best first.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<Vec<Match>> {
        Ok(self.findings(query, options)?.matches)
    }

    /// The matches of a query, and the tracks that could not be ruled in or out.
    pub fn findings(&self, query: &Query, options: &SearchOptions) -> Result<Findings> {
        Ok(query.search(&self.searcher(options)?, options.limit)?)
    }

    /// Like [`Query::hear`], but an indexed file is not decoded if what is stored of it will do.
    /// So an offline track can be a query too.
    pub fn query(&self, question: &Question, audio: Listening<'_>) -> Result<Query> {
        let tracks = self.store.catalogue().unchanged_tracks(&paths::resolve(audio.path))?;
        if let Some(track) = tracks.iter().find(|track| track.span() == audio.span)
            && let Some(query) = Query::from_index(question, &self.searcher_of_all()?, track)?
        {
            return Ok(query);
        }
        Ok(Query::hear(question, audio)?)
    }

    /// The groups of tracks that are one recording, as [`jobs::dupes`] gives them.
    pub fn dupes(&self, partial: bool, options: &SearchOptions) -> Result<Vec<DuplicateGroup>> {
        Ok(jobs::dupes(&self.searcher(options)?, partial)?)
    }

    /// The seed that a user means by a file, indexed or not, or by a track's id.
    pub fn seed(&self, name: &Path) -> Result<Seed> {
        match self.track_named(name) {
            Ok(track) => Ok(Seed::of_track(&self.searcher_of_all()?, track)?),
            Err(Error::NoSuchTrack(_)) => Ok(Seed::hear(Listening::whole(name))?),
            Err(error) => Err(error),
        }
    }

    /// A playlist of its seeds and of the tracks that `options` select.
    pub fn playlist(
        &self,
        playlist: &PlaylistRequest,
        options: &SearchOptions,
    ) -> Result<Vec<Track>> {
        Ok(jobs::playlist(&self.searcher(options)?, playlist)?)
    }

    /// Gathers what clusters and the map are made from.
    pub fn embedding(&self, options: &SearchOptions) -> Result<Embedding> {
        Ok(Embedding::new(self.searcher(options)?)?)
    }

    /// The level, from 0 to 1, of each of `count` equal parts of a track.
    pub fn levels(&self, track: &Track, count: usize) -> Result<Vec<f32>> {
        Ok(browse::levels(&self.searcher_of_all()?, track, count)?)
    }

    /// A track's phrases, to the millisecond.
    pub fn phrases(&self, track: &Track) -> Result<Vec<Phrase>> {
        Ok(browse::phrases(&self.searcher_of_all()?, track)?)
    }

    /// A hash of what a track sounds like. Copies that differ only in their tags have the same.
    pub fn sound_hash(&self, track: &Track) -> Result<[u8; 32]> {
        Ok(browse::sound_hash(&self.searcher_of_all()?, track)?)
    }

    /// The hum laid over the place in `track` that it fits best, for drawing.
    pub fn hum_overlay(&self, hum: &Hum, track: &Track) -> Result<Vec<OverlayPoint>> {
        Ok(hum::overlay(&self.searcher_of_all()?, hum, track)?)
    }
}
