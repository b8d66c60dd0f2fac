//! The input of the melody network: three features of the spectrum, in bands of half a semitone.
//!
//! The square roots, the median background and the peak picking come from a prototype that was
//! tuned on MIR-1K's karaoke mixes. The network's weights were fitted to exactly these parameters,
//! so a change here needs a new fit.

use std::collections::VecDeque;

use fearless_simd::prelude::*;

use super::units::hertz;
use crate::dsp::FilterBank;
use crate::{SPECTRUM_RATE_HZ, SPECTRUM_WINDOW_SAMPLES};

/// A melody's frame spans this many shared spectra.
pub(super) const SPECTRA_PER_FRAME: usize = 4;
/// The spectrum's bins that are read: up to 3 kHz.
const BINS: usize = 384;
/// The MIDI pitch of the first band. Bands are half a semitone apart.
pub(super) const FIRST_BAND_KEY: f32 = 28.0;
/// The number of bands.
pub const BANDS: usize = 148;
/// A band's triangle reaches this share of its frequency (half a semitone) to each side.
const BAND_HALF_WIDTH_SHARE: f32 = 0.03;
/// The background is the median of this many frames, centred, and [`BACKGROUND_STRIDE`] apart.
const BACKGROUND_FRAMES: usize = 15;
const BACKGROUND_STRIDE: usize = 2;
/// Evidence comes out this many frames after its spectra went in.
pub(super) const DELAY_FRAMES: usize = BACKGROUND_FRAMES / 2 * BACKGROUND_STRIDE;
/// A peak's height is taken above the mean of this many bins around it.
const PEAK_BINS: usize = 16;
/// The least level that frames are measured against, so that dither is not raised to music.
const MIN_LEVEL: f32 = 0.03;
/// That level falls by at most this factor for each stride, which halves it in 9 seconds.
const LEVEL_DECAY: f32 = 0.99;

/// One frame's three features in each band: the peaks above the background, all peaks, and how fast
/// the spectrum is changing. They help because a voice wavers and glides while its backing holds
/// still. They are divided by the recent level, so loudness makes no difference.
pub type Evidence = [[f32; BANDS]; 3];

type Spectrum = [f32; BINS];

/// Makes one [`Evidence`] for each frame of a melody.
pub struct EvidenceReader {
    bands: FilterBank,
    spectra: usize,
    /// The spectrum before the newest frame's own.
    before: Spectrum,
    /// Each frame's spectrum, and the change from the spectrum before it to the one after.
    frames: VecDeque<(Spectrum, Spectrum)>,
    background: Spectrum,
    level: f32,
}

impl Default for EvidenceReader {
    fn default() -> Self {
        let hertz_per_bin = SPECTRUM_RATE_HZ as f32 / SPECTRUM_WINDOW_SAMPLES as f32;
        let centres: [f32; BANDS] =
            std::array::from_fn(|band| hertz(FIRST_BAND_KEY + band as f32 / 2.0) / hertz_per_bin);
        let bands = FilterBank::new(BANDS, BINS, |band, bin| {
            let half_width = (BAND_HALF_WIDTH_SHARE * centres[band]).max(1.0);
            (1.0 - (bin as f32 - centres[band]).abs() / half_width).max(0.0) / half_width.sqrt()
        });
        let silence = [0.0; BINS];
        let frames = vec![(silence, silence); DELAY_FRAMES].into();
        Self { bands, spectra: 0, before: silence, frames, background: silence, level: 0.0 }
    }
}

