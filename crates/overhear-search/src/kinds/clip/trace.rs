//! One track, followed from window to window through a long recording.

use std::collections::HashSet;
use std::ops::Range;

use overhear_store::Stored;

use super::mapping::Mapping;
use super::parameters::{
    MAX_DEFICIT, MAX_UNHEARD_TICKS, RECORDING_EDGE_TICKS, SAME_TRACE_TICKS, TEMPO_WINDOWS,
    TRACK_EDGE_TICKS,
};
use super::passage::{Passage, TracedPassage};
use super::stage::VerifiedCandidate;
use super::window::{PeakEvidence, PeakId, QueryWindow};

/// A running sum of evidence: the most that it has reached, and how far it is below that now.
#[derive(Clone, Copy, Default)]
struct RunningEvidence {
    best: f32,
    /// At most [`MAX_DEFICIT`].
    deficit: f32,
}

impl RunningEvidence {
    /// Returns whether the sum has reached a new best.
    fn add(&mut self, evidence: f32) -> bool {
        let balance = evidence - self.deficit;
        self.best += balance.max(0.0);
        self.deficit = (-balance).clamp(0.0, MAX_DEFICIT);
        balance > 0.0
    }
}

/// How well some of a track's peaks agree with the recording.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    pub evidence: f32,
    /// The share of those peaks that were heard.
    pub heard_share: f32,
}

impl Agreement {
    fn of(peaks: &[PeakEvidence]) -> Self {
        let heard = peaks.iter().filter(|peak| peak.is_heard()).count();
        let evidence = peaks.iter().map(|peak| peak.evidence).sum();
        Self { evidence, heard_share: heard as f32 / peaks.len().max(1) as f32 }
    }
}

/// The hypothesis that a track plays on from where it was recognised, and the evidence so far.
pub struct Trace {
    pub entry: u64,
    track_length_ticks: f64,
    /// The mapping of each window that agreed, in order of time.
    mappings: Vec<Mapping>,
    /// The evidence of each of the track's peaks, in order of time.
    peaks: Vec<PeakEvidence>,
    running: RunningEvidence,
    /// The start of the window in which the track was recognised.
    pub recognised_tick: f64,
    /// Where the running evidence last reached a new best.
    pub last_heard_tick: f64,
    /// The agreement in the latest window.
    pub latest: Agreement,
}

