//! A small network that turns evidence into the log odds of each pitch against no melody.
//!
//! It is convolutional: every pitch has the same weights. The first two layers read the bands at
//! and between a pitch's harmonics, and give four cues. The last two read the cues of neighbouring
//! pitches and frames. `tools/fit_melody.py` fits the weights, and lists the music that they saw.

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::evidence::{BANDS, Evidence, FIRST_BAND_KEY};
use crate::dsp::Layer;

/// The number of pitches, half a semitone apart.
pub(super) const PITCHES: usize = 80;
/// The MIDI key of the first pitch, which is an octave above the first band.
pub(super) const FIRST_KEY: f32 = FIRST_BAND_KEY + 12.0;
/// The bands of a pitch's multiples ½, 1, 1½, 2, 2½, 3, 4, ... 11, counted from the first.
const HARMONIC_BANDS: [usize; 14] = [0, 24, 38, 48, 56, 62, 72, 80, 86, 91, 96, 100, 104, 107];
/// The context layer reads this many frames.
const CONTEXT_FRAMES: usize = 5;
/// Odds come out this many frames after their evidence went in.
pub(super) const DELAY_FRAMES: usize = CONTEXT_FRAMES / 2;

// The units in each layer. `tools/fit_melody.py` has the same sizes.
const HARMONIC_UNITS: usize = 16;
const CUES: usize = 4;
const CONTEXT_UNITS: usize = 8;

pub(super) type Row = [f32; PITCHES];

struct Weights {
    harmonics: Layer<HARMONIC_UNITS>,
    cues: Layer<CUES>,
    context: Layer<CONTEXT_UNITS>,
    odds: Layer<1>,
}

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    let weights = include_str!("weights.txt");
    Weights {
        harmonics: Layer::parse(weights, 0),
        cues: Layer::parse(weights, 1),
        context: Layer::parse(weights, 2),
        odds: Layer::parse(weights, 3),
    }
});

/// The network, with the frames that it still needs.
pub(super) struct Network {
    /// The cue layer's outputs, with a zero beyond each end, oldest frame first.
    cues: [[[f32; PITCHES + 2]; CUES]; CONTEXT_FRAMES],
    /// Each pitch's height from -1 to 1, which lets the weights prefer a register.
    height: Row,
}

impl Default for Network {
    fn default() -> Self {
        let height = std::array::from_fn(|pitch| 2.0 * pitch as f32 / (PITCHES - 1) as f32 - 1.0);
        Self { cues: [[[0.0; PITCHES + 2]; CUES]; CONTEXT_FRAMES], height }
    }
}

impl Network {
    /// Takes a frame's evidence, and returns the log odds of the frame [`DELAY_FRAMES`] before it.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, evidence: &Evidence) -> Row {
        fn row(values: &[f32], first: usize) -> &Row {
            values[first..].first_chunk().expect("rows are padded")
        }
        let weights = &*WEIGHTS;
        let mut padded = [[0.0; HARMONIC_BANDS[13] + PITCHES]; 3];
        for (padded, bands) in padded.iter_mut().zip(evidence) {
            for band in 0..BANDS {
                padded[band] = bands[band].sqrt();
            }
        }
        let mut inputs = [&self.height; 3 * HARMONIC_BANDS.len() + 1];
        for (number, input) in inputs[1..].iter_mut().enumerate() {
            *input = row(&padded[number % 3], HARMONIC_BANDS[number / 3]);
        }
        let hidden = weights.harmonics.apply(simd, &inputs, 0.0);
        let cues = weights.cues.apply(simd, &hidden.each_ref(), f32::MIN);
        self.cues.copy_within(1.., 0);
        for (kept, cue) in self.cues[CONTEXT_FRAMES - 1].iter_mut().zip(&cues) {
            kept[1..=PITCHES].copy_from_slice(cue);
        }
        let inputs: [&Row; CONTEXT_FRAMES * 3 * CUES] = std::array::from_fn(|number| {
            row(&self.cues[number / (3 * CUES)][number % CUES], number / CUES % 3)
        });
        let hidden = weights.context.apply(simd, &inputs, 0.0);
        let [odds] = weights.odds.apply(simd, &hidden.each_ref(), f32::MIN);
        odds
    }
}
