//! Batches of rows as matrices, for the builds.

use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};

/// Rows to a task: enough for a fast matrix product, and few enough to stay in the cache.
pub const BATCH: usize = 256;

/// The dot product of every row of `left` with every row of `right`, by rows of `left`.
pub fn products(left: &[f32], right: &[f32], columns: usize) -> Vec<f32> {
    let (left_rows, right_rows) = (left.len() / columns, right.len() / columns);
    let mut products = vec![0.0; left_rows * right_rows];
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
