//! The pitch of one voice or whistle.
//!
//! Each frame offers the peaks of its autocorrelation, corrected for the window as in Boersma's
//! method, and the best path through them decides between octaves and where there is no pitch.

use std::f32::consts::PI;
use std::sync::{Arc, LazyLock};

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::SPECTRUM_RATE_HZ;
use crate::dsp::quantile;

/// The samples from one pitch to the next (32 ms). Pitch `n` is centred on `n + ½` hops.
pub const PITCH_HOP_SAMPLES: usize = 256;
/// Three periods of the lowest pitch.
const WINDOW: usize = 384;
const FFT: usize = 512;
/// A whistle's period is only a few samples, so lags are taken at this many to a sample.
const LAGS_PER_SAMPLE: usize = 4;
/// The periods of 3.5 kHz and 65 Hz.
const LAGS: std::ops::Range<usize> = 9..123 * LAGS_PER_SAMPLE;
/// Bins under this hold rumble and mains hum.
const LOWEST_BIN: usize = 4;
const CANDIDATES: usize = 5;

// A path's worth is the sum of its correlations, changed by these.
/// Multiples of a period correlate as well as the period, so each octave up gains this.
const OCTAVE_BONUS: f32 = 0.03;
/// A peak loses this if a shorter lag explains the frame all but perfectly. Without that, a clean
/// voice or whistle would dodge the cost of a leap by way of a subharmonic.
const SUBHARMONIC_COST: f32 = 0.25;
const NEARLY_PERFECT: f32 = 0.9;
const AS_HIGH: f32 = 0.98;
/// What a loud frame without pitch is worth.
const UNVOICED_WORTH: f32 = 0.42;
/// It gains this for each decibel by which it is quiet.
const QUIET_WORTH_PER_DB: f32 = 0.08;
const COST_PER_SEMITONE_MOVED: f32 = 0.04;
const VOICING_CHANGE_COST: f32 = 0.15;
/// On the second pass, each semitone beyond this from the first's median costs as if moved.
const USUAL_RANGE_SEMITONES: f32 = 9.0;
/// A run of pitch that is shorter than this many frames is a slip.
const SHORTEST_RUN: usize = 3;

/// One frame of a voice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pitch {
    /// The MIDI pitch, if there is one.
    pub key: Option<f32>,
    /// The frame's power, on a scale of which only differences have meaning.
    pub decibels: f32,
}

#[derive(Clone, Copy)]
struct Candidate {
    key: f32,
    worth: f32,
}

struct Offer {
    decibels: f32,
    /// The best first.
    candidates: [Candidate; CANDIDATES],
}

/// The pitch track of samples at [`SPECTRUM_RATE_HZ`].
pub fn track_pitch(samples: &[f32]) -> Vec<Pitch> {
    let mut correlator = Correlator::new();
    let mut padded = vec![0.0; samples.len() + WINDOW - PITCH_HOP_SAMPLES];
    padded[(WINDOW - PITCH_HOP_SAMPLES) / 2..][..samples.len()].copy_from_slice(samples);
    let frames = padded.windows(WINDOW).step_by(PITCH_HOP_SAMPLES);
    let offers: Vec<Offer> = frames.map(|frame| correlator.offer(frame)).collect();
    if offers.is_empty() {
        return Vec::new();
    }
    let mut keys = best_path(&offers, None);
    let mut voiced: Vec<f32> = keys.iter().flatten().copied().collect();
    if !voiced.is_empty() {
        keys = best_path(&offers, Some(quantile(&mut voiced, 0.5)));
    }
    let continues =
        |a: &Option<f32>, b: &Option<f32>| a.zip(*b).is_some_and(|(a, b)| (a - b).abs() < 5.0);
    for slip in keys.chunk_by_mut(continues).filter(|run| run.len() < SHORTEST_RUN) {
        slip.fill(None);
    }
    keys.into_iter()
        .zip(offers)
        .map(|(key, offer)| Pitch { key, decibels: offer.decibels })
        .collect()
}

/// Frames count as quiet from 16 dB under the loud ones, or from 8 dB if the room is noisy.
fn quiet_decibels(offers: &[Offer]) -> f32 {
    let mut decibels: Vec<f32> = offers.iter().map(|offer| offer.decibels).collect();
    let room = quantile(&mut decibels, 0.03);
    // Only pitched frames, so that a long wait before the hum does not set the level.
    let pitched = offers.iter().filter(|offer| offer.candidates[0].worth > 0.7);
    let mut decibels: Vec<f32> = pitched.map(|offer| offer.decibels).collect();
    let loud = if decibels.is_empty() { room } else { quantile(&mut decibels, 0.85) };
    (room + 9.0).clamp(loud - 16.0, loud - 8.0)
}

