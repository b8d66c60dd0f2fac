//! The tracklist of a long recording.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use overhear_search::Match;
use overhear_search::jobs::{Recording, ScanEvent, Scanner, UnknownPart};
use overhear_store::Span;

use super::query::audio_of;
use super::{Caller, QueryOptions, Request, SearchAnswer, Source};
use crate::{HeldMatch, Library, Merged, PeerSearch, Reach, Result, SearchOptions};

/// Every known track that plays in a recording.
pub struct ScanRequest {
    /// The recording.
    pub source: Source,
    /// The options of every search.
    pub options: QueryOptions,
}

/// Takes each play soon after it ends, and breaks if it wants no more.
type OnPlay<'a> = dyn FnMut(HeldMatch) -> ControlFlow<()> + 'a;

impl ScanRequest {
    /// Gives `on_play` each play soon after it ends, in constant memory, until the recording ends or
    /// `on_play` breaks. Tracks that are indexed meanwhile are found too. The limit is for `on_play`
    /// to apply. Returns how far the queries to peers got, if any were needed.
    pub fn follow(
        self,
        library: &Library,
        caller: &Caller,
        on_play: &mut OnPlay<'_>,
    ) -> Result<Option<Reach>> {
        self.options.check()?;
        let options = self.options.search_options(caller, usize::MAX);
        let span = self.options.span();
        let mut scan =
            Scan { library, caller, options, file: None, deleted: Vec::new(), reach: None };
        let (path, span) = match self.source {
            Source::Stream(stream) => {
                scan.pass(Recording::Stream(stream), span, on_play)?;
                return Ok(scan.reach);
            }
            Source::File(path) => (path, span),
            Source::Upload { path, limit_seconds } => (path, span.limited_to(limit_seconds)),
            Source::Track(id) => {
                let track = library.located_track(id)?;
                let span = audio_of(&track, span)?.span;
                (track.path, span)
            }
        };
        scan.file = Some(path.clone());
        // An indexed recording would match from start to end, and hide the tracks that play in it.
        // So it is left out at first, and counts only if nothing else is found.
        if !library.tracks_at(&path, |_| true)?.is_empty() {
            scan.options.leave_out.push(path.clone());
            if scan.pass(Recording::File(path.clone()), span, on_play)? > 0 {
                return Ok(scan.reach);
            }
            scan.options.leave_out.pop();
        }
        scan.pass(Recording::File(path), span, on_play)?;
        Ok(scan.reach)
    }
}

impl Request for ScanRequest {
    type Answer = SearchAnswer;

    fn answer(self, library: &Library, caller: &Caller) -> Result<SearchAnswer> {
        let query = match &self.source {
            Source::File(path) => path.to_string_lossy().into(),
            _ => "-".into(),
        };
        let limit = self.options.limit.unwrap_or(usize::MAX);
        let mut matches = Vec::new();
        let peers = self.follow(library, caller, &mut |play| {
            matches.push(play);
            ControlFlow::Continue(())
        })?;
        matches.sort_by(|a, b| a.in_order_of_play(b));
        matches.truncate(limit);
        Ok(SearchAnswer { query, matches, peers, ..SearchAnswer::default() })
    }
}

struct Scan<'a> {
    library: &'a Library,
    caller: &'a Caller,
    options: SearchOptions,
    /// The recording, unless it is a stream.
    file: Option<PathBuf>,
    /// The entries of the tracks whose files have turned out to be deleted.
    deleted: Vec<u64>,
    /// The cost of all the queries to peers so far, and the reach of the least complete one.
    reach: Option<Reach>,
}

impl Scan<'_> {
    /// Goes through the recording once, and returns how many plays it had.
    fn pass(
        &mut self,
        recording: Recording,
        span: Span,
        on_play: &mut OnPlay<'_>,
    ) -> Result<usize> {
        let mut scanner = Scanner::<HeldMatch>::start(self.searcher()?, recording, span);
        let mut plays = 0;
        while let Some(event) = scanner.next_event(&|| self.searcher())? {
            match event {
                ScanEvent::Unknown(part) => self.ask_peers(&mut scanner, &part)?,
                ScanEvent::Play(mut play) => {
                    if play.peer.is_some() || self.bring_up_to_date(&mut play.matched)? {
                        plays += 1;
                        if on_play(play).is_break() {
                            break;
                        }
                    }
                }
            }
        }
        Ok(plays)
    }

    fn searcher(&self) -> Result<overhear_search::Searcher> {
        self.library.searcher_except(&self.options, self.deleted.clone())
    }

    fn ask_peers(&mut self, scanner: &mut Scanner<HeldMatch>, part: &UnknownPart) -> Result<()> {
        let Some(peers) = &self.caller.peers else { return Ok(()) };
        if scanner.is_in_library(part)? {
            return Ok(());
        }
        let search = PeerSearch::new(part.query.clone(), Vec::new(), 1);
        let Merged { matches, peers } = peers.ask(self.library, &search)?;
        self.reach = Some(peers.after(self.reach.take()));
        if let Some(best) = matches.into_iter().next() {
            scanner.add_peer_match(part, best);
        }
        Ok(())
    }

    /// Holds a play's track against the file system. If its file has been deleted, the play goes to
    /// another copy of the recording. Returns whether it still has a track.
    fn bring_up_to_date(&mut self, play: &mut Match) -> Result<bool> {
        loop {
            let deleted = self.library.refresh([&mut play.track], &self.options)?;
            if deleted.is_empty() {
                return Ok(true);
            }
            self.deleted.extend(deleted);
            let again = self.file.as_deref().map(|path| self.scan_again(path, span_of(play)));
            match again.transpose()?.flatten() {
                Some(other) => *play = other,
                None => return Ok(false),
            }
        }
    }

    /// A play that fills most of a span.
    fn scan_again(&self, path: &Path, span: Span) -> Result<Option<Match>> {
        let seconds = |span: Span| span.to_seconds - span.from_seconds;
        let mut scanner =
            Scanner::<Match>::start(self.searcher()?, Recording::File(path.into()), span);
        while let Some(event) = scanner.next_event(&|| self.searcher())? {
            if let ScanEvent::Play(play) = event
                && 2.0 * seconds(span_of(&play)) > seconds(span)
            {
                return Ok(Some(play));
            }
        }
        Ok(None)
    }
}

fn span_of(play: &Match) -> Span {
    Span::new(play.details.query_start, play.details.query_end)
}
