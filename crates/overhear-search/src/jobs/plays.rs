//! Assembles passages into plays, for this library's tracks and for peers' tracks alike.
//!
//! A play is one or more passages of a track that follow each other, as when a DJ loops a bar or an
//! edit skips a verse. A local track's passages come from following it through the recording. A
//! peer's track has one for each part of the recording that the peer recognised.

use std::ops::Range;

use overhear_store::Track;
use overhear_store::json::rounded;

use crate::kinds::clip::parameters::SECOND;
use crate::kinds::clip::passage::Passage;
use crate::kinds::clip::score::{details, evidence_of, score_of, seconds_of};
use crate::matches::shown_score;
use crate::{Details, Match, Result};

// The parameters. No measurement is on record for them.

/// A shorter play is dropped, unless it is of a whole track. Other pieces on the same instrument can
/// share this much with a track.
const MIN_PLAY_TICKS: f64 = 1.75 * SECOND;
/// The longest gap between the passages of a local play. Longer stretches in which the track goes
/// on unheard lie within a passage.
const MAX_LOCAL_GAP_TICKS: f64 = 8.0 * SECOND;
/// The longest gap between the passages of a peer's play. It has to bridge those stretches too.
const MAX_PEER_GAP_TICKS: f64 = 30.0 * SECOND;
/// Two places in a track that are this close count as the same, when a restart is looked for.
const RESTART_TOLERANCE_TICKS: f64 = 2.0 * SECOND;
/// A recording has hundreds of parts, so a peer's play of a single part needs this score.
const MIN_SINGLE_PART_SCORE: f64 = 0.7;
/// A peer's tempo is clamped to this range, since a peer may send any number.
const PEER_TEMPI: Range<f64> = 0.5..2.0;

/// What a scan gives for each play: a [`Match`], and anything that the caller keeps with it, such as
/// the peers that hold the track.
pub trait PlayedTrack: From<Match> {
    /// The match.
    fn matched(&self) -> &Match;
    /// The match, whose score and details the scan replaces with those of the whole play.
    fn matched_mut(&mut self) -> &mut Match;
    /// Whether two matches from peers name the same track.
    fn is_same_track(&self, other: &Self) -> bool;
}

impl PlayedTrack for Match {
    fn matched(&self) -> &Match {
        self
    }

    fn matched_mut(&mut self) -> &mut Match {
        self
    }

    fn is_same_track(&self, other: &Self) -> bool {
        self.track == other.track
    }
}

/// Whose track is playing.
enum PlaySource<T> {
    /// This library's, by its entry.
    Local(u64),
    /// A peer's, by the first match that named it.
    Peer(T),
}

struct OpenPlay<T> {
    source: PlaySource<T>,
    /// In order of their start. Never empty.
    passages: Vec<Passage>,
}

/// The plays that are under way.
pub struct PlayAssembler<T> {
    open: Vec<OpenPlay<T>>,
    /// The time in the recording at which the scan began, and from which passages' ticks count.
    offset_ticks: f64,
}

impl<T: PlayedTrack> PlayAssembler<T> {
    pub fn new(offset_seconds: f64) -> Self {
        Self { open: Vec::new(), offset_ticks: offset_seconds * SECOND }
    }

    /// Adds a passage of this library's track.
    pub fn add_local(&mut self, entry: u64, passage: Passage) {
        self.add(PlaySource::Local(entry), passage);
    }

    /// Adds a peer's match for a clip that was cut from the recording at `ticks`.
    pub fn add_from_peer(&mut self, found: T, ticks: Range<f64>) {
        let passage = passage_of(found.matched(), ticks);
        self.add(PlaySource::Peer(found), passage);
    }

