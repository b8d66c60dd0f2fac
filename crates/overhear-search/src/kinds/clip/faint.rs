//! Follows music that is too faint for its peaks to be picked, as under talk.
//!
//! The dense stage finds it, and its evidence is the map's value at each of the track's peaks. So it
//! must play at its own tempo and pitch.

use std::collections::VecDeque;
use std::ops::Range;

use overhear_analysis::evidence_map::{EvidenceMap, FRAME_TICKS, Spectrogram};
use overhear_analysis::peaks::Peak;
use overhear_control::Control;
use overhear_store::Stored;

use super::mapping::Mapping;
use super::overlay::Overlay;
use super::parameters::*;
use super::passage::{Passage, TracedPassage};
use super::query::Clip;
use super::score::{library_size, threshold};
use super::search::dense_match;
use crate::Result;
use crate::view::View;

/// One faint track.
struct FaintTrace {
    entry: u64,
    mapping: Mapping,
    /// The tick and the evidence of each of the track's peaks so far, in order of time.
    peaks: VecDeque<(f64, f32)>,
    /// The windows in which it was heard.
    heard_windows: usize,
    /// The windows since the last of those.
    unheard_windows: usize,
}

impl FaintTrace {
    /// The evidence of the track's peaks in one window.
    fn weigh(&mut self, track: Stored<'_>, window: &Spectrogram) -> Vec<(f64, f32)> {
        let Some(map) = EvidenceMap::new(window) else { return Vec::new() };
        let overlay = Overlay::aligned(&map, track, self.mapping);
        let is_heard = overlay.z >= MIN_FAINT_Z;
        self.heard_windows += usize::from(is_heard);
        self.unheard_windows = if is_heard { 0 } else { self.unheard_windows + 1 };
        // The log-likelihood ratio of two normal distributions whose means differ by the lift.
        let evidence = |peak| FAINT_LIFT * (overlay.value(peak) - FAINT_LIFT / 2.0);
        let tick = |frame: f32| f64::from(map.first_tick) + f64::from(frame * FRAME_TICKS as f32);
        overlay.peaks.iter().map(|peak| (tick(peak.frame), evidence(peak))).collect()
    }

    fn is_lost(&self) -> bool {
        self.unheard_windows > MAX_UNHEARD_FAINT_WINDOWS
    }

    /// The run of peaks with the most evidence, unless it may be chance.
    fn finish(self, view: &View<'_>) -> Option<TracedPassage> {
        let (mut sum, mut start) = (0.0, 0.0);
        let (mut evidence, mut query_ticks) = (0.0, 0.0..0.0);
        for (tick, own) in self.peaks {
            if sum <= 0.0 {
                (sum, start) = (0.0, tick);
            }
            sum += own;
            if sum > evidence {
                (evidence, query_ticks) = (sum, start..tick);
            }
        }
        let track_ticks = self.mapping.track_tick_at(query_ticks.start)
            ..self.mapping.track_tick_at(query_ticks.end);
        let passage = Passage {
            query_ticks,
            track_ticks,
            cents: 0.0,
            evidence,
            replaced_ticks: 0.0,
            is_whole: false,
        };
        (self.heard_windows >= MIN_FAINT_WINDOWS && evidence >= threshold(view) + PASSAGE_MARGIN)
            .then_some(TracedPassage { entry: self.entry, passage, heard_share: 0.0 })
    }
}

/// Looks for one faint track at a time.
#[derive(Default)]
pub struct FaintFollower {
    /// The frames that no window has taken yet.
    pending: Spectrogram,
    /// The latest windows, the oldest first.
    windows: VecDeque<Spectrogram>,
    trace: Option<FaintTrace>,
    /// The unknown windows since the dense stage last ran.
    waited_windows: f32,
}

impl FaintFollower {
    /// Takes the recording's next frames.
    pub fn push(&mut self, frames: Spectrogram) {
        if self.pending.frames.is_empty() {
            self.pending.first_tick = frames.first_tick;
        }
        self.pending.frames.extend(frames.frames);
    }

    /// The track that it is following.
    pub fn entry(&self) -> Option<u64> {
        self.trace.as_ref().map(|trace| trace.entry)
    }

    /// Whether that track was heard in the latest window.
    pub fn is_heard(&self) -> bool {
        self.trace
            .as_ref()
            .is_some_and(|it| it.unheard_windows == 0 && it.heard_windows >= MIN_FAINT_WINDOWS)
    }

    /// Goes on to the window at `ticks`, and returns a passage if one has ended. A new track is looked
    /// for only if it `may_search`.
    pub fn advance(
        &mut self,
        view: &View<'_>,
        (ticks, peaks): (&Range<u32>, &[Peak]),
        may_search: bool,
        control: &Control,
    ) -> Result<Option<TracedPassage>> {
        let window = self.pending.take_before(ticks.end);
        if window.frames.is_empty() {
            return Ok(None);
        }
        let mut ended = None;
        if let Some(mut trace) = self.trace.take() {
            // A track that has been removed from the library loses its trace.
            if let Some(track) = view.stored(trace.entry) {
                let peaks = trace.weigh(track, &window);
                trace.peaks.extend(peaks);
                match trace.is_lost() {
                    true => ended = trace.finish(view),
                    false => self.trace = Some(trace),
                }
            }
        } else if may_search {
            self.waited_windows += 1.0;
            // The dense stage reads the whole library, so in a larger one it runs less often.
            if self.waited_windows * DENSE_SIZE_PER_WINDOW >= library_size(view) {
                self.waited_windows = 0.0;
                let clip = Clip::with_spectrogram(peaks.to_vec(), window.clone());
                let found = dense_match(view, &clip, control)?;
                self.trace = found.map(|(track, mapping)| self.start(track, mapping, &window));
            }
        }
        self.windows.push_back(window);
        if self.windows.len() > FAINT_HISTORY_WINDOWS {
            self.windows.pop_front();
        }
        Ok(ended)
    }

    /// Ends the recording.
    pub fn finish(&mut self, view: &View<'_>) -> Option<TracedPassage> {
        self.trace.take()?.finish(view)
    }

    /// Follows a track back from the window in which it was found.
    fn start(&self, track: Stored<'_>, mapping: Mapping, window: &Spectrogram) -> FaintTrace {
        // A tempo that was fitted in noise would lead astray within a few windows.
        let middle = f64::from(window.ticks().start.midpoint(window.ticks().end));
        let mapping = Mapping { tempo: 1.0, cents: 0.0, ..mapping.pivoted_at(middle) };
        let (entry, peaks) = (track.entry(), VecDeque::new());
        let mut trace = FaintTrace { entry, mapping, peaks, heard_windows: 0, unheard_windows: 0 };
        for window in [window].into_iter().chain(self.windows.iter().rev()) {
            if !trace.is_lost() {
                let peaks = trace.weigh(track, window);
                peaks.into_iter().rev().for_each(|peak| trace.peaks.push_front(peak));
            }
        }
        FaintTrace { unheard_windows: 0, ..trace }
    }
}
