//! The plays of peers' tracks, pieced together from their answers to the unknown parts of a recording.

use anyhow::Result;
use overhear_library::search::clip::Clip;
use overhear_library::{Library, Query, SearchOptions};
use overhear_node::swarm::{HeldMatch, Reach};

use crate::commands::peers::Asker;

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

pub struct RemotePlays<'a> {
    asker: &'a Asker,
    open: Vec<OpenPlay>,
    /// The cost of all the queries, and the peers that the least complete one reached.
    pub reach: Option<Reach>,
}

impl<'a> RemotePlays<'a> {
    pub fn new(asker: &'a Asker) -> Self {
        Self { asker, open: Vec::new(), reach: None }
    }

    pub fn ask(
        &mut self,
        library: &Library,
        options: &SearchOptions,
        seconds: (f64, f64),
        clip: Clip,
    ) -> Result<()> {
        let query = Query::Find(clip);
        // The scan itself will follow a track of this library back to here.
        if !library.search(&query, options)?.is_empty() {
            return Ok(());
        }
        let mut answer = self.asker.ask(library, &query, &[], 1)?;
        self.add_cost(answer.peers);
        if let Some(found) = answer.matches.pop() {
            self.add(found, seconds);
        }
        Ok(())
    }

    /// Takes the plays that are over by this second of the recording.
    pub fn ended(&mut self, seconds: f64) -> impl Iterator<Item = HeldMatch> {
        let ended =
            self.open.extract_if(.., move |open| open.end_seconds + PATIENCE_SECONDS < seconds);
        ended.filter(|open| open.parts > 1 || open.play.score >= SURE_SCORE).map(|mut open| {
            open.play.matched.details.query_end = Some(hundredths(open.end_seconds));
            open.play
        })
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
                play.matched.details.query_start = Some(hundredths(start_seconds));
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

fn hundredths(seconds: f64) -> f64 {
    (seconds * 100.0).round() / 100.0
}
