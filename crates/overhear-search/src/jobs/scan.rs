//! `scan`: every known track that plays in a long recording.

use std::collections::VecDeque;
use std::ops::Range;

use overhear_analysis::peaks::{Peak, STORED_RANKS, TICKS_PER_SECOND};
use overhear_audio::Damage;
use overhear_store::{Span, nanoseconds};

use super::clock::StreamClock;
use super::plays::{PlayAssembler, PlayedTrack};
use super::recording::{PeakBatch, PeakReader, Recording};
use crate::kinds::clip::follower::{Distortion, Follower};
use crate::kinds::clip::parameters::SECOND;
use crate::kinds::clip::passage::TracedPassage;
use crate::kinds::clip::repeats::repeats;
use crate::kinds::clip::score::seconds_of;
use crate::{Error, Query, Result, Searcher};

/// A long stretch of unknown audio is reported in parts of about this length.
const UNKNOWN_PART_TICKS: usize = 8 * TICKS_PER_SECOND as usize;

/// What a scan has found.
#[derive(Debug)]
pub enum ScanEvent<T> {
    /// A play has ended. It has a `query_start` and a `query_end`.
    Play(T),
    /// No track of the library has been recognised in this part so far. The caller may ask peers
    /// about it, before it takes the next event.
    Unknown(UnknownPart),
}

/// A few seconds of a recording.
#[derive(Debug)]
pub struct UnknownPart {
    /// The `find` query for it.
    pub query: Query,
    ticks: Range<u32>,
}

enum ScanState {
    Reading,
    /// The recording is over. If it broke off, the error is given after the last play.
    Ended(Option<Error>),
}

/// One pass through a recording, in constant memory. Dropping it stops the work.
///
/// It reports progress to the searcher's control, in whole seconds of the recording.
pub struct Scanner<T> {
    searcher: Searcher,
    reader: PeakReader,
    follower: Follower,
    assembler: PlayAssembler<T>,
    from_seconds: f64,
    state: ScanState,
    /// What has been found and not yet taken.
    events: VecDeque<ScanEvent<T>>,
    damage: Option<Damage>,
    clock: StreamClock,
    /// The recording's strong peaks, if its repeats are wanted.
    kept_peaks: Option<Vec<Peak>>,
}

impl<T: PlayedTrack> Scanner<T> {
    /// Starts to decode a span of the recording.
    pub fn start(searcher: Searcher, recording: Recording, span: Span) -> Self {
        Self {
            reader: PeakReader::start(recording, span, searcher.control().clone()),
            follower: Follower::new(Distortion::Moderate, searcher.control().clone()),
            assembler: PlayAssembler::new(span.from_seconds),
            from_seconds: span.from_seconds,
            state: ScanState::Reading,
            events: VecDeque::new(),
            damage: None,
            kept_peaks: None,
            clock: StreamClock::default(),
            searcher,
        }
    }

    /// Keeps what [`Self::repeats`] needs. Memory then grows with the recording.
    pub fn keep_peaks(&mut self) {
        self.kept_peaks = Some(Vec::new());
    }

    /// Once the recording has ended: the occurrences of each thing that recurs outside the `known` spans.
    pub fn repeats(&mut self, known: &[Span]) -> Result<Vec<Vec<Span>>> {
        let mut peaks = self.kept_peaks.take().unwrap_or_default();
        let offset_ticks = self.from_seconds * SECOND;
        let index_at = |seconds: f64| {
            peaks.partition_point(|it| f64::from(it.tick) + offset_ticks < seconds * SECOND)
        };
        let mut is_known = vec![false; peaks.len()];
        for span in known {
            is_known[index_at(span.from_seconds)..index_at(span.to_seconds)].fill(true);
        }
        let mut is_known = is_known.into_iter();
        peaks.retain(|_| is_known.next() == Some(false));
        let span = |ticks: Range<f64>| {
            let [from, to] = [ticks.start, ticks.end].map(|tick| seconds_of(tick + offset_ticks));
            Span::new(Some(from), Some(to))
        };
        let repeats = repeats(peaks, self.searcher.control())?.into_iter();
        Ok(repeats.map(|occurrences| occurrences.into_iter().map(span).collect()).collect())
    }

