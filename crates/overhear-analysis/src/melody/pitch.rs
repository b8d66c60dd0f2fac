//! Tracks the pitch of one voice or whistle, by Boersma's method.
//!
//! A frame's candidate pitches are the peaks of its autocorrelation, corrected for the window. The
//! best (Viterbi) path through the candidates then decides between octaves, and where there is no
//! pitch. The `pitch_accuracy` example measures the result on MIR-QBSH's labelled hums. No record
//! says how each parameter was chosen.

use std::ops::Range;

use super::autocorrelation::{Correlator, LAGS, LAGS_PER_SAMPLE, WINDOW_SAMPLES};
use crate::SPECTRUM_RATE_HZ;
use crate::dsp::quantile;

/// The samples from one pitch to the next (32 ms). Pitch `n` is centred on `n + ½` hops.
pub const PITCH_HOP_SAMPLES: usize = 256;
/// The candidates that a frame keeps.
const CANDIDATES: usize = 5;
/// A lower peak of the normalised autocorrelation is no candidate.
const MIN_CORRELATION: f32 = 0.15;

// A path's score is the sum of its correlations, from 0 to 1 each, with these bonuses and costs.

/// Multiples of a period correlate as well as the period, so each octave up gains this.
const OCTAVE_BONUS: f32 = 0.03;
/// The MIDI key at which that bonus is zero: G3.
const NEUTRAL_KEY: f32 = 55.0;
/// A peak loses this if a shorter lag fits the frame almost perfectly. Otherwise a clean voice or
/// whistle could avoid the cost of a leap by moving to a subharmonic.
const SUBHARMONIC_COST: f32 = 0.25;
/// That shorter lag needs this correlation, and at least this share of the peak's own.
const FUNDAMENTAL_CORRELATION: f32 = 0.9;
const FUNDAMENTAL_SHARE: f32 = 0.98;
/// The score of "no pitch" in a loud frame.
const UNVOICED_SCORE: f32 = 0.42;
/// That score gains this for each decibel by which the frame is quiet.
const QUIET_SCORE_PER_DB: f32 = 0.08;
/// The cost of a change of pitch from one frame to the next.
const COST_PER_SEMITONE_MOVED: f32 = 0.04;
/// The cost of going from a pitch to no pitch, or back.
const VOICING_CHANGE_COST: f32 = 0.15;
/// A second pass keeps the path near the median pitch of the first. Each semitone beyond this
/// distance costs as much as one that is moved.
const USUAL_RANGE_SEMITONES: f32 = 9.0;
/// A run of pitched frames that is shorter than this is dropped as an error.
const MIN_RUN_FRAMES: usize = 3;
/// A jump of this size ends a run.
const RUN_BREAK_SEMITONES: f32 = 5.0;

/// The room's noise is this quantile of all frames' levels.
const ROOM_QUANTILE: f32 = 0.03;
/// The loud level is this quantile of the frames whose best candidate exceeds [`PITCHED_SCORE`].
const LOUD_QUANTILE: f32 = 0.85;
const PITCHED_SCORE: f32 = 0.7;
/// A frame is quiet if it is less than this above the room's noise.
const QUIET_OVER_ROOM_DB: f32 = 9.0;
/// That threshold is kept within this range under the loud level.
const QUIET_UNDER_LOUD_DB: Range<f32> = 8.0..16.0;

/// One frame of a voice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pitch {
    /// The MIDI pitch, if there is one.
    pub key: Option<f32>,
    /// The frame's power, on a scale of which only differences have meaning.
    pub decibels: f32,
    /// How well the frame repeats itself at its best period, from 0 to 1.
    pub periodicity: f32,
}

#[derive(Clone, Copy)]
struct Candidate {
    key: f32,
    score: f32,
}

/// One frame's loudness and candidate pitches.
struct FrameCandidates {
    decibels: f32,
    periodicity: f32,
    /// The best first.
    candidates: [Candidate; CANDIDATES],
}

/// The pitch track of samples at [`SPECTRUM_RATE_HZ`].
pub fn track_pitch(samples: &[f32]) -> Vec<Pitch> {
    let mut correlator = Correlator::new();
    let mut padded = vec![0.0; samples.len() + WINDOW_SAMPLES - PITCH_HOP_SAMPLES];
    padded[(WINDOW_SAMPLES - PITCH_HOP_SAMPLES) / 2..][..samples.len()].copy_from_slice(samples);
    let windows = padded.windows(WINDOW_SAMPLES).step_by(PITCH_HOP_SAMPLES);
    let frames: Vec<FrameCandidates> =
        windows.map(|samples| FrameCandidates::of(samples, &mut correlator)).collect();
    if frames.is_empty() {
        return Vec::new();
    }
    let mut keys = best_path(&frames, None);
    let mut voiced: Vec<f32> = keys.iter().flatten().copied().collect();
    if !voiced.is_empty() {
        keys = best_path(&frames, Some(quantile(&mut voiced, 0.5)));
    }
    let continues = |a: &Option<f32>, b: &Option<f32>| {
        a.zip(*b).is_some_and(|(a, b)| (a - b).abs() < RUN_BREAK_SEMITONES)
    };
    for run in keys.chunk_by_mut(continues).filter(|run| run.len() < MIN_RUN_FRAMES) {
        run.fill(None);
    }
    keys.into_iter()
        .zip(frames)
        .map(|(key, frame)| Pitch { key, decibels: frame.decibels, periodicity: frame.periodicity })
        .collect()
}

