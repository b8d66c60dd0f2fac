//! How far a track is tuned from A = 440 Hz: the commonest offset of its stronger spectral peaks.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::parameters::{
    BINS, MIN_PEAK_SHARE, TUNING_RANGE_HZ, TUNING_STEPS_PER_SEMITONE, WINDOW_SAMPLES,
};
use super::spectrogram::Magnitudes;
use crate::dsp::quantile;

/// The spectral peaks of every frame so far.
pub struct Tuning {
    hz_per_bin: f32,
    /// Whether peaks are those of the power, and not of the magnitude.
    squared: bool,
    /// Each peak's interpolated bin and height.
    pub peaks: Vec<(f32, f32)>,
}

impl Tuning {
    pub fn of_magnitudes(rate_hz: f32) -> Self {
        Self { hz_per_bin: rate_hz / WINDOW_SAMPLES as f32, squared: false, peaks: Vec::new() }
    }

    pub fn of_powers(rate_hz: f32) -> Self {
        Self { squared: true, ..Self::of_magnitudes(rate_hz) }
    }

    pub fn add(&mut self, level: Level, magnitudes: &Magnitudes) {
        let bin = |hz: f32| ((hz / self.hz_per_bin).ceil() as usize).clamp(1, BINS - 1);
        let around = &magnitudes.bins[bin(TUNING_RANGE_HZ.start) - 1..=bin(TUNING_RANGE_HZ.end)];
        let first = bin(TUNING_RANGE_HZ.start);
        let share = if self.squared { MIN_PEAK_SHARE.sqrt() } else { MIN_PEAK_SHARE };
        let in_use = (1 << magnitudes.frames) - 1;
        dispatch!(level, simd => {
            let least = f32x16::load_array(simd, magnitudes.greatest) * share;
            for (number, [before, here, after]) in around.array_windows().enumerate() {
                let mut before = f32x16::load_array_ref(simd, before);
                let mut here = f32x16::load_array_ref(simd, here);
                let mut after = f32x16::load_array_ref(simd, after);
                let mut found = (here.simd_gt(before.max(least)) & here.simd_ge(after)).to_bitmask();
                found &= in_use;
                if found == 0 {
                    continue;
                }
                if self.squared {
                    (before, here, after) = (before * before, here * here, after * after);
                }
                // The top of the parabola through the three values.
                let slope = (after - before) * 0.5;
                let shift = slope / ((here - before) + (here - after)).max(f32::MIN_POSITIVE);
                let bins = shift + (first + number) as f32;
                let heights = here + slope * shift * 0.5;
                while found != 0 {
                    let frame = found.trailing_zeros() as usize;
                    self.peaks.push((bins[frame], heights[frame]));
                    found &= found - 1;
                }
            }
        });
    }

    /// The tuning's offset, from -0.5 to 0.49, and 0 for a track without peaks.
    pub fn semitones(&self) -> f32 {
        if self.peaks.is_empty() {
            return 0.0;
        }
        let median = quantile(&mut Vec::from_iter(self.peaks.iter().map(|peak| peak.1)), 0.5);
        let mut counts = [0u32; TUNING_STEPS_PER_SEMITONE];
        for &(bin, _) in self.peaks.iter().filter(|(_, height)| *height >= median) {
            // Counting from an A far below every pitch keeps this positive.
            let semitones = 12.0 * (bin * self.hz_per_bin / 27.5).log2() + 0.5;
            counts[(semitones * TUNING_STEPS_PER_SEMITONE as f32) as usize
                % TUNING_STEPS_PER_SEMITONE] += 1;
        }
        let first_commonest = (0..TUNING_STEPS_PER_SEMITONE).rev().max_by_key(|&step| counts[step]);
        first_commonest.unwrap_or(0) as f32 / TUNING_STEPS_PER_SEMITONE as f32 - 0.5
    }
}
