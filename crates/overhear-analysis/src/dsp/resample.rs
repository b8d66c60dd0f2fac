//! A polyphase resampler that gives the same bits on every CPU.
//!
//! Peers compare waveforms exactly, so the sums have a fixed width and order and use no fused
//! multiply-add. FFT-based resamplers promise neither.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex, PoisonError};

use fearless_simd::{Level, dispatch, f32x8, prelude::*};

/// Zero crossings on each side of the filter's centre.
const HALF_WIDTH: f64 = 16.0;
/// The filter passes half the amplitude at this share of the lower Nyquist frequency.
const CUTOFF: f64 = 0.97;
/// A pair of rates that needs more filter phases than this is approximated with this many.
const MAX_PHASES: u64 = 1024;
/// The filters that are kept for reuse, one for each pair of rates.
const CACHED_FILTERS: usize = 16;
/// The width of every sum. It is fixed, so that no instruction set adds in another order.
const LANES: usize = 8;

struct Filter {
    rates_hz: (u32, u32),
    /// Each output moves on by `step / exact_phases` inputs.
    step: u64,
    exact_phases: u64,
    phases: u64,
    taps: usize,
    weights: Vec<f32>,
}

impl Filter {
    fn shared(from_hz: u32, to_hz: u32) -> Arc<Self> {
        static CACHE: Mutex<Vec<Arc<Filter>>> = Mutex::new(Vec::new());
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(filter) = cache.iter().find(|filter| filter.rates_hz == (from_hz, to_hz)) {
            return filter.clone();
        }
        if cache.len() == CACHED_FILTERS {
            cache.remove(0);
        }
        cache.push_mut(Arc::new(Self::design(from_hz, to_hz))).clone()
    }

    /// A windowed-sinc low-pass filter, with one row of taps for each phase.
    fn design(from_hz: u32, to_hz: u32) -> Self {
        let common = greatest_common_divisor(from_hz, to_hz);
        let step = u64::from(from_hz / common);
        let exact_phases = u64::from(to_hz / common);
        let phases = exact_phases.min(MAX_PHASES);
        let stretch = (f64::from(from_hz) / f64::from(to_hz)).max(1.0);
        let taps = ((2.0 * HALF_WIDTH * stretch) as usize).next_multiple_of(LANES);
        let mut weights = Vec::with_capacity(phases as usize * taps);
        let mut row = vec![0.0; taps];
        for phase in 0..phases {
            let centre = (taps / 2 - 1) as f64 + phase as f64 / phases as f64;
            for (tap, weight) in row.iter_mut().enumerate() {
                let distance = tap as f64 - centre;
                let angle = PI * CUTOFF * distance / stretch;
                let edge = distance / (taps / 2) as f64;
                let sinc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
                let window = 1.0 - edge * edge;
                *weight = sinc * window * window * window;
            }
            let gain: f64 = row.iter().sum();
            weights.extend(row.iter().map(|weight| (weight / gain) as f32));
        }
        Self { rates_hz: (from_hz, to_hz), step, exact_phases, phases, taps, weights }
    }

