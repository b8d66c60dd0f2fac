//! The matrix arithmetic of building an index. A matrix is a slice that holds its rows in turn.

use fearless_simd::{Simd, dispatch, f32x16, prelude::*};

/// The rows in one parallel task: enough for a fast matrix product, and few enough for the cache.
pub const BATCH: usize = 256;
/// A smaller squared length has lost its precision to underflow, and counts as zero.
const NEGLIGIBLE_SQUARE: f32 = 1e-30;

/// The dot product of one vector with each row of `matrix`. For many vectors, a
/// [`PackedMatrix`](overhear_simd::PackedMatrix) is faster.
pub fn times_vector(matrix: &[f32], vector: &[f32]) -> Vec<f32> {
    let mut products = vec![0.0; matrix.len() / vector.len()];
    dispatch!(overhear_simd::level(), simd => {
        for (row, product) in products.iter_mut().enumerate() {
            *product = dot(simd, vector, &matrix[row * vector.len()..][..vector.len()]);
        }
    });
    products
}

/// Makes rows orthonormal, by Householder's QR decomposition. The first `k` of the results span the
/// first `k` of `rows`, and they are orthonormal even if `rows` are not independent. There must be
/// no more rows than `columns`.
pub fn orthonormalised(mut rows: Vec<f32>, columns: usize) -> Vec<f32> {
    // Row k is replaced by the mirror that reflects it onto the first k + 1 axes.
    for k in 0..rows.len() / columns {
        let (row, later_rows) = rows[k * columns..].split_at_mut(columns);
        let mirror = &mut row[k..];
        mirror[0] += squared_length(mirror).sqrt().copysign(mirror[0]);
        let squared = squared_length(mirror);
        let gain = if squared > NEGLIGIBLE_SQUARE { squared.sqrt().recip() } else { 0.0 };
        mirror.iter_mut().for_each(|value| *value *= gain);
        later_rows.chunks_exact_mut(columns).for_each(|row| reflect(&mut row[k..], mirror));
    }
    // The same reflections, in reverse order, turn the axes into the result.
    let mut basis = vec![0.0; rows.len()];
    for (k, row) in rows.chunks_exact(columns).enumerate().rev() {
        basis[k * columns + k] = 1.0;
        let vectors = basis[k * columns..].chunks_exact_mut(columns);
        vectors.for_each(|vector| reflect(&mut vector[k..], &row[k..]));
    }
    basis
}

/// Reflects `vector` in the hyperplane whose unit normal is `mirror`.
fn reflect(vector: &mut [f32], mirror: &[f32]) {
    dispatch!(overhear_simd::level(), simd => {
        let twice_height = 2.0 * dot(simd, mirror, vector);
        for (value, normal) in vector.iter_mut().zip(mirror) {
            *value -= twice_height * normal;
        }
    });
}

pub fn squared_length(values: &[f32]) -> f32 {
    dispatch!(overhear_simd::level(), simd => dot(simd, values, values))
}

/// A copy of `rows`, with `mean` subtracted from each.
pub fn centred(rows: &[f32], mean: &[f32]) -> Vec<f32> {
    let mut rows = rows.to_vec();
    for row in rows.chunks_exact_mut(mean.len()) {
        row.iter_mut().zip(mean).for_each(|(value, mean)| *value -= mean);
    }
    rows
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let runs = a.as_chunks::<16>().0;
    let others = b[..a.len()].as_chunks::<16>().0;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_become_orthonormal_and_keep_their_span_even_if_they_are_dependent() {
        let first = [3.0, 0.0, -4.0, 1.0, 2.0];
        let rows = [first, first.map(|x| 2.0 * x), [0.0; 5], [1.0, 5.0, 2.0, -1.0, 0.5]];
        let basis = orthonormalised(rows.concat(), 5);
        for (k, vector) in basis.chunks(5).enumerate() {
            for (other, product) in times_vector(&basis, vector).into_iter().enumerate() {
                assert!((product - f32::from(k == other)).abs() < 1e-5, "{k} and {other}");
            }
            let coordinates = times_vector(&basis[..5 * (k + 1)], &rows[k]);
            assert!((squared_length(&coordinates) - squared_length(&rows[k])).abs() < 1e-3, "{k}");
        }
    }
}
