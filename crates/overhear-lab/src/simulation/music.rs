//! The songs that the simulated peers hold, and the queries that are cut from them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use overhear_control::Control;
use overhear_exchange::{Label, content_of};
use overhear_library::search::browse;
use overhear_library::search::phrase::{WaveformCache, sample_at, whole_waveform};
use overhear_library::{Library, MIDI_CODEC, Offer, Query, Question, Scope, SearchOptions, Track};
use rand::RngExt;
use rand::seq::{IndexedRandom, index};
use rayon::prelude::*;

use super::error::{Result, SimulationError};
use super::random::{RandomStream, random};

const MIN_SONGS: usize = 2;
/// The paper used 500 songs. From a larger folder, this many are drawn at random.
const MAX_SONGS: usize = 500;
/// The memory for decoded songs, which holds 50 hours. Further songs are decoded each time that
/// they are needed.
const KEPT_BYTES: usize = 2_000_000_000;
/// The number of groups of similar songs. When songs are placed by taste, each peer likes one
/// group.
const TASTES: usize = 5;
/// How often a silent excerpt is drawn again before giving up.
const MAX_DRAWS: usize = 1000;

pub(super) struct Song {
    pub track: Track,
    /// How its holders describe it in their replies.
    pub label: Label,
    /// The samples at which its phrases start, in order.
    starts: Vec<usize>,
}

/// A query's samples, and where they are from.
pub(crate) struct QueryExcerpt {
    pub song: usize,
    pub start: usize,
    pub samples: Vec<u8>,
}

/// The indexed recordings of one folder.
pub struct Music<'a> {
    pub(super) library: &'a Library,
    pub(super) songs: Vec<Song>,
    pub(super) waveforms: WaveformCache,
    /// The index into `songs` of each track id.
    numbers: HashMap<i64, usize>,
}

impl<'a> Music<'a> {
    /// The different recordings that `library` has under `folder`, or 500 of them.
    pub fn new(library: &'a Library, folder: &Path) -> Result<Self> {
        let options = SearchOptions {
            scope: Scope::WithCache(vec![folder.into()]),
            ..SearchOptions::default()
        };
        let usable = |track: &Track| !track.offline && track.encoding.codec != MIDI_CODEC;
        // Sort by content hash, so that a seed gives the same run wherever the files are.
        let by_content: BTreeMap<_, _> =
            (library.selected_tracks(&options)?.into_iter().filter(usable))
                .map(|track| (content_of(&track), track))
                .collect();
        let tracks = Vec::from_iter(by_content.values());
        let found = by_content.len();
        if found < MIN_SONGS {
            return Err(SimulationError::FewSongs {
                folder: folder.into(),
                found,
                least: MIN_SONGS,
            });
        }
        let under = std::fs::canonicalize(folder).unwrap_or_else(|_| folder.into());
        let searcher = library.searcher(&options)?;
        let song = |&track: &&Track| -> Result<Song> {
            let starts = browse::phrases(&searcher, track)
                .map_err(overhear_library::Error::from)?
                .iter()
                .map(|p| sample_at(p.start))
                .collect();
            let path = track.path.strip_prefix(&under).unwrap_or(&track.path).into();
            let offer = Offer { path, download: None };
            Ok(Song { label: Label::new(library, track, &offer)?, track: track.clone(), starts })
        };
        let drawn = tracks.sample(&mut random(0, RandomStream::Songs), MAX_SONGS);
        let songs = drawn.map(song).collect::<Result<Vec<_>>>()?;
        let numbers = songs.iter().map(|song| song.track.id).zip(0..).collect();
        Ok(Self { library, songs, waveforms: WaveformCache::new(KEPT_BYTES), numbers })
    }

    /// How many songs there are, and their length in hours.
    pub fn size(&self) -> (usize, f64) {
        (self.songs.len(), self.songs.iter().map(|song| song.track.duration).sum::<f64>() / 3600.0)
    }

    pub(super) fn number_of(&self, track: &Track) -> Option<usize> {
        self.numbers.get(&track.id).copied()
    }

    pub(super) fn scope(&self) -> Scope {
        Scope::WithCache(self.songs.iter().map(|song| song.track.path.clone()).collect())
    }

    fn waveform(&self, Song { track, .. }: &Song) -> Result<Arc<Vec<u8>>> {
        let searcher = self.library.searcher(&SearchOptions::default())?;
        let waveform = whole_waveform(&searcher, track, &self.waveforms)
            .map_err(overhear_library::Error::from)?;
        waveform.ok_or_else(|| SimulationError::Unreadable(track.path.clone()))
    }

    /// Decodes every song in parallel, so that later comparisons find their waveforms in memory.
    pub(crate) fn decode_all(&self, control: &Control) -> Result<()> {
        let started = AtomicU64::new(0);
        let total = Some(self.songs.len() as u64);
        self.songs.par_iter().with_max_len(1).try_for_each(|song| {
            control.step("decoding", started.fetch_add(1, Ordering::Relaxed), total)?;
            self.waveform(song).map(drop)
        })
    }

    /// Cuts query `number`, which is `samples` long, from the start of a random phrase. For most
    /// numbers, the start does not depend on the length.
    pub(crate) fn excerpt(&self, samples: usize, seed: u64, number: usize) -> Result<QueryExcerpt> {
        let fits = |song: &Song, start: usize| start + samples < sample_at(song.track.duration);
        let phrase_starts = || {
            let songs = self.songs.iter().enumerate();
            songs.flat_map(|(number, song)| song.starts.iter().map(move |&start| (number, start)))
        };
        let fitting =
            Vec::from_iter(phrase_starts().filter(|&(song, at)| fits(&self.songs[song], at)));
        let random = &mut random(seed, RandomStream::Query(number));
        for _ in 0..MAX_DRAWS {
            let song = random.random_range(0..self.songs.len());
            let drawn = self.songs[song].starts.choose(random).map(|&start| (song, start));
            let drawn = drawn.filter(|&(song, start)| fits(&self.songs[song], start));
            let Some((song, start)) = drawn.or_else(|| fitting.choose(random).copied()) else {
                break;
            };
            let waveform = self.waveform(&self.songs[song])?;
            let cut = waveform.get(start..start + samples).unwrap_or_default();
            if cut.iter().any(|&sample| sample != cut[0]) {
                return Ok(QueryExcerpt { song, start, samples: cut.into() });
            }
        }
        Err(SimulationError::NoQuery(samples))
    }

    /// Groups the songs by sound. A few random songs serve as models, and each song gets the number
    /// of the model that it sounds most like.
    pub(super) fn tastes(&self, seed: u64) -> Result<Vec<usize>> {
        let count = self.songs.len();
        let options =
            SearchOptions { limit: count, scope: self.scope(), ..SearchOptions::default() };
        let searcher = self.library.searcher(&options)?;
        let mut nearest = vec![(0.0, 0); count];
        for model in
            index::sample(&mut random(seed, RandomStream::Tastes), count, TASTES.min(count))
        {
            let stored = Query::from_index(&Question::Similar, &searcher, &self.songs[model].track);
            // A silent song has no descriptor, and cannot serve as a model.
            let Some(query) = stored.map_err(overhear_library::Error::from)? else { continue };
            for found in self.library.search(&query, &options)? {
                let song = self.number_of(&found.track).map(|song| &mut nearest[song]);
                if let Some(best) = song.filter(|best| found.score > best.0) {
                    *best = (found.score, model);
                }
            }
        }
        Ok(nearest.into_iter().map(|(_, model)| model).collect())
    }
}
