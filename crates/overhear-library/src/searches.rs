//! The searches and jobs of a library. Paths become tracks here, so that no matcher sees one.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use overhear_analysis::melody::Phrase;
use overhear_search::hum::{Hum, OverlayPoint};
use overhear_search::jobs::{self, DuplicateGroup, Heard, PlaylistOptions, Recording, Seed};
use overhear_search::map::Sounds;
use overhear_search::{Findings, Listening, Match, Query, Question, Searcher, Selection};
use overhear_store::{Span, Track, paths};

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
        Ok(self.searcher(options)?.search(query, options.limit)?)
    }

    /// Like [`Query::hear`], but an indexed file is not decoded if what is stored of it will do.
    /// So an offline track can be a query too.
    pub fn query(&self, question: &Question, audio: Listening<'_>) -> Result<Query> {
        let tracks = self.store.catalogue().unchanged_tracks(&paths::resolve(audio.path))?;
        if let Some(track) = tracks.iter().find(|track| track.span() == audio.span)
            && let Some(query) = self.searcher_of_all()?.stored_query(question, track)?
        {
            return Ok(query);
        }
        Ok(Query::hear(question, audio)?)
    }

    /// The plays in a recording, in order of time.
    pub fn plays(&self, audio: Listening<'_>, options: &SearchOptions) -> Result<Vec<Match>> {
        let mut plays = Vec::new();
        self.scan(Recording::File(audio.path.into()), audio.span, options, &mut |heard| {
            if let Heard::Play(play) = heard {
                plays.push(*play);
            }
            ControlFlow::Continue(())
        })?;
        plays.sort_by(Match::in_order_of_play);
        plays.truncate(options.limit);
        Ok(plays)
    }

    /// Tells of each play soon after it ends, in constant memory, until the recording ends or
    /// `on_heard` breaks. Tracks that are indexed meanwhile are found too. A file that is indexed
    /// itself is named only if nothing else plays in it.
    pub fn scan(
        &self,
        recording: Recording,
        span: Span,
        options: &SearchOptions,
        on_heard: &mut dyn FnMut(Heard) -> ControlFlow<()>,
    ) -> Result<()> {
        if let Recording::File(path) = &recording
            && !self.store.catalogue().tracks_of_file(&paths::resolve(path))?.is_empty()
        {
            let others = SearchOptions { leave_out: vec![path.clone()], ..options.clone() };
            let mut is_over = false;
            jobs::scan(
                Recording::File(path.clone()),
                span,
                &|| self.searcher(&others),
                &mut |heard| {
                    is_over |= matches!(heard, Heard::Play(_));
                    let flow = on_heard(heard);
                    is_over |= flow.is_break();
                    flow
                },
            )?;
            if is_over {
                return Ok(());
            }
        }
        jobs::scan(recording, span, &|| self.searcher(options), on_heard)
    }

    /// The groups of tracks in `scope` that are one recording, as [`Searcher::dupes`] gives them.
    pub fn dupes(
        &self,
        scope: &Scope,
        partial: bool,
        on_progress: &(dyn Fn(usize, usize) -> ControlFlow<()> + Sync),
    ) -> Result<Vec<DuplicateGroup>> {
        let options = SearchOptions { scope: scope.clone(), ..SearchOptions::default() };
        Ok(self.searcher(&options)?.dupes(partial, on_progress)?)
    }

    /// The seed that a user means by a file, indexed or not, or by a track's id.
    pub fn seed(&self, name: &Path) -> Result<Seed> {
        match self.track_named(name) {
            Ok(track) => Ok(self.searcher_of_all()?.seed(track)?),
            Err(Error::NoSuchTrack(_)) => Ok(Seed::hear(Listening::whole(name))?),
            Err(error) => Err(error),
        }
    }

    /// A playlist of its seeds and of the tracks that `options` select.
    pub fn playlist(
        &self,
        playlist: &PlaylistOptions,
        options: &SearchOptions,
    ) -> Result<Vec<Track>> {
        Ok(self.searcher(options)?.playlist(playlist)?)
    }

    /// Gathers what clusters and the map are made from.
    pub fn sounds(&self) -> Result<Sounds> {
        Ok(self.searcher_of_all()?.sounds()?)
    }

    /// The level, from 0 to 1, of each of `count` equal parts of a track.
    pub fn levels(&self, track: &Track, count: usize) -> Result<Vec<f32>> {
        Ok(self.searcher_of_all()?.levels(track, count)?)
    }

    /// A track's phrases, to the millisecond.
    pub fn phrases(&self, track: &Track) -> Result<Vec<Phrase>> {
        Ok(self.searcher_of_all()?.phrases(track)?)
    }

    /// A hash of what a track sounds like. Copies that differ only in their tags have the same.
    pub fn sound_hash(&self, track: &Track) -> Result<[u8; 32]> {
        Ok(self.searcher_of_all()?.sound_hash(track)?)
    }

    /// The hum laid over the place in `track` that it fits best, for drawing.
    pub fn hum_overlay(&self, hum: &Hum, track: &Track) -> Result<Vec<OverlayPoint>> {
        Ok(self.searcher_of_all()?.hum_overlay(hum, track)?)
    }
}
