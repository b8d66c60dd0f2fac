//! Each frame's RMS, centroid, bandwidth, roll-off, contrast and rate of zero crossings.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

use super::parameters::{
    ASSUMED_HZ_PER_BIN, BINS, CONTRAST_BANDS, CROSSING_THRESHOLD, HOP_SAMPLES, ROLL_OFF_SHARE,
    WINDOW_SAMPLES,
};
use super::spectrogram::{BATCH, Magnitudes};
use super::timbre::to_decibels;

/// One value of each measure for every frame so far.
#[derive(Default)]
pub struct Shapes {
    pub rms: Vec<f32>,
    pub centroid_hz: Vec<f32>,
    pub bandwidth_hz: Vec<f32>,
    pub roll_off_hz: Vec<f32>,
    /// The mean magnitude of the highest and of the lowest 2% of each band's bins.
    pub peaks: Vec<[f32; CONTRAST_BANDS]>,
    pub valleys: Vec<[f32; CONTRAST_BANDS]>,
}

impl Shapes {
    pub fn add(&mut self, level: Level, magnitudes: &Magnitudes) {
        let bins = &magnitudes.bins[..];
        let frames = magnitudes.frames;
        let (moments, bands) = dispatch!(level, simd => (moments(simd, bins), bands(simd, bins)));
        let series =
            [&mut self.rms, &mut self.centroid_hz, &mut self.bandwidth_hz, &mut self.roll_off_hz];
        series.into_iter().zip(moments).for_each(|(series, new)| series.extend(&new[..frames]));
        self.peaks.extend((0..frames).map(|frame| bands.each_ref().map(|[peaks, _]| peaks[frame])));
        self.valleys.extend((0..frames).map(|frame| bands.each_ref().map(|[_, lows]| lows[frame])));
    }

    /// How far each band's peaks lie above its valleys, in decibels.
    pub fn contrasts(&self) -> Vec<[f32; CONTRAST_BANDS]> {
        let mut contrasts = self.peaks.clone();
        let mut valleys = self.valleys.clone();
        to_decibels(contrasts.as_flattened_mut());
        to_decibels(valleys.as_flattened_mut());
        let pairs = contrasts.as_flattened_mut().iter_mut().zip(valleys.as_flattened());
        pairs.for_each(|(peak, valley)| *peak -= valley);
        contrasts
    }
}

/// RMS, centroid, bandwidth and roll-off.
#[inline(always)]
fn moments<S: Simd>(simd: S, bins: &[[f32; BATCH]]) -> [[f32; BATCH]; 4] {
    let zero = f32x16::splat(simd, 0.0);
    let mut total = zero;
    let mut weighted = zero;
    let mut power = zero;
    for (number, bin) in bins.iter().enumerate() {
        let magnitude = f32x16::load_array_ref(simd, bin);
        total += magnitude;
        weighted = magnitude.mul_add(number as f32, weighted);
        power = magnitude.mul_add(magnitude, power);
    }
    let divisor = total.max(f32::MIN_POSITIVE);
    let centroid = weighted / divisor;
    let threshold = total * ROLL_OFF_SHARE;
    let mut squared_gaps = zero;
    let mut below = zero;
    let mut roll_off = zero;
    for (number, bin) in bins.iter().enumerate() {
        let magnitude = f32x16::load_array_ref(simd, bin);
        let gap = centroid - number as f32;
        squared_gaps = (gap * gap).mul_add(magnitude, squared_gaps);
        below += magnitude;
        roll_off += below.simd_lt(threshold).select(zero + 1.0, zero);
    }
    // Every bin but the first and the last also stands for its negative frequency.
    let first = f32x16::load_array_ref(simd, &bins[0]);
    let last = f32x16::load_array_ref(simd, &bins[BINS - 1]);
    let rms = (power * 2.0 - first * first - last * last).max(0.0).sqrt() / WINDOW_SAMPLES as f32;
    [
        rms.to_array(),
        (centroid * ASSUMED_HZ_PER_BIN).to_array(),
        ((squared_gaps / divisor).sqrt() * ASSUMED_HZ_PER_BIN).to_array(),
        (roll_off * ASSUMED_HZ_PER_BIN).to_array(),
    ]
}

/// The extremes of librosa's bands. Each starts a bin below its octave, and 2% of its bins count.
#[inline(always)]
fn bands<S: Simd>(simd: S, bins: &[[f32; BATCH]]) -> [[[f32; BATCH]; 2]; CONTRAST_BANDS] {
    [
        extremes::<S, 1>(simd, &bins[..18]),
        extremes::<S, 1>(simd, &bins[18..37]),
        extremes::<S, 1>(simd, &bins[37..74]),
        extremes::<S, 2>(simd, &bins[74..148]),
        extremes::<S, 3>(simd, &bins[148..297]),
        extremes::<S, 6>(simd, &bins[297..594]),
        extremes::<S, 9>(simd, &bins[594..]),
    ]
}

/// Each frame's mean of its `N` greatest `bins`, and of its `N` least.
#[inline(always)]
fn extremes<S: Simd, const N: usize>(simd: S, bins: &[[f32; BATCH]]) -> [[f32; BATCH]; 2] {
    let lanes = S::f32s::LEN;
    let mut means = [[0.0; BATCH]; 2];
    for (means, sign) in means.iter_mut().zip([1.0, -1.0]) {
        for part in 0..BATCH / lanes {
            // An insertion sort without branches keeps the `N` greatest values so far.
            let mut best = [S::f32s::splat(simd, f32::MIN); N];
            for bin in bins {
                let mut value = S::f32s::from_slice(simd, &bin[part * lanes..][..lanes]) * sign;
                for best in &mut best {
                    (*best, value) = (best.max(value), best.min(value));
                }
            }
            let mut sum = S::f32s::splat(simd, 0.0);
            for best in best {
                sum += best;
            }
            (sum * (sign / N as f32)).store_slice(&mut means[part * lanes..][..lanes]);
        }
    }
    means
}

/// The share of each frame's samples whose sign differs from that of the one before.
pub fn crossing_rates(samples: &[f32]) -> Vec<f32> {
    let crosses =
        |a: &f32, b: &f32| u32::from((*a < -CROSSING_THRESHOLD) != (*b < -CROSSING_THRESHOLD));
    let crossings = |start: usize, end: usize| -> u32 {
        let run = &samples[start.min(samples.len())..end.min(samples.len())];
        run.iter().zip(run.iter().skip(1)).map(|(a, b)| crosses(a, b)).sum()
    };
    // A hop's count includes the step into the next hop, so subtract that for a frame's last hop.
    let hops: Vec<u32> = (0..samples.len() / HOP_SAMPLES + 2)
        .map(|hop| crossings(hop * HOP_SAMPLES, (hop + 1) * HOP_SAMPLES + 1))
        .collect();
    let reach = WINDOW_SAMPLES / HOP_SAMPLES / 2;
    let rate = |frame: usize| {
        let end = (frame + reach) * HOP_SAMPLES;
        let count: u32 = hops[frame.saturating_sub(reach)..frame + reach].iter().sum();
        (count - crossings(end - 1, end + 1)) as f32 / WINDOW_SAMPLES as f32
    };
    (0..=samples.len() / HOP_SAMPLES).map(rate).collect()
}
