//! Every known track that plays in a long recording.

use std::io::Read;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use overhear_analysis::peaks::{Peak, TICKS_PER_SECOND};
use overhear_analysis::{Analyzer, Wanted};
use overhear_audio::Sink;
use overhear_store::Span;

use crate::clip::{Clip, Expect, Follower, Passage};
use crate::listen::{decode_span, long_enough};
use crate::view::View;
use crate::{Error, Listening, Match, Result, Searcher};

const SECOND: f64 = TICKS_PER_SECOND as f64;
/// Ticks have 32 bits.
const MAX_DAYS: f64 = 190.0;
/// Peaks are handed on after this much audio.
const BATCH_SECONDS: f64 = 4.0;
/// What is unknown is told in parts of about this length.
const UNKNOWN_TICKS: usize = 8 * TICKS_PER_SECOND as usize;
/// After this long, a jump within a track begins a new play.
const JUMP_TICKS: f64 = 8.0 * SECOND;
/// The shortest track, played fast. Other pieces on the same instrument can share less than this.
const MIN_PLAY_TICKS: f64 = 1.75 * SECOND;

/// Audio of any length.
pub enum Recording {
    /// A file.
    File(PathBuf),
    /// A pipe, in a format that needs neither seeking nor ffmpeg, such as WAV, FLAC or MP3.
    Stream(Box<dyn Read + Send + Sync>),
}

/// What a scan has to tell. Seconds count from the start of the recording.
#[derive(Debug)]
pub enum Heard {
    /// A play has ended. It has a `query_start` and a `query_end`.
    Play(Box<Match>),
    /// No track of the library was heard here so far, but another library may know the clip.
    Unknown {
        /// Where it starts.
        from_seconds: f64,
        /// Where it ends.
        to_seconds: f64,
        /// Its peaks.
        clip: Clip,
    },
    /// The recording has been searched up to here.
    Progress {
        /// How far.
        seconds: f64,
    },
}

/// The next peaks, which are all that there are before `end_tick`.
struct Batch {
    peaks: Vec<Peak>,
    end_tick: u32,
    is_last: bool,
}

/// Tells of each play soon after it ends, in constant memory, until the recording ends or
/// `on_heard` breaks. It takes a fresh searcher whenever the database changes, so tracks that are
/// indexed meanwhile are found too.
pub fn scan<E: From<Error>>(
    recording: Recording,
    span: Span,
    fresh_searcher: &dyn Fn() -> Result<Searcher, E>,
    on_heard: &mut dyn FnMut(Heard) -> ControlFlow<()>,
) -> Result<(), E> {
    let batches = start_listening(recording, span);
    let (mut follower, mut open_plays) = (Follower::new(Expect::Anything), Vec::new());
    loop {
        let searcher = fresh_searcher()?;
        while searcher.snapshot.is_current().map_err(Error::from)? {
            let batch = batches.recv().expect("the listener sends until its last batch")?;
            let is_last = batch.is_last;
            let mut news = follow(&mut follower, &searcher.view(), batch, span.from_seconds)?;
            follower.passages.drain(..).for_each(|passage| join(&mut open_plays, passage));
            let has_ended = |play: &mut Play| is_last || !play.may_go_on(&follower);
            let ended = open_plays.extract_if(.., has_ended).filter(Play::is_long_enough);
            let hits = ended.map(|play| play.hit(span.from_seconds)).collect();
            news.extend(searcher.look_up(hits)?.into_iter().map(|play| Heard::Play(play.into())));
            if news.into_iter().try_for_each(&mut *on_heard).is_break() || is_last {
                return Ok(());
            }
        }
    }
}

fn follow(
    follower: &mut Follower,
    view: &View<'_>,
    batch: Batch,
    first_second: f64,
) -> Result<Vec<Heard>> {
    let second = |tick: f64| first_second + tick / SECOND;
    follower.hear(view, batch.peaks, batch.end_tick)?;
    if batch.is_last {
        follower.finish(view, batch.end_tick)?;
    }
    let (now, mut unknown) = (follower.tick(), std::mem::take(&mut follower.unknown));
    let may_grow =
        |ticks: &mut Range<u32>| f64::from(ticks.end) == now && ticks.len() < UNKNOWN_TICKS;
    follower.unknown.extend(unknown.pop_if(|ticks| !batch.is_last && may_grow(ticks)));
    let tell = |ticks: Range<u32>| Heard::Unknown {
        from_seconds: second(ticks.start.into()),
        to_seconds: second(ticks.end.into()),
        clip: follower.clip(ticks),
    };
    let mut news = Vec::from_iter(unknown.into_iter().map(tell));
    news.push(Heard::Progress { seconds: second(follower.tick()) });
    Ok(news)
}

