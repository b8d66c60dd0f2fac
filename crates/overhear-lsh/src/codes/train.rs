//! What a build learns from a sample of the rows: a projection, and the centres of the lists.

use faer::{Mat, MatRef, Scale};
use fearless_simd::{Simd, dispatch, prelude::*};
use rand::{RngExt, seq::index};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::{layout::LEAD, quantise::squared_length};
use crate::{
    Rows,
    exact::load,
    matrix::{BATCH, centred, products},
};

const PROJECTION_SAMPLE: usize = 8192;
const POWER_STEPS: usize = 6;
const SAMPLE_A_LIST: usize = 100;
const LLOYD_STEPS: usize = 12;

/// Up to `count` different rows, in random order.
pub fn sample(rows: Rows, count: usize, random: &mut ChaCha8Rng) -> Vec<f32> {
    let ids = index::sample(random, rows.count(), count.min(rows.count()));
    ids.iter().map(|id| rows.row(id as u32)).collect::<Vec<_>>().concat()
}

/// The leading principal components, as `axes` rows. The first [`LEAD`] are mixed at random so that
/// they share their variance evenly, and so are the rest.
pub fn projection(rows: Rows, mean: &[f32], axes: usize, random: &mut ChaCha8Rng) -> Vec<f32> {
    let dimensions = rows.dimensions();
    let kept = axes.min(dimensions);
    let sample = centred(&self::sample(rows, PROJECTION_SAMPLE, random), mean);
    let mut sample =
        MatRef::from_row_major_slice(&sample, sample.len() / dimensions, dimensions).to_owned();
    sample *= Scale(sample.norm_max().max(f32::MIN_POSITIVE).recip());
    // Orthogonal iteration: unlike an eigendecomposition, its cost is linear in the dimensions.
    let mut basis = orthonormal(dimensions, kept, random);
    for _ in 0..POWER_STEPS {
        basis = (sample.transpose() * (&sample * &basis)).qr().compute_thin_Q();
    }
    let (leading, later) = basis.as_ref().split_at_col(kept.min(LEAD));
    let mut projection = Vec::with_capacity(axes * dimensions);
    for (count, components) in [(LEAD, leading), (axes - LEAD, later)] {
        let mixed = orthonormal(count, components.ncols(), random) * components.transpose();
        projection.extend(mixed.row_iter().flat_map(|row| row.iter().copied()));
    }
    projection
}

fn orthonormal(rows: usize, columns: usize, random: &mut ChaCha8Rng) -> Mat<f32> {
    Mat::<f32>::from_fn(rows, columns, |_, _| random.sample(StandardNormal)).qr().compute_thin_Q()
}

/// The centres of `lists` clusters of `points`, by k-means.
pub fn centres(points: Rows, lists: usize, random: &mut ChaCha8Rng) -> Vec<f32> {
    let columns = points.dimensions();
    let sample = sample(points, lists * SAMPLE_A_LIST, random);
    let mut centres = sample[..lists * columns].to_vec();
    let small = sample.len() / columns / lists / 2;
    for step in 0..LLOYD_STEPS {
        let (mut sums, mut sizes) = (vec![0.0; centres.len()], vec![0usize; lists]);
        for (point, list) in sample.chunks_exact(columns).zip(assign(&sample, &centres, columns)) {
            let sum = &mut sums[list as usize * columns..][..columns];
            sum.iter_mut().zip(point).for_each(|(sum, value)| *sum += value);
            sizes[list as usize] += 1;
        }
        let sums = sums.chunks_exact(columns).zip(sizes);
        for (centre, (sum, size)) in centres.chunks_exact_mut(columns).zip(sums) {
            // A centre that few points chose does more good where they crowd, as a random one will.
            if size < small && step + 3 < LLOYD_STEPS {
                centre.copy_from_slice(points.row(random.random_range(0..points.count() as u32)));
            } else if size > 0 {
                centre.iter_mut().zip(sum).for_each(|(value, sum)| *value = sum / size as f32);
            }
        }
    }
    centres
}

/// The number of each point's nearest centre. The centres are a multiple of 16.
pub fn assign(points: &[f32], centres: &[f32], columns: usize) -> Vec<u32> {
    let halves: Vec<f32> = centres.chunks_exact(columns).map(|c| squared_length(c) / 2.0).collect();
    let nearest = |batch: &[f32]| {
        let products = products(batch, centres, columns);
        let mut lists = Vec::with_capacity(BATCH);
        dispatch!(overhear_simd::level(), simd => {
            for products in products.chunks_exact(halves.len()) {
                lists.push(least_difference(simd, &halves, products));
            }
        });
        lists
    };
    points.par_chunks(BATCH * columns).flat_map_iter(nearest).collect()
}

/// The position at which `a - b` is least.
#[inline(always)]
pub fn least_difference<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> u32 {
    let lanes = S::f32s::LEN;
    let mut positions = S::u32s::from_fn(simd, |lane| lane as u32);
    let (mut least, mut places) = (S::f32s::splat(simd, f32::INFINITY), positions);
    for run in 0..a.len() / lanes {
        let difference = load(simd, a, run * lanes) - load(simd, b, run * lanes);
        places = difference.simd_lt(least).select(positions, places);
        least = least.min(difference);
        positions += lanes as u32;
    }
    let last = S::u32s::splat(simd, a.len() as u32 - 1);
    least.simd_eq(least.reduce_min()).select(places, last).reduce_min()
}
