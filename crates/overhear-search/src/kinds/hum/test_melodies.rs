//! Random melodies, and hums of them, for the tests of this matcher.

use overhear_analysis::melody::{FRAME_SECONDS, Hum, Melody, Note};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn random_notes(seed: u64) -> Vec<Note> {
    let (mut rng, mut end) = (ChaCha8Rng::seed_from_u64(seed), 0.0);
    let note = |_| {
        let start = end;
        end += [0.25, 0.5, 0.5, 1.0][rng.random_range(0..4)];
        Note { start, end, key: rng.random_range(60..72) }
    };
    (0..120).map(note).collect()
}

pub fn random_melody(seed: u64) -> Melody<'static> {
    Melody::of_parts(vec![random_notes(seed)])
}

/// Nine seconds of a random melody from `start`, wavering in tempo and sinking in key.
pub fn hum_of(seed: u64, start: f64, tempo: f64, shift: f32) -> Hum {
    let notes = random_notes(seed);
    let key = |frame: u8| {
        let second = f64::from(frame) * FRAME_SECONDS;
        let at = start + tempo * (second + 0.1 * second.sin());
        let note = notes.iter().find(|note| at < note.end)?;
        Some(f32::from(note.key) + shift + 0.5 - f32::from(frame) / 140.0)
    };
    Hum::of_keys((0..140).map(key)).unwrap()
}
