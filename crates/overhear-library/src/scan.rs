//! Scans a long recording for the library's tracks.

use std::path::PathBuf;

use overhear_search::jobs::{PlayedTrack, Recording, ScanEvent, Scanner, UnknownPart};
use overhear_search::{Listening, Match};
use overhear_store::{Span, paths};

use crate::{Library, Result, SearchOptions};

/// A scan that is under way. It runs in constant memory, and dropping it stops the work.
///
/// A file that is indexed itself would match from start to end, and hide the tracks that play in it.
/// So it is left out at first, and is scanned again only if nothing else was found.
pub struct Scan<'a, T = Match> {
    library: &'a Library,
    options: SearchOptions,
    scanner: Scanner<T>,
    /// The indexed file and its span, for as long as a second pass may be needed.
    second_pass: Option<(PathBuf, Span)>,
}

impl<'a, T: PlayedTrack> Scan<'a, T> {
    /// Starts on a span of the recording. The limit in `options` is for the caller to apply.
    pub fn start(
        library: &'a Library,
        recording: Recording,
        span: Span,
        options: &SearchOptions,
    ) -> Result<Self> {
        let mut options = options.clone();
        let mut second_pass = None;
        if let Recording::File(path) = &recording
            && !library.store.catalogue().tracks_of_file(&paths::resolve(path))?.is_empty()
        {
            options.leave_out.push(path.clone());
            second_pass = Some((path.clone(), span));
        }
        let scanner = Scanner::start(library.searcher(&options)?, recording, span);
        Ok(Self { library, options, scanner, second_pass })
    }

    /// Waits for the next event, and gives `None` at the end. A play comes soon after it ends, and
    /// tracks that are indexed meanwhile are found too.
    pub fn next_event(&mut self) -> Result<Option<ScanEvent<T>>> {
        let event = self.scanner.next_event(&|| self.library.searcher(&self.options))?;
        if let Some(ScanEvent::Play(_)) = event {
            self.second_pass = None;
        }
        let Some((path, span)) = self.second_pass.take_if(|_| event.is_none()) else {
            return Ok(event);
        };
        self.options.leave_out.pop();
        let searcher = self.library.searcher(&self.options)?;
        self.scanner = Scanner::start(searcher, Recording::File(path), span);
        self.next_event()
    }

    /// As [`Scanner::is_in_library`].
    pub fn is_in_library(&self, part: &UnknownPart) -> Result<bool> {
        Ok(self.scanner.is_in_library(part)?)
    }

    /// As [`Scanner::add_peer_match`].
    pub fn add_peer_match(&mut self, part: &UnknownPart, found: T) {
        self.scanner.add_peer_match(part, found);
    }
}

impl Library {
    /// The plays in a recording, in order of time.
    pub fn plays(&self, audio: Listening<'_>, options: &SearchOptions) -> Result<Vec<Match>> {
        let mut scan = Scan::start(self, Recording::File(audio.path.into()), audio.span, options)?;
        let mut plays = Vec::new();
        while let Some(event) = scan.next_event()? {
            if let ScanEvent::Play(play) = event {
                plays.push(play);
            }
        }
        plays.sort_by(Match::in_order_of_play);
        plays.truncate(options.limit);
        Ok(plays)
    }
}