impl EvidenceReader {
    /// Takes the next power spectrum. The `n`th evidence that is returned is centred on spectrum
    /// `4n + 1`.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, power: &[f32]) -> Option<Evidence> {
        let frame = self.spectra / SPECTRA_PER_FRAME;
        let part = self.spectra % SPECTRA_PER_FRAME;
        self.spectra += 1;
        // A frame's spectrum is the second of its four. The first and the third give its change.
        match part {
            0 => self.before = roots(power),
            1 => self.frames.push_back((roots(power), [0.0; BINS])),
            2 => {
                let (_, change) = self.frames.back_mut()?;
                let after = roots(power);
                for bin in 0..BINS {
                    change[bin] = (after[bin] - self.before[bin]).abs();
                }
            }
            _ => {}
        }
        if part != 2 || self.frames.len() <= 2 * DELAY_FRAMES {
            return None;
        }
        if frame % BACKGROUND_STRIDE == DELAY_FRAMES % BACKGROUND_STRIDE {
            self.update_background(simd);
        }
        let (root, change) = &self.frames[DELAY_FRAMES];
        let mut foreground = [0.0; BINS];
        for bin in 0..BINS {
            foreground[bin] = (root[bin] - self.background[bin]).max(0.0);
        }
        let mut evidence = [[0.0; BANDS]; 3];
        for (bands, spectrum) in
            evidence.iter_mut().zip([&peaks(&foreground), &peaks(root), change])
        {
            self.bands.apply(simd, spectrum, bands);
        }
        let gain = 1.0 / self.level;
        for value in evidence.as_flattened_mut() {
            *value *= gain;
        }
        self.frames.pop_front();
        Some(evidence)
    }

    #[inline(always)]
    fn update_background<S: Simd>(&mut self, simd: S) {
        let mut sum = S::f32s::splat(simd, 0.0);
        for at in (0..BINS).step_by(S::f32s::LEN) {
            // The lower half of the values so far, in order: its last ends up as the median.
            let mut lowest = [S::f32s::splat(simd, f32::MAX); BACKGROUND_FRAMES / 2 + 1];
            for frame in 0..BACKGROUND_FRAMES {
                let (root, _) = &self.frames[frame * BACKGROUND_STRIDE];
                let mut value = S::f32s::from_slice(simd, &root[at..][..S::f32s::LEN]);
                sum += value;
                for kept in &mut lowest {
                    (*kept, value) = (kept.min(value), kept.max(value));
                }
            }
            lowest[BACKGROUND_FRAMES / 2].store_slice(&mut self.background[at..][..S::f32s::LEN]);
        }
        let mean = sum.reduce_sum() / (BINS * BACKGROUND_FRAMES) as f32;
        self.level = mean.max(self.level * LEVEL_DECAY).max(MIN_LEVEL);
    }
}

/// The square root of each magnitude, so that a loud note does not hide all others.
#[inline(always)]
fn roots(power: &[f32]) -> Spectrum {
    let mut roots = [0.0; BINS];
    for (root, power) in roots.iter_mut().zip(&power[..BINS]) {
        *root = power.sqrt().sqrt();
    }
    roots
}

/// How far each bin stands above those around it.
#[inline(always)]
fn peaks(spectrum: &Spectrum) -> Spectrum {
    let mut padded = [0.0; BINS + PEAK_BINS];
    padded[PEAK_BINS / 2..][..BINS].copy_from_slice(spectrum);
    let mut peaks = [0.0; BINS];
    for bin in 0..BINS {
        let mut sum = 0.0;
        for offset in 1..PEAK_BINS {
            sum += padded[bin + offset];
        }
        peaks[bin] = (spectrum[bin] - sum * (1.0 / (PEAK_BINS - 1) as f32)).max(0.0);
    }
    peaks
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::dsp::{noise, quantile};

    #[test]
    fn the_background_is_the_plain_median_at_every_instruction_set() {
        let values = noise(3, (2 * DELAY_FRAMES + 1) * BINS);
        let spectra: &[Spectrum] = values.as_chunks().0;
        for (name, level) in overhear_simd::levels() {
            let frames = spectra.iter().map(|&spectrum| (spectrum, spectrum)).collect();
            let mut reader = EvidenceReader { frames, ..EvidenceReader::default() };
            dispatch!(level, simd => reader.update_background(simd));
            for bin in 0..BINS {
                let mut column: Vec<f32> =
                    spectra.iter().step_by(BACKGROUND_STRIDE).map(|s| s[bin]).collect();
                assert_eq!(reader.background[bin], quantile(&mut column, 0.5), "{name}");
            }
        }
    }
}
