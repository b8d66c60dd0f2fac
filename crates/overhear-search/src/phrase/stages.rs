//! The stages of a phrase search over a library's tracks.

use std::sync::Arc;

use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};
use overhear_store::{Snapshot, Stored, Track};
use overhear_warp::range::{Bound, STORED_BLOCK, Screen, Starts};
use rayon::prelude::*;

use super::waveform::{Waveforms, has_outline, read_waveform, sample_at, seconds_at};
use super::{Phrase, SCREENED_AT_ONCE};
use crate::{Details, Error, Findings, Listening, Match, QueryError, Result, Searcher, Unverified};

/// Cells that one thread fills before it tells the others.
const REPORTED_CELLS: u64 = 1 << 24;

/// A track that may hold a match, and where.
#[derive(Clone, Debug)]
pub struct Survivor {
    /// The track. Its hash tells copies of one file apart from other content.
    pub track: Track,
    /// The samples of its waveform at which a match may start. Never empty.
    pub starts: Starts,
}

fn outline_of(track: Stored<'_>) -> Result<&[[u8; 2]]> {
    Ok(track.checked(Column::Outline)?.as_chunks().0)
}

/// To the millisecond, as they are shown, so that a clip cut at one of them starts on the same sample.
fn phrase_starts(track: Stored<'_>) -> Result<Starts> {
    let phrases = melody::phrases(track)?;
    Ok(Starts::at(phrases.iter().map(|phrase| sample_at(rounded(phrase.start, 3)))))
}

impl Survivor {
    /// Empty if the track has been removed since it was screened.
    fn outline<'a>(&self, snapshot: &'a Snapshot) -> Result<&'a [[u8; 2]]> {
        snapshot.stored(self.track.entry).map_or(Ok(&[]), outline_of)
    }

    /// The waveform up to the end of the last window, or why it cannot be had.
    fn waveform(
        &self,
        outline: &[[u8; 2]],
        query_len: usize,
        kept: &Waveforms,
    ) -> Result<Arc<Vec<u8>>, String> {
        let end = self.starts.runs().last().map_or(0, |run| run.end - 1 + query_len);
        let blocks = end.div_ceil(STORED_BLOCK).min(outline.len());
        if let Some(waveform) = kept.get(self.track.entry, blocks) {
            return Ok(waveform);
        }
        match read_waveform(Listening::of_track(&self.track), 0..blocks * STORED_BLOCK) {
            Ok((waveform, _)) if has_outline(&waveform, &outline[..blocks]) => {
                Ok(kept.offer(self.track.entry, waveform))
            }
            Ok(_) => Err("has changed since it was indexed".into()),
            Err(Error::Query(QueryError::Audio(overhear_audio::AudioError::Missing))) => {
                Err("is offline".into())
            }
            Err(Error::Query(error)) => Err(error.to_string()),
            Err(error) => Err(error.to_string()),
        }
    }

    fn with(self, starts: Starts) -> Option<Self> {
        (!starts.is_empty()).then_some(Self { starts, ..self })
    }
}

