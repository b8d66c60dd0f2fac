//! The strength of the twelve pitch classes, in FMA's three forms, and their tonal centroid.

use std::array::from_fn;
use std::f32::consts::{PI, TAU};

use super::parameters::{ASSUMED_HZ_PER_BIN, BINS, CENS_REACH_FRAMES, CENS_THRESHOLDS};
use super::spectrogram::{Projection, in_batches};
use crate::dsp::greatest;

type Chroma = Vec<[f32; 12]>;

/// Divides each frame by its `size`, unless it is silent.
fn normalised(mut frames: Chroma, size: impl Fn(&[f32; 12]) -> f32) -> Chroma {
    for frame in &mut frames {
        let size = size(frame);
        if size >= f32::MIN_POSITIVE {
            frame.iter_mut().for_each(|class| *class /= size);
        }
    }
    frames
}

fn length(classes: &[f32; 12]) -> f32 {
    classes.iter().map(|class| class * class).sum::<f32>().sqrt()
}

pub fn relative_to_strongest(frames: Chroma) -> Chroma {
    normalised(frames, |frame| greatest(frame))
}

fn shares(frames: &[[f32; 12]]) -> Chroma {
    normalised(frames.to_vec(), |frame| frame.iter().sum())
}

/// Ellis's chroma of the power spectrum. It computes the spectra again, which is cheaper than
/// keeping them until the tuning is known.
pub fn of_spectra(samples: &[f32], tuning_semitones: f32) -> Chroma {
    // In semitones above A0. The bin at 0 Hz is put an octave and a half under the next.
    let pitch = |bin: usize| {
        let above = 12.0 * (bin.max(1) as f32 * ASSUMED_HZ_PER_BIN / 27.5).log2();
        above - tuning_semitones - if bin == 0 { 18.0 } else { 0.0 }
    };
    let mut weights = vec![0.0; 12 * BINS];
    for bin in 0..BINS {
        let width = (pitch(bin + 1) - pitch(bin)).max(1.0);
        let pitch = pitch(bin);
        let bumps: [f32; 12] = from_fn(|class| {
            let gap = (pitch - (class + 3) as f32 + 6.0).rem_euclid(12.0) - 6.0;
            // Far tails are cut off, since denormal products are very slow.
            let exponent = -2.0 * (gap / width).powi(2);
            if exponent < -25.0 { 0.0 } else { exponent.exp() }
        });
        // A bell two octaves wide favours the range around A5.
        let gain = (-0.5 * ((pitch / 12.0 - 5.0) / 2.0).powi(2)).exp() / length(&bumps);
        (0..12).for_each(|class| weights[class * BINS + bin] = bumps[class] * gain);
    }
    let mut frames = Vec::new();
    let projection = Projection::new(&weights);
    in_batches(samples, |powers| frames.extend(projection.apply(powers.as_flattened())));
    relative_to_strongest(frames)
}

/// Müller's chroma energy normalised statistics (CENS): coarse energy levels, smoothed over time.
pub fn energy_normalised(classes: &[[f32; 12]]) -> Chroma {
    let energy = |share: f32| CENS_THRESHOLDS.iter().filter(|step| share > **step).count() as f32;
    let mut energies = vec![[0.0; 12]; CENS_REACH_FRAMES];
    energies.extend(shares(classes).into_iter().map(|frame| frame.map(energy)));
    energies.extend([[0.0; 12]; CENS_REACH_FRAMES]);
    let hann: [f32; 2 * CENS_REACH_FRAMES + 1] =
        from_fn(|n| 1.0 - (TAU * (n + 1) as f32 / (2 * CENS_REACH_FRAMES + 2) as f32).cos());
    let smoothed = |around: &[[f32; 12]]| {
        let mut sums = [0.0; 12];
        for (frame, weight) in around.iter().zip(&hann) {
            sums.iter_mut().zip(frame).for_each(|(sum, energy)| *sum += weight * energy);
        }
        sums
    };
    normalised(energies.windows(hann.len()).map(smoothed).collect(), length)
}

/// Harte's tonal centroid: a position on the circles of fifths, minor thirds and major thirds.
pub fn tonal_centroids(chroma: &[[f32; 12]]) -> Vec<[f32; 6]> {
    let circles = [(7.0 / 6.0, 1.0), (3.0 / 2.0, 1.0), (2.0 / 3.0, 0.5)];
    let weights: [[f32; 12]; 6] = from_fn(|axis| {
        let (half_turns, radius) = circles[axis / 2];
        let wave = if axis % 2 == 0 { f32::sin } else { f32::cos };
        from_fn(|class| radius * wave(PI * half_turns * class as f32))
    });
    Projection::new(weights.as_flattened()).apply(shares(chroma).as_flattened())
}
