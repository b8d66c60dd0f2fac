//! Halves a signal's rate. The constant-Q transform uses only the lower part of what is left, so a
//! short half-band filter is enough, at a small share of the general resampler's cost.

use std::f32::consts::PI;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

/// The taps on each side that are not zero. They pass up to 0.19 of the rate, and stop from 0.31.
const TAPS: usize = 12;
const OUTPUTS_PER_BLOCK: usize = 1024;
/// A block's pairs of inputs: one for each output, and the taps on both sides, in whole vectors.
const PAIRS_PER_BLOCK: usize = (OUTPUTS_PER_BLOCK + 2 * TAPS).next_multiple_of(16);

/// Output `n` is the signal at input `2n`, with silence before the start and after the end.
pub fn halved(level: Level, signal: &[f32]) -> Vec<f32> {
    // A sinc under a Blackman window, at distances 1, 3, 5 and so on.
    let weights: [f32; TAPS] = std::array::from_fn(|tap| {
        let distance = (2 * tap + 1) as f32;
        let angle = PI * distance / (2 * TAPS) as f32;
        let window = 0.42 + 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos();
        window * (PI * distance / 2.0).sin() / (PI * distance)
    });
    let mut out = Vec::with_capacity(signal.len() / 2 + OUTPUTS_PER_BLOCK + 1);
    let mut block = [0.0; 2 * PAIRS_PER_BLOCK];
    let mut even = [0.0; PAIRS_PER_BLOCK];
    let mut odd = [0.0; PAIRS_PER_BLOCK];
    for start in (0..signal.len()).step_by(2 * OUTPUTS_PER_BLOCK) {
        let silence = (2 * TAPS).saturating_sub(start);
        let inputs = &signal[start + silence - 2 * TAPS..];
        let count = inputs.len().min(block.len() - silence);
        block[silence..silence + count].copy_from_slice(&inputs[..count]);
        block[silence + count..].fill(0.0);
        // A half-band filter reads only the odd inputs, and the even one at its centre.
        dispatch!(level, simd => {
            for run in 0..even.len() / 16 {
                let first = f32x16::from_slice(simd, &block[32 * run..][..16]);
                let parts = first.deinterleave(f32x16::from_slice(simd, &block[32 * run + 16..][..16]));
                parts.0.store_slice(&mut even[16 * run..][..16]);
                parts.1.store_slice(&mut odd[16 * run..][..16]);
            }
            for run in 0..OUTPUTS_PER_BLOCK / 16 {
                let at = 16 * run + TAPS;
                let mut sums = f32x16::from_slice(simd, &even[at..][..16]) * 0.5;
                for (tap, &weight) in weights.iter().enumerate() {
                    let before = f32x16::from_slice(simd, &odd[at - tap - 1..][..16]);
                    sums = (before + f32x16::from_slice(simd, &odd[at + tap..][..16])).mul_add(weight, sums);
                }
                out.extend_from_slice(sums.as_slice());
            }
        });
    }
    out.truncate(signal.len().div_ceil(2));
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_low_tone_is_kept_and_a_high_one_removed() {
        let tone = |cycles: f64, n: usize| (std::f64::consts::TAU * cycles * n as f64).sin() as f32;
        let signal: Vec<f32> = (0..5001).map(|n| tone(0.18, n) + tone(0.33, n)).collect();
        for (name, level) in overhear_simd::levels() {
            let out = super::halved(level, &signal);
            assert_eq!(out.len(), 2501);
            assert!((20..2480).all(|n| (out[n] - tone(0.18, 2 * n)).abs() < 1e-3), "{name}");
        }
    }
}
