//! The tracklist of a long recording.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use overhear_search::Match;
use overhear_search::jobs::{Recording, ScanEvent, Scanner, UnknownPart};
use overhear_store::Span;
use overhear_store::json::rounded;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::query::audio_of;
use super::{Caller, QueryOptions, Request, SearchAnswer, Source};
use crate::{Error, HeldMatch, Library, Merged, PeerSearch, Reach, Result, SearchOptions, time};

/// A shorter gap between two plays is a transition.
const MIN_UNKNOWN_SECONDS: f64 = 10.0;
/// The longest recording whose repeats are looked for. All of its strong peaks are held in memory.
const MAX_REPEATS_SECONDS: f64 = 48.0 * 3600.0;
/// A track that fills this share of a recording is that recording itself.
const MIN_SELF_SHARE: f64 = 0.9;
/// A play of this length may be of a mix too.
const MIN_MIX_SECONDS: f64 = 600.0;
/// Each copy of a mix costs one more pass, so only this many are left out.
const MAX_MIX_DEPTH: usize = 4;
/// It is one if other tracks fill this share of it.
const MIN_SONGS_SHARE: f64 = 0.2;

/// Every known track that plays in a recording.
pub struct ScanRequest {
    /// The recording.
    pub source: Source,
    /// The options of every search.
    pub options: QueryOptions,
    /// Its own options.
    pub own: ScanOptions,
}

/// The options that only a scan has.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, ToSchema)]
#[serde(default)]
pub struct ScanOptions {
    /// When the recording began, such as 2027-01-31T06:00:00+01:00. Each play then has its time.
    #[arg(long, value_name = "TIME")]
    pub started: Option<String>,
    /// Also list what recurs in the recording and is not in the library.
    #[arg(long)]
    pub repeats: bool,
}

/// A stretch of a scanned recording.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct RecordingSpan {
    /// The second in the recording at which it starts.
    pub query_start: f64,
    /// The second at which it ends.
    pub query_end: f64,
}

/// Something that recurs in a recording, and is not in the library.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Repeat {
    /// In order of time.
    pub occurrences: Vec<RecordingSpan>,
}

/// Takes each play soon after it ends, and breaks if it wants no more.
type OnPlay<'a> = dyn FnMut(HeldMatch) -> ControlFlow<()> + 'a;

impl ScanRequest {
    /// Gives `on_play` each play soon after it ends, in constant memory, until the recording ends or
    /// `on_play` breaks. Tracks that are indexed meanwhile are found too. The limit is for `on_play`
    /// to apply. The answer has all but the plays and the unknown stretches.
    pub fn follow(
        self,
        library: &Library,
        caller: &Caller,
        on_play: &mut OnPlay<'_>,
    ) -> Result<SearchAnswer> {
        let (mut scan, recording, span) = self.start(library, caller)?;
        scan.pass(recording, span, false, on_play)?;
        Ok(SearchAnswer { peers: scan.reach, warning: scan.warning, ..SearchAnswer::default() })
    }

    fn start<'a>(
        self,
        library: &'a Library,
        caller: &'a Caller,
    ) -> Result<(Scan<'a>, Recording, Span)> {
        self.options.check()?;
        let started = self.own.started.map(|text| time::parse("started", &text)).transpose()?;
        let options = self.options.search_options(caller, usize::MAX);
        let mut span = self.options.span();
        if self.own.repeats {
            span = span.limited_to(span.from_seconds + MAX_REPEATS_SECONDS);
        }
        let (recording, span) = match self.source {
            Source::Stream(stream) => (Recording::Stream(stream), span),
            Source::File(path) => (Recording::File(path), span),
            Source::Upload { path, limit_seconds } => {
                (Recording::File(path), span.limited_to(limit_seconds))
            }
            Source::Track(id) => {
                let track = library.located_track(id)?;
                let span = audio_of(&track, span)?.span;
                (Recording::File(track.path), span)
            }
        };
        let file = if let Recording::File(path) = &recording { Some(path.clone()) } else { None };
        let scan = Scan {
            library,
            caller,
            options,
            file,
            started,
            deleted: Vec::new(),
            mixes: Vec::new(),
            reach: None,
            warning: None,
            repeats: None,
        };
        Ok((scan, recording, span))
    }
}

impl Request for ScanRequest {
    type Answer = SearchAnswer;

    fn answer(self, library: &Library, caller: &Caller) -> Result<SearchAnswer> {
        let query = match &self.source {
            Source::File(path) => path.to_string_lossy().into(),
            _ => "-".into(),
        };
        let with_repeats = self.own.repeats;
        let limit = self.options.limit.unwrap_or(usize::MAX);
        let (mut scan, recording, span) = self.start(library, caller)?;
        let (mut matches, scanned) = scan.songs(recording, span, with_repeats)?;
        matches.sort_by(|a, b| a.in_order_of_play(b));
        let unknown = unknown_stretches(&matches, scanned);
        matches.truncate(limit);
        let Scan { reach: peers, warning, repeats, .. } = scan;
        Ok(SearchAnswer {
            query,
            matches,
            unknown,
            repeats,
            warning,
            peers,
            ..SearchAnswer::default()
        })
    }
}

/// The gaps between plays, which must be in order of time.
fn unknown_stretches(plays: &[HeldMatch], scanned: Span) -> Vec<RecordingSpan> {
    let end = Span { from_seconds: scanned.to_seconds, ..scanned };
    let mut known_to = scanned.from_seconds;
    let mut unknown = Vec::new();
    for play in plays.iter().map(|play| span_of(play)).chain([end]) {
        if play.from_seconds >= known_to + MIN_UNKNOWN_SECONDS {
            let query_end = rounded(play.from_seconds, 2);
            unknown.push(RecordingSpan { query_start: known_to, query_end });
        }
        known_to = known_to.max(play.to_seconds);
    }
    unknown
}

