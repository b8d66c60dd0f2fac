//! Mixes channels to mono. Stereo channels in opposite phase would cancel in a plain mean, so one
//! of them is then inverted.

/// The right channel is inverted once left minus right has this many times the energy of left plus
/// right. It stays so until the two are equal, so that the mix does not flip back and forth.
const CANCELLING_RATIO: f32 = 10.0;
/// The energies are averaged over about this many samples.
const MEMORY_SAMPLES: f32 = 65_536.0;
/// They are taken from only one sample in this many, which is enough to tell a tenfold ratio.
const ENERGY_STRIDE: usize = 23;
/// Samples are clipped to this, so that sums of their squares fit in `f32`.
const MAX_SAMPLE: f32 = 1e5;

#[derive(Default)]
pub(crate) struct Mixer {
    sum_energy: f32,
    difference_energy: f32,
    inverted: bool,
    pub mono: Vec<f32>,
    /// Half the difference of the first two channels, if there are two.
    pub side: Vec<f32>,
}

impl Mixer {
    /// Fills `mono` and `side` from one plane for each channel. Returns whether every sample was finite.
    pub fn mix(&mut self, planes: &[Vec<f32>]) -> bool {
        self.mono.clear();
        self.side.clear();
        match planes {
            [] => {}
            [left, right] => {
                self.detect_opposite_phase(left, right);
                let sign = if self.inverted { -1.0 } else { 1.0 };
                self.mono.extend(left.iter().zip(right).map(|(l, r)| 0.5 * (l + sign * r)));
            }
            [first, others @ ..] => {
                let gain = 1.0 / planes.len() as f32;
                self.mono.extend(first.iter().map(|sample| gain * sample));
                for plane in others {
                    self.mono.iter_mut().zip(plane).for_each(|(sum, s)| *sum += gain * s);
                }
            }
        }
        if let [left, right, ..] = planes {
            let sign = if self.inverted { -1.0 } else { 1.0 };
            self.side.extend(left.iter().zip(right).map(|(l, r)| 0.5 * (l - sign * r)));
        }
        if self.mono.iter().fold(true, |in_range, sample| in_range & (sample.abs() <= MAX_SAMPLE)) {
            return true;
        }
        let finite = self.mono.iter().all(|sample| sample.is_finite());
        for sample in self.mono.iter_mut().chain(&mut self.side) {
            *sample = if sample.is_finite() { sample.clamp(-MAX_SAMPLE, MAX_SAMPLE) } else { 0.0 };
        }
        finite
    }

    fn detect_opposite_phase(&mut self, left: &[f32], right: &[f32]) {
        let mut sum = 0.0;
        let mut difference = 0.0;
        for (l, r) in left.iter().zip(right).step_by(ENERGY_STRIDE) {
            sum += (l + r) * (l + r);
            difference += (l - r) * (l - r);
        }
        if !f32::is_finite(sum + difference) {
            return;
        }
        let decay = MEMORY_SAMPLES / (MEMORY_SAMPLES + left.len() as f32);
        self.sum_energy = decay * self.sum_energy + sum;
        self.difference_energy = decay * self.difference_energy + difference;
        let ratio = if self.inverted { 1.0 } else { CANCELLING_RATIO };
        self.inverted = self.difference_energy > ratio * self.sum_energy;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(gain: f32) -> Vec<f32> {
        (0..4096).map(|n| gain * (n as f32 * 0.05).sin()).collect()
    }

    #[test]
    fn channels_in_opposite_phase_keep_their_music() {
        let mut mixer = Mixer::default();
        mixer.mix(&[tone(1.0), tone(-1.0)]);
        assert_eq!(mixer.mono, tone(1.0));
    }

    #[test]
    fn ordinary_stereo_is_averaged() {
        let mut mixer = Mixer::default();
        mixer.mix(&[tone(1.0), tone(0.0)]);
        assert_eq!(mixer.mono, tone(0.5));
    }

    #[test]
    fn samples_that_are_not_numbers_become_silence() {
        let mut mixer = Mixer::default();
        assert!(!mixer.mix(&[vec![f32::NAN, 0.5, f32::INFINITY, 1e30]]));
        assert_eq!(mixer.mono, [0.0, 0.5, 0.0, MAX_SAMPLE]);
    }
}
