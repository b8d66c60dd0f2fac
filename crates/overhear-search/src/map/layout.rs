//! Lays points out on a plane, so that neighbours stay neighbours.
//!
//! The first points are landmarks. Each attracts its nearest neighbours and repels random others, as
//! in UMAP (McInnes, Healy and Melville). Every other point is then placed among its nearest landmarks.

use overhear_control::Control;
use overhear_lsh::{Neighbour, Rows};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::parameters::{
    COMPONENTS, EPOCHS, INITIAL_SCALE, MAX_NEIGHBOURS, MAX_STEP, NEGATIVE_SAMPLES,
    NEIGHBOUR_WEIGHT_DECAY,
};
use super::pca::{Point, add_scaled};
use crate::Result;

type Xy = [f32; 2];

/// A position in the unit square for each point. The points must be in random order.
pub fn lay_out(points: &[Point], max_landmarks: usize, control: &Control) -> Result<Vec<Xy>> {
    if points.is_empty() {
        return Ok(Vec::new());
    }
    let (landmarks, others) = points.split_at(points.len().min(max_landmarks));
    let rows = Rows::new(landmarks.as_flattened(), COMPONENTS)?;
    // Among few points, many neighbours would tie each one to all the others.
    let count = landmarks.len().isqrt().min(MAX_NEIGHBOURS);
    let nearest_landmarks = |point: &Point, except: Option<usize>| -> Result<Vec<Neighbour>> {
        control.check()?;
        Ok(rows.nearest(point, count, |id| Some(id as usize) != except)?)
    };
    let neighbours = landmarks.par_iter().enumerate();
    let neighbours = neighbours.map(|(index, point)| nearest_landmarks(point, Some(index)));
    let mut positions = apply_forces(landmarks, &neighbours.collect::<Result<Vec<_>>>()?, control)?;

    let place = |point| Ok(interpolate(&nearest_landmarks(point, None)?, &positions));
    let placed: Vec<Xy> = others.par_iter().map(place).collect::<Result<_>>()?;
    positions.extend(placed);
    scale_to_unit_square(&mut positions);
    Ok(positions)
}

/// Stochastic gradient descent, from the first two components of each point.
fn apply_forces(
    points: &[Point],
    neighbours: &[Vec<Neighbour>],
    control: &Control,
) -> Result<Vec<Xy>> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    // The jitter separates identical points, which no force could.
    let initial =
        |point: &Point| [0, 1].map(|at| INITIAL_SCALE * point[at] + random.random::<f32>() / 10.0);
    let mut positions: Vec<Xy> = points.iter().map(initial).collect();
    for epoch in 0..EPOCHS {
        control.step("laying out", epoch as u64, Some(EPOCHS as u64))?;
        let learning_rate = 1.0 - epoch as f32 / EPOCHS as f32;
        let step = |from: Xy, to: Xy, force: fn(f32) -> f32| {
            let (x, y) = (to[0] - from[0], to[1] - from[1]);
            [x, y].map(|along| {
                learning_rate * (along * force(x * x + y * y)).clamp(-MAX_STEP, MAX_STEP)
            })
        };
        for (index, neighbours) in neighbours.iter().enumerate() {
            for (rank, neighbour) in neighbours.iter().enumerate() {
                // A nearer neighbour attracts more often: in one epoch of every 1 + rank / 2.
                if (epoch + index) % (1 + rank / 2) != 0 {
                    continue;
                }
                let other = neighbour.id as usize;
                let pull = step(positions[index], positions[other], attraction);
                add_scaled(&mut positions[index], &pull, 1.0);
                add_scaled(&mut positions[other], &pull, -1.0);
                for _ in 0..NEGATIVE_SAMPLES {
                    let any = positions[random.random_range(0..points.len())];
                    let push = step(positions[index], any, repulsion);
                    add_scaled(&mut positions[index], &push, -1.0);
                }
            }
        }
    }
    Ok(positions)
}

fn attraction(squared_distance: f32) -> f32 {
    1.0 / (1.0 + squared_distance)
}

/// The small constant keeps it finite for points that coincide.
fn repulsion(squared_distance: f32) -> f32 {
    2.0 / (0.01 + squared_distance) / (1.0 + squared_distance)
}

/// A weighted mean of the neighbours' positions. Those that lie far from the nearest one on the plane
/// count for little, so that no point lands in the empty space between two clusters.
fn interpolate(neighbours: &[Neighbour], positions: &[Xy]) -> Xy {
    let (nearest, furthest) = (neighbours[0], neighbours[neighbours.len() - 1]);
    let [nearest_x, nearest_y] = positions[nearest.id as usize];
    let mut sum = [0.0; 2];
    let mut total_weight = 0.0;
    for neighbour in neighbours {
        let [x, y] = positions[neighbour.id as usize];
        // From 0 for the nearest to 1 for the furthest.
        let remoteness =
            (neighbour.distance - nearest.distance) / (furthest.distance - nearest.distance + 1e-6);
        let weight = (-NEIGHBOUR_WEIGHT_DECAY * remoteness).exp()
            / (1.0 + (x - nearest_x).powi(2) + (y - nearest_y).powi(2));
        add_scaled(&mut sum, &[x, y], weight);
        total_weight += weight;
    }
    sum.map(|sum| sum / total_weight)
}

/// Centres the positions, and scales both axes alike.
fn scale_to_unit_square(positions: &mut [Xy]) {
    let extremes = [0, 1].map(|axis| {
        let values = || positions.iter().map(|position| position[axis]);
        (values().fold(f32::INFINITY, f32::min), values().fold(f32::NEG_INFINITY, f32::max))
    });
    let side = extremes.iter().map(|(min, max)| max - min).fold(1.0, f32::max);
    for position in positions {
        for (value, (min, max)) in position.iter_mut().zip(extremes) {
            *value = (0.5 + (*value - (min + max) / 2.0) / side).clamp(0.0, 1.0);
        }
    }
}