    fn add(&mut self, source: PlaySource<T>, passage: Passage) {
        let latest_first = self.open.iter_mut().rev();
        let mut same_track = latest_first.filter(|play| play.has_source(&source));
        match same_track.find(|play| play.adjoins(&passage) && !play.is_restarted_by(&passage)) {
            Some(OpenPlay { passages, .. }) => {
                passages.push(passage);
                passages.sort_by(|a, b| a.query_ticks.start.total_cmp(&b.query_ticks.start));
            }
            None => self.open.push(OpenPlay { source, passages: vec![passage] }),
        }
    }

    /// Takes the plays that nothing can continue, now that the recording has been searched up to
    /// `searched_tick`. `is_following(entry, tick)` tells whether a passage of that track, begun
    /// before that tick, may still come. `track_of` looks an entry up.
    pub fn take_ended(
        &mut self,
        searched_tick: f64,
        is_following: &dyn Fn(u64, f64) -> bool,
        track_of: &dyn Fn(u64) -> Result<Option<Track>>,
    ) -> Result<Vec<T>> {
        let has_ended = |play: &mut OpenPlay<T>| {
            let deadline = play.end_tick() + play.max_gap_ticks();
            let is_pending =
                matches!(play.source, PlaySource::Local(entry) if is_following(entry, deadline));
            searched_tick >= deadline && !is_pending
        };
        let ended = self.open.extract_if(.., has_ended).filter(OpenPlay::is_credible);
        ended.filter_map(|play| play.finish(track_of, self.offset_ticks).transpose()).collect()
    }
}

impl<T: PlayedTrack> OpenPlay<T> {
    fn start_tick(&self) -> f64 {
        self.passages[0].query_ticks.start
    }

    fn end_tick(&self) -> f64 {
        self.passages.iter().map(|passage| passage.query_ticks.end).fold(0.0, f64::max)
    }

    fn max_gap_ticks(&self) -> f64 {
        match self.source {
            PlaySource::Local(_) => MAX_LOCAL_GAP_TICKS,
            PlaySource::Peer(_) => MAX_PEER_GAP_TICKS,
        }
    }

    fn has_source(&self, source: &PlaySource<T>) -> bool {
        match (&self.source, source) {
            (PlaySource::Local(a), PlaySource::Local(b)) => a == b,
            (PlaySource::Peer(a), PlaySource::Peer(b)) => a.is_same_track(b),
            _ => false,
        }
    }

    fn adjoins(&self, passage: &Passage) -> bool {
        passage.query_ticks.start < self.end_tick() + self.max_gap_ticks()
            && self.start_tick() < passage.query_ticks.end + self.max_gap_ticks()
    }

    /// Whether `passage` plays the track anew, and so is not part of this play.
    fn is_restarted_by(&self, passage: &Passage) -> bool {
        match &self.source {
            // It goes back to where the play began.
            PlaySource::Local(_) => {
                let first = &self.passages[0];
                let (earlier, later) = match first.query_ticks.start < passage.query_ticks.start {
                    true => (first, passage),
                    false => (passage, first),
                };
                // Peaks and the evidence map may each give a passage of the same moments.
                let is_at_once = later.query_ticks.start.midpoint(later.query_ticks.end)
                    < earlier.query_ticks.end
                    || earlier.query_ticks.start.midpoint(earlier.query_ticks.end)
                        > later.query_ticks.start;
                !is_at_once
                    && later.track_ticks.start < earlier.track_ticks.start + RESTART_TOLERANCE_TICKS
            }
            // A peer may place a clip at any repeat within the track, so going back proves nothing.
            // The track must also have run out, and now be near its beginning.
            PlaySource::Peer(found) => {
                let track = &found.matched().track;
                let ran_out = track_end_tick(&self.passages[self.passages.len() - 1], track);
                passage.track_ticks.start < MAX_PEER_GAP_TICKS
                    && ran_out < passage.query_ticks.end
                    && track_end_tick(passage, track) > ran_out + RESTART_TOLERANCE_TICKS
            }
        }
    }

