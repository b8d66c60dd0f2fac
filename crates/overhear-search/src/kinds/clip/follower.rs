//! Finds every passage of a known track in a recording of any length, in bounded memory.
//!
//! Each window is searched like a clip. A match starts a [`Trace`], which follows the track
//! backwards and then forwards for as long as it is heard.

use std::collections::HashSet;
use std::ops::Range;

use overhear_analysis::evidence_map::Spectrogram;
use overhear_analysis::peaks::Peak;
use overhear_control::Control;
use overhear_store::segment::Column;

use super::faint::FaintFollower;
use super::parameters::*;
use super::passage::{Passage, TracedPassage};
use super::query::Clip;
use super::score::threshold;
use super::stage::{VerifiedCandidate, search_window};
use super::trace::Trace;
use super::window::{QueryWindow, peaks_during};
use crate::Result;
use crate::view::View;

/// How the recording may differ from the tracks.
#[derive(Clone, Copy, PartialEq)]
pub enum Distortion {
    /// Only by its codec.
    Codec,
    /// Also by a moderate change of tempo and pitch.
    Speed,
    /// Also by noise and by what a DJ does, for which some windows are searched.
    Moderate,
    /// Also by the greatest changes that `find` allows for.
    Any,
}

/// The passages in a whole recording with these peaks, in order of time.
pub fn find_passages(
    view: &View<'_>,
    distortion: Distortion,
    peaks: Vec<Peak>,
    control: &Control,
) -> Result<Vec<TracedPassage>> {
    let end_tick = peaks.last().map_or(0, |last| last.tick + 1);
    let mut follower = Follower::new(distortion, control.clone());
    follower.push(view, peaks, end_tick)?;
    follower.finish(view, end_tick)?;
    let mut passages = follower.take_passages();
    passages.sort_by(|a, b| a.passage.query_ticks.start.total_cmp(&b.passage.query_ticks.start));
    Ok(passages)
}

/// How much more evidence than a clip a passage needs.
fn margin_for(passage: &Passage) -> f32 {
    let margin = if passage.is_whole { WHOLE_PASSAGE_MARGIN } else { PASSAGE_MARGIN };
    margin + if passage.cents.abs() > MIN_TRANSPOSED_CENTS { TRANSPOSED_MARGIN } else { 0.0 }
}

/// The entries of the view's short tracks, in rising order.
fn jingles(view: &View<'_>) -> Vec<u64> {
    let slots = view.segments().iter().flat_map(|segment| segment.slots());
    let short =
        slots.filter(|slot| slot.ticks <= MAX_JINGLE_TICKS && view.allows_entry(slot.entry));
    let mut entries = Vec::from_iter(short.map(|slot| slot.entry));
    entries.sort_unstable();
    entries
}

/// The state of one pass through a recording.
pub struct Follower {
    distortion: Distortion,
    control: Control,
    /// The recording's recent peaks, in order of time.
    peaks: Vec<Peak>,
    /// Where the next window starts.
    next_tick: u32,
    /// The entries of the library's short tracks, in rising order.
    jingles: Vec<u64>,
    /// Whether the window before the latest was filled by one clear track.
    was_clear: bool,
    /// How many windows in a row have been unknown before the latest.
    unknown_windows: usize,
    /// Counts the windows that had a turn at the costly stages.
    turn: usize,
    active: Vec<Trace>,
    faint: FaintFollower,
    /// The traces that gave a passage, kept for as long as a new trace may reach back to them.
    finished: Vec<Trace>,
    /// The passages that have not been taken yet.
    passages: Vec<TracedPassage>,
    /// The stretches in which no track was recognised, and which have not been taken yet.
    unknown: Vec<Range<u32>>,
}

impl Follower {
    pub fn new(distortion: Distortion, control: Control) -> Self {
        Self {
            distortion,
            control,
            peaks: Vec::new(),
            next_tick: 0,
            jingles: Vec::new(),
            was_clear: false,
            unknown_windows: 0,
            turn: 0,
            active: Vec::new(),
            faint: FaintFollower::default(),
            finished: Vec::new(),
            passages: Vec::new(),
            unknown: Vec::new(),
        }
    }

    /// Takes the next frames of the spectrogram, before their peaks. Without them, faint music is missed.
    pub fn push_frames(&mut self, frames: Spectrogram) {
        self.faint.push(frames);
    }

