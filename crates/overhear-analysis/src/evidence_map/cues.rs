//! The network's input: how a cell's level compares with what is around it.
//!
//! Levels are natural logarithms of power. Every cue is a difference of them, so none depends on how
//! loud the clip is.

use super::spectrogram::SPECTRUM_BINS;
use super::{BINS, FIRST_BIN, Row, Spectrogram, mean_row};
use crate::dsp::vector::ln;

/// How many cues a cell has.
pub const CUES: usize = 18;
/// A cell is compared with the same bin this many frames later.
const FRAME_STEPS: [isize; 6] = [-4, -2, -1, 1, 2, 4];
/// The power in a bin counts as at least this share of its neighbours', since the depth of a null is
/// only chance.
const NULL_FLOOR: f32 = 0.05;
/// It also counts as at least this share of the clip's mean power, which is 70 dB down.
const SILENCE_FLOOR: f32 = 1e-7;
/// The widest mean reads this many bins on each side.
const MAX_REACH_BINS: usize = 32;

type Spectrum = [f32; SPECTRUM_BINS];

/// A spectrogram, prepared for reading the cues of its cells.
pub struct Cues {
    levels: Vec<Spectrum>,
    /// The mean level of the 15 bins around each.
    narrow_levels: Vec<Spectrum>,
    /// The mean square of a level's distance from that mean, over the same bins.
    roughness: Vec<Spectrum>,
    /// Each bin's mean level over time.
    steady: Spectrum,
    narrow_steady: Spectrum,
    /// How rough the spectrum usually is in the wide band around a bin. Noise alone has the least.
    steady_roughness: Spectrum,
    /// How high each bin is.
    heights: Spectrum,
}

impl Cues {
    /// The spectrogram must have a frame.
    #[inline(always)]
    pub fn new(spectrogram: &Spectrogram) -> Self {
        let powers = &spectrogram.frames;
        let mean_power = mean_row(powers).iter().sum::<f32>() / SPECTRUM_BINS as f32;
        let floor = (SILENCE_FLOOR * mean_power).max(f32::MIN_POSITIVE);
        let mut levels = vec![[0.0; SPECTRUM_BINS]; powers.len()];
        let mut narrow_levels = levels.clone();
        let mut roughness = levels.clone();
        for (frame, power) in powers.iter().enumerate() {
            let around = narrow_mean(power);
            let level = &mut levels[frame];
            for bin in 0..SPECTRUM_BINS {
                level[bin] = ln(power[bin] + NULL_FLOOR * around[bin] + floor);
            }
            narrow_levels[frame] = narrow_mean(level);
            let mut squares = [0.0; SPECTRUM_BINS];
            for bin in 0..SPECTRUM_BINS {
                let distance = level[bin] - narrow_levels[frame][bin];
                squares[bin] = distance * distance;
            }
            roughness[frame] = narrow_mean(&squares);
        }
        let steady = mean_row(&levels);
        Self {
            narrow_steady: narrow_mean(&steady),
            steady_roughness: wide_mean(&mean_row(&roughness)),
            heights: std::array::from_fn(|bin| ln((bin + 1) as f32 / 128.0)),
            levels,
            narrow_levels,
            roughness,
            steady,
        }
    }

    /// Each cue at every bin of the map. Beyond the clip's ends, its first and last frames go on.
    #[inline(always)]
    pub fn of_frame(&self, frame: usize) -> [Row; CUES] {
        let later = |frames: isize| frame.saturating_add_signed(frames).min(self.levels.len() - 1);
        let (levels, narrow) = (&self.levels[frame], &self.narrow_levels[frame]);
        let (own, wide) = (row(levels, 0), wide_mean(narrow));

        let mut cues = [[0.0; BINS]; CUES];
        let (in_time, rest) = cues.split_at_mut(FRAME_STEPS.len());
        for (cue, step) in in_time.iter_mut().zip(FRAME_STEPS) {
            subtract(cue, own, row(&self.levels[later(step)], 0));
        }
        let (against_means, rest) = rest.split_at_mut(6);
        let (before, after) = (&self.narrow_levels[later(-3)], &self.narrow_levels[later(3)]);
        let means = [narrow, before, after, &wide, &self.steady, &self.narrow_steady];
        for (cue, mean) in against_means.iter_mut().zip(means) {
            subtract(cue, own, row(mean, 0));
        }
        for bin in 0..BINS {
            let beside = |bins: isize| row(levels, bins)[bin];
            rest[0][bin] = own[bin] - beside(-1).max(beside(1));
            rest[1][bin] = own[bin] - 0.5 * (beside(-2) + beside(2));
            rest[2][bin] = row(&self.heights, 0)[bin];
            rest[3][bin] = 2.0 * row(&self.roughness[frame], 0)[bin].sqrt() - 2.0;
            rest[4][bin] = 4.0 * row(&self.steady_roughness, 0)[bin].sqrt() - 4.0;
            rest[5][bin] = (row(&wide, 0)[bin] - row(&self.narrow_steady, 0)[bin]).abs();
        }
        cues
    }
}

/// The map's bins of a spectrum, or those that lie `shift_bins` above them.
#[inline(always)]
fn row(spectrum: &Spectrum, shift_bins: isize) -> &Row {
    let first = FIRST_BIN.saturating_add_signed(shift_bins);
    spectrum[first..].first_chunk().expect("the map leaves some bins on both sides")
}

#[inline(always)]
fn subtract(difference: &mut Row, a: &Row, b: &Row) {
    for bin in 0..BINS {
        difference[bin] = a[bin] - b[bin];
    }
}

/// The mean of the 15 values around each.
#[inline(always)]
pub(super) fn narrow_mean<const WIDTH: usize>(values: &[f32; WIDTH]) -> [f32; WIDTH] {
    comb_mean(&comb_mean(values, [-1, 0, 1]), [-6, -3, 0, 3, 6])
}

/// From narrow means, the mean of the 75 values around each.
#[inline(always)]
pub(super) fn wide_mean<const WIDTH: usize>(narrow: &[f32; WIDTH]) -> [f32; WIDTH] {
    comb_mean(narrow, [-30, -15, 0, 15, 30])
}

/// The mean of the values at these distances from each. Beyond the ends, the outermost ones go on.
#[inline(always)]
fn comb_mean<const WIDTH: usize, const TEETH: usize>(
    values: &[f32; WIDTH],
    distances: [isize; TEETH],
) -> [f32; WIDTH] {
    let mut padded = [values[WIDTH - 1]; SPECTRUM_BINS + 2 * MAX_REACH_BINS];
    padded[..MAX_REACH_BINS].fill(values[0]);
    padded[MAX_REACH_BINS..][..WIDTH].copy_from_slice(values);
    let mut means = [0.0; WIDTH];
    for (at, mean) in means.iter_mut().enumerate() {
        for distance in distances {
            *mean += padded[(MAX_REACH_BINS + at).wrapping_add_signed(distance)];
        }
        *mean *= 1.0 / TEETH as f32;
    }
    means
}