impl Trace {
    /// Starts at a candidate in `window`, and follows the track back through the `earlier` windows,
    /// which come latest first.
    pub fn new<'a>(
        VerifiedCandidate { track, verification }: VerifiedCandidate<'_>,
        window: &QueryWindow<'_>,
        earlier: impl Iterator<Item = QueryWindow<'a>>,
    ) -> Self {
        let mut trace = Self {
            entry: track.entry(),
            track_length_ticks: track.ticks().into(),
            mappings: vec![verification.mapping.pivoted_at(window.middle_tick())],
            peaks: Vec::new(),
            running: RunningEvidence::default(),
            recognised_tick: window.ticks.start.into(),
            last_heard_tick: window.middle_tick(),
            latest: Agreement::default(),
        };
        // In this loop time runs backwards, so the mappings and peaks are in reverse order.
        for earlier in earlier {
            let end_tick = f64::from(earlier.ticks.end);
            let is_before_track = trace.mapping().track_tick_at(end_tick) < 0.0;
            if is_before_track || trace.last_heard_tick - end_tick > MAX_UNHEARD_TICKS {
                break;
            }
            let mut peaks = trace.weigh_window(track, &earlier, end_tick);
            peaks.reverse();
            trace.add(peaks);
        }

        // The evidence is summed again from the start, in order of time.
        trace.mappings.reverse();
        let mut peaks = std::mem::take(&mut trace.peaks);
        peaks.reverse();
        let earlier_count = peaks.len();
        window.weigh_peaks(track, verification.mapping, |peak| peaks.push(peak));
        trace.latest = Agreement::of(&peaks[earlier_count..]);
        trace.running = RunningEvidence::default();
        trace.add(peaks);
        trace
    }

    /// Follows the track through the next window.
    pub fn advance(&mut self, track: Stored<'_>, window: &QueryWindow<'_>) {
        let peaks = self.weigh_window(track, window, window.ticks.start.into());
        self.latest = Agreement::of(&peaks);
        self.add(peaks);
    }

    pub fn evidence(&self) -> f32 {
        self.running.best
    }

    /// The earliest tick of the recording that it covers.
    pub fn first_tick(&self) -> f64 {
        self.peaks.first().map_or(self.recognised_tick, |peak| peak.query_tick)
    }

    /// The tick of the recording at which the track would end.
    pub fn track_end_tick(&self) -> f64 {
        self.mapping().query_tick_at(self.track_length_ticks)
    }

    /// Whether many of the track's latest peaks are missing. A rest in the track has none to miss.
    pub fn is_missing_peaks(&self) -> bool {
        self.running.deficit > MAX_DEFICIT / 2.0
    }

    /// Whether the trace leads to the pivot of `other`.
    pub fn leads_to(&self, other: Mapping) -> bool {
        (self.mapping().track_tick_at(other.query_tick) - other.track_tick).abs() < SAME_TRACE_TICKS
    }

    /// The recording's peaks that the track explains.
    pub fn explained_peaks(&self) -> impl Iterator<Item = PeakId> {
        self.peaks.iter().filter(|peak| peak.is_heard()).map(|peak| peak.query_peak)
    }

    /// Cuts the trace down to its best run of peaks, and returns that as a passage. A peak that a
    /// stronger trace has `explained` counts against this one, so that no sound is credited twice.
    pub fn finish(&mut self, explained: &HashSet<PeakId>) -> Option<TracedPassage> {
        for peak in self.peaks.iter_mut().filter(|peak| explained.contains(&peak.query_peak)) {
            peak.evidence = -peak.evidence.abs();
        }
        let (best, evidence) = best_run(&self.peaks);
        self.peaks = self.peaks[best].to_vec();
        let mut start = self.peaks.first()?.query_tick;
        let mut end = self.peaks.last()?.query_tick;

        let (first, last) = (self.mapping_near(start), self.mapping_near(end));
        if first.track_tick_at(start) < TRACK_EDGE_TICKS {
            start = first.query_tick_at(0.0);
        }
        if last.track_tick_at(end) > self.track_length_ticks - TRACK_EDGE_TICKS {
            end = last.query_tick_at(self.track_length_ticks);
        }
        if start < RECORDING_EDGE_TICKS {
            start = first.query_tick_at(0.0).max(0.0);
        }
        let passage = Passage {
            query_ticks: start..end,
            track_ticks: first.track_tick_at(start).max(0.0)..last.track_tick_at(end),
            cents: self.mapping_near((start + end) / 2.0).cents,
            evidence,
        };
        let heard_share = Agreement::of(&self.peaks).heard_share;
        Some(TracedPassage { entry: self.entry, passage, heard_share })
    }

    fn add(&mut self, peaks: Vec<PeakEvidence>) {
        for peak in &peaks {
            if self.running.add(peak.evidence) {
                self.last_heard_tick = peak.query_tick;
            }
        }
        self.peaks.extend(peaks);
    }

    /// Weighs the track's peaks in a window that adjoins the trace at `near_tick`. If the window
    /// agrees, its mapping is kept, so that the trace follows a drifting tempo.
    fn weigh_window(
        &mut self,
        track: Stored<'_>,
        window: &QueryWindow<'_>,
        near_tick: f64,
    ) -> Vec<PeakEvidence> {
        let mut mapping = self.mapping().pivoted_at(near_tick);
        let verification = window.verify(track, mapping);
        if verification.continues(mapping) {
            mapping = verification.mapping;
            self.mappings.push(mapping.pivoted_at(window.middle_tick()));
        }
        let mut peaks = Vec::new();
        window.weigh_peaks(track, mapping, |peak| peaks.push(peak));
        peaks
    }

    /// The latest mapping, with the tempo of the last few windows.
    fn mapping(&self) -> Mapping {
        let last = self.mappings.len() - 1;
        self.mappings[last].with_tempo_towards(self.mappings[last.saturating_sub(TEMPO_WINDOWS)])
    }

    /// The mapping at a tick of the recording, with the tempo of the windows around it.
    fn mapping_near(&self, query_tick: f64) -> Mapping {
        let last = self.mappings.len() - 1;
        let near = self.mappings.partition_point(|it| it.query_tick < query_tick).min(last);
        let before = self.mappings[near.saturating_sub(TEMPO_WINDOWS)];
        let after = self.mappings[last.min(near + TEMPO_WINDOWS)];
        Mapping { tempo: before.with_tempo_towards(after).tempo, ..self.mappings[near] }
    }
}

/// The run of peaks with the most evidence, and that evidence. It is Kadane's maximum subarray,
/// except that a gap costs at most [`MAX_DEFICIT`].
fn best_run(peaks: &[PeakEvidence]) -> (Range<usize>, f32) {
    let (mut best_run, mut best_evidence) = (0..0, 0.0);
    let mut start = 0;
    let mut running = RunningEvidence::default();
    for (index, peak) in peaks.iter().enumerate() {
        if running.add(peak.evidence) && running.best > best_evidence {
            best_run = start..index + 1;
            best_evidence = running.best;
        } else if running.deficit >= running.best {
            start = index + 1;
            running = RunningEvidence::default();
        }
    }
    (best_run, best_evidence)
}
