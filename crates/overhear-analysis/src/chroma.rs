//! Chroma: which of the twelve pitch classes stand out at each moment, whatever plays them.

use std::{array, ops::Range};

use crate::{SPECTRUM_HOP_SAMPLES, SPECTRUM_RATE_HZ, SPECTRUM_WINDOW_SAMPLES};

// These parameters belong to the database's format. They were chosen on piano performances from the
// ASAP data set, rendered in random keys on random instruments.

/// The shared spectra that a frame spans (0.32 s). They overlap so much that only every second one
/// is read.
const SPECTRA_PER_FRAME: usize = 20;
/// The length of a frame.
pub const FRAME_SECONDS: f64 =
    (SPECTRA_PER_FRAME * SPECTRUM_HOP_SAMPLES) as f64 / SPECTRUM_RATE_HZ as f64;
/// The frames in a coarse frame.
pub const COARSE_FRAMES: usize = 6;
/// What each of a pitch class's four levels stands for, in standard deviations over the twelve.
pub const LEVELS: [f32; 4] = [-1.15, -0.35, 0.55, 1.7];
/// The boundaries between those levels.
const LEVEL_EDGES: [f32; 3] = [-0.75, 0.1, 1.1];

/// The bins that are read: 78 to 2,100 Hz. Lower bins are wider than a semitone, and higher ones
/// hold mostly overtones.
const BINS: Range<usize> = 10..270;
const BIN_HZ: f32 = SPECTRUM_RATE_HZ as f32 / SPECTRUM_WINDOW_SAMPLES as f32;
const C0_HZ: f32 = 16.351_6;
/// A peak counts by how far it rises above the mean of the bins within this many.
const FLOOR_BINS: usize = 7;
/// Pitch is kept in thirds of a semitone until the recording's tuning is known.
const THIRDS: usize = 36;
/// This share of the mean over the frames within 8 s is removed, so that two pieces do not look
/// alike merely for staying in a key.
const KEY_SHARE: f32 = 0.7;
const KEY_REACH_FRAMES: usize = 24;
/// Frames with less than this share of the loudest one's power (-70 dB) are silent.
const SILENT_SHARE: f32 = 1e-7;
/// Pitch classes whose strengths vary by less than this count as all alike.
const MIN_STD_DEV: f32 = 1e-5;

/// Two bits of level for each pitch class, from C in the lowest. Silence is all zeros.
pub type Frame = [u8; 3];

/// The index into [`LEVELS`] of each pitch class.
pub fn levels(frame: Frame) -> [usize; 12] {
    array::from_fn(|class| usize::from(frame[class / 4] >> (2 * (class % 4)) & 3))
}

/// `values` with mean 0 and standard deviation 1, or zeros if they are all alike.
pub fn standardised(values: [f32; 12]) -> [f32; 12] {
    let mean = values.iter().sum::<f32>() / 12.0;
    let std_dev = (values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / 12.0).sqrt();
    values.map(|value| if std_dev > MIN_STD_DEV { (value - mean) / std_dev } else { 0.0 })
}

/// A recording's chroma at two rates, as the library stores it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chroma(Vec<Frame>);

impl Chroma {
    /// The bytes to store, which [`Chroma::split`] reads back.
    pub fn bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    /// The reverse of [`Chroma::split`].
    pub fn join(coarse: &[Frame], fine: &[Frame]) -> Self {
        Self([coarse, fine].concat())
    }

    /// Splits stored bytes into the coarse frames and the fine ones. The coarse are stored first,
    /// since a shortlist reads only those.
    pub fn split(bytes: &[u8]) -> (&[Frame], &[Frame]) {
        let (frames, _) = bytes.as_chunks();
        frames.split_at(frames.len() / (COARSE_FRAMES + 1))
    }
}

/// Turns spectra into [`Chroma`].
pub(crate) struct ChromaExtractor {
    power: [f32; BINS.end + FLOOR_BINS],
    spectra: usize,
    /// Each frame's power, and the strength of its peaks by pitch.
    frames: Vec<(f32, [f32; THIRDS])>,
}

impl ChromaExtractor {
    pub(crate) fn new() -> Self {
        Self { power: [0.0; _], spectra: 0, frames: Vec::new() }
    }

