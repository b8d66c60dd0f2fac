//! The evidence map: for each time and frequency of a clip, how much it looks as if a track had a
//! peak there.
//!
//! In a room or under speech, few of a track's peaks are still peaks of the clip, but their energy is
//! there. So the map picks no peaks. A small network reads the spectrogram around each cell (`cues`),
//! and gives the log odds of a stored peak. `tools/fit_clips.py` fits it, and says on what.

mod coarse;
mod cues;
mod spectrogram;

use std::sync::LazyLock;

pub use coarse::CoarseMap;
pub use cues::{CUES, Cues};
use fearless_simd::{Level, dispatch, prelude::*};
pub use spectrogram::Spectrogram;
pub(crate) use spectrogram::SpectrogramKeeper;

use crate::dsp::Layer;
use crate::peaks::{HZ_PER_BIN, LOWEST_HZ, MAX_CENTS};

/// The map has every second spectrum, so a frame lasts 32 ms.
pub const FRAME_TICKS: u32 = 8;
/// The map's bins cover every peak's frequency, and are a whole number of vectors.
pub const BINS: usize = 480;
/// The spectrum's bin that is the map's first.
const FIRST_BIN: usize = 10;
/// `tools/fit_clips.py` has the same size.
const HIDDEN_UNITS: usize = 16;
/// A bin loses this share of its mean over time. A held note says something, but other pieces in
/// the same key hold it too.
const STEADY_DISCOUNT: f32 = 0.7;
/// In standard deviations. No single cell may decide a match.
const VALUE_RANGE: (f32, f32) = (-4.0, 5.0);

/// One frame of a map.
pub type Row = [f32; BINS];

static NETWORK: LazyLock<(Layer<HIDDEN_UNITS>, Layer<1>)> = LazyLock::new(|| {
    let weights = include_str!("weights.txt");
    (Layer::parse(weights, 0), Layer::parse(weights, 1))
});