    /// Appends `groups` times [`LANES`] outputs, and moves `at` past them.
    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        simd: S,
        input: &[f32],
        at: &mut InputPosition,
        groups: usize,
        out: &mut Vec<f32>,
    ) {
        let whole = self.step / self.exact_phases;
        let part = self.step % self.exact_phases;
        let exact = self.phases == self.exact_phases;
        let mut sums = [f32x8::splat(simd, 0.0); LANES];
        for _ in 0..groups {
            for sum in &mut sums {
                let phase =
                    if exact { at.phase } else { at.phase * MAX_PHASES / self.exact_phases };
                let weights = &self.weights[phase as usize * self.taps..][..self.taps];
                let samples = &input[at.sample..][..self.taps];
                *sum = f32x8::splat(simd, 0.0);
                for (w, x) in
                    weights.as_chunks::<LANES>().0.iter().zip(samples.as_chunks::<LANES>().0)
                {
                    *sum += f32x8::from_slice(simd, w) * f32x8::from_slice(simd, x);
                }
                let carry = at.phase + part >= self.exact_phases;
                at.phase = at.phase + part - if carry { self.exact_phases } else { 0 };
                at.sample += whole as usize + usize::from(carry);
            }
            let [a, b, c, d, e, f, g, h] = sums;
            let totals = add_pairs(
                add_pairs(add_pairs(a, b), add_pairs(c, d)),
                add_pairs(add_pairs(e, f), add_pairs(g, h)),
            );
            out.extend_from_slice(totals.as_slice());
        }
    }
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
#[inline(always)]
fn add_pairs<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> f32x8<S> {
    let (even, odd) = a.deinterleave(b);
    even + odd
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// Where the next output's first tap lies.
#[derive(Default)]
struct InputPosition {
    sample: usize,
    phase: u64,
}

/// Converts a stream to one rate, without delay: output `n` is the input at second `n / rate`.
pub struct Resampler {
    level: Level,
    to_hz: u32,
    filter: Option<Arc<Filter>>,
    pending: Vec<f32>,
    position: InputPosition,
    inputs: u64,
    outputs: u64,
}

impl Resampler {
    /// A resampler whose output has `to_hz` samples a second.
    pub fn new(to_hz: u32) -> Self {
        let level = overhear_simd::level();
        let position = InputPosition::default();
        Self { level, to_hz, filter: None, pending: Vec::new(), position, inputs: 0, outputs: 0 }
    }

    /// A whole recording at another rate.
    pub fn convert(from_hz: u32, to_hz: u32, samples: &[f32]) -> Vec<f32> {
        let mut resampler = Self::new(to_hz);
        let mut out = Vec::new();
        resampler.push(from_hz, samples, &mut out);
        resampler.finish(&mut out);
        out
    }

    /// Takes the next samples, and appends the outputs that they complete.
    pub fn push(&mut self, from_hz: u32, samples: &[f32], out: &mut Vec<f32>) {
        if self.filter.as_ref().is_some_and(|filter| filter.rates_hz.0 != from_hz) {
            self.finish(out);
        }
        if from_hz == self.to_hz {
            return out.extend_from_slice(samples);
        }
        if self.filter.is_none() {
            let filter = self.filter.insert(Filter::shared(from_hz, self.to_hz));
            self.pending.resize(filter.taps / 2 - 1, 0.0);
        }
        self.inputs += samples.len() as u64;
        self.pending.extend_from_slice(samples);
        self.run(out);
    }

    /// Appends the outputs that remain at the end of the input. The next `push` starts a new
    /// stream.
    pub fn finish(&mut self, out: &mut Vec<f32>) {
        let Some(filter) = self.filter.clone() else { return };
        let total = (self.inputs * filter.exact_phases + filter.step / 2) / filter.step;
        let length = out.len() + (total - self.outputs) as usize;
        let group_inputs = (LANES as u64 * filter.step).div_ceil(filter.exact_phases) as usize;
        self.pending.resize(self.pending.len() + filter.taps + group_inputs, 0.0);
        self.run(out);
        out.truncate(length);
        *self = Self { level: self.level, ..Self::new(self.to_hz) };
    }

    fn run(&mut self, out: &mut Vec<f32>) {
        let Some(filter) = &self.filter else { return };
        let starts = (self.pending.len() + 1).saturating_sub(filter.taps) as u64;
        let room = (starts * filter.exact_phases).saturating_sub(self.position.phase);
        let groups = room.div_ceil(filter.step) as usize / LANES;
        let pending = &self.pending;
        let position = &mut self.position;
        dispatch!(self.level, simd => filter.apply(simd, pending, position, groups, out));
        self.outputs += (groups * LANES) as u64;
        self.pending.drain(..std::mem::take(&mut self.position.sample));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::noise;

    fn tone(hertz: f64, rate_hz: u32, length: usize) -> Vec<f32> {
        (0..length)
            .map(|n| (2.0 * PI * hertz * n as f64 / f64::from(rate_hz)).sin() as f32)
            .collect()
    }

    #[test]
    fn a_tone_keeps_its_phase_level_and_length() {
        for from_hz in [8_000, 11_025, 22_050, 44_056, 44_100, 48_000, 192_000] {
            let out = Resampler::convert(from_hz, 11_025, &tone(997.0, from_hz, from_hz as usize));
            assert_eq!(out.len(), 11_025);
            let errors = out.iter().zip(tone(997.0, 11_025, 11_025)).map(|(a, b)| (a - b).abs());
            assert!(errors.skip(50).take(10_900).all(|error| error < 1e-3), "{from_hz}");
        }
    }

    #[test]
    fn a_tone_above_the_new_band_is_removed() {
        let out = Resampler::convert(44_100, 11_025, &tone(6_500.0, 44_100, 20_000));
        assert!(out[50..4900].iter().all(|sample| sample.abs() < 2e-3));
    }

    #[test]
    fn every_instruction_set_and_block_size_gives_the_same_bits() {
        let input = noise(1, 30_011);
        for from_hz in [8_000, 44_100, 48_000] {
            let whole = Resampler::convert(from_hz, 11_025, &input);
            for (number, (name, level)) in overhear_simd::levels().into_iter().enumerate() {
                let mut resampler = Resampler { level, ..Resampler::new(11_025) };
                let mut out = vec![];
                input
                    .chunks(1 + 333 * number)
                    .for_each(|block| resampler.push(from_hz, block, &mut out));
                resampler.finish(&mut out);
                assert!(out == whole, "{name} at {from_hz} Hz");
            }
        }
    }

    #[test]
    fn a_change_of_rate_keeps_the_timeline() {
        let mut resampler = Resampler::new(8_000);
        let mut out = Vec::new();
        for from_hz in [44_100, 8_000, 32_000] {
            resampler.push(from_hz, &noise(2, from_hz as usize), &mut out);
        }
        resampler.finish(&mut out);
        assert_eq!(out.len(), 24_000);
    }
}
