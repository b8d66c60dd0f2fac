//! What a first alignment says about how the singer departs from the tune.

use overhear_analysis::melody::{Line, UNITS_PER_SEMITONE};

use super::Place;
use super::warp::{Key, Warper};

/// A frame's say in the key falls by this factor for each frame of distance (a half in 0.6 s).
const KEY_MEMORY: f32 = 0.93;
/// Larger errors are wrong notes, and move the key no more than this one does.
const LARGEST_SLIP: i16 = 3 * UNITS_PER_SEMITONE / 2;

/// A place, fitted to the singer.
pub(super) struct Followed {
    /// The even tempo and start that are nearest to the path.
    pub place: Place,
    /// The line's frame at which the path itself begins.
    pub first_frame: f32,
    /// What to add to each frame of the hum. People drift out of key as they go.
    pub keys: Vec<i16>,
}

impl Followed {
    pub fn new(
        warper: &Warper,
        hum_frames: usize,
        line: &Line<'_>,
        place: &Place,
        key: Key,
    ) -> Self {
        let (path, _) = warper.path(line, place, |frame| key.at(frame));

        let count = path.len() as f32;
        let hum_middle = path.iter().map(|step| step.hum_frame).sum::<f32>() / count;
        let line_middle = path.iter().map(|step| step.line_frame).sum::<f32>() / count;
        let (mut covariance, mut variance) = (0.0, 0.0);
        // Each frame's weighted error, and its weight.
        let mut errors = vec![[0.0; 2]; hum_frames];
        for step in &path {
            covariance += (step.hum_frame - hum_middle) * (step.line_frame - line_middle);
            variance += (step.hum_frame - hum_middle).powi(2);
            let slip = step.error.clamp(-LARGEST_SLIP, LARGEST_SLIP);
            errors[(step.hum_frame as usize).min(hum_frames - 1)] =
                [slip * step.weight, step.weight].map(f32::from);
        }
        let tempo = covariance / variance;

        let fade = |sums: &mut [f32; 2], own: &[f32; 2]| {
            *sums = [0, 1].map(|at| own[at] + KEY_MEMORY * sums[at]);
            Some(*sums)
        };
        let ahead: Vec<_> = errors.iter().rev().scan([0.0; 2], fade).collect();
        let both = errors.iter().scan([0.0; 2], fade).zip(ahead.into_iter().rev());
        Self {
            place: Place { tune: place.tune, start: line_middle - hum_middle * tempo, tempo },
            first_frame: (path[0].line_frame - path[0].hum_frame * tempo).max(0.0),
            keys: both
                .enumerate()
                .map(|(frame, (a, b))| {
                    key.at(frame) + ((a[0] + b[0]) / (a[1] + b[1])).round_ties_even() as i16
                })
                .collect(),
        }
    }
}
