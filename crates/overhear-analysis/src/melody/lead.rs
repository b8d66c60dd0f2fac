//! Follows the lead voice of a recording, as the best (Viterbi) path through the network's log
//! odds.

use fearless_simd::{Level, dispatch, prelude::*};

use super::evidence::{self, EvidenceReader, SPECTRA_PER_FRAME};
use super::line::{Frame, LineBuilder, Melody, Source};
use super::network::{self, FIRST_KEY, Network, PITCHES, Row};
use crate::SPECTRUM_WINDOW_SAMPLES;

// No record says how these were chosen. The `pitch_accuracy` example measures their result on
// MIR-1K's labelled karaoke mixes.

/// The cost, in log odds, of each half semitone that the path moves in a frame.
const GLIDE_COST: f32 = 0.5;
/// The cost, in log odds, of a leap to any pitch.
const LEAP_COST: f32 = 5.0;
/// A frame of the path with lower log odds than this is a rest.
const MIN_VOICED_LOG_ODDS: f32 = -0.5;
/// Lower log odds count as this, so that the path does not wander during rests.
const LOG_ODDS_FLOOR: f32 = -3.0;
/// Beyond this many half semitones a leap is cheaper than a glide.
const MAX_GLIDE_STEPS: usize = 9;
/// The path is traced back whenever this many frames are pending, which bounds the memory.
const TRACE_FRAMES: usize = 256;
/// The newest frames stay pending then, since later ones may still change their path.
const LOOKAHEAD_FRAMES: usize = 32;

/// Extracts a recording's melody from its shared spectra, in bounded memory.
pub struct LeadTracker {
    level: Level,
    evidence: EvidenceReader,
    network: Network,
    /// The network's first outputs are for frames before the recording.
    to_discard: usize,
    /// For each pending frame, its log odds and the best total of a path to each pitch.
    pending: Vec<(Row, Row)>,
    line: LineBuilder,
}

impl Default for LeadTracker {
    fn default() -> Self {
        Self {
            level: overhear_simd::level(),
            evidence: EvidenceReader::default(),
            network: Network::default(),
            to_discard: network::DELAY_FRAMES,
            pending: Vec::new(),
            line: LineBuilder::default(),
        }
    }
}

impl LeadTracker {
    /// Takes the next power spectrum.
    pub fn push(&mut self, power: &[f32]) {
        dispatch!(self.level, simd => self.push_with(simd, power));
        if self.pending.len() == TRACE_FRAMES {
            self.trace_back(TRACE_FRAMES - LOOKAHEAD_FRAMES);
        }
    }

    /// Ends the recording.
    pub fn finish(mut self) -> Melody<'static> {
        for _ in 0..(evidence::DELAY_FRAMES + network::DELAY_FRAMES) * SPECTRA_PER_FRAME {
            self.push(&[0.0; SPECTRUM_WINDOW_SAMPLES / 2 + 1]);
        }
        self.trace_back(self.pending.len());
        Melody { source: Source::Recording, lines: self.line.finish().into_iter().collect() }
    }

    #[inline(always)]
    fn push_with<S: Simd>(&mut self, simd: S, power: &[f32]) {
        let Some(evidence) = self.evidence.push(simd, power) else { return };
        let odds = self.network.push(simd, &evidence);
        if self.to_discard > 0 {
            self.to_discard -= 1;
            return;
        }
        let mut before = [f32::MIN; PITCHES + 2 * MAX_GLIDE_STEPS];
        let last = self.pending.last().map_or(&[0.0; PITCHES], |(_, totals)| totals);
        before[MAX_GLIDE_STEPS..][..PITCHES].copy_from_slice(last);
        let best = last.iter().fold(f32::MIN, |best, &total| best.max(total));
        let mut totals = [0.0; PITCHES];
        for at in (0..PITCHES).step_by(S::f32s::LEN) {
            let mut total = S::f32s::splat(simd, best - LEAP_COST);
            for from in 0..=2 * MAX_GLIDE_STEPS {
                let there = S::f32s::from_slice(simd, &before[at + from..][..S::f32s::LEN]);
                total = total.max(there - move_cost(from, MAX_GLIDE_STEPS));
            }
            let own = S::f32s::from_slice(simd, &odds[at..][..S::f32s::LEN]).max(LOG_ODDS_FLOOR);
            (total - best + own).store_slice(&mut totals[at..][..S::f32s::LEN]);
        }
        self.pending.push((odds, totals));
    }

    /// Traces the best path back, and adds the oldest `frames` of it to the line.
    fn trace_back(&mut self, frames: usize) {
        let mut path = vec![(0, 0.0); self.pending.len()];
        let mut next = None;
        for (step, (odds, totals)) in path.iter_mut().zip(&self.pending).rev() {
            let mut best = (f32::MIN, 0);
            for (pitch, total) in totals.iter().enumerate() {
                let total = total - next.map_or(0.0, |next| move_cost(pitch, next));
                if total > best.0 {
                    best = (total, pitch);
                }
            }
            (*step, next) = ((best.1, odds[best.1]), Some(best.1));
        }
        for &(pitch, odds) in &path[..frames] {
            if odds > MIN_VOICED_LOG_ODDS {
                self.line.sound(Frame::new(FIRST_KEY + pitch as f32 / 2.0, false));
            } else {
                self.line.rest(1);
            }
        }
        self.pending.drain(..frames);
    }
}

#[inline(always)]
fn move_cost(from: usize, to: usize) -> f32 {
    (GLIDE_COST * from.abs_diff(to) as f32).min(LEAP_COST)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::{Stft, noise};

    #[test]
    fn every_instruction_set_gives_the_totals_of_a_plain_search() {
        let tone = |n: usize| (n as f32 * if n < 9000 { 0.2 } else { 0.3 }).sin().powi(3);
        let samples: Vec<f32> =
            noise(1, 24_000).iter().enumerate().map(|(n, x)| 0.1 * x + tone(n)).collect();
        let mut first_odds = None;
        for (name, level) in overhear_simd::levels() {
            let mut tracker = LeadTracker { level, ..LeadTracker::default() };
            Stft::new(1024, 128).push(&samples, |power| tracker.push(power));
            assert!(tracker.pending.len() > 20);
            for [(_, before), (odds, totals)] in tracker.pending.array_windows() {
                let greatest = |to: Option<usize>| {
                    let total = |from| before[from] - to.map_or(0.0, |to| move_cost(from, to));
                    (0..PITCHES).map(total).fold(f32::MIN, f32::max)
                };
                for to in 0..PITCHES {
                    let plain = greatest(Some(to)) - greatest(None) + odds[to].max(LOG_ODDS_FLOOR);
                    assert!((totals[to] - plain).abs() < 1e-4, "{name}");
                }
            }
            let odds: Vec<f32> = tracker.pending.iter().flat_map(|(odds, _)| *odds).collect();
            let first = first_odds.get_or_insert(odds.clone());
            assert!(first.iter().zip(&odds).all(|(a, b)| (a - b).abs() < 0.05), "{name}");
        }
    }
}