    /// Takes the next peaks, which are all that there are before `end_tick`.
    pub fn push(&mut self, view: &View<'_>, peaks: Vec<Peak>, end_tick: u32) -> Result<()> {
        // Old peaks are dropped only once there are many, since that moves all the others.
        let oldest_tick = self.next_tick.saturating_sub(HISTORY_TICKS);
        if self.peaks.first().is_some_and(|first| first.tick + HISTORY_TICKS < oldest_tick) {
            self.peaks.retain(|peak| peak.tick >= oldest_tick);
        }
        self.peaks.extend(peaks);
        if matches!(self.distortion, Distortion::Moderate | Distortion::Any) {
            self.jingles = jingles(view);
        }
        while self.next_tick + FOLLOW_WINDOW_TICKS <= end_tick {
            self.advance(view, self.next_tick..self.next_tick + FOLLOW_WINDOW_TICKS)?;
        }
        Ok(())
    }

    /// Ends the recording at `end_tick`, and with it every trace.
    pub fn finish(&mut self, view: &View<'_>, end_tick: u32) -> Result<()> {
        if self.next_tick < end_tick {
            self.advance(view, self.next_tick..end_tick)?;
        }
        self.finish_traces(view, |_| true)?;
        let faint = self.faint.finish(view);
        self.keep(view, faint)?;
        for TracedPassage { passage, .. } in &mut self.passages {
            let excess = (passage.query_ticks.end - f64::from(end_tick)).max(0.0);
            passage.query_ticks.end -= excess;
            passage.track_ticks.end -= excess;
            passage.is_whole &= excess < 2.0 * UNSURE_EDGE_TICKS;
        }
        Ok(())
    }

    /// Takes the passages that have ended.
    pub fn take_passages(&mut self) -> Vec<TracedPassage> {
        std::mem::take(&mut self.passages)
    }

    /// Takes the stretches in which no track has been recognised so far. One that may still grow is
    /// left until it has `min_ticks`.
    pub fn take_unknown(&mut self, min_ticks: usize) -> Vec<Range<u32>> {
        let mut unknown = std::mem::take(&mut self.unknown);
        let growing = unknown.pop_if(|last| last.end == self.next_tick && last.len() < min_ticks);
        self.unknown.extend(growing);
        unknown
    }

    /// A recent stretch as a clip, whose ticks count from the stretch's start.
    pub fn clip(&self, ticks: &Range<u32>) -> Clip {
        let peaks = peaks_during(&self.peaks, ticks).iter();
        Vec::from_iter(peaks.map(|peak| Peak { tick: peak.tick - ticks.start, ..*peak })).into()
    }

    /// How far the recording has been searched.
    pub fn searched_tick(&self) -> f64 {
        self.next_tick.into()
    }

    /// Whether this track is being followed, and was recognised before `tick`.
    pub fn is_following(&self, entry: u64, tick: f64) -> bool {
        self.active.iter().any(|trace| trace.entry == entry && trace.recognised_tick < tick)
            || self.faint.entry() == Some(entry)
    }

    /// Whether a track was heard in the latest window.
    fn is_recognised(&self) -> bool {
        self.active.iter().any(|trace| trace.latest.evidence > RECOGNISED_EVIDENCE)
    }

    /// Whether the latest window is unknown, and one of those that get the costly stages.
    fn is_worth_a_costly_search(&self) -> bool {
        !self.is_recognised()
            && (self.unknown_windows < EAGER_WINDOWS || self.unknown_windows.is_multiple_of(2))
    }

    /// Whether it was heard so clearly that no other track can be playing with it.
    fn is_clear(&self, window: &QueryWindow<'_>) -> bool {
        let fills_it =
            |trace: &Trace| trace.latest.heard_share > CLEAR_SHARE && trace.spans(&window.ticks);
        self.is_recognised() && self.active.iter().any(fills_it)
    }

    /// Searches the next window.
    fn advance(&mut self, view: &View<'_>, ticks: Range<u32>) -> Result<()> {
        self.control.check()?;
        self.next_tick = ticks.end;
        // The window borrows the peaks while the traces change.
        let peaks = std::mem::take(&mut self.peaks);
        let window = QueryWindow::new(&peaks, ticks.clone());
        // A track that has been removed from the library loses its trace.
        self.active.retain_mut(|trace| {
            view.stored(trace.entry).map(|track| trace.advance(track, &window)).is_some()
        });
        self.search(view, &peaks, &window);
        let is_unknown = !self.is_recognised();
        let may_search = self.is_worth_a_costly_search();
        let faint = self.faint.advance(view, (&ticks, window.peaks), may_search, &self.control)?;
        self.unknown_windows = if is_unknown { self.unknown_windows + 1 } else { 0 };
        self.keep(view, faint)?;
        self.peaks = peaks;

        if is_unknown && !self.faint.is_heard() {
            match self.unknown.last_mut().filter(|last| last.end == ticks.start) {
                Some(last) => last.end = ticks.end,
                None => self.unknown.push(ticks),
            }
        }
        let now = self.searched_tick();
        let max_gap = if self.is_recognised() { MAX_REPLACED_TICKS } else { MAX_UNHEARD_TICKS };
        self.finish_traces(view, |trace| {
            let is_lost = trace.is_missing_peaks() && trace.last_heard_tick + max_gap < now;
            is_lost || trace.track_end_tick() < now
        })?;
        self.finished.retain(|trace| trace.last_heard_tick + f64::from(HISTORY_TICKS) > now);
        Ok(())
    }