    /// Waits for the next event, and gives `None` at the end. A play comes soon after it ends.
    ///
    /// It takes a fresh searcher whenever the database has changed, so tracks that are indexed during
    /// the scan are found too.
    pub fn next_event<E: From<Error>>(
        &mut self,
        fresh_searcher: &dyn Fn() -> Result<Searcher, E>,
    ) -> Result<Option<ScanEvent<T>>, E> {
        loop {
            // Plays are ended only once the caller has seen the unknown parts that may extend them.
            if self.events.is_empty() {
                self.end_plays()?;
            }
            if let Some(event) = self.events.pop_front() {
                return Ok(Some(event));
            }
            if let ScanState::Ended(error) = &mut self.state {
                return error.take().map_or(Ok(None), |error| Err(error.into()));
            }
            match self.reader.next(self.searcher.control()) {
                Ok(batch) => {
                    if batch.is_last {
                        self.state = ScanState::Ended(None);
                    }
                    if !self.searcher.is_current()? {
                        self.searcher = fresh_searcher()?;
                    }
                    self.follow(batch)?;
                }
                Err(error) => self.state = ScanState::Ended(Some(error)),
            }
        }
    }

    /// How far into the recording it has searched.
    pub fn searched_seconds(&self) -> f64 {
        self.from_seconds + self.follower.searched_tick() / SECOND
    }

    /// For a live stream: when a second of it was on the air, in seconds since 1970.
    pub fn time_at(&self, seconds: f64) -> Option<f64> {
        self.clock.time_at(seconds)
    }

    /// Once the recording has ended: the first thing that was wrong with it.
    pub fn damage(&self) -> Option<&Damage> {
        self.damage.as_ref()
    }

    /// Whether a full search of the library finds the part after all. If so, peers need not be asked,
    /// because the scan will recognise the track soon and follow it back.
    pub fn is_in_library(&self, part: &UnknownPart) -> Result<bool> {
        Ok(!part.query.search(&self.searcher, 1)?.matches.is_empty())
    }

    /// Takes a peer's match for the query of an unknown part. It becomes part of a play.
    pub fn add_peer_match(&mut self, part: &UnknownPart, found: T) {
        self.assembler.add_from_peer(found, part.ticks.start.into()..part.ticks.end.into());
    }

    fn follow(
        &mut self,
        PeakBatch { peaks, frames, end_tick, is_last, arrival, damage }: PeakBatch,
    ) -> Result<()> {
        self.damage = damage;
        if let Some((seconds, time)) = arrival {
            self.clock.note(seconds, nanoseconds(time) as f64 / 1e9);
        }
        let view = self.searcher.view();
        if let Some(kept) = &mut self.kept_peaks {
            kept.extend(peaks.iter().filter(|peak| peak.rank < STORED_RANKS));
        }
        self.follower.push_frames(frames);
        self.follower.push(&view, peaks, end_tick)?;
        if is_last {
            self.follower.finish(&view, end_tick)?;
        }
        for TracedPassage { entry, passage, .. } in self.follower.take_passages() {
            self.assembler.add_local(entry, passage);
        }
        for ticks in self.follower.take_unknown(if is_last { 0 } else { UNKNOWN_PART_TICKS }) {
            let query = Query::Find(self.follower.clip(&ticks));
            self.events.push_back(ScanEvent::Unknown(UnknownPart { query, ticks }));
        }
        Ok(self.searcher.control().step("scanning", self.searched_seconds() as u64, None)?)
    }

    fn end_plays(&mut self) -> Result<()> {
        let Self { searcher, follower, assembler, .. } = self;
        let track_of = |entry| searcher.track(entry);
        let plays = match self.state {
            ScanState::Reading => {
                let is_following = |entry, tick| follower.is_following(entry, tick);
                assembler.take_ended(follower.searched_tick(), &is_following, &track_of)?
            }
            ScanState::Ended(_) => assembler.take_ended(f64::INFINITY, &|_, _| false, &track_of)?,
        };
        self.events.extend(plays.into_iter().map(ScanEvent::Play));
        Ok(())
    }
}