impl Searcher {
    /// The tracks whose stored outlines leave room for a match. Nothing is decoded. `proceed` is
    /// asked before each batch of tracks; once it says no, there is no answer.
    pub fn screen_phrase(
        &self,
        screen: &Screen,
        at_phrases: bool,
        proceed: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Survivor>>> {
        let tracks: Vec<_> = self.view().tracks().collect();
        let mut survivors = Vec::new();
        for tracks in tracks.chunks(SCREENED_AT_ONCE) {
            if !proceed() {
                return Ok(None);
            }
            survivors.extend(self.screen_tracks(tracks, screen, at_phrases)?);
        }
        Ok(Some(survivors))
    }

    /// All of a track's waveform, unless its file cannot be read as it was indexed.
    pub fn whole_waveform(&self, track: &Track, kept: &Waveforms) -> Result<Option<Arc<Vec<u8>>>> {
        let (snapshot, starts) = (&self.snapshot, Starts::at([0]));
        let whole = Survivor { track: track.clone(), starts };
        let outline = whole.outline(snapshot)?;
        Ok(whole.waveform(outline, outline.len() * STORED_BLOCK, kept).ok())
    }

    pub(super) fn screen_tracks(
        &self,
        tracks: &[Stored<'_>],
        screen: &Screen,
        at_phrases: bool,
    ) -> Result<Vec<Survivor>> {
        let survivor = |&track: &Stored<'_>| {
            let outline = outline_of(track)?;
            let starts = match at_phrases {
                true => phrase_starts(track)?,
                false => Starts::all(outline.len() * STORED_BLOCK, screen.query_len()),
            };
            let starts = screen.stored(outline, &starts);
            if starts.is_empty() {
                return Ok(None);
            }
            let track = self.snapshot.track(track.entry())?;
            Ok(track.map(|track| Survivor { track, starts }))
        };
        tracks.par_iter().map(survivor).filter_map(Result::transpose).collect()
    }

    /// What is left of `survivors` after another screen. With `decode`, it also sees their samples,
    /// as the sampled, uniform and envelope bounds must; a track that cannot be read stays as it is.
    pub fn narrow_phrase(
        &self,
        screen: &Screen,
        survivors: Vec<Survivor>,
        decode: Option<&Waveforms>,
    ) -> Result<Vec<Survivor>> {
        let snapshot = &self.snapshot;
        let narrowed = |survivor: Survivor| {
            let outline = survivor.outline(snapshot)?;
            let starts = screen.stored(outline, &survivor.starts);
            let Some(survivor) = survivor.with(starts) else { return Ok(None) };
            Ok(match decode.map(|kept| survivor.waveform(outline, screen.query_len(), kept)) {
                Some(Ok(waveform)) => {
                    let starts = screen.samples(&waveform, &survivor.starts);
                    survivor.with(starts)
                }
                _ => Some(survivor),
            })
        };
        survivors
            .into_par_iter()
            .with_max_len(1)
            .map(narrowed)
            .filter_map(Result::transpose)
            .collect()
    }

    /// Decodes `survivors` and gives their `limit` nearest matches. `proceed` is told of the table
    /// cells filled, and of none before each track; once it says no, there is no answer.
    pub fn verify_phrase(
        &self,
        phrase: &Phrase,
        survivors: &[Survivor],
        limit: usize,
        kept: &Waveforms,
        proceed: &(dyn Fn(u64) -> bool + Sync),
    ) -> Result<Option<Findings>> {
        let (snapshot, query) = (&self.snapshot, &phrase.query);
        // Verifying starts with a bound of its own that is tighter and faster than an outline's.
        let summaries =
            if phrase.bound == Bound::Outline { Vec::new() } else { query.ladder(phrase.bound) };
        let screens: Vec<_> = summaries.iter().flat_map(Screen::new).collect();
        let outlines = survivors
            .iter()
            .map(|survivor| survivor.outline(snapshot))
            .collect::<Result<Vec<_>>>()?;
        let verify = |(survivor, outline): (&Survivor, &[[u8; 2]])| {
            proceed(0).then_some(())?;
            let waveform = match survivor.waveform(outline, query.samples().len(), kept) {
                Ok(waveform) => waveform,
                Err(reason) => return Some(Err(reason)),
            };
            let starts = screens
                .iter()
                .fold(survivor.starts.clone(), |starts, screen| screen.samples(&waveform, &starts));
            let mut cells = 0;
            let hits = query.verify(&waveform, &starts, &mut |more| {
                cells += more;
                cells < REPORTED_CELLS || proceed(std::mem::take(&mut cells))
            });
            hits.ok().filter(|_| proceed(cells)).map(Ok)
        };
        let outcomes: Option<Vec<_>> =
            survivors.par_iter().zip(outlines).with_max_len(1).map(verify).collect();
        let Some(outcomes) = outcomes else { return Ok(None) };

        let (mut hits, mut unverified) = (Vec::new(), Vec::new());
        for (Survivor { track, .. }, outcome) in survivors.iter().zip(outcomes) {
            match outcome {
                Ok(found) => hits.extend(found.into_iter().map(|hit| (track, hit))),
                Err(reason) => unverified.push(Unverified { track: track.clone(), reason }),
            }
        }
        hits.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.entry.cmp(&b.0.entry)));
        let matches = hits.into_iter().take(limit).map(|(track, hit)| {
            // Five decimals name the very sample.
            let (start, distance) = (Some(rounded(seconds_at(hit.start), 5)), Some(hit.distance));
            let details = Details { start, distance, ..Details::default() };
            Match { track: track.clone(), score: rounded(1.0 / (1.0 + hit.distance), 4), details }
        });
        Ok(Some(Findings { matches: matches.collect(), unverified }))
    }
}
