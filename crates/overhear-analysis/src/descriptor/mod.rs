//! How a recording sounds as a whole: timbre, rhythm and harmony in one vector.
//!
//! `model.bin` holds each measurement's mean and standard deviation, and a reference sample of
//! descriptors. They belong to the format, so that a score means the same in every library. The
//! example `fit_descriptor` fitted them to 276 clips of the Emotify set and 16 hours of game music
//! from Debian, without labels.

mod excerpts;
mod frames;
mod matrix_log;
mod measure;
mod parameters;

use std::sync::LazyLock;

pub(crate) use excerpts::Excerpts;
use fearless_simd::dispatch;
use measure::FAMILIES;
pub use measure::Measurements;
pub use parameters::DIMENSIONS;
use parameters::{FAMILY_SIZE_EXPONENT, MAX_DEVIATIONS, MIN_COSINE_STD_DEV};
use serde::{Deserialize, Serialize};

use crate::dsp::Moments;
use crate::dsp::vector::dot;

/// The mean and the standard deviation of a measurement.
pub type Scale = [f32; 2];

static MODEL: &[u8] = include_bytes!("model.bin");
const SCALE_BYTES: usize = DIMENSIONS * size_of::<Scale>();

/// Standardised measurements, a byte each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<i8>")]
pub struct Descriptor(Vec<i8>);

impl TryFrom<Vec<i8>> for Descriptor {
    type Error = &'static str;

    fn try_from(values: Vec<i8>) -> Result<Self, Self::Error> {
        (values.len() == DIMENSIONS)
            .then_some(Self(values))
            .ok_or("a descriptor has the wrong length")
    }
}

impl Descriptor {
    /// The descriptor under the format's own scales.
    pub fn new(measurements: &Measurements) -> Self {
        let (words, _) = MODEL[..SCALE_BYTES].as_chunks();
        let scales: Vec<Scale> =
            words.as_chunks().0.iter().map(|pair| pair.map(f32::from_le_bytes)).collect();
        Self::with_scales(measurements, &scales)
    }

    /// The descriptor under other scales, for fitting them.
    pub fn with_scales(measurements: &Measurements, scales: &[Scale]) -> Self {
        let byte = |(value, [mean, std_dev]): (&f32, &Scale)| {
            (((value - mean) / std_dev / MAX_DEVIATIONS).clamp(-1.0, 1.0) * 127.0).round() as i8
        };
        Self(measurements.0.iter().zip(scales).map(byte).collect())
    }

    /// Its values.
    pub fn values(&self) -> &[i8] {
        &self.0
    }

    /// A vector of length 1. The nearer two of these are, the more alike their recordings sound.
    pub fn unit_vector(&self) -> Vec<f32> {
        unit_vector(&self.0)
    }
}

fn unit_vector(values: &[i8]) -> Vec<f32> {
    static WEIGHTS: LazyLock<Vec<f32>> = LazyLock::new(|| {
        FAMILIES
            .iter()
            .flat_map(|size| vec![(*size as f32).powf(FAMILY_SIZE_EXPONENT); *size])
            .collect()
    });
    let mut vector: Vec<f32> =
        values.iter().zip(&*WEIGHTS).map(|(v, w)| f32::from(*v) * w).collect();
    let gain = 1.0 / cosine(&vector, &vector).sqrt().max(1e-6);
    vector.iter_mut().for_each(|value| *value *= gain);
    vector
}

/// The cosine between two unit vectors.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    dispatch!(overhear_simd::level(), simd => dot(simd, a, b))
}

/// How near a recording is to music in general: the mean and the standard deviation of its cosines
/// with the reference sample. Some recordings (hubs) are near to almost everything, and without
/// this correction they would turn up in every search.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Crowding {
    mean: f32,
    std_dev: f32,
}

impl Crowding {
    /// Measures it for a descriptor's unit vector.
    pub fn around(vector: &[f32]) -> Self {
        static REFERENCES: LazyLock<Vec<Vec<f32>>> = LazyLock::new(|| {
            bytemuck::cast_slice(&MODEL[SCALE_BYTES..])
                .chunks(DIMENSIONS)
                .map(unit_vector)
                .collect()
        });
        let cosines: Vec<f32> =
            REFERENCES.iter().map(|reference| cosine(reference, vector)).collect();
        let Moments { mean, std_dev, .. } = Moments::of(&cosines);
        Self { mean, std_dev: std_dev.max(MIN_COSINE_STD_DEV) }
    }

    /// Mutual proximity: the chance that other music is further from both recordings than they,
    /// at this cosine, are from each other.
    pub fn mutual_proximity(self, other: Self, cosine: f32) -> f64 {
        let further = |crowding: Self| {
            let deviations = f64::from((cosine - crowding.mean) / crowding.std_dev);
            // The logistic curve that is nearest to the normal distribution.
            1.0 / (1.0 + (-1.702 * deviations).exp())
        };
        further(self) * further(other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::{Resampler, noise};
    use crate::{Analyzer, Wanted};

    /// Eight seconds of decaying notes, `per_second` of them, over a little noise.
    fn music(lowest_hz: f32, per_second: usize, hiss: f32) -> Vec<f32> {
        let sample = |(n, random): (usize, &f32)| {
            let note = n * per_second / 22_050;
            let age = (n * per_second % 22_050) as f32 / 22_050.0;
            let phase = n as f32 / 22_050.0 * lowest_hz * (1.0 + (note * 7 % 5) as f32 / 4.0);
            let tone: f32 = (1..6)
                .map(|h| (std::f32::consts::TAU * (phase * h as f32).fract()).sin() / h as f32)
                .sum();
            (0.2 * tone + hiss * random) * (-4.0 * age).exp()
        };
        noise(8, 8 * 22_050).iter().enumerate().map(sample).collect()
    }

    fn vector(rate_hz: u32, samples: &[f32]) -> Vec<f32> {
        let mut analyzer = Analyzer::new(Wanted { descriptor: true, ..Wanted::NOTHING });
        analyzer.push(rate_hz, samples);
        let measurements = analyzer.finish().measurements.unwrap();
        assert_eq!(measurements.0.len(), DIMENSIONS);
        Descriptor::new(&measurements).unit_vector()
    }

    #[test]
    fn gain_rate_and_padding_do_not_move_a_recording() {
        let original = music(220.0, 3, 0.01);
        let quiet: Vec<f32> = original.iter().map(|sample| sample * 0.05).collect();
        let padded = [vec![0.0; 30_000], original.clone()].concat();
        let reference = vector(22_050, &original);
        for (rate_hz, samples) in [
            (22_050, quiet),
            (22_050, padded),
            (96_000, Resampler::convert(22_050, 96_000, &original)),
        ] {
            assert!(cosine(&reference, &vector(rate_hz, &samples)) > 0.99);
        }
        assert!(cosine(&reference, &vector(22_050, &music(70.0, 8, 0.5))) < 0.6);
    }
}