    /// Runs as many stages on a window as it needs.
    fn search(&mut self, view: &View<'_>, peaks: &[Peak], window: &QueryWindow<'_>) {
        if !self.is_clear(window) {
            self.start_traces(view, peaks, window, &UNCHANGED);
        }
        if self.distortion == Distortion::Codec {
            return;
        }
        if !self.is_clear(window) {
            self.start_traces(view, peaks, window, &WARPED);
        }
        let is_clear = self.is_clear(window);
        if !(std::mem::replace(&mut self.was_clear, is_clear) && is_clear
            || self.jingles.is_empty())
        {
            let ticks = window.ticks.start.saturating_sub(JINGLE_OVERLAP_TICKS)..window.ticks.end;
            let jingles = std::mem::take(&mut self.jingles);
            let only_jingles = View { only: Some(&jingles), ..*view };
            let found =
                search_window(&only_jingles, &QueryWindow::new(peaks, ticks), &JINGLE_STAGE);
            self.start_traces_at(found, view, peaks, window);
            self.jingles = jingles;
        }
        if self.distortion != Distortion::Speed && self.is_worth_a_costly_search() {
            self.turn += 1;
            for stage in COSTLY_TURNS[self.turn % COSTLY_TURNS.len()] {
                self.start_traces(view, peaks, window, stage);
            }
        }
        for stage in &FAR_STAGES {
            if self.distortion == Distortion::Any && !self.is_recognised() {
                self.start_traces(view, peaks, window, stage);
            }
        }
    }

    /// Starts a trace for each match of one stage that no active trace accounts for.
    fn start_traces(
        &mut self,
        view: &View<'_>,
        peaks: &[Peak],
        window: &QueryWindow<'_>,
        stage: &Stage,
    ) {
        self.start_traces_at(search_window(view, window, stage), view, peaks, window);
    }

    fn start_traces_at(
        &mut self,
        candidates: Vec<VerifiedCandidate<'_>>,
        view: &View<'_>,
        peaks: &[Peak],
        window: &QueryWindow<'_>,
    ) {
        let threshold = threshold(view);
        for candidate in candidates {
            let verification = candidate.verification;
            let accounts_for_it = |trace: &Trace| {
                trace.entry == candidate.track.entry()
                    && trace.overlaps(verification.mapping)
                    && (RIVAL_FACTOR * trace.latest.evidence + RIVAL_MARGIN > verification.evidence
                        || trace.leads_to(verification.mapping))
            };
            if verification.passes(threshold)
                && self.active.len() < MAX_TRACES
                && !self.active.iter().any(accounts_for_it)
            {
                let history = window.ticks.start.saturating_sub(HISTORY_TICKS)..window.ticks.start;
                let earlier = history
                    .step_by(FOLLOW_WINDOW_TICKS as usize)
                    .rev()
                    .map(|start| QueryWindow::new(peaks, start..start + FOLLOW_WINDOW_TICKS));
                self.active.push(Trace::new(candidate, window, earlier));
            }
        }
    }

    /// Keeps a passage. Its track's peaks were read without their checksum, and no result may rest on
    /// corrupt data.
    fn keep(&mut self, view: &View<'_>, traced: Option<TracedPassage>) -> Result<()> {
        let track = traced.as_ref().and_then(|traced| view.stored(traced.entry));
        track.map(|track| track.checked(Column::Peaks)).transpose()?;
        self.passages.extend(traced);
        Ok(())
    }

    /// Turns the traces that have ended into passages. The strongest goes first, and so has the
    /// first claim on the recording's peaks.
    fn finish_traces(&mut self, view: &View<'_>, has_ended: impl Fn(&Trace) -> bool) -> Result<()> {
        self.active.sort_by(|a, b| b.evidence().total_cmp(&a.evidence()));
        while let Some(index) = self.active.iter().position(&has_ended) {
            let mut trace = self.active.remove(index);
            let rivals = self.finished.iter().chain(&self.active[..index]);
            let overlapping = rivals.filter(|rival| rival.last_heard_tick > trace.first_tick());
            let explained: HashSet<_> = overlapping.flat_map(Trace::explained_peaks).collect();
            if let Some(traced) = trace.finish(&explained)
                && traced.passage.evidence >= threshold(view) + margin_for(&traced.passage)
            {
                self.keep(view, Some(traced))?;
                self.finished.push(trace);
            }
        }
        Ok(())
    }
}