    pub(crate) fn push(&mut self, power: &[f32]) {
        self.spectra += 1;
        if self.spectra.is_multiple_of(2) {
            self.power.iter_mut().zip(power).for_each(|(sum, power)| *sum += power);
        }
        if self.spectra.is_multiple_of(SPECTRA_PER_FRAME) {
            self.end_frame();
        }
    }

    fn end_frame(&mut self) {
        let magnitude = self.power.map(f32::sqrt);
        let compressed = magnitude.map(f32::sqrt);
        let mut thirds = [0.0; THIRDS];
        for bin in BINS {
            let below = magnitude[bin - 1];
            let peak = magnitude[bin];
            let above = magnitude[bin + 1];
            if peak > below && peak >= above {
                let around = &compressed[bin - FLOOR_BINS..=bin + FLOOR_BINS];
                let strength = compressed[bin] - around.iter().sum::<f32>() / around.len() as f32;
                let offset = 0.5 * (below - above) / ((below - peak) + (above - peak));
                let octaves = ((bin as f32 + offset) * BIN_HZ / C0_HZ).log2();
                thirds[(octaves * THIRDS as f32 + 0.5) as usize % THIRDS] += strength.max(0.0);
            }
        }
        self.frames.push((self.power[BINS].iter().sum(), thirds));
        self.power.fill(0.0);
    }

    pub(crate) fn finish(self) -> Chroma {
        let strength = |third: usize| -> f32 {
            self.frames.iter().flat_map(|(_, thirds)| thirds[third..].iter().step_by(3)).sum()
        };
        // Estimate the tuning as a third of a semitone flat, in tune or a third sharp, by which of
        // them has the strongest peaks.
        let tunings = [THIRDS - 1, 0, 1].map(|third| (strength(third % 3), third));
        let centre =
            tunings.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1);
        let silence = SILENT_SHARE * self.frames.iter().map(|frame| frame.0).fold(0.0, f32::max);

        let classes = |(power, thirds): &(f32, [f32; THIRDS])| {
            let near = |class: usize| {
                (0..3).map(move |third| (3 * class + centre + THIRDS - 1 + third) % THIRDS)
            };
            let classes = array::from_fn(|class| near(class).map(|third| thirds[third]).sum());
            if *power > silence { standardised(classes) } else { [0.0; 12] }
        };
        let plain: Vec<_> = self.frames.iter().map(classes).collect();
        let without_key = |(at, frame): (usize, &[f32; 12])| {
            let key = mean(&plain, at, KEY_REACH_FRAMES);
            let changed = array::from_fn(|class| frame[class] - KEY_SHARE * key[class]);
            if *frame == [0.0; 12] { *frame } else { standardised(changed) }
        };
        let fine: Vec<_> = plain.iter().enumerate().map(without_key).collect();
        // Coarse frames overlap, so that it matters less where their edges fall in the music.
        let middles =
            (0..fine.len() / COARSE_FRAMES).map(|at| at * COARSE_FRAMES + COARSE_FRAMES / 2);
        let coarse = middles.map(|at| standardised(mean(&fine, at, COARSE_FRAMES * 3 / 4)));
        Chroma(coarse.chain(fine.iter().copied()).map(packed).collect())
    }
}

/// The mean of the frames within `reach` of frame `at`.
fn mean(frames: &[[f32; 12]], at: usize, reach: usize) -> [f32; 12] {
    let near = &frames[at.saturating_sub(reach)..frames.len().min(at + reach + 1)];
    let mut sums = [0.0; 12];
    for frame in near {
        sums.iter_mut().zip(frame).for_each(|(sum, value)| *sum += value);
    }
    sums.map(|sum| sum / near.len() as f32)
}

/// Rounds each standardised pitch class to one of [`LEVELS`].
fn packed(values: [f32; 12]) -> Frame {
    let mut frame = [0; 3];
    if values != [0.0; 12] {
        for (class, value) in values.into_iter().enumerate() {
            let level = LEVEL_EDGES.iter().filter(|&&edge| value >= edge).count() as u8;
            frame[class / 4] |= level << (2 * (class % 4));
        }
    }
    frame
}
