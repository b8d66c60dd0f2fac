//! Batches of rows as matrices, for the builds.

use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use fearless_simd::{Simd, dispatch, f32x16, prelude::*};

/// Rows to a task: enough for a fast matrix product, and few enough to stay in the cache.
pub const BATCH: usize = 256;

/// The dot product of every row of `left` with every row of `right`, by rows of `left`.
pub fn products(left: &[f32], right: &[f32], columns: usize) -> Vec<f32> {
    let (left_rows, right_rows) = (left.len() / columns, right.len() / columns);
    let mut products = vec![0.0; left_rows * right_rows];
    // The library's product with a single row is several times slower than this.
    if left_rows == 1 {
        dispatch!(overhear_simd::level(), simd => {
            for (row, product) in products.iter_mut().enumerate() {
                *product = dot(simd, left, &right[row * columns..][..columns]);
            }
        });
        return products;
    }
    matmul(
        MatMut::from_column_major_slice_mut(&mut products, right_rows, left_rows),
        Accum::Replace,
        MatRef::from_row_major_slice(right, right_rows, columns),
        MatRef::from_column_major_slice(left, columns, left_rows),
        1.0,
        Par::Seq,
    );
    products
}

pub fn centred(rows: &[f32], mean: &[f32]) -> Vec<f32> {
    let mut rows = rows.to_vec();
    for row in rows.chunks_exact_mut(mean.len()) {
        row.iter_mut().zip(mean).for_each(|(value, mean)| *value -= mean);
    }
    rows
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let (runs, others) = (a.as_chunks::<16>().0, b[..a.len()].as_chunks::<16>().0);
    let mut sums = f32x16::splat(simd, 0.0);
    for (number, run) in runs.iter().enumerate() {
        let other = f32x16::load_array_ref(simd, &others[number]);
        sums = f32x16::load_array_ref(simd, run).mul_add(other, sums);
    }
    let mut sum = sums.reduce_sum();
    for at in 16 * runs.len()..a.len() {
        sum += a[at] * b[at];
    }
    sum
}
