//! Finds every passage of a known track in a recording of any length, in bounded memory.
//!
//! Each window is searched like a clip. A match starts a [`Trace`], which follows the track
//! backwards and then forwards for as long as it is heard.

use std::collections::HashSet;
use std::ops::Range;

use overhear_analysis::peaks::Peak;
use overhear_control::Control;
use overhear_store::segment::Column;

use super::parameters::{
    CLEAR_SHARE, FAR_STAGES, FOLLOW_WINDOW_TICKS, HISTORY_TICKS, MAX_REPLACED_TICKS, MAX_TRACES,
    MAX_UNHEARD_TICKS, NOISY, PASSAGE_MARGIN, RECOGNISED_EVIDENCE, RIVAL_FACTOR, RIVAL_MARGIN,
    Stage, UNCHANGED, WARPED, WARPED_AND_NOISY,
};
use super::passage::TracedPassage;
use super::query::Clip;
use super::score::threshold;
use super::stage::search_window;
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
    /// Also by noise.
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

/// The state of one pass through a recording.
pub struct Follower {
    distortion: Distortion,
    control: Control,
    /// The recording's recent peaks, in order of time.
    peaks: Vec<Peak>,
    /// Where the next window starts.
    next_tick: u32,
    active: Vec<Trace>,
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
            active: Vec::new(),
            finished: Vec::new(),
            passages: Vec::new(),
            unknown: Vec::new(),
        }
    }

    /// Takes the next peaks, which are all that there are before `end_tick`.
    pub fn push(&mut self, view: &View<'_>, peaks: Vec<Peak>, end_tick: u32) -> Result<()> {
        // Old peaks are dropped only once there are many, since that moves all the others.
        let oldest_tick = self.next_tick.saturating_sub(HISTORY_TICKS);
        if self.peaks.first().is_some_and(|first| first.tick + HISTORY_TICKS < oldest_tick) {
            self.peaks.retain(|peak| peak.tick >= oldest_tick);
        }
        self.peaks.extend(peaks);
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
        for TracedPassage { passage, .. } in &mut self.passages {
            let excess = (passage.query_ticks.end - f64::from(end_tick)).max(0.0);
            passage.query_ticks.end -= excess;
            passage.track_ticks.end -= excess;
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
    }

    /// Whether a track was heard in the latest window.
    fn is_recognised(&self) -> bool {
        self.active.iter().any(|trace| trace.latest.evidence > RECOGNISED_EVIDENCE)
    }

    /// Whether it was heard so clearly that no other track can be playing with it.
    fn is_clear(&self) -> bool {
        self.is_recognised() && self.active.iter().any(|t| t.latest.heard_share > CLEAR_SHARE)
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
        self.peaks = peaks;

        if !self.is_recognised() {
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
        if !self.is_clear() {
            self.start_traces(view, peaks, window, &UNCHANGED);
        }
        if self.distortion == Distortion::Codec {
            return;
        }
        if !self.is_clear() {
            self.start_traces(view, peaks, window, &WARPED);
        }
        if self.distortion != Distortion::Speed && !self.is_recognised() {
            // Each costly stage runs on one window in four. A track that it finds late is still
            // followed back to its start.
            match window.ticks.start / FOLLOW_WINDOW_TICKS % 4 {
                2 => self.start_traces(view, peaks, window, &NOISY),
                3 => self.start_traces(view, peaks, window, &WARPED_AND_NOISY),
                _ => {}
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
        let threshold = threshold(view);
        for candidate in search_window(view, window, stage) {
            let verification = candidate.verification;
            let accounts_for_it = |trace: &Trace| {
                trace.entry == candidate.track.entry()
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
                && traced.passage.evidence >= threshold(view) + PASSAGE_MARGIN
            {
                // The trace read the peaks without their checksum, and no result may rest on corrupt data.
                view.stored(traced.entry).map(|track| track.checked(Column::Peaks)).transpose()?;
                self.passages.push(traced);
                self.finished.push(trace);
            }
        }
        Ok(())
    }
}
