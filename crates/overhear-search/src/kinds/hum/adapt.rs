//! Estimates the singer's own tempo and drifting key from a first alignment.

use overhear_analysis::melody::Line;

use super::align::{HumAligner, KeyShift, PathStep};
use super::parameters::{KEY_DECAY, MAX_KEY_ERROR};
use super::tune::Position;

/// A position whose tempo and key have been fitted to the singer.
pub struct AdaptedPosition {
    /// The straight line that is nearest to the path of the first alignment.
    pub position: Position,
    /// The tune's frame at which that path itself begins.
    pub first_frame: f32,
    /// The pitch units to add to each frame of the hum. They vary, because people drift out of key.
    pub key_shifts: Vec<i16>,
}

impl AdaptedPosition {
    /// Aligns a hum of `hum_frames` at `position`, with `key` as the first estimate of its key.
    pub fn new(
        aligner: &HumAligner,
        hum_frames: usize,
        line: &Line<'_>,
        position: &Position,
        key: KeyShift,
    ) -> Self {
        let (path, _) = aligner.path(line, position, |frame| key.at(frame));
        let (start_frame, tempo) = regression_line(&path);
        let corrections = smoothed_errors(&path, hum_frames).enumerate();
        Self {
            position: Position { tune: position.tune, start_frame, tempo },
            first_frame: (path[0].tune_frame - path[0].hum_frame * tempo).max(0.0),
            key_shifts: corrections.map(|(frame, error)| key.at(frame) + error).collect(),
        }
    }
}

/// The intercept and slope of the tune's frames against the hum's, by least squares.
fn regression_line(path: &[PathStep]) -> (f32, f32) {
    let count = path.len() as f32;
    let hum_mean = path.iter().map(|step| step.hum_frame).sum::<f32>() / count;
    let tune_mean = path.iter().map(|step| step.tune_frame).sum::<f32>() / count;
    let (mut covariance, mut variance) = (0.0, 0.0);
    for step in path {
        covariance += (step.hum_frame - hum_mean) * (step.tune_frame - tune_mean);
        variance += (step.hum_frame - hum_mean).powi(2);
    }
    let slope = covariance / variance;
    (tune_mean - hum_mean * slope, slope)
}

/// For each frame of the hum, a weighted mean of the path's errors around it, in pitch units.
fn smoothed_errors(path: &[PathStep], hum_frames: usize) -> impl Iterator<Item = i16> + use<> {
    // Each frame's error times its weight, and that weight.
    let mut errors = vec![[0.0; 2]; hum_frames];
    for step in path {
        let error = step.error.clamp(-MAX_KEY_ERROR, MAX_KEY_ERROR);
        errors[(step.hum_frame as usize).min(hum_frames - 1)] =
            [error * step.weight, step.weight].map(f32::from);
    }
    // Exponential smoothing, once in each direction.
    let decay = |sums: &mut [f32; 2], own: &[f32; 2]| {
        *sums = [0, 1].map(|at| own[at] + KEY_DECAY * sums[at]);
        Some(*sums)
    };
    let forwards: Vec<_> = errors.iter().scan([0.0; 2], decay).collect();
    let backwards: Vec<_> = errors.iter().rev().scan([0.0; 2], decay).collect();
    let both = forwards.into_iter().zip(backwards.into_iter().rev());
    both.map(|(a, b)| ((a[0] + b[0]) / (a[1] + b[1])).round_ties_even() as i16)
}
