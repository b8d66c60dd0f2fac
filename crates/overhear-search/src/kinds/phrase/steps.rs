//! The steps of a phrase search: screen the stored outlines, narrow the survivors, and verify them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};
use overhear_store::{Stored, Track};
use overhear_warp::range::{Bound, Hit, STORED_BLOCK, Screen, Starts};
use rayon::prelude::*;

use super::parameters::{CELLS_PER_MINUTE, MAX_CPU_MINUTES, OVERRUN_FACTOR};
use super::query::PhraseQuery;
use super::waveform::{Unreadable, WaveformCache, outline_of, sample_at, seconds_at};
use crate::matches::shown_score;
use crate::{Details, Error, Findings, Match, QueryError, Result, Searcher, Unverified};

/// Tracks are screened in parallel, this many at a time.
const TRACKS_PER_BATCH: usize = 256;
/// A thread fills about this many cells, which takes a millisecond, before it adds them to the total
/// and checks whether to stop.
const CELLS_PER_CHECK: u64 = 1 << 24;

/// A track that may hold a match, and where.
#[derive(Clone, Debug)]
pub struct Survivor {
    /// The track.
    pub track: Track,
    /// The samples of its waveform at which a match may start. Never empty.
    pub starts: Starts,
}

impl Survivor {
    /// The track's waveform, up to the end of the last possible match.
    fn waveform(
        &self,
        searcher: &Searcher,
        query_len: usize,
        cache: &WaveformCache,
    ) -> Result<Result<Arc<Vec<u8>>, Unreadable>> {
        let end = self.starts.runs().last().map_or(0, |run| run.end - 1 + query_len);
        cache.read(searcher, &self.track, end)
    }

    /// The same track with fewer starts, unless none is left.
    fn with_starts(self, starts: Starts) -> Option<Self> {
        (!starts.is_empty()).then_some(Self { starts, ..self })
    }
}

/// The tracks whose stored outlines do not rule out a match. Nothing is decoded.
pub fn screen(searcher: &Searcher, screen: &Screen, at_phrases: bool) -> Result<Vec<Survivor>> {
    let mut survivors = Vec::new();
    screen_in_batches(searcher, screen, at_phrases, &mut |batch| {
        survivors.extend(batch);
        Ok(())
    })?;
    Ok(survivors)
}

/// Like [`screen`], but `take` gets the survivors in batches, and can end the work by failing.
pub(super) fn screen_in_batches(
    searcher: &Searcher,
    screen: &Screen,
    at_phrases: bool,
    take: &mut dyn FnMut(Vec<Survivor>) -> Result<()>,
) -> Result<()> {
    let control = searcher.control();
    let screen_track = |&track: &Stored<'_>| {
        control.check()?;
        let outline = track.checked(Column::Outline)?.as_chunks().0;
        let starts = match at_phrases {
            true => phrase_starts(track)?,
            false => Starts::all(outline.len() * STORED_BLOCK, screen.query_len()),
        };
        let starts = screen.stored_with_control(outline, &starts, control)?;
        if starts.is_empty() {
            return Ok(None);
        }
        Ok(searcher.track(track.entry())?.map(|track| Survivor { track, starts }))
    };
    let tracks: Vec<_> = searcher.view().tracks().collect();
    for (done, batch) in (0..).step_by(TRACKS_PER_BATCH).zip(tracks.chunks(TRACKS_PER_BATCH)) {
        control.step("screening", done, Some(tracks.len() as u64))?;
        let survivors = batch.par_iter().map(screen_track).filter_map(Result::transpose);
        take(survivors.collect::<Result<_>>()?)?;
    }
    Ok(())
}

/// They are rounded to the millisecond, as they are shown. So a clip that a user cuts at a phrase
/// starts on the very same sample.
fn phrase_starts(track: Stored<'_>) -> Result<Starts> {
    let phrases = melody::phrases(track)?;
    Ok(Starts::at(phrases.iter().map(|phrase| sample_at(rounded(phrase.start, 3)))))
}

