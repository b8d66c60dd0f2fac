//! The principal components of a library's descriptors.

use overhear_analysis::descriptor::{DIMENSIONS, cosine as dot};
use overhear_control::{Control, Stopped};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::parameters::{COMPONENTS, PCA_ITERATIONS};

/// A descriptor's leading principal components, the one with the most variance first.
pub type Point = [f32; COMPONENTS];

/// A projection onto the leading principal components of a sample.
pub struct Pca {
    directions: Vec<Vec<f32>>,
    mean: Vec<f32>,
}

impl Pca {
    /// By orthogonal iteration. If the sample spans too few dimensions, the last components are 0.
    pub fn fit(mut sample: Vec<Vec<f32>>, control: &Control) -> Result<Self, Stopped> {
        let mut mean = vec![0.0; DIMENSIONS];
        sample.iter().for_each(|row| add_scaled(&mut mean, row, 1.0 / sample.len() as f32));
        sample.iter_mut().for_each(|row| add_scaled(row, &mean, -1.0));

        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut random_direction =
            |_| (0..DIMENSIONS).map(|_| random.random_range(-1.0..1.0)).collect();
        let mut directions: Vec<Vec<f32>> = (0..COMPONENTS).map(&mut random_direction).collect();
        for _ in 0..PCA_ITERATIONS {
            control.check()?;
            directions.par_iter_mut().for_each(|direction| {
                let mut next = vec![0.0; DIMENSIONS];
                sample.iter().for_each(|row| add_scaled(&mut next, row, dot(row, direction)));
                *direction = next;
            });
            orthonormalise(&mut directions);
        }
        Ok(Self { directions, mean })
    }

    /// The point is scaled to length 1, so that distance ranks points as the cosine in `similar` does.
    pub fn project(&self, vector: &[f32]) -> Point {
        let mut centred = vector.to_vec();
        add_scaled(&mut centred, &self.mean, -1.0);
        let point: Point = std::array::from_fn(|axis| dot(&centred, &self.directions[axis]));
        let length = dot(&point, &point).sqrt().max(1e-3);
        point.map(|value| value / length)
    }
}

/// Makes the directions orthogonal and of length 1, by Gram-Schmidt.
fn orthonormalise(directions: &mut [Vec<f32>]) {
    for at in 0..directions.len() {
        let (done, rest) = directions.split_at_mut(at);
        let direction = &mut rest[0];
        let length_before = dot(direction, direction).sqrt();
        for other in done {
            let overlap = dot(direction, other);
            add_scaled(direction, other, -overlap);
        }
        let length = dot(direction, direction).sqrt();
        // If the earlier directions span this one, only rounding error is left of it.
        let gain = if length > 1e-3 * length_before.max(1e-3) { 1.0 / length } else { 0.0 };
        direction.iter_mut().for_each(|value| *value *= gain);
    }
}

/// Adds `weight` times `values` to `sums`.
#[inline]
pub fn add_scaled(sums: &mut [f32], values: &[f32], weight: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}