struct Scan<'a> {
    library: &'a Library,
    caller: &'a Caller,
    options: SearchOptions,
    /// The recording, unless it is a stream.
    file: Option<PathBuf>,
    /// When the recording began, in seconds since 1970, if the user has said so.
    started: Option<f64>,
    /// The entries of the tracks whose files have turned out to be deleted.
    deleted: Vec<u64>,
    /// Those of the mixes that are being looked into.
    mixes: Vec<u64>,
    /// The cost of all the queries to peers so far, and the reach of the least complete one.
    reach: Option<Reach>,
    warning: Option<String>,
    /// Those of the last pass that looked for them.
    repeats: Option<Vec<Repeat>>,
}

impl Scan<'_> {
    /// The plays in a recording, and the span that was scanned. An indexed mix would hide the songs in
    /// it, so the span of a play that may be one is scanned again without its track.
    fn songs(
        &mut self,
        recording: Recording,
        span: Span,
        with_repeats: bool,
    ) -> Result<(Vec<HeldMatch>, Span)> {
        let mut plays = Vec::new();
        let scanned = self.pass(recording, span, with_repeats, &mut |play| {
            plays.push(play);
            ControlFlow::Continue(())
        })?;
        let mut songs = Vec::new();
        for play in plays {
            let length = seconds(span_of(&play));
            let is_all = length > MIN_SELF_SHARE * seconds(scanned);
            let may_be_mix = play.peer.is_none()
                && (is_all || length > MIN_MIX_SECONDS)
                && self.mixes.len() < MAX_MIX_DEPTH;
            let Some(path) = self.file.clone().filter(|_| may_be_mix) else {
                songs.push(play);
                continue;
            };
            self.mixes.push(play.track.entry);
            let repeats = self.repeats.clone();
            let inner_span = if is_all { span } else { span_of(&play) };
            let (inner, _) =
                self.songs(Recording::File(path), inner_span, with_repeats && is_all)?;
            self.mixes.pop();
            // Another copy of the track fills the span as well, and a sample in it does not.
            let lengths = inner.iter().map(|song| seconds(span_of(song)));
            let is_mix = lengths.clone().all(|song| song <= MIN_SELF_SHARE * length)
                && lengths.sum::<f64>() > MIN_SONGS_SHARE * length;
            match is_mix {
                true if is_all => return Ok((inner, scanned)),
                true => songs.extend(inner),
                false => {
                    self.repeats = repeats;
                    songs.push(play);
                }
            }
        }
        Ok((songs, scanned))
    }

    /// Goes through the recording once, and returns the span that it scanned.
    fn pass(
        &mut self,
        recording: Recording,
        span: Span,
        with_repeats: bool,
        on_play: &mut OnPlay<'_>,
    ) -> Result<Span> {
        let mut scanner = Scanner::<HeldMatch>::start(self.searcher()?, recording, span);
        let mut known = Vec::new();
        if with_repeats {
            scanner.keep_peaks();
        }
        while let Some(event) = scanner.next_event(&|| self.searcher())? {
            match event {
                ScanEvent::Unknown(part) => self.ask_peers(&mut scanner, &part)?,
                ScanEvent::Play(mut play) => {
                    let has_track =
                        play.peer.is_some() || self.bring_up_to_date(&mut play.matched)?;
                    let start = span_of(&play).from_seconds;
                    let on_air = self.started.map(|it| it + start).or(scanner.time_at(start));
                    play.time = on_air.and_then(time::utc_text);
                    known.extend((has_track && with_repeats).then(|| span_of(&play)));
                    if has_track && on_play(play).is_break() {
                        break;
                    }
                }
            }
        }
        if with_repeats {
            let occurrence =
                |it: Span| RecordingSpan { query_start: it.from_seconds, query_end: it.to_seconds };
            let repeat = |spans: Vec<Span>| Repeat {
                occurrences: spans.into_iter().map(occurrence).collect(),
            };
            self.repeats = Some(scanner.repeats(&known)?.into_iter().map(repeat).collect());
        }
        self.warning = self.warning.take().or(scanner.damage().map(ToString::to_string));
        Ok(Span { to_seconds: scanner.searched_seconds(), ..span })
    }

    fn searcher(&self) -> Result<overhear_search::Searcher> {
        self.library.searcher_except(&self.options, [&self.deleted[..], &self.mixes].concat())
    }

    fn ask_peers(&mut self, scanner: &mut Scanner<HeldMatch>, part: &UnknownPart) -> Result<()> {
        let Some(peers) = &self.caller.peers else { return Ok(()) };
        if scanner.is_in_library(part)? {
            return Ok(());
        }
        let search = PeerSearch::new(part.query.clone(), Vec::new(), 1);
        let Merged { matches, peers } = match peers.ask(self.library, &search) {
            // A stream cannot be scanned again, so it outlives a node that is being restarted.
            Err(Error::Peers { code, cause }) if self.file.is_none() && code != "no_swarm" => {
                tracing::warn!("the peers were not asked about a part of the stream: {cause}");
                return Ok(());
            }
            answer => answer?,
        };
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

fn seconds(span: Span) -> f64 {
    span.to_seconds - span.from_seconds
}

fn span_of(play: &Match) -> Span {
    Span::new(play.details.query_start, play.details.query_end)
}
