//! Plays a MIDI file's notes on one plain, piano-like voice.

use std::f64::consts::TAU;
use std::ops::ControlFlow;

use crate::midi::{Note, Score};
use crate::{Block, Sink};

const BLOCK_SAMPLES: usize = 2048;

// The voice only has to make a MIDI file audible. These values model no real instrument.
/// Beyond this many notes at once, the oldest fall silent.
const MAX_VOICES: usize = 48;
const ATTACK_SECONDS: f32 = 0.005;
const RELEASE_SECONDS: f32 = 0.12;
/// The level of each harmonic when the key is struck. The higher ones fade sooner.
const HARMONICS: [f32; 5] = [1.0, 0.5, 0.28, 0.14, 0.07];
/// The time constant of the first harmonic's decay.
const FADE_SECONDS: f32 = 1.6;
/// A held note fades to this share of its level, so that it stays audible.
const SUSTAIN: f32 = 0.15;
/// The level of a note at full velocity, as a share of full scale.
const GAIN: f32 = 0.22;
/// The softest note has this share of that level.
const SOFTEST_SHARE: f32 = 0.3;

impl Score {
    /// Gives `sink` the sound from sample number `first` to the end of the last note. Each sample
    /// has the same value whatever `first` is, so that a player can seek.
    pub fn play(&self, rate_hz: u32, first: u64, sink: &mut Sink<'_>) {
        let mut notes: Vec<_> = self.parts.iter().flat_map(|part| &part.notes).collect();
        notes.sort_by(|a, b| a.start.total_cmp(&b.start));
        let mut upcoming = notes.into_iter().peekable();
        let mut held = Vec::<&Note>::new();
        let rate = f64::from(rate_hz);
        let size = BLOCK_SAMPLES as u64;
        for start in (0..(self.seconds * rate).ceil() as u64).step_by(BLOCK_SAMPLES) {
            let from = start as f64 / rate;
            let to = (start + size) as f64 / rate;
            held.extend(std::iter::from_fn(|| upcoming.next_if(|note| note.start < to)));
            held.retain(|note| note.end + f64::from(RELEASE_SECONDS) > from);
            held.drain(..held.len().saturating_sub(MAX_VOICES));
            if start + size <= first {
                continue;
            }
            let mut block = [0.0; BLOCK_SAMPLES];
            held.iter().for_each(|note| add(note, from, rate, &mut block));
            // A soft clipper keeps chords within full scale.
            block.iter_mut().for_each(|sample| *sample /= (1.0 + *sample * *sample).sqrt());
            let samples = &block[first.saturating_sub(start) as usize..];
            if let ControlFlow::Break(()) = sink(Block::mono(rate_hz, samples)) {
                return;
            }
        }
    }
}

/// Adds a note to the block that starts at second `from`.
fn add(note: &Note, from: f64, rate: f64, block: &mut [f32]) {
    let hertz = 440.0 * ((f64::from(note.key) - 69.0) / 12.0).exp2();
    let age = from - note.start;
    let seconds_left = (note.end - from) as f32;
    let sample_seconds = 1.0 / rate as f32;
    let strength =
        GAIN * (SOFTEST_SHARE + (1.0 - SOFTEST_SHARE) * f32::from(note.velocity) / 127.0);
    for (number, level) in (1_u8..).zip(HARMONICS) {
        let radians_per_second = TAU * hertz * f64::from(number);
        // A harmonic near or above half the rate would alias.
        if radians_per_second / TAU > 0.45 * rate {
            return;
        }
        // A rotating phasor and a running product avoid a sine and an exponential for each sample.
        let (mut sine, mut cosine) = (radians_per_second * age).sin_cos();
        let (step_sine, step_cosine) = (radians_per_second / rate).sin_cos();
        let fading = f32::from(number) / FADE_SECONDS;
        let mut fade = (-fading * age as f32).exp();
        let fade_step = (-fading * sample_seconds).exp();
        for (at, sample) in block.iter_mut().enumerate() {
            let now = at as f32 * sample_seconds;
            let gate = ((age as f32 + now) / ATTACK_SECONDS)
                .min(1.0 + (seconds_left - now) / RELEASE_SECONDS);
            *sample += strength * level * gate.clamp(0.0, 1.0) * (SUSTAIN + fade) * sine as f32;
            fade *= fade_step;
            (sine, cosine) =
                (sine * step_cosine + cosine * step_sine, cosine * step_cosine - sine * step_sine);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::midi::Part;

    fn played(first: u64) -> Vec<f32> {
        let notes = vec![Note { start: 0.5, end: 1.5, key: 69, velocity: 100 }];
        let parts = vec![Part { track: 0, channel: 0, notes }];
        let mut samples = Vec::new();
        Score { title: None, seconds: 1.5, parts, damage: None }.play(8000, first, &mut |block| {
            samples.extend(block.samples);
            ControlFlow::Continue(())
        });
        samples
    }

    #[test]
    fn a_note_sounds_at_its_time_and_pitch() {
        let samples = played(0);
        assert!(samples[..4000].iter().all(|sample| *sample == 0.0));
        let rises = samples[4000..12_000].windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0);
        assert!(rises.count().abs_diff(440) <= 1);
    }

    #[test]
    fn playing_from_the_middle_gives_the_same_samples() {
        assert_eq!(played(7001), played(0)[7001..]);
    }
}
