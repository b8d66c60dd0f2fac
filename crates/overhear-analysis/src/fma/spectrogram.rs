//! A track's spectra in batches, so that vector code can work on many frames at once.

use fearless_simd::{Level, Simd, dispatch, f32x4, f32x16, prelude::*};
use overhear_simd::PackedMatrix;

use super::parameters::{BINS, HOP_SAMPLES, WINDOW_SAMPLES};
use crate::dsp::Stft;

/// The frames in a batch.
pub const BATCH: usize = 16;

/// Gives the power spectra of all frames, at most [`BATCH`] at a time.
pub fn in_batches(samples: &[f32], mut on_batch: impl FnMut(&[[f32; BINS]])) {
    let mut batch = vec![[0.0; BINS]; BATCH];
    let mut filled = 0;
    let mut on_frame = |powers: &[f32]| {
        batch[filled].copy_from_slice(powers);
        filled = (filled + 1) % BATCH;
        if filled == 0 {
            on_batch(&batch);
        }
    };
    let mut stft = Stft::new(WINDOW_SAMPLES, HOP_SAMPLES);
    samples.chunks(BATCH * HOP_SAMPLES).for_each(|block| stft.push(block, &mut on_frame));
    stft.finish(&mut on_frame);
    if filled > 0 {
        on_batch(&batch[..filled]);
    }
}

/// A linear map from a frame to `N` values.
pub struct Projection<const N: usize>(PackedMatrix);

impl<const N: usize> Projection<N> {
    /// `weights` has one row for each of the `N` values.
    pub fn new(weights: &[f32]) -> Self {
        Self(PackedMatrix::new(weights, weights.len() / N))
    }

    /// Maps each of `frames`, which lie one after another.
    pub fn apply(&self, frames: &[f32]) -> Vec<[f32; N]> {
        self.0.times(frames).as_chunks().0.to_vec()
    }
}

/// A batch's magnitudes, bin by bin, with a frame in each lane.
pub struct Magnitudes {
    pub bins: Vec<[f32; BATCH]>,
    /// Each frame's greatest magnitude.
    pub greatest: [f32; BATCH],
    /// The lanes in use. The others repeat the last frame.
    pub frames: usize,
}

impl Default for Magnitudes {
    fn default() -> Self {
        Self { bins: vec![[0.0; BATCH]; BINS], greatest: [0.0; BATCH], frames: 0 }
    }
}

impl Magnitudes {
    pub fn fill(&mut self, level: Level, powers: &[[f32; BINS]]) {
        self.frames = powers.len();
        dispatch!(level, simd => {
            for first in [0, 4, 8, 12] {
                self.transpose_four(simd, powers, first);
            }
            let mut greatest = f32x16::splat(simd, 0.0);
            for bin in &mut self.bins {
                let magnitudes = f32x16::load_array_ref(simd, bin).sqrt();
                magnitudes.store_array(bin);
                greatest = greatest.max(magnitudes);
            }
            self.greatest = greatest.to_array();
        });
    }

    #[inline(always)]
    fn transpose_four<S: Simd>(&mut self, simd: S, powers: &[[f32; BINS]], first: usize) {
        let last = powers.len() - 1;
        let a = &powers[last.min(first)];
        let b = &powers[last.min(first + 1)];
        let c = &powers[last.min(first + 2)];
        let d = &powers[last.min(first + 3)];
        let bins = &mut self.bins[..BINS];
        for group in 0..BINS.div_ceil(4) {
            let at = (4 * group).min(BINS - 4);
            let a = f32x4::from_slice(simd, &a[at..at + 4]);
            let b = f32x4::from_slice(simd, &b[at..at + 4]);
            let ac = a.interleave(f32x4::from_slice(simd, &c[at..at + 4]));
            let bd = b.interleave(f32x4::from_slice(simd, &d[at..at + 4]));
            let low = ac.0.interleave(bd.0);
            let high = ac.1.interleave(bd.1);
            low.0.store_slice(&mut bins[at][first..first + 4]);
            low.1.store_slice(&mut bins[at + 1][first..first + 4]);
            high.0.store_slice(&mut bins[at + 2][first..first + 4]);
            high.1.store_slice(&mut bins[at + 3][first..first + 4]);
        }
    }
}