/// What is left of `survivors` after another screen.
///
/// With a `cache` the tracks are also decoded and their samples are screened, which the sampled,
/// uniform and envelope bounds need. A track that cannot be read survives, and [`verify`] reports it.
pub fn narrow(
    searcher: &Searcher,
    screen: &Screen,
    survivors: Vec<Survivor>,
    cache: Option<&WaveformCache>,
) -> Result<Vec<Survivor>> {
    let control = searcher.control();
    let narrow_track = |survivor: Survivor| {
        control.check()?;
        let outline = outline_of(searcher, &survivor.track)?;
        let starts = screen.stored_with_control(outline, &survivor.starts, control)?;
        let Some(survivor) = survivor.with_starts(starts) else { return Ok(None) };
        let Some(cache) = cache else { return Ok(Some(survivor)) };
        let Ok(waveform) = survivor.waveform(searcher, screen.query_len(), cache)? else {
            return Ok(Some(survivor));
        };
        let starts = screen.samples_with_control(&waveform, &survivor.starts, control)?;
        Ok(survivor.with_starts(starts))
    };
    let narrowed = survivors.into_par_iter().with_max_len(1).map(narrow_track);
    narrowed.filter_map(Result::transpose).collect()
}

/// Decodes `survivors`, and gives their `limit` nearest matches.
pub fn verify(
    searcher: &Searcher,
    phrase: &PhraseQuery,
    survivors: &[Survivor],
    limit: usize,
    cache: &WaveformCache,
) -> Result<Findings> {
    let query = &phrase.range_query;
    // Verifying begins with a bound of its own, which is tighter and faster than an outline's.
    let summaries = match phrase.bound {
        Bound::Outline => Vec::new(),
        bound => query.ladder(bound),
    };
    let screens = summaries.iter().map(Screen::new).collect::<Result<Vec<_>, _>>();
    let screens = screens.map_err(QueryError::from)?;

    let total_cells = AtomicU64::new(0);
    let done = AtomicU64::new(0);
    let verify_track = |survivor: &Survivor| -> Result<Result<Vec<Hit>, Unreadable>> {
        let done = done.fetch_add(1, Ordering::Relaxed);
        searcher.control().step("verifying", done, Some(survivors.len() as u64))?;
        let waveform = match survivor.waveform(searcher, query.samples().len(), cache)? {
            Ok(waveform) => waveform,
            Err(unreadable) => return Ok(Err(unreadable)),
        };
        let mut starts = survivor.starts.clone();
        for screen in &screens {
            starts = screen.samples_with_control(&waveform, &starts, searcher.control())?;
        }
        warp(searcher, phrase, &waveform, &starts, &total_cells).map(Ok)
    };
    let outcomes = survivors.par_iter().with_max_len(1).map(verify_track);
    let outcomes: Vec<_> = outcomes.collect::<Result<_>>()?;

    let (mut hits, mut unverified) = (Vec::new(), Vec::new());
    for (Survivor { track, .. }, outcome) in survivors.iter().zip(outcomes) {
        match outcome {
            Ok(of_track) => hits.extend(of_track.into_iter().map(|hit| (track, hit))),
            Err(why) => {
                unverified.push(Unverified { track: track.clone(), reason: why.to_string() })
            }
        }
    }
    hits.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.entry.cmp(&b.0.entry)));
    let matches = hits.into_iter().take(limit).map(|(track, hit)| to_match(track, hit));
    Ok(Findings { matches: matches.collect(), unverified })
}

/// The matches at `starts`. The work is added to `total_cells`, which the whole search shares.
fn warp(
    searcher: &Searcher,
    phrase: &PhraseQuery,
    waveform: &[u8],
    starts: &Starts,
    total_cells: &AtomicU64,
) -> Result<Vec<Hit>> {
    let max_cells = OVERRUN_FACTOR * MAX_CPU_MINUTES * CELLS_PER_MINUTE;
    let charge = |cells| match total_cells.fetch_add(cells, Ordering::Relaxed) <= max_cells {
        true => Ok(searcher.control().check()?),
        false => Err(too_much_work(phrase)),
    };
    let mut cells = 0;
    let mut charged = Ok(());
    let hits = phrase.range_query.verify(waveform, starts, &mut |more| {
        cells += more;
        if cells >= CELLS_PER_CHECK {
            charged = charge(std::mem::take(&mut cells));
        }
        charged.is_ok()
    });
    charged?;
    charge(cells)?;
    Ok(hits.map_err(QueryError::from)?)
}

pub(super) fn too_much_work(phrase: &PhraseQuery) -> Error {
    let range = phrase.range_query.range();
    QueryError::RangeTooWide { range, max_cpu_minutes: MAX_CPU_MINUTES }.into()
}

fn to_match(track: &Track, Hit { start, distance }: Hit) -> Match {
    // Five decimals of a second are enough to name the exact sample.
    let start = rounded(seconds_at(start), 5);
    let details = Details { start: Some(start), distance: Some(distance), ..Details::default() };
    Match { track: track.clone(), score: shown_score(1.0 / (1.0 + distance)), details }
}
