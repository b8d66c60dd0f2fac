//! Stores the rows at one byte a value, and measures the distances of candidates from them.
//!
//! A stored row holds its bytes, a quantisation step for each cache line of them, and its squared
//! length. With separate steps, one large value does not make the whole row coarse.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, Simd, dispatch, prelude::*};

use super::{
    parameters::CACHE_LINE,
    prefetch::prefetch,
    quantise::{Query, products, round_to_bytes},
};
use crate::matrix::squared_length;

/// Measuring prefetches this many rows ahead.
const PREFETCH_ROWS: usize = 4;

/// The size of a stored row, in whole cache lines.
pub fn size(dimensions: usize) -> usize {
    (dimensions + factor_bytes(dimensions)).next_multiple_of(CACHE_LINE)
}

fn factor_bytes(dimensions: usize) -> usize {
    (dimensions.div_ceil(CACHE_LINE) + 1) * size_of::<f32>()
}

/// Stores `values` in `row`, which is aligned for `f32`.
pub fn write(mut values: Vec<f32>, row: &mut [u8]) {
    let (bytes, factors) = row.split_at_mut(row.len() - factor_bytes(values.len()));
    let factors: &mut [f32] = cast_slice_mut(factors);
    for ((values, bytes), step) in
        values.chunks_mut(CACHE_LINE).zip(bytes.chunks_mut(CACHE_LINE)).zip(&mut *factors)
    {
        *step = round_to_bytes(values, bytes);
    }
    factors[factors.len() - 1] = squared_length(&values);
}

/// The squared distance from `query` to each of the `rows` that `ids` name.
pub fn measure(level: Level, query: &Query, rows: &[u8], ids: &[u32]) -> Vec<f32> {
    let size = size(query.dimensions);
    let mut distances = vec![0.0; ids.len()];
    dispatch!(level, simd => {
        for &id in &ids[..ids.len().min(PREFETCH_ROWS)] {
            prefetch(simd, &rows[id as usize * size..][..size]);
        }
        for (at, distance) in distances.iter_mut().enumerate() {
            if let Some(&later) = ids.get(at + PREFETCH_ROWS) {
                prefetch(simd, &rows[later as usize * size..][..size]);
            }
            *distance = squared_distance(simd, query, &rows[ids[at] as usize * size..][..size]);
        }
    });
    distances
}

#[inline(always)]
fn squared_distance<S: Simd>(simd: S, query: &Query, row: &[u8]) -> f32 {
    let lanes = S::i16s::LEN;
    let lines = query.even.len();
    let factors: &[f32] = cast_slice(&row[row.len() - (lines + 1) * size_of::<f32>()..]);
    let mut total = S::f32s::splat(simd, 0.0);
    // The last line may run into the factors. That is harmless, since the query is padded with
    // zeros.
    for (number, line) in row.as_chunks::<CACHE_LINE>().0[..lines].iter().enumerate() {
        // A bias is a multiple of 128, so the lanes share it exactly.
        let mut sums = S::i32s::splat(simd, query.biases[number] / S::i32s::LEN as i32);
        for run in 0..CACHE_LINE / 2 / lanes {
            let even = S::i16s::from_slice(simd, &query.even[number][run * lanes..][..lanes]);
            let odd = S::i16s::from_slice(simd, &query.odd[number][run * lanes..][..lanes]);
            sums += products(simd, &line[2 * run * lanes..], even, odd);
        }
        total = S::f32s::float_from(sums).mul_add(factors[number], total);
    }
    query.squared_length + factors[lines] - 2.0 * query.step * total.reduce_sum()
}
