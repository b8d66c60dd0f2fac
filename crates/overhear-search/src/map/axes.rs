//! The principal components of a library's descriptors.

use overhear_analysis::descriptor::{DIMENSIONS, cosine as dot};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// How many descriptors the axes are fitted to.
pub const SAMPLE: usize = 2048;
pub const AXES: usize = 32;
const POWER_STEPS: usize = 8;

/// A descriptor along the axes, the widest axis first.
pub type Point = [f32; AXES];

pub struct Axes {
    directions: Vec<Vec<f32>>,
    mean: Vec<f32>,
}

impl Axes {
    /// By orthogonal iteration. A sample with fewer dimensions than [`AXES`] leaves the rest at 0.
    pub fn of(mut sample: Vec<Vec<f32>>) -> Self {
        let mut mean = vec![0.0; DIMENSIONS];
        sample.iter().for_each(|row| add(&mut mean, row, 1.0 / sample.len() as f32));
        sample.iter_mut().for_each(|row| add(row, &mean, -1.0));

        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut any = |_| (0..DIMENSIONS).map(|_| random.random_range(-1.0..1.0)).collect();
        let mut directions: Vec<Vec<f32>> = (0..AXES).map(&mut any).collect();
        for _ in 0..POWER_STEPS {
            directions.par_iter_mut().for_each(|direction| {
                let mut next = vec![0.0; DIMENSIONS];
                sample.iter().for_each(|row| add(&mut next, row, dot(row, direction)));
                *direction = next;
            });
            orthonormalise(&mut directions);
        }
        Self { directions, mean }
    }

    /// Of length 1, so that distances between points follow cosines as `similar` does.
    pub fn point(&self, vector: &[f32]) -> Point {
        let mut centred = vector.to_vec();
        add(&mut centred, &self.mean, -1.0);
        let point: Point = std::array::from_fn(|axis| dot(&centred, &self.directions[axis]));
        let length = dot(&point, &point).sqrt().max(1e-3);
        point.map(|value| value / length)
    }
}

fn orthonormalise(directions: &mut [Vec<f32>]) {
    for at in 0..directions.len() {
        let (done, rest) = directions.split_at_mut(at);
        let direction = &mut rest[0];
        let before = dot(direction, direction).sqrt();
        for other in done {
            let overlap = dot(direction, other);
            add(direction, other, -overlap);
        }
        let length = dot(direction, direction).sqrt();
        // What is left of a direction that the others span is only rounding.
        let gain = if length > 1e-3 * before.max(1e-3) { 1.0 / length } else { 0.0 };
        direction.iter_mut().for_each(|value| *value *= gain);
    }
}

pub fn add(sums: &mut [f32], values: &[f32], weight: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}