    /// A local passage has already passed a higher threshold than a clip must. A peer's has not.
    fn is_credible(&self) -> bool {
        let has_evidence = match (&self.source, &self.passages[..]) {
            (PlaySource::Peer(_), [only]) => only.evidence >= evidence_of(MIN_SINGLE_PART_SCORE),
            _ => true,
        };
        has_evidence && (self.is_whole() || self.end_tick() - self.start_tick() >= MIN_PLAY_TICKS)
    }

    fn is_whole(&self) -> bool {
        self.passages.iter().any(|passage| passage.is_whole)
    }

    /// The share of a track of this length that its passages hold. A loop counts once.
    fn heard_share(&self, track_seconds: f64) -> f64 {
        let mut stretches = Vec::from_iter(self.passages.iter().map(|it| it.track_ticks.clone()));
        stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
        let (mut heard, mut reached) = (0.0, 0.0_f64);
        for stretch in stretches {
            heard += (stretch.end - stretch.start.max(reached)).max(0.0);
            reached = reached.max(stretch.end);
        }
        heard -= self.passages.iter().map(|it| it.replaced_ticks).sum::<f64>();
        let share = rounded((heard / SECOND / track_seconds).clamp(0.0, 1.0), 3);
        if self.is_whole() { 1.0 } else { share }
    }

    /// The play as a match, unless its track has been removed from the library. It has the evidence
    /// of all its passages, and the tempo and pitch of the strongest.
    fn finish(
        self,
        track_of: &dyn Fn(u64) -> Result<Option<Track>>,
        offset_ticks: f64,
    ) -> Result<Option<T>> {
        let first = &self.passages[0];
        let strongest = self.passages.iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence));
        let strongest = strongest.unwrap_or(first);
        let score = shown_score(score_of(self.passages.iter().map(|it| it.evidence).sum()));
        let details = Details {
            query_start: Some(seconds_of(self.start_tick() + offset_ticks)),
            query_end: Some(seconds_of(self.end_tick() + offset_ticks)),
            ..details(first.track_ticks.start, strongest.tempo(), strongest.cents)
        };
        Ok(match self.source {
            PlaySource::Local(entry) => track_of(entry)?.map(|track| {
                let (whole, heard) =
                    (Some(self.is_whole()), Some(self.heard_share(track.duration)));
                Match { track, score, details: Details { whole, heard, ..details } }.into()
            }),
            PlaySource::Peer(mut found) => {
                found.matched_mut().score = score;
                found.matched_mut().details = details;
                Some(found)
            }
        })
    }
}

/// The part of a clip at `ticks` in which the matched track plays. The track may start or end in it.
fn passage_of(Match { track, score, details }: &Match, ticks: Range<f64>) -> Passage {
    let tempo = details.tempo.unwrap_or(1.0).clamp(PEER_TEMPI.start, PEER_TEMPI.end);
    // It is negative if the clip begins before the track does.
    let track_tick = details.start.unwrap_or_default() * SECOND;
    let start = (ticks.start - track_tick / tempo).max(ticks.start).min(ticks.end);
    let end = ticks.start + (track.duration * SECOND - track_tick) / tempo;
    let end = end.max(start).min(ticks.end);
    let track_start = track_tick.max(0.0);
    Passage {
        query_ticks: start..end,
        track_ticks: track_start..track_start + (end - start) * tempo,
        cents: (details.pitch.unwrap_or_default() * 100.0) as f32,
        evidence: evidence_of(*score),
        replaced_ticks: 0.0,
        is_whole: false,
    }
}

