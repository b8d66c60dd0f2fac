//! Turns a row's residual (the projected row minus its list's centre) into a code of sign bits.
//!
//! Every axis has a bit for the residual's sign. The leading axes vary most, so each also has a
//! second bit, for the sign of the error that the first leaves. A code holds the second bits, and
//! then the first bits of all axes.

use super::{
    blocks::Entry,
    parameters::{
        FIRST_BIT_WEIGHT, LEADING_AXES, LOSS_SHARE, SECOND_BIT_WEIGHT, SINGLE_BIT_WEIGHT,
    },
};
use crate::matrix::squared_length;

/// Gives a projected vector one weighted value for each bit of a code. Its dot product with a row's
/// signs is then proportional to an estimate of that with the row's residual.
pub fn weigh(point: &[f32], trailing_spread: f32) -> Vec<f32> {
    let (leading, trailing) = point.split_at(LEADING_AXES);
    let mut weighed = Vec::with_capacity(LEADING_AXES + point.len());
    for (part, weight) in [
        (leading, SECOND_BIT_WEIGHT),
        (leading, FIRST_BIT_WEIGHT),
        (trailing, SINGLE_BIT_WEIGHT * trailing_spread),
    ] {
        weighed.extend(part.iter().map(|value| value * weight));
    }
    weighed
}

/// Codes one row. With r its residual, c the `centre` and s its weighted signs, r is taken to be
/// s |r|² / (r·s). So |q - c - r|² is about |q - c|² + |r|² - 2 (q·s - c·s) |r|² / (r·s).
pub fn encode(residual: &[f32], centre: &[f32], loss: f32, trailing_spread: f32) -> Entry {
    let squared = squared_length(residual);
    let unit_length =
        LEADING_AXES as f32 + (residual.len() - LEADING_AXES) as f32 * trailing_spread.powi(2);
    let first_level = FIRST_BIT_WEIGHT * (squared / unit_length).sqrt();
    let errors = residual[..LEADING_AXES].iter().map(|&value| value - first_level.copysign(value));
    let signs: Vec<f32> =
        errors.chain(residual.iter().copied()).map(|x| 1f32.copysign(x)).collect();
    let dot_signs = |vector: &[f32]| -> f32 {
        weigh(vector, trailing_spread).iter().zip(&signs).map(|(value, sign)| value * sign).sum()
    };
    let slope = -2.0 * squared / dot_signs(residual).max(f32::MIN_POSITIVE);
    let byte = |signs: &[f32; 8]| (0..8).map(|bit| u8::from(signs[bit] > 0.0) << bit).sum();
    Entry {
        code: signs.as_chunks().0.iter().map(byte).collect(),
        offset: squared + LOSS_SHARE * loss - slope * dot_signs(centre),
        slope,
    }
}
