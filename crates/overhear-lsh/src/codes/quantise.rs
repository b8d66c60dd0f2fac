//! Quantises stored vectors to 8 bits and queries to 16, and takes their dot products as integers.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*, u32x8, u32x16};

use super::parameters::CACHE_LINE;
use crate::matrix::squared_length;

/// The byte that stands for zero.
const ZERO: u8 = 128;

/// Rounds `values` into `bytes`, and returns the quantisation step. `values` are replaced by the
/// rounded values.
pub fn round_to_bytes(values: &mut [f32], bytes: &mut [u8]) -> f32 {
    let step = (largest_magnitude(values) / 127.0).max(f32::MIN_POSITIVE);
    for (value, byte) in values.iter_mut().zip(bytes) {
        let steps = round(*value / step);
        *byte = (steps + i32::from(ZERO)) as u8;
        *value = steps as f32 * step;
    }
    step
}

/// Adding this to a value within ±2²² leaves the nearest whole number in the sum's low bits.
pub const ROUNDING_BIAS: f32 = 1.5 * (1 << 23) as f32;

#[inline(always)]
fn round(value: f32) -> i32 {
    (value + ROUNDING_BIAS).to_bits().wrapping_sub(ROUNDING_BIAS.to_bits()) as i32
}

#[inline(always)]
pub fn largest_magnitude(values: &[f32]) -> f32 {
    // Magnitudes sort as their bits do, and the maximum of integers is vectorised.
    let mut most = 0;
    for value in values {
        most = value.abs().to_bits().max(most);
    }
    f32::from_bits(most)
}

/// A query at 16 bits a value, padded with zeros to whole cache lines like the stored rows.
pub struct Query {
    /// The values for a row's even bytes and for its odd bytes. Kept apart, they line up with the
    /// halves of the row's 16-bit words, and no shuffle is needed.
    pub even: Vec<[i16; CACHE_LINE / 2]>,
    pub odd: Vec<[i16; CACHE_LINE / 2]>,
    pub dimensions: usize,
    pub step: f32,
    /// For each cache line of a row, the correction for its bytes being offset by [`ZERO`].
    pub biases: Vec<i32>,
    pub squared_length: f32,
}

impl Query {
    pub fn new(level: Level, values: &[f32]) -> Self {
        let dimensions = values.len();
        let mut even = vec![[0; CACHE_LINE / 2]; dimensions.div_ceil(CACHE_LINE)];
        let mut odd = even.clone();
        let (lines, rest) = values.as_chunks::<CACHE_LINE>();
        let mut last = [0.0; CACHE_LINE];
        last[..rest.len()].copy_from_slice(rest);
        let squared_length = squared_length(values);
        // By Cauchy-Schwarz, this step keeps any dot product within 31 bits.
        let safe_step = squared_length.sqrt() * (dimensions as f32).sqrt() * 128.0 / 2e9;
        let mut biases = vec![0; even.len()];
        let step = dispatch!(level, simd => {
            let step = (largest_magnitude(values) / 32767.0).max(safe_step).max(f32::MIN_POSITIVE);
            for number in 0..even.len() {
                let mut sums = u32x8::splat(simd, 0);
                let line = lines.get(number).unwrap_or(&last);
                for at in [0, 16, 32, 48] {
                    let scaled = f32x16::from_slice(simd, &line[at..at + 16]) * step.recip();
                    let (first, last) = ((scaled + ROUNDING_BIAS).bitcast::<u32x16<_>>() - ROUNDING_BIAS.to_bits()).split();
                    sums += first + last;
                    let (first, last) = first.narrow(last).cast_signed().split();
                    first.unzip_low(last).store_slice(&mut even[number][at / 2..][..8]);
                    first.unzip_high(last).store_slice(&mut odd[number][at / 2..][..8]);
                }
                // Only a damaged index makes this wrap.
                biases[number] = (sums.reduce_sum() as i32).wrapping_mul(-i32::from(ZERO));
            }
            step
        });
        Self { even, odd, dimensions, step, biases, squared_length }
    }
}

/// Multiplies the first vector of `bytes` by a query's values, and adds them up in fours.
#[inline(always)]
pub fn products<S: Simd>(simd: S, bytes: &[u8], even: S::i16s, odd: S::i16s) -> S::i32s {
    let words: S::u16s = S::u8s::from_slice(simd, &bytes[..S::u8s::LEN]).bitcast();
    even.pairwise_dot_product((words & 0xff).cast_signed())
        + odd.pairwise_dot_product((words >> 8).cast_signed())
}
