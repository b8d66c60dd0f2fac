//! A small synthesiser, for the tests and the samples.

use std::f32::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const RATE_HZ: u32 = 22_050;

#[derive(Clone, Copy)]
pub struct Note {
    /// As in MIDI; `None` is a rest.
    pub pitch: Option<f32>,
    pub seconds: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    Plucked,
    Struck,
    Sung,
}

/// One line of notes, each with a slightly different touch.
pub fn play(notes: &[Note], voice: Voice, seed: u64) -> Vec<f32> {
    let (mut rng, mut out) = (ChaCha8Rng::seed_from_u64(seed), Vec::new());
    let (decay, dullness, vibrato) = match voice {
        Voice::Plucked => (3.0, 0.9, 0.0),
        Voice::Struck => (5.0, 1.8, 0.0),
        Voice::Sung => (0.4, 1.2, 0.012),
    };
    for note in notes {
        let hertz = note.pitch.map_or(0.0, |pitch| 440.0 * ((pitch - 69.0) / 12.0).exp2());
        let partials: [f32; 8] =
            std::array::from_fn(|n| rng.random_range(0.06..0.16) / (n as f32 + 1.0).powf(dullness));
        let mut phase = 0.0_f32;
        out.extend((0..(note.seconds * RATE_HZ as f32) as usize).map(|n| {
            let age = n as f32 / RATE_HZ as f32;
            phase = (phase + hertz * (1.0 + vibrato * (TAU * 5.5 * age).sin()) / RATE_HZ as f32)
                .fract();
            // sin(kx) from the two before it.
            let (sine, cosine) = (TAU * phase).sin_cos();
            let (_, _, tone) =
                partials.iter().fold((0.0, sine, 0.0), |(before, now, sum), gain| {
                    (now, 2.0 * cosine * now - before, sum + gain * now)
                });
            tone * (-decay * age).exp() * (age / 0.01).min((note.seconds - age) / 0.04).min(1.0)
        }));
    }
    out
}

/// The melody, over a plucked line that picks notes at random from its bar's.
pub fn arrange(melody: &[Note], voice: Voice, seed: u64) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut bass = Vec::new();
    for bar in melody.chunks(4) {
        for note in bar {
            let pitch = bar[rng.random_range(0..bar.len())].pitch.map(|pitch| pitch - 12.0);
            let split = [1.0 / 3.0, 0.5, 2.0 / 3.0][rng.random_range(0..3)];
            bass.push(Note {
                pitch: note.pitch.map(|pitch| pitch - 24.0),
                seconds: note.seconds * split,
            });
            bass.push(Note { pitch, seconds: note.seconds * (1.0 - split) });
        }
    }
    let lines = play(melody, voice, seed).into_iter().zip(play(&bass, Voice::Plucked, !seed));
    lines.map(|(tune, bass)| 1.6 * tune + 0.8 * bass).collect()
}

/// With white noise, `snr_db` under the music.
pub fn with_noise(samples: &[f32], snr_db: f32, seed: u64) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let power = samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32;
    let reach = (3.0 * power / 10_f32.powf(snr_db / 10.0)).sqrt();
    samples.iter().map(|sample| sample + reach * rng.random_range(-1.0..1.0)).collect()
}
