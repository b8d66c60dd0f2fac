//! Keeps a few excerpts, spread evenly over a recording whose length is not known yet.

use super::frames::Frames;
use super::measure::Measurements;
use super::parameters::{
    EXCERPT_SECONDS, MAX_KEPT_EXCERPTS, MAX_MEASURED_EXCERPTS, MIN_EXCERPT_SECONDS,
    PAUSE_POWER_SHARE, RATE_HZ,
};
use crate::dsp::Resampler;
use crate::dsp::SILENCE_LEVEL;

struct Excerpt {
    rate_hz: u32,
    samples: Vec<f32>,
}

impl Excerpt {
    /// The mean square, estimated from every seventh sample.
    fn power(&self) -> f32 {
        let some = self.samples.iter().step_by(7);
        some.map(|sample| sample * sample).sum::<f32>() * 7.0 / self.samples.len().max(1) as f32
    }

    fn resample(&mut self) {
        self.samples = Resampler::convert(self.rate_hz, RATE_HZ, &self.samples);
        self.rate_hz = RATE_HZ;
    }
}

/// The excerpts of the recording so far.
#[derive(Default)]
pub(crate) struct Excerpts {
    kept: Vec<Excerpt>,
    /// The excerpt that is being read. Its samples are collected only if it will be kept.
    current: Vec<f32>,
    current_length: usize,
    rate_hz: u32,
    /// The excerpts that have been read, kept or not.
    seen: u64,
    /// One excerpt in two to this power is kept.
    doublings: u32,
}

impl Excerpts {
    pub fn push(&mut self, rate_hz: u32, mut samples: &[f32]) {
        if rate_hz != self.rate_hz {
            self.close_current();
            self.rate_hz = rate_hz;
        }
        let length = EXCERPT_SECONDS * rate_hz as usize;
        while !samples.is_empty() {
            // Leading silence is skipped, so that padding does not move the excerpts.
            if self.kept.is_empty() && self.current_length == 0 {
                samples =
                    &samples[samples.iter().take_while(|s| s.abs() < SILENCE_LEVEL).count()..];
            }
            let (now, later) = samples.split_at(samples.len().min(length - self.current_length));
            if self.seen.trailing_zeros() >= self.doublings {
                self.current.reserve_exact(length - self.current.len());
                self.current.extend_from_slice(now);
            }
            self.current_length += now.len();
            if self.current_length == length {
                self.close_current();
            }
            samples = later;
        }
    }

    /// Measures an even selection of the excerpts. Returns `None` for a recording that is silent or
    /// shorter than a few frames.
    pub fn measure(mut self) -> Option<Measurements> {
        self.close_current();
        let powers: Vec<f32> = self.kept.iter().map(Excerpt::power).collect();
        let loudest = powers.iter().fold(0.0, |a, b| b.max(a));
        let mut sounding: Vec<_> = self.kept.into_iter().zip(powers).collect();
        sounding.retain(|(_, power)| *power > PAUSE_POWER_SHARE * loudest);

        let count = sounding.len().min(MAX_MEASURED_EXCERPTS);
        let chosen: Vec<usize> =
            (0..count).map(|n| (2 * n + 1) * sounding.len() / (2 * count)).collect();
        let mut frames =
            Frames::new(chosen.iter().map(|n| sounding[*n].1).sum::<f32>() / count as f32);
        for number in chosen {
            sounding[number].0.resample();
            frames.add_excerpt(&sounding[number].0.samples);
        }
        Measurements::of(&frames)
    }

    fn close_current(&mut self) {
        if std::mem::take(&mut self.current_length) == 0 {
            return;
        }
        self.seen += 1;
        let samples = std::mem::take(&mut self.current);
        if samples.len() >= MIN_EXCERPT_SECONDS * self.rate_hz as usize || self.kept.is_empty() {
            let excerpt = self.kept.push_mut(Excerpt { rate_hz: self.rate_hz, samples });
            // Resampling waits until an excerpt is chosen, unless that would hold too much memory.
            if excerpt.rate_hz > 48_000 {
                excerpt.resample();
            }
        }
        if self.kept.len() == MAX_KEPT_EXCERPTS {
            self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
            self.doublings += 1;
        }
    }
}
