//! One track, followed from window to window through a long recording.

use std::collections::HashSet;
use std::ops::Range;

use overhear_store::Stored;

use super::mapping::Mapping;
use super::parameters::*;
use super::passage::{Passage, TracedPassage};
use super::replaced::replaced_ticks;
use super::stage::VerifiedCandidate;
use super::window::{PeakEvidence, PeakId, QueryWindow, stored_peaks};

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
    pub fn of(peaks: &[PeakEvidence]) -> Self {
        let heard = peaks.iter().filter(|peak| peak.is_heard()).count();
        let evidence = peaks.iter().map(|peak| peak.evidence).sum();
        Self { evidence, heard_share: heard as f32 / peaks.len().max(1) as f32 }
    }
}

/// The hypothesis that a track plays on from where it was recognised, and the evidence so far.
pub struct Trace {
    pub entry: u64,
    track_length_ticks: f64,
    /// From the track's first peak to its last. Any silence around those cannot be heard.
    sound_ticks: Range<f64>,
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
        let stored = stored_peaks(track);
        let tick_of = |index| stored.nth(index).map_or(0.0, |peak| f64::from(peak.tick));
        let mut trace = Self {
            sound_ticks: tick_of(0)..tick_of(stored.len().saturating_sub(1)),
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

    /// Whether the track would play through all of these ticks.
    pub fn spans(&self, ticks: &Range<u32>) -> bool {
        self.mapping().query_tick_at(0.0) <= ticks.start.into()
            && self.track_end_tick() >= ticks.end.into()
    }

    /// Whether the track would play at the same time by `other`, and not just before or after.
    pub fn overlaps(&self, other: Mapping) -> bool {
        let shift = self.mapping().query_tick_at(0.0) - other.query_tick_at(0.0);
        shift.abs() < (self.sound_ticks.end - self.sound_ticks.start) * (1.0 - MAX_AIRING_OVERLAP)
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
            peak.disown();
        }
        let (best, evidence) = best_run(&self.peaks);
        let heard_share = Agreement::of(&self.peaks[best.clone()]).heard_share;
        let fade_in = fade_length(self.peaks[..best.start].iter().rev());
        let heard = best.start - fade_in..best.end + fade_length(self.peaks[best.end..].iter());
        let mut start = self.peaks[heard.clone()].first()?.query_tick;
        let mut end = self.peaks[heard.clone()].last()?.query_tick;

        let (first, last) = (self.mapping_near(start), self.mapping_near(end));
        let sound = self.sound_ticks.clone();
        let has_ends = [
            first.track_tick_at(start) < sound.start + TRACK_EDGE_TICKS,
            last.track_tick_at(end) > sound.end - TRACK_EDGE_TICKS,
        ];
        // A long silence at an end of the track is no part of a play.
        if has_ends[0] {
            start =
                first.query_tick_at(if sound.start < TRACK_EDGE_TICKS { 0.0 } else { sound.start });
        }
        if has_ends[1] {
            let is_silent = sound.end + TRACK_EDGE_TICKS < self.track_length_ticks;
            end = last.query_tick_at(if is_silent { sound.end } else { self.track_length_ticks });
        }
        if start < RECORDING_EDGE_TICKS {
            start = first.query_tick_at(0.0).max(0.0);
        }
        let index_at = |tick| self.peaks.partition_point(|peak| peak.query_tick < tick);
        let sure = index_at(start + UNSURE_EDGE_TICKS)..index_at(end - UNSURE_EDGE_TICKS);
        let replaced_ticks = replaced_ticks(self.peaks.get(sure).unwrap_or_default(), heard_share);
        let has_start = first.track_tick_at(start) < sound.start + UNSURE_EDGE_TICKS;
        self.peaks = self.peaks[heard].to_vec();
        let passage = Passage {
            replaced_ticks,
            is_whole: has_start
                && has_ends[1]
                && replaced_ticks == 0.0
                && heard_share >= MIN_WHOLE_HEARD_SHARE,
            query_ticks: start..end,
            track_ticks: first.track_tick_at(start).max(0.0)..last.track_tick_at(end),
            cents: self.mapping_near((start + end) / 2.0).cents,
            evidence,
        };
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
        let weigh = |mapping| {
            let mut peaks = Vec::new();
            window.weigh_peaks(track, mapping, |peak| peaks.push(peak));
            peaks
        };
        let cents = self.cents_at(window.middle_tick());
        let expected = Mapping { cents, ..self.mapping().pivoted_at(near_tick) };
        let fitted = window.fit(track, expected);
        let peaks = weigh(fitted);
        let agrees = Agreement::of(&peaks).evidence > CHANCE_WINDOW_EVIDENCE
            || peaks.iter().map(PeakEvidence::faint_evidence).sum::<f32>() > MIN_STEERING_EVIDENCE;
        if !agrees || (fitted.tempo / expected.tempo - 1.0).abs() > MAX_TRACE_TEMPO_JUMP {
            return weigh(expected);
        }
        self.mappings.push(fitted.pivoted_at(window.middle_tick()));
        peaks
    }

    /// The latest mapping, with the tempo of the last few windows.
    fn mapping(&self) -> Mapping {
        let last = self.mappings.len() - 1;
        self.mappings[last].with_tempo_towards(self.mappings[last.saturating_sub(TEMPO_WINDOWS)])
    }

    /// The change of pitch at a tick beyond the trace, if it goes on moving as in the last few windows.
    fn cents_at(&self, query_tick: f64) -> f32 {
        let latest = self.mappings[self.mappings.len() - 1];
        let earlier = self.mappings[(self.mappings.len() - 1).saturating_sub(TEMPO_WINDOWS)];
        let share = (query_tick - latest.query_tick) / (latest.query_tick - earlier.query_tick);
        // After a long gap, the trend says no more than one of its own length would.
        let share = if share.is_finite() { share.min(1.0) } else { 0.0 };
        latest.cents + (latest.cents - earlier.cents) * share as f32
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

/// How many of the peaks that lead away from a passage still belong to it, as in a fade.
fn fade_length<'a>(peaks: impl Iterator<Item = &'a PeakEvidence>) -> usize {
    let (mut sum, mut best_sum, mut best_length) = (0.0, MIN_FADE_EVIDENCE, 0);
    for (length, peak) in (1..).zip(peaks) {
        sum += peak.faint_evidence();
        if sum > best_sum {
            (best_sum, best_length) = (sum, length);
        }
    }
    best_length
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
