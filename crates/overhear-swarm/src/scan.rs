//! A scan whose plays include those of peers' tracks, pieced together from their answers to the
//! parts of the recording that this library does not know.

use std::ops::ControlFlow;

use overhear_library::jobs::{Heard, Recording};
use overhear_library::{Library, Query, SearchOptions, Span, rounded};

use crate::{HeldMatch, Merged, Reach};

/// A track may go unheard this long within one play.
const PATIENCE_SECONDS: f64 = 30.0;
/// A recording has hundreds of parts, so a match in one alone has to be this good.
const SURE_SCORE: f64 = 0.7;

struct OpenPlay {
    play: HeldMatch,
    end_seconds: f64,
    /// Where the track runs out, so that hearing it again is a new play.
    final_seconds: f64,
    parts: usize,
}

/// What a scan has to tell.
pub enum Scanned {
    /// A play has ended.
    Play(Box<HeldMatch>),
    /// The recording has been searched up to here.
    Progress {
        /// How far.
        seconds: f64,
    },
}

/// Asks the peers for their best match.
pub type Ask<'a, E> = &'a dyn Fn(&Query) -> Result<Merged, E>;

/// One scan of one recording. `E` is its caller's error.
pub struct Scanner<'a, E> {
    library: &'a Library,
    options: &'a SearchOptions,
    ask: Option<Ask<'a, E>>,
    open: Vec<OpenPlay>,
    /// The cost of all the queries, and the peers that the least complete one reached.
    pub reach: Option<Reach>,
}

impl<'a, E: From<overhear_library::Error>> Scanner<'a, E> {
    /// Without a way to `ask`, it knows this library's tracks alone.
    pub fn new(library: &'a Library, options: &'a SearchOptions, ask: Option<Ask<'a, E>>) -> Self {
        Self { library, options, ask, open: Vec::new(), reach: None }
    }

    /// Blocks until the recording ends, or `tell` breaks or fails.
    pub fn run(
        &mut self,
        recording: Recording,
        span: Span,
        tell: &mut dyn FnMut(Scanned) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let mut tell_all = |news: Vec<Scanned>| {
            let mut flows = news.into_iter().map(&mut *tell);
            let last = flows.find(|flow| !matches!(flow, Ok(ControlFlow::Continue(()))));
            last.unwrap_or(Ok(ControlFlow::Continue(())))
        };
        let (library, options, mut flow) =
            (self.library, self.options, Ok(ControlFlow::Continue(())));
        let scanned = library.scan(recording, span, options, &mut |heard| {
            flow = self.hear(heard).and_then(&mut tell_all);
            *flow.as_ref().unwrap_or(&ControlFlow::Break(()))
        });
        // The plays that were under way count even if the recording breaks off.
        if flow?.is_continue() {
            let _: ControlFlow<()> = tell_all(self.ended(f64::INFINITY))?;
        }
        Ok(scanned?)
    }

    fn hear(&mut self, heard: Heard) -> Result<Vec<Scanned>, E> {
        Ok(match heard {
            Heard::Play(play) => vec![Scanned::Play(Box::new((*play).into()))],
            Heard::Progress { seconds } => {
                let mut news = self.ended(seconds);
                news.push(Scanned::Progress { seconds });
                news
            }
            Heard::Unknown { from_seconds, to_seconds, clip } => {
                let query = Query::Find(clip);
                // The scan itself will follow a track of this library back to here.
                if let Some(ask) = self.ask
                    && self.library.search(&query, self.options)?.is_empty()
                {
                    let Merged { mut matches, peers } = ask(&query)?;
                    self.add_cost(peers);
                    if let Some(found) = matches.pop() {
                        self.add(found, (from_seconds, to_seconds));
                    }
                }
                Vec::new()
            }
        })
    }

    /// Takes the peers' plays that are over by this second of the recording.
    fn ended(&mut self, seconds: f64) -> Vec<Scanned> {
        let ended = self.open.extract_if(.., |open| open.end_seconds + PATIENCE_SECONDS < seconds);
        let closed = |mut open: OpenPlay| {
            open.play.matched.details.query_end = Some(rounded(open.end_seconds, 2));
            Scanned::Play(open.play.into())
        };
        ended.filter(|open| open.parts > 1 || open.play.score >= SURE_SCORE).map(closed).collect()
    }

    fn add(&mut self, mut play: HeldMatch, (from_seconds, to_seconds): (f64, f64)) {
        let start = play.details.start.unwrap_or_default();
        let tempo = play.details.tempo.unwrap_or(1.0).clamp(0.5, 2.0);
        let final_seconds = from_seconds + (play.track.duration - start) / tempo;
        let start_seconds = (from_seconds - start / tempo).clamp(from_seconds, to_seconds);
        let end_seconds = final_seconds.clamp(start_seconds, to_seconds);
        let goes_on = |open: &&mut OpenPlay| {
            let is_same = open.play.holders.iter().any(|holder| play.holders.contains(holder));
            let starts_over = start < PATIENCE_SECONDS
                && open.final_seconds < to_seconds
                && final_seconds > open.final_seconds + 2.0;
            is_same && open.play.track.duration == play.track.duration && !starts_over
        };
        match self.open.iter_mut().rev().find(goes_on) {
            Some(open) => {
                (open.end_seconds, open.final_seconds) = (end_seconds, final_seconds);
                open.play.matched.score = open.play.score.max(play.score);
                open.parts += 1;
            }
            None => {
                play.matched.details.start = Some(start.max(0.0));
                play.matched.details.query_start = Some(rounded(start_seconds, 2));
                self.open.push(OpenPlay { play, end_seconds, final_seconds, parts: 1 });
            }
        }
    }

    fn add_cost(&mut self, new: Reach) {
        self.reach = Some(match self.reach.take() {
            None => new,
            Some(old) => Reach {
                bytes: old.bytes + new.bytes,
                messages: old.messages + new.messages,
                seconds: old.seconds + new.seconds,
                ..if (old.complete, old.replied) < (new.complete, new.replied) { old } else { new }
            },
        });
    }
}
