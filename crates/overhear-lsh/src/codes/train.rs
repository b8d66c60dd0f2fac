//! Learns the projection and the lists' centres from a sample of the rows.

use fearless_simd::{Simd, dispatch, prelude::*};
use overhear_control::{Control, Stopped};
use overhear_simd::PackedMatrix;
use rand::{RngExt, seq::index};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::{
    parameters::{
        KMEANS_ITERATIONS, LEADING_AXES, POWER_ITERATIONS, PROJECTION_SAMPLE_ROWS,
        SAMPLE_ROWS_PER_LIST, SETTLING_ITERATIONS,
    },
    quantise::largest_magnitude,
};
use crate::{
    Rows,
    exact::load,
    matrix::{BATCH, centred, orthonormalised, squared_length},
};

/// Up to `count` different rows, in random order.
pub fn sample(rows: Rows, count: usize, random: &mut ChaCha8Rng) -> Vec<f32> {
    let ids = index::sample(random, rows.count(), count.min(rows.count()));
    ids.iter().map(|id| rows.row(id as u32)).collect::<Vec<_>>().concat()
}

/// The leading principal components, as `axes` rows. The first [`LEADING_AXES`] are rotated at
/// random among themselves, so that they share their variance evenly. So are the rest.
pub fn projection(
    rows: Rows,
    mean: &[f32],
    axes: usize,
    random: &mut ChaCha8Rng,
    control: &Control,
) -> Result<Vec<f32>, Stopped> {
    let dimensions = rows.dimensions();
    let sample = centred(&sample(rows, PROJECTION_SAMPLE_ROWS, random), mean);
    let basis = principal_components(sample, dimensions, axes.min(dimensions), random, control)?;
    let (leading, trailing) = basis.split_at(basis.len().min(LEADING_AXES * dimensions));
    let leading = rotated(leading, dimensions, LEADING_AXES, random);
    let trailing = rotated(trailing, dimensions, axes - LEADING_AXES, random);
    Ok([leading, trailing].concat())
}

/// Approximates the first `count` principal components of a centred sample, by orthogonal
/// iteration. Unlike an eigendecomposition, its cost is linear in the dimensions.
fn principal_components(
    mut sample: Vec<f32>,
    dimensions: usize,
    count: usize,
    random: &mut ChaCha8Rng,
    control: &Control,
) -> Result<Vec<f32>, Stopped> {
    // Scale the sample to ±1, so that its products cannot overflow.
    let gain = largest_magnitude(&sample).max(f32::MIN_POSITIVE).recip();
    sample.iter_mut().for_each(|value| *value *= gain);
    let transposed = transposed(&sample, dimensions);
    let sample = PackedMatrix::new(&sample, dimensions);
    let mut basis = random_basis(count, dimensions, random);
    for _ in 0..POWER_ITERATIONS {
        control.check()?;
        basis = orthonormalised(transposed.times(&sample.times(&basis)), dimensions);
    }
    Ok(basis)
}

/// Spreads `components` over `axes` rows by a random map that keeps all distances. There must be at
/// least as many axes as components.
fn rotated(
    components: &[f32],
    dimensions: usize,
    axes: usize,
    random: &mut ChaCha8Rng,
) -> Vec<f32> {
    let count = components.len() / dimensions;
    if count == 0 {
        return vec![0.0; axes * dimensions];
    }
    let rotation = random_basis(count, axes, random);
    let weights_of = |axis| rotation[axis..].iter().step_by(axes).copied();
    transposed(components, dimensions).times(&Vec::from_iter((0..axes).flat_map(weights_of)))
}

fn transposed(matrix: &[f32], columns: usize) -> PackedMatrix {
    PackedMatrix::from_fn(columns, matrix.len() / columns, |i, j| matrix[j * columns + i])
}

/// `count` random orthonormal rows.
fn random_basis(count: usize, columns: usize, random: &mut ChaCha8Rng) -> Vec<f32> {
    orthonormalised((0..count * columns).map(|_| random.sample(StandardNormal)).collect(), columns)
}

/// The centres of `lists` clusters of `points`, by k-means.
pub fn centres(
    points: Rows,
    lists: usize,
    random: &mut ChaCha8Rng,
    control: &Control,
) -> Result<Vec<f32>, Stopped> {
    let columns = points.dimensions();
    let sample = sample(points, lists * SAMPLE_ROWS_PER_LIST, random);
    let mut centres = sample[..lists * columns].to_vec();
    let small = sample.len() / columns / lists / 2;
    for step in 0..KMEANS_ITERATIONS {
        let mut sums = vec![0.0; centres.len()];
        let mut sizes = vec![0usize; lists];
        for (point, list) in
            sample.chunks_exact(columns).zip(assign(&sample, &centres, columns, control)?)
        {
            let sum = &mut sums[list as usize * columns..][..columns];
            sum.iter_mut().zip(point).for_each(|(sum, value)| *sum += value);
            sizes[list as usize] += 1;
        }
        let sums = sums.chunks_exact(columns).zip(sizes);
        for (centre, (sum, size)) in centres.chunks_exact_mut(columns).zip(sums) {
            // Restart a small cluster at a random point, which is likely to be in a dense region.
            if size < small && step + SETTLING_ITERATIONS < KMEANS_ITERATIONS {
                centre.copy_from_slice(points.row(random.random_range(0..points.count() as u32)));
            } else if size > 0 {
                centre.iter_mut().zip(sum).for_each(|(value, sum)| *value = sum / size as f32);
            }
        }
    }
    Ok(centres)
}

/// The number of each point's nearest centre. The number of centres must be a multiple of 16.
pub fn assign(
    points: &[f32],
    centres: &[f32],
    columns: usize,
    control: &Control,
) -> Result<Vec<u32>, Stopped> {
    // The nearest centre c of a point p has the least |c|²/2 - p·c.
    let half_norms: Vec<f32> =
        centres.chunks_exact(columns).map(|c| squared_length(c) / 2.0).collect();
    let centres = PackedMatrix::new(centres, columns);
    let nearest = |batch: &[f32]| {
        control.check()?;
        let products = centres.times(batch);
        let mut lists = Vec::with_capacity(BATCH);
        dispatch!(overhear_simd::level(), simd => {
            for products in products.chunks_exact(half_norms.len()) {
                lists.push(least_difference(simd, &half_norms, products));
            }
        });
        Ok(lists)
    };
    let batches: Result<Vec<_>, Stopped> =
        points.par_chunks(BATCH * columns).map(nearest).collect();
    Ok(batches?.concat())
}

/// The position at which `a - b` is least.
#[inline(always)]
pub fn least_difference<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> u32 {
    let lanes = S::f32s::LEN;
    let mut positions = S::u32s::from_fn(simd, |lane| lane as u32);
    let mut least = S::f32s::splat(simd, f32::INFINITY);
    let mut best_positions = positions;
    for run in 0..a.len() / lanes {
        let difference = load(simd, a, run * lanes) - load(simd, b, run * lanes);
        best_positions = difference.simd_lt(least).select(positions, best_positions);
        least = least.min(difference);
        positions += lanes as u32;
    }
    let last = S::u32s::splat(simd, a.len() as u32 - 1);
    least.simd_eq(least.reduce_min()).select(best_positions, last).reduce_min()
}
