//! `scan`: every known track that plays in a long recording.

use std::collections::VecDeque;
use std::ops::Range;

use overhear_analysis::peaks::TICKS_PER_SECOND;
use overhear_store::Span;

use super::plays::{PlayAssembler, PlayedTrack};
use super::recording::{PeakBatch, PeakReader, Recording};
use crate::kinds::clip::follower::{Distortion, Follower};
use crate::kinds::clip::parameters::SECOND;
use crate::kinds::clip::passage::TracedPassage;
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
            searcher,
        }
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

    /// Whether a full search of the library finds the part after all. If so, peers need not be asked,
    /// because the scan will recognise the track soon and follow it back.
    pub fn is_in_library(&self, part: &UnknownPart) -> Result<bool> {
        Ok(!part.query.search(&self.searcher, 1)?.matches.is_empty())
    }

    /// Takes a peer's match for the query of an unknown part. It becomes part of a play.
    pub fn add_peer_match(&mut self, part: &UnknownPart, found: T) {
        self.assembler.add_from_peer(found, part.ticks.start.into()..part.ticks.end.into());
    }

    fn follow(&mut self, PeakBatch { peaks, end_tick, is_last }: PeakBatch) -> Result<()> {
        let view = self.searcher.view();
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
        let seconds = self.from_seconds + self.follower.searched_tick() / SECOND;
        Ok(self.searcher.control().step("scanning", seconds as u64, None)?)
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
