//! Vectors at a byte a value, and their dot products with a query of 16 bits a value.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*, u32x8, u32x16};

use super::layout::LINE;
use crate::matrix::dot;

/// The byte that stands for zero.
const ZERO: u8 = 128;

/// Rounds `values` into `bytes`, and returns the size of a step. `values` become what was stored.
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
pub const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

#[inline(always)]
fn round(value: f32) -> i32 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}

#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    // Magnitudes sort as their bits do, and the maximum of integers is vectorised.
    let mut most = 0;
    for value in values {
        most = value.abs().to_bits().max(most);
    }
    f32::from_bits(most)
}

pub fn squared_length(values: &[f32]) -> f32 {
    dispatch!(overhear_simd::level(), simd => dot(simd, values, values))
}

/// A query at 16 bits a value, padded like the rows that it meets.
pub struct Query {
    /// The values for a row's even bytes and for its odd bytes. So parted, they meet the halves of
    /// the row's 16-bit words without any shuffle.
    pub even: Vec<[i16; LINE / 2]>,
    pub odd: Vec<[i16; LINE / 2]>,
    pub dimensions: usize,
    pub step: f32,
    /// For each cache line of a row, what cancels the products with its bytes when all are [`ZERO`].
    pub biases: Vec<i32>,
    pub squared_length: f32,
}

impl Query {
    pub fn new(level: Level, values: &[f32]) -> Self {
        let dimensions = values.len();
        let mut even = vec![[0; LINE / 2]; dimensions.div_ceil(LINE)];
        let mut odd = even.clone();
        let (lines, rest) = values.as_chunks::<LINE>();
        let mut last = [0.0; LINE];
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
                    let (first, last) = ((scaled + ROUNDER).bitcast::<u32x16<_>>() - ROUNDER.to_bits()).split();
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
