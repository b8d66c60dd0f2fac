//! Measures timbre, loudness and harmony in each frame of the excerpts.
//!
//! Only frequencies under 8 kHz count, and levels are relative to the recording's own, so that the
//! codec, the sample rate and the gain matter little.

use std::array::from_fn;
use std::f32::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::{Level, Simd, dispatch};

use super::parameters::{
    BANDS, BINS, CEPSTRA, CHROMA_KEYS, HOP_SAMPLES, MELS, OCTAVE_EDGES, OCTAVES, POWER_FLOOR,
    RATE_HZ, ROLL_OFF_SHARE, SHAPES, WINDOW_SAMPLES,
};
use crate::dsp::vector::{dot, ln, sum_and_max};
use crate::dsp::{FilterBank, Stft};
use crate::melody::hertz;

const HZ_PER_BIN: f32 = RATE_HZ as f32 / WINDOW_SAMPLES as f32;
/// The mel scale is proportional to `ln(1 + hertz / MEL_CORNER_HZ)`.
const MEL_CORNER_HZ: f32 = 700.0;

/// The weights that every frame uses.
struct Tables {
    mels: FilterBank,
    semitones: FilterBank,
    cosines: [[f32; MELS]; CEPSTRA],
    bin_numbers: [f32; BINS],
    bin_squares: [f32; BINS],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let top = (1.0 + (BINS - 1) as f32 * HZ_PER_BIN / MEL_CORNER_HZ).ln();
    let mel_edge =
        |n| MEL_CORNER_HZ * (top * (n as f32 + 0.5) / (MELS as f32 + 1.5)).exp_m1() / HZ_PER_BIN;
    let note_edge = |key| hertz(key as f32) / HZ_PER_BIN;
    let note_edges: Vec<f32> = (CHROMA_KEYS.start - 1..=CHROMA_KEYS.end).map(note_edge).collect();
    Tables {
        mels: FilterBank::triangles(&from_fn::<_, { MELS + 2 }, _>(mel_edge), BINS),
        semitones: FilterBank::triangles(&note_edges, BINS),
        cosines: from_fn(|k| {
            from_fn(|n| (PI * k as f32 * (n as f32 + 0.5) / MELS as f32).cos() / 5.0)
        }),
        bin_numbers: from_fn(|bin| bin as f32),
        bin_squares: from_fn(|bin| (bin * bin) as f32),
    }
});

/// One series for each value, over the frames of all excerpts.
#[derive(Default)]
pub(super) struct Series {
    /// Mel-frequency cepstral coefficients.
    pub cepstra: [Vec<f32>; CEPSTRA],
    /// For each octave, how far its highest bin stands out and how far it is from flat.
    pub contrasts: [Vec<f32>; 2 * OCTAVES],
    /// Level, centroid, bandwidth, roll-off and flatness.
    pub shapes: [Vec<f32>; SHAPES],
    /// The log power of broad bands.
    pub levels: [Vec<f32>; BANDS],
    /// Spectral flux: how much each broad band's mel bands rose since the frame before.
    pub flux: [Vec<f32>; BANDS],
    /// The share of each pitch class.
    pub chroma: [Vec<f32>; 12],
    /// The frames of each excerpt.
    pub excerpts: Vec<Range<usize>>,
}

/// Cuts excerpts into frames, and collects their [`Series`].
pub(super) struct Frames {
    level: Level,
    stft: Stft,
    gain: f32,
    pub series: Series,
}

impl Frames {
    pub fn new(mean_square: f32) -> Self {
        let level = overhear_simd::level();
        let stft = Stft::new(WINDOW_SAMPLES, HOP_SAMPLES);
        Self { level, stft, gain: 1.0 / mean_square.max(1e-12), series: Series::default() }
    }

    pub fn add_excerpt(&mut self, samples: &[f32]) {
        let first = self.series.cepstra[0].len();
        let mut last_mels = None;
        for frame in samples.windows(WINDOW_SAMPLES).step_by(HOP_SAMPLES) {
            let power = self.stft.power_of(frame);
            let series = &mut self.series;
            dispatch!(self.level, simd => series.add(simd, power, self.gain, &mut last_mels));
        }
        self.series.excerpts.push(first..self.series.cepstra[0].len());
    }
}