fn best_path(offers: &[Offer], usual_key: Option<f32>) -> Vec<Option<f32>> {
    let quiet = quiet_decibels(offers);
    // The last state is "no pitch".
    let key = |offer: &Offer, state: usize| offer.candidates.get(state).map(|it| it.key);
    let mut came_from = vec![[0; CANDIDATES + 1]; offers.len()];
    let mut totals = [0.0; CANDIDATES + 1];
    for (at, offer) in offers.iter().enumerate() {
        let previous = &offers[at.saturating_sub(1)];
        totals = std::array::from_fn(|state| {
            let (from, total) = greatest(std::array::from_fn(|from| {
                totals[from]
                    - match (key(previous, from), key(offer, state)) {
                        (Some(a), Some(b)) => COST_PER_SEMITONE_MOVED * (a - b).abs(),
                        (None, None) => 0.0,
                        _ => VOICING_CHANGE_COST,
                    }
            }));
            came_from[at][state] = from;
            let Some(candidate) = offer.candidates.get(state) else {
                return total
                    + UNVOICED_WORTH
                    + QUIET_WORTH_PER_DB * (quiet - offer.decibels).max(0.0);
            };
            let away = usual_key.map_or(0.0, |usual| (candidate.key - usual).abs());
            total + candidate.worth
                - COST_PER_SEMITONE_MOVED * (away - USUAL_RANGE_SEMITONES).max(0.0)
        });
    }
    let (mut state, _) = greatest(totals);
    let mut keys = vec![None; offers.len()];
    for at in (0..offers.len()).rev() {
        (keys[at], state) = (key(&offers[at], state), came_from[at][state]);
    }
    keys
}

fn greatest(values: [f32; CANDIDATES + 1]) -> (usize, f32) {
    values
        .into_iter()
        .enumerate()
        .fold((0, f32::MIN), |best, it| if it.1 > best.1 { it } else { best })
}

type Plans = (Arc<dyn RealToComplex<f32>>, Arc<dyn ComplexToReal<f32>>);

static PLANS: LazyLock<Plans> = LazyLock::new(|| {
    let mut planner = RealFftPlanner::new();
    (planner.plan_fft_forward(FFT), planner.plan_fft_inverse(FFT * LAGS_PER_SAMPLE))
});

struct Correlator {
    window: [f32; WINDOW],
    /// Undoes the fall of the window's own autocorrelation, at each lag.
    correction: Vec<f32>,
    frame: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
    correlation: Vec<f32>,
}

impl Correlator {
    fn new() -> Self {
        let (forward, inverse) = &*PLANS;
        let window =
            std::array::from_fn(|at| (PI * (at as f32 + 0.5) / WINDOW as f32).sin().powi(2));
        let hann_correlation = |lag: usize| {
            let share = lag as f32 / (WINDOW * LAGS_PER_SAMPLE) as f32;
            let (sin, cos) = (2.0 * PI * share).sin_cos();
            (1.0 - share) * (2.0 + cos) / 3.0 + sin / (2.0 * PI)
        };
        Self {
            window,
            correction: (0..=LAGS.end).map(|lag| 1.0 / hann_correlation(lag)).collect(),
            frame: forward.make_input_vec(),
            spectrum: inverse.make_input_vec(),
            scratch: vec![
                Complex32::ZERO;
                forward.get_scratch_len().max(inverse.get_scratch_len())
            ],
            correlation: inverse.make_output_vec(),
        }
    }

    /// Fills `correlation`, whose lag 0 is the frame's power.
    fn correlate(&mut self, samples: &[f32]) {
        let (forward, inverse) = &*PLANS;
        let mean = samples.iter().sum::<f32>() / WINDOW as f32;
        for ((tapered, sample), weight) in self.frame.iter_mut().zip(samples).zip(&self.window) {
            *tapered = (sample - mean) * weight;
        }
        self.frame[WINDOW..].fill(0.0);
        forward
            .process_with_scratch(
                &mut self.frame,
                &mut self.spectrum[..=FFT / 2],
                &mut self.scratch,
            )
            .expect("the buffers were made for this plan");
        for bin in &mut self.spectrum[LOWEST_BIN..FFT / 2] {
            *bin = bin.norm_sqr().into();
        }
        self.spectrum[..LOWEST_BIN].fill(Complex32::ZERO);
        self.spectrum[FFT / 2..].fill(Complex32::ZERO);
        inverse
            .process_with_scratch(&mut self.spectrum, &mut self.correlation, &mut self.scratch)
            .expect("the buffers were made for this plan, and the spectrum is real");
    }

    fn offer(&mut self, samples: &[f32]) -> Offer {
        self.correlate(samples);
        let power = self.correlation[0].max(1e-12);
        for (value, correction) in self.correlation.iter_mut().zip(&self.correction) {
            *value *= correction / power;
        }
        let mut candidates = [Candidate { key: 0.0, worth: -1e3 }; CANDIDATES];
        let mut highest = 0.0_f32;
        let around = self.correlation[LAGS.start - 1..].array_windows();
        for (lag, &[before, peak, after]) in LAGS.zip(around) {
            if peak > 0.15 && peak > before && peak >= after {
                let shift = 0.5 * (before - after) / (before - 2.0 * peak + after);
                let hertz =
                    (SPECTRUM_RATE_HZ as usize * LAGS_PER_SAMPLE) as f32 / (lag as f32 + shift);
                let key = 69.0 + 12.0 * (hertz / 440.0).log2();
                let height = (peak - 0.25 * (before - after) * shift).min(1.0);
                let mut worth = height + OCTAVE_BONUS * (key - 55.0) / 12.0;
                if highest > NEARLY_PERFECT.max(AS_HIGH * height) {
                    worth -= SUBHARMONIC_COST;
                }
                highest = highest.max(height);
                if let Some(rank) = candidates.iter().position(|other| worth > other.worth) {
                    candidates[rank..].rotate_right(1);
                    candidates[rank] = Candidate { key, worth };
                }
            }
        }
        Offer { decibels: 10.0 * power.log10(), candidates }
    }
}