/// Passages of one track that follow each other, as when a DJ loops a bar or an edit skips a verse.
/// They are in order of time.
struct Play(Vec<Passage>);

impl Play {
    fn end_tick(&self) -> f64 {
        self.0.iter().map(|passage| passage.query_ticks.end).fold(0.0, f64::max)
    }

    fn is_long_enough(&self) -> bool {
        self.end_tick() - self.0[0].query_ticks.start >= MIN_PLAY_TICKS
    }

    fn may_go_on(&self, follower: &Follower) -> bool {
        let last_chance = self.end_tick() + JUMP_TICKS;
        follower.tick() < last_chance || follower.follows(self.0[0].entry, last_chance)
    }

    fn takes(&self, next: &Passage) -> bool {
        let first = &self.0[0];
        let (earlier, later) = if first.query_ticks.start < next.query_ticks.start {
            (first, next)
        } else {
            (next, first)
        };
        let starts_over = later.track_ticks.start < earlier.track_ticks.start + 2.0 * SECOND;
        let adjoins = next.query_ticks.start < self.end_tick() + JUMP_TICKS
            && first.query_ticks.start < next.query_ticks.end + JUMP_TICKS;
        first.entry == next.entry && adjoins && !starts_over
    }

    /// It has the tempo and pitch of its strongest passage.
    fn hit(&self, first_second: f64) -> crate::Hit {
        let (first, query_end) = (&self.0[0], self.end_tick());
        let strongest = self.0.iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence));
        let whole = Passage {
            query_ticks: first.query_ticks.start + first_second * SECOND
                ..query_end + first_second * SECOND,
            evidence: self.0.iter().map(|passage| passage.evidence).sum(),
            ..first.clone()
        };
        let (mut hit, steady) = (whole.hit(), strongest.unwrap_or(first).hit().details);
        (hit.details.tempo, hit.details.pitch) = (steady.tempo, steady.pitch);
        hit
    }
}

fn join(plays: &mut Vec<Play>, passage: Passage) {
    match plays.iter_mut().rev().find(|play| play.takes(&passage)) {
        Some(Play(passages)) => {
            passages.push(passage);
            passages.sort_by(|a, b| a.query_ticks.start.total_cmp(&b.query_ticks.start));
        }
        None => plays.push(Play(vec![passage])),
    }
}

/// The thread is not joined, since a pipe may never give it another byte.
fn start_listening(recording: Recording, span: Span) -> Receiver<Result<Batch>> {
    let (sender, batches) = sync_channel(16);
    std::thread::spawn(move || {
        let last = listen(recording, span, &sender);
        sender.send(last).ok();
    });
    batches
}

/// Sends every batch but the last, which it returns.
fn listen(recording: Recording, span: Span, sender: &SyncSender<Result<Batch>>) -> Result<Batch> {
    let span = span.limited_to(MAX_DAYS * 24.0 * 3600.0);
    let (mut analyzer, mut seconds, mut sent_seconds) =
        (Analyzer::new(Wanted::QUERY_PEAKS), 0.0, 0.0);
    let sink: &mut Sink<'_> = &mut |block| {
        analyzer.push(block.rate_hz, block.samples);
        seconds += block.samples.len() as f64 / f64::from(block.rate_hz);
        if seconds < sent_seconds + BATCH_SECONDS {
            return ControlFlow::Continue(());
        }
        sent_seconds = seconds;
        let end_tick = ((seconds - Analyzer::PEAK_DELAY_SECONDS) * SECOND) as u32;
        match sender.send(Ok(Batch { peaks: analyzer.take_peaks(), end_tick, is_last: false })) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    };
    match recording {
        Recording::File(path) => Listening::new(&path, span).decode(sink)?,
        Recording::Stream(stream) => {
            decode_span(|all| overhear_audio::decode_stream(stream, all), span, None, sink)?
        }
    };
    let analysis = long_enough(analyzer.finish())?;
    Ok(Batch { peaks: analysis.peaks, end_tick: (analysis.seconds * SECOND) as u32, is_last: true })
}