impl Series {
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        raw: &[f32],
        gain: f32,
        last_mels: &mut Option<[f32; MELS]>,
    ) {
        let tables = &*TABLES;
        let mut power = [0.0; BINS];
        let mut magnitude = [0.0; BINS];
        let mut root = [0.0; BINS];
        for (bin, raw) in raw[..BINS].iter().enumerate() {
            power[bin] = raw * gain + POWER_FLOOR;
            magnitude[bin] = power[bin].sqrt();
            root[bin] = magnitude[bin].sqrt();
        }

        let mut mels = [0.0; MELS];
        tables.mels.apply(simd, &power, &mut mels);
        for (series, band) in self.levels.iter_mut().zip(mels.chunks(MELS / BANDS)) {
            series.push(ln(band.iter().sum()));
        }
        for mel in &mut mels {
            *mel = ln(*mel);
        }
        for (series, cosines) in self.cepstra.iter_mut().zip(&tables.cosines) {
            series.push(dot(simd, cosines, &mels));
        }
        let last = last_mels.replace(mels).unwrap_or(mels);
        for (band, series) in self.flux.iter_mut().enumerate() {
            let members = band * MELS / BANDS..(band + 1) * MELS / BANDS;
            series.push(members.map(|mel| (mels[mel] - last[mel]).max(0.0)).sum());
        }

        let mut all_power = 0.0;
        let mut all_roots = 0.0;
        for (octave, edges) in OCTAVE_EDGES.windows(2).enumerate() {
            let (sum, max) = sum_and_max(simd, &power[edges[0]..edges[1]]);
            let (roots, _) = sum_and_max(simd, &root[edges[0]..edges[1]]);
            let bins = (edges[1] - edges[0]) as f32;
            self.contrasts[octave].push(ln(max * bins / sum));
            // Flatness needs the geometric mean. The mean of fourth roots stands in for it, and
            // takes no logarithm for each bin.
            self.contrasts[OCTAVES + octave].push(ln(sum / bins) - 4.0 * ln(roots / bins));
            (all_power, all_roots) = (all_power + sum, all_roots + roots);
        }

        let (total, _) = sum_and_max(simd, &magnitude);
        let centroid = dot(simd, &tables.bin_numbers, &magnitude) / total;
        let variance = dot(simd, &tables.bin_squares, &magnitude) / total - centroid * centroid;
        let mut below = 0.0;
        let under_roll_off = magnitude.chunks_exact(8).take_while(|bins| {
            below += bins.iter().sum::<f32>();
            below < ROLL_OFF_SHARE * total
        });
        let shapes = [
            (all_power / (BINS * BINS) as f32).sqrt(),
            centroid.sqrt(),
            variance.max(0.0).sqrt(),
            (under_roll_off.count() as f32).sqrt(),
            4.0 * ln(all_roots / BINS as f32) - ln(all_power / BINS as f32),
        ];
        self.shapes.iter_mut().zip(shapes).for_each(|(series, value)| series.push(value));

        let mut notes = [0.0; CHROMA_KEYS.end - CHROMA_KEYS.start];
        tables.semitones.apply(simd, &power, &mut notes);
        let classes: [f32; 12] =
            from_fn(|class| notes[class..].iter().step_by(12).sum::<f32>().sqrt());
        let total: f32 = classes.iter().sum();
        self.chroma.iter_mut().zip(classes).for_each(|(series, class)| series.push(class / total));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_series() {
        let samples = crate::dsp::noise(7, 6000);
        let series = |level| {
            let mut frames = Frames { level, ..Frames::new(0.33) };
            frames.add_excerpt(&samples);
            let Series { cepstra, contrasts, shapes, flux, chroma, .. } = frames.series;
            [cepstra.concat(), contrasts.concat(), shapes.concat(), flux.concat(), chroma.concat()]
                .concat()
        };
        let narrowest = series(Level::baseline());
        assert_eq!(narrowest.len(), 8 * (CEPSTRA + 2 * OCTAVES + SHAPES + BANDS + 12));
        for (name, level) in overhear_simd::levels() {
            assert!(
                series(level).iter().zip(&narrowest).all(|(a, b)| (a - b).abs() < 1e-2),
                "{name}"
            );
        }
    }
}