/// The tick of the recording at which the track would end, if it went on from this passage.
fn track_end_tick(passage: &Passage, track: &Track) -> f64 {
    passage.query_ticks.end + (track.duration * SECOND - passage.track_ticks.end) / passage.tempo()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCORE: f64 = 0.6;

    fn track() -> Track {
        Track { duration: 100.0, ..Track::default() }
    }

    fn take_ended(assembler: &mut PlayAssembler<Match>, second: f64) -> Vec<Match> {
        assembler.take_ended(second * SECOND, &|_, _| false, &|_| Ok(Some(track()))).unwrap()
    }

    /// Each part is 8 s long, and is given as its start in the recording and in the track.
    fn local(parts: &[(f64, f64)]) -> PlayAssembler<Match> {
        let mut assembler = PlayAssembler::new(0.0);
        for &(in_recording, in_track) in parts {
            let passage = Passage {
                query_ticks: eight_seconds(in_recording),
                track_ticks: eight_seconds(in_track),
                cents: 0.0,
                evidence: evidence_of(SCORE),
                replaced_ticks: 0.0,
                is_whole: false,
            };
            assembler.add_local(1, passage);
        }
        assembler
    }

    fn from_peer(parts: &[(f64, f64)], score: f64) -> PlayAssembler<Match> {
        let mut assembler = PlayAssembler::new(0.0);
        for &(in_recording, in_track) in parts {
            let details = details(in_track * SECOND, 1.0, 0.0);
            let found = Match { track: track(), score, details };
            assembler.add_from_peer(found, eight_seconds(in_recording));
        }
        assembler
    }

    fn eight_seconds(start: f64) -> Range<f64> {
        start * SECOND..(start + 8.0) * SECOND
    }

    /// Each play's start and end in the recording.
    fn spans(mut assembler: PlayAssembler<Match>) -> Vec<(f64, f64)> {
        let span = |it: Match| (it.details.query_start.unwrap(), it.details.query_end.unwrap());
        take_ended(&mut assembler, f64::INFINITY).into_iter().map(span).collect()
    }

    #[test]
    fn the_same_passages_give_the_same_play_whoever_holds_the_track() {
        // The third part loops back, and the fourth skips ahead.
        let parts = [(16.0, 40.0), (24.0, 48.0), (32.0, 44.0), (40.0, 80.0)];
        let [local, from_peer] = [local(&parts), from_peer(&parts, SCORE)].map(|mut assembler| {
            assert!(take_ended(&mut assembler, 50.0).is_empty());
            let plays = take_ended(&mut assembler, 100.0);
            Vec::from_iter(plays.into_iter().map(|play| (play.score, play.details)))
        });
        let span = Details {
            query_start: Some(16.0),
            query_end: Some(48.0),
            ..details(40.0 * SECOND, 1.0, 0.0)
        };
        // Four times the evidence of a score of 0.6, which is 37.5, gives 150 / 175.
        assert_eq!(from_peer, [(0.8571, span.clone())]);
        // Only a local track's peaks tell how much of it was heard.
        assert_eq!(local, [(0.8571, Details { whole: Some(false), heard: Some(0.24), ..span })]);
    }

    #[test]
    fn a_track_that_is_played_again_is_a_new_play() {
        let parts = [(0.0, 84.0), (8.0, 92.0), (16.0, 0.0), (24.0, 8.0)];
        assert_eq!(spans(local(&parts)), [(0.0, 16.0), (16.0, 32.0)]);
        assert_eq!(spans(from_peer(&parts, SCORE)), [(0.0, 16.0), (16.0, 32.0)]);
    }

    #[test]
    fn a_peers_play_survives_talk_and_a_clip_that_is_placed_at_an_earlier_repeat() {
        let parts = [(0.0, 20.0), (8.0, 4.0), (40.0, 60.0)];
        assert_eq!(spans(from_peer(&parts, SCORE)), [(0.0, 48.0)]);
    }

    #[test]
    fn a_single_part_from_a_peer_needs_a_high_score_and_is_cut_to_the_track() {
        assert_eq!(spans(from_peer(&[(0.0, 20.0)], SCORE)), []);
        assert_eq!(spans(from_peer(&[(0.0, -3.0)], 0.7)), [(3.0, 8.0)]);
        assert_eq!(spans(from_peer(&[(0.0, 95.0)], 1.0)), [(0.0, 5.0)]);
        for absurd_start in [-1e300, 1e300] {
            assert_eq!(spans(from_peer(&[(0.0, absurd_start)], 1.0)), []);
        }
    }
}
