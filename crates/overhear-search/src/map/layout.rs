//! Lays points out on a plane, so that neighbours stay neighbours.
//!
//! Some landmarks pull on their nearest neighbours and push random others away, as in UMAP (McInnes,
//! Healy and Melville). Every other point then goes among its nearest landmarks.

use overhear_lsh::{Neighbour, Rows};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::axes::{AXES, Point};
use crate::Result;

const LANDMARKS: usize = 4096;
const NEIGHBOURS: usize = 12;
const ROUNDS: usize = 200;
/// Pushes for each pull.
const PUSHES: usize = 4;
const MAX_STEP: f32 = 4.0;
/// The first two axes, times this, are where the landmarks start.
const FIRST_SPREAD: f32 = 10.0;

type Position = [f32; 2];

/// Within the unit square.
pub fn positions(points: &[Point]) -> Result<Vec<Position>> {
    positions_from(points, LANDMARKS)
}

pub fn positions_from(points: &[Point], landmarks: usize) -> Result<Vec<Position>> {
    if points.is_empty() {
        return Ok(Vec::new());
    }
    let (landmarks, others) = points.split_at(points.len().min(landmarks));
    let rows = Rows::new(landmarks.as_flattened(), AXES)?;
    // Among few points, many neighbours would tie each to all.
    let count = landmarks.len().isqrt().min(NEIGHBOURS);
    let near = |(own, point): (usize, &Point)| rows.nearest(point, count, |id| id as usize != own);
    let neighbours: Vec<_> =
        landmarks.par_iter().enumerate().map(near).collect::<Result<_, _>>()?;
    let mut positions = settle(landmarks, &neighbours);

    let place = |point: &Point| Ok(among(&rows.nearest(point, count, |_| true)?, &positions));
    let placed: Vec<_> = others.par_iter().map(place).collect::<Result<_>>()?;
    positions.extend(placed);
    fit_to_square(&mut positions);
    Ok(positions)
}

fn settle(points: &[Point], neighbours: &[Vec<Neighbour>]) -> Vec<Position> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    // The jitter parts identical points, which no force could.
    let start =
        |point: &Point| [0, 1].map(|at| FIRST_SPREAD * point[at] + random.random::<f32>() / 10.0);
    let mut positions: Vec<Position> = points.iter().map(start).collect();
    for round in 0..ROUNDS {
        let pace = 1.0 - round as f32 / ROUNDS as f32;
        let step = |from: Position, to: Position, force: fn(f32) -> f32| {
            let (x, y) = (to[0] - from[0], to[1] - from[1]);
            [x, y].map(|along| pace * (along * force(x * x + y * y)).clamp(-MAX_STEP, MAX_STEP))
        };
        for (own, neighbours) in neighbours.iter().enumerate() {
            // The neighbour of rank r pulls in one round of 1 + r / 2.
            let due = neighbours
                .iter()
                .enumerate()
                .filter(|(rank, _)| (round + own) % (1 + rank / 2) == 0);
            for other in due.map(|(_, neighbour)| neighbour.id as usize) {
                let pull = step(positions[own], positions[other], |square| 1.0 / (1.0 + square));
                shift(&mut positions[own], pull, 1.0);
                shift(&mut positions[other], pull, -1.0);
                for _ in 0..PUSHES {
                    let any = positions[random.random_range(0..points.len())];
                    let push =
                        step(positions[own], any, |square| 2.0 / (0.01 + square) / (1.0 + square));
                    shift(&mut positions[own], push, -1.0);
                }
            }
        }
    }
    positions
}

/// A weighted mean of the neighbours. Those on another island than the nearest count for little,
/// so that no point falls in the sea between.
fn among(neighbours: &[Neighbour], positions: &[Position]) -> Position {
    let (first, last) = (neighbours[0], neighbours[neighbours.len() - 1]);
    let [home_x, home_y] = positions[first.id as usize];
    let (mut sum, mut total) = ([0.0; 2], 0.0);
    for neighbour in neighbours {
        let [x, y] = positions[neighbour.id as usize];
        let behind =
            (neighbour.distance - first.distance) / (last.distance - first.distance + 1e-6);
        let weight = (-2.0 * behind).exp() / (1.0 + (x - home_x).powi(2) + (y - home_y).powi(2));
        shift(&mut sum, [x, y], weight);
        total += weight;
    }
    sum.map(|sum| sum / total)
}

fn shift(position: &mut Position, by: Position, times: f32) {
    *position = [position[0] + times * by[0], position[1] + times * by[1]];
}

fn fit_to_square(positions: &mut [Position]) {
    let ends = [0, 1].map(|axis| {
        let values = || positions.iter().map(|position| position[axis]);
        (values().fold(f32::INFINITY, f32::min), values().fold(f32::NEG_INFINITY, f32::max))
    });
    let side = ends.iter().map(|(least, most)| most - least).fold(1.0, f32::max);
    for position in positions {
        for (value, (least, most)) in position.iter_mut().zip(ends) {
            *value = (0.5 + (*value - (least + most) / 2.0) / side).clamp(0.0, 1.0);
        }
    }
}