/// A table of the map's bin for each pitch.
#[derive(Clone, Copy)]
pub struct PitchBins(&'static [u16]);

impl PitchBins {
    /// The table is made only once.
    pub fn get() -> Self {
        static BY_CENTS: LazyLock<Vec<u16>> = LazyLock::new(|| {
            let bin = |cents| LOWEST_HZ * (f32::from(cents) / 1200.0).exp2() / HZ_PER_BIN;
            let bins = (0..MAX_CENTS).map(|cents| bin(cents).round() as u16 - FIRST_BIN as u16);
            bins.take_while(|bin| usize::from(*bin) < BINS).collect()
        });
        Self(&BY_CENTS)
    }

    /// The bin of a pitch, if the map has one.
    #[inline(always)]
    pub fn of(self, cents: i32) -> Option<usize> {
        self.0.get(usize::try_from(cents).ok()?).map(|bin| usize::from(*bin))
    }
}

/// The evidence for a peak in each cell, with a mean of 0 and a standard deviation of about 1.
#[derive(Clone, Debug, PartialEq)]
pub struct EvidenceMap {
    /// The time of the first frame.
    pub first_tick: u32,
    /// In order of time. There is at least one.
    pub frames: Vec<Row>,
    /// Each bin's mean over time.
    pub bin_means: Box<Row>,
    /// The standard deviation of the log odds, before they were scaled. It is high in a clean clip.
    pub contrast: f32,
    /// Whether it was made from a [`CoarseMap`].
    pub is_coarse: bool,
}

impl EvidenceMap {
    /// It is `None` for a spectrogram without frames.
    pub fn new(spectrogram: &Spectrogram) -> Option<Self> {
        Self::at_level(overhear_simd::level(), spectrogram)
    }

    fn at_level(level: Level, spectrogram: &Spectrogram) -> Option<Self> {
        let is_empty = spectrogram.frames.is_empty();
        (!is_empty).then(|| dispatch!(level, simd => Self::compute(simd, spectrogram)))
    }

    #[inline(always)]
    fn compute<S: Simd>(simd: S, spectrogram: &Spectrogram) -> Self {
        let (hidden_layer, output_layer) = &*NETWORK;
        let cues = Cues::new(spectrogram);
        let mut frames = Vec::with_capacity(spectrogram.frames.len());
        for frame in 0..spectrogram.frames.len() {
            let hidden = hidden_layer.apply(simd, &cues.of_frame(frame).each_ref(), 0.0);
            let [odds] = output_layer.apply(simd, &hidden.each_ref(), f32::MIN);
            frames.push(odds);
        }

        let means = mean_row(&frames);
        let mut squares = [0.0; BINS];
        for frame in &mut frames {
            for bin in 0..BINS {
                frame[bin] -= STEADY_DISCOUNT * means[bin];
            }
            // What a wide band has in common is a beat or a syllable, which says little.
            let wide = cues::wide_mean(&cues::narrow_mean(frame));
            for bin in 0..BINS {
                frame[bin] -= wide[bin];
                squares[bin] += frame[bin] * frame[bin];
            }
        }
        let contrast = (squares.iter().sum::<f32>() / (frames.len() * BINS) as f32).sqrt();
        let scale = 1.0 / contrast.max(0.01);
        for value in frames.as_flattened_mut() {
            *value = (*value * scale).clamp(VALUE_RANGE.0, VALUE_RANGE.1);
        }
        Self::of_frames(spectrogram.first_tick, frames, contrast)
    }

    /// A map with these values.
    #[inline(always)]
    pub fn of_frames(first_tick: u32, frames: Vec<Row>, contrast: f32) -> Self {
        Self {
            first_tick,
            bin_means: Box::new(mean_row(&frames)),
            frames,
            contrast,
            is_coarse: false,
        }
    }

    /// A bin's value at any time, in frames. Beyond the ends, the outermost frames go on.
    #[inline]
    pub fn at(&self, frame: f32, bin: usize) -> f32 {
        let last = self.frames.len() - 1;
        let before = (frame as usize).min(last);
        let [earlier, later] = [before, last.min(before + 1)].map(|it| self.frames[it][bin]);
        earlier + (later - earlier) * (frame - before as f32).max(0.0)
    }

    /// The time just after the last frame.
    pub fn end_tick(&self) -> u32 {
        self.first_tick + self.frames.len() as u32 * FRAME_TICKS
    }
}

#[inline(always)]
fn mean_row<const WIDTH: usize>(rows: &[[f32; WIDTH]]) -> [f32; WIDTH] {
    let mut means = [0.0; WIDTH];
    let share = 1.0 / rows.len() as f32;
    for row in rows {
        for (mean, value) in means.iter_mut().zip(row) {
            *mean += share * value;
        }
    }
    means
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;
    use crate::dsp::noise;
    use crate::{Analyzer, Wanted};

    /// Half a second of silence, then noise with a short tone of 1 kHz at 1.6 s, 12 dB under it.
    pub(super) fn spectrogram(gain: f32) -> Spectrogram {
        let mut samples = noise(1, 24_000);
        for (n, sample) in samples[12_000..13_600].iter_mut().enumerate() {
            *sample += 0.2 * (TAU * n as f32 / 8.0).sin() * (1.0 - (TAU * n as f32 / 1600.0).cos());
        }
        samples[..4000].fill(0.0);
        let mut analyzer = Analyzer::new(Wanted { spectrogram_frames: 200, ..Wanted::NOTHING });
        analyzer.push(8000, &Vec::from_iter(samples.iter().map(|sample| gain * sample)));
        analyzer.finish().spectrogram
    }

    #[test]
    fn a_faint_tone_stands_out_at_any_level_and_every_instruction_set() {
        let usual = EvidenceMap::new(&spectrogram(1.0)).unwrap();
        assert!((100..125).contains(&usual.first_tick), "{}", usual.first_tick);
        let frame = ((400 - usual.first_tick) / FRAME_TICKS) as usize;
        assert!(usual.frames[frame][PitchBins::get().of(3986).unwrap()] > 3.0);
        for (name, level) in overhear_simd::levels() {
            let quiet = EvidenceMap::at_level(level, &spectrogram(0.05)).unwrap();
            let pairs = quiet.frames.as_flattened().iter().zip(usual.frames.as_flattened());
            assert!(pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max) < 0.02, "{name}");
        }
    }
}