/// The level under which a frame counts as quiet.
fn quiet_decibels(frames: &[FrameCandidates]) -> f32 {
    let mut decibels: Vec<f32> = frames.iter().map(|frame| frame.decibels).collect();
    let room = quantile(&mut decibels, ROOM_QUANTILE);
    // Only pitched frames, so that a long wait before the hum does not set the level.
    let pitched = frames.iter().filter(|frame| frame.candidates[0].score > PITCHED_SCORE);
    let mut decibels: Vec<f32> = pitched.map(|frame| frame.decibels).collect();
    let loud = if decibels.is_empty() { room } else { quantile(&mut decibels, LOUD_QUANTILE) };
    (room + QUIET_OVER_ROOM_DB)
        .clamp(loud - QUIET_UNDER_LOUD_DB.end, loud - QUIET_UNDER_LOUD_DB.start)
}

/// The key of each frame on the best path, which is drawn towards `median_key` if that is given.
fn best_path(frames: &[FrameCandidates], median_key: Option<f32>) -> Vec<Option<f32>> {
    let quiet = quiet_decibels(frames);
    // The last state is "no pitch".
    let key = |frame: &FrameCandidates, state: usize| frame.candidates.get(state).map(|it| it.key);
    let mut came_from = vec![[0; CANDIDATES + 1]; frames.len()];
    let mut totals = [0.0; CANDIDATES + 1];
    for (at, frame) in frames.iter().enumerate() {
        let previous = &frames[at.saturating_sub(1)];
        totals = std::array::from_fn(|state| {
            let (from, total) = best_state(std::array::from_fn(|from| {
                totals[from]
                    - match (key(previous, from), key(frame, state)) {
                        (Some(a), Some(b)) => COST_PER_SEMITONE_MOVED * (a - b).abs(),
                        (None, None) => 0.0,
                        _ => VOICING_CHANGE_COST,
                    }
            }));
            came_from[at][state] = from;
            let Some(candidate) = frame.candidates.get(state) else {
                return total
                    + UNVOICED_SCORE
                    + QUIET_SCORE_PER_DB * (quiet - frame.decibels).max(0.0);
            };
            let away = median_key.map_or(0.0, |usual| (candidate.key - usual).abs());
            total + candidate.score
                - COST_PER_SEMITONE_MOVED * (away - USUAL_RANGE_SEMITONES).max(0.0)
        });
    }
    let (mut state, _) = best_state(totals);
    let mut keys = vec![None; frames.len()];
    for at in (0..frames.len()).rev() {
        (keys[at], state) = (key(&frames[at], state), came_from[at][state]);
    }
    keys
}

/// The index and the value of the greatest of `values`.
fn best_state(values: [f32; CANDIDATES + 1]) -> (usize, f32) {
    values
        .into_iter()
        .enumerate()
        .fold((0, f32::MIN), |best, it| if it.1 > best.1 { it } else { best })
}

impl FrameCandidates {
    /// Finds and scores the peaks of a frame's autocorrelation.
    fn of(samples: &[f32], correlator: &mut Correlator) -> Self {
        let (power, correlation) = correlator.correlate(samples);
        let mut candidates = [Candidate { key: 0.0, score: -1e3 }; CANDIDATES];
        let mut highest = 0.0_f32;
        let around = correlation[LAGS.start - 1..].array_windows();
        for (lag, &[before, peak, after]) in LAGS.zip(around) {
            if peak > MIN_CORRELATION && peak > before && peak >= after {
                // Interpolate the peak by a parabola.
                let shift = 0.5 * (before - after) / (before - 2.0 * peak + after);
                let hertz =
                    (SPECTRUM_RATE_HZ as usize * LAGS_PER_SAMPLE) as f32 / (lag as f32 + shift);
                let key = 69.0 + 12.0 * (hertz / 440.0).log2();
                let height = (peak - 0.25 * (before - after) * shift).min(1.0);
                let mut score = height + OCTAVE_BONUS * (key - NEUTRAL_KEY) / 12.0;
                if highest > FUNDAMENTAL_CORRELATION.max(FUNDAMENTAL_SHARE * height) {
                    score -= SUBHARMONIC_COST;
                }
                highest = highest.max(height);
                if let Some(rank) = candidates.iter().position(|other| score > other.score) {
                    candidates[rank..].rotate_right(1);
                    candidates[rank] = Candidate { key, score };
                }
            }
        }
        Self { decibels: 10.0 * power.log10(), periodicity: highest, candidates }
    }
}
