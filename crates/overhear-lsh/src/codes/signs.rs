//! What a code's bits mean: the signs of a row's offset from its list's centre.
//!
//! The leading axes vary most, so each has a second bit: the sign of what the first one left over.
//! The bits lie in that order: the leading axes' second bits, then a first bit for every axis.

use super::{blocks::Entry, layout::LEAD, quantise::squared_length};

/// The best four levels for a unit Gaussian are ±FIRST ± SECOND (Max's quantiser).
const FIRST: f32 = 0.982;
const SECOND: f32 = 0.529;
/// The weight of a lone sign, scaled so that it shrinks a Gaussian as much as those levels do.
const LONE: f32 = 1.106;
/// What the projection loses of near rows is partly alike, so only some of it counts as distance.
const LOSS_SHARE: f32 = 0.5;

/// A projected vector with a value for each bit, whose dot product with a row's signs stands for
/// that with the row's offset.
pub fn weigh(point: &[f32], later_spread: f32) -> Vec<f32> {
    let (leading, later) = point.split_at(LEAD);
    let mut weighed = Vec::with_capacity(LEAD + point.len());
    for (part, weight) in [(leading, SECOND), (leading, FIRST), (later, LONE * later_spread)] {
        weighed.extend(part.iter().map(|value| value * weight));
    }
    weighed
}

/// With r the row's `offset` from the `centre` c, and s its weighted signs, r is taken to be
/// s |r|² / (r·s). So |q - c - r|² is about |q - c|² + |r|² - 2 (q·s - c·s) |r|² / (r·s).
pub fn encode(offset: &[f32], centre: &[f32], loss: f32, later_spread: f32) -> Entry {
    let squared = squared_length(offset);
    let unit_length = LEAD as f32 + (offset.len() - LEAD) as f32 * later_spread.powi(2);
    let first_level = FIRST * (squared / unit_length).sqrt();
    let left_over = offset[..LEAD].iter().map(|&value| value - first_level.copysign(value));
    let signs: Vec<f32> =
        left_over.chain(offset.iter().copied()).map(|x| 1f32.copysign(x)).collect();
    let along = |vector: &[f32]| -> f32 {
        weigh(vector, later_spread).iter().zip(&signs).map(|(value, sign)| value * sign).sum()
    };
    let slope = -2.0 * squared / along(offset).max(f32::MIN_POSITIVE);
    let byte = |signs: &[f32; 8]| (0..8).map(|bit| u8::from(signs[bit] > 0.0) << bit).sum();
    Entry {
        code: signs.as_chunks().0.iter().map(byte).collect(),
        offset: squared + LOSS_SHARE * loss - slope * along(centre),
        slope,
    }
}
