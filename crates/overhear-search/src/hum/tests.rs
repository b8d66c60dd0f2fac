use overhear_analysis::melody::Note;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn random_notes(seed: u64) -> Vec<Note> {
    let (mut rng, mut end) = (ChaCha8Rng::seed_from_u64(seed), 0.0);
    let note = |_| {
        let start = end;
        end += [0.25, 0.5, 0.5, 1.0][rng.random_range(0..4)];
        Note { start, end, key: rng.random_range(60..72) }
    };
    (0..120).map(note).collect()
}

pub(super) fn random_melody(seed: u64) -> Melody<'static> {
    Melody::of_parts(vec![random_notes(seed)])
}

/// Nine seconds of a random melody from `start`, wavering in tempo and sinking in key.
pub(super) fn hum_of(seed: u64, start: f64, tempo: f64, shift: f32) -> Hum {
    let notes = random_notes(seed);
    let key = |frame: u8| {
        let second = f64::from(frame) * FRAME_SECONDS;
        let at = start + tempo * (second + 0.1 * second.sin());
        let note = notes.iter().find(|note| at < note.end)?;
        Some(f32::from(note.key) + shift + 0.5 - f32::from(frame) / 140.0)
    };
    Hum::of_keys((0..140).map(key)).unwrap()
}

#[test]
fn any_key_tempo_and_place_is_found_and_reported() {
    let melodies: Vec<_> = (0..40).map(random_melody).collect();
    let tunes = tunes(&melodies);
    let cases = [(0.0, 1.0, 0.0), (20.0, 0.5, -19.3), (31.0, 2.0, 30.0), (9.0, 1.3, -7.5)];
    for (seed, (start, tempo, shift)) in (10..).zip(cases) {
        let hum = hum_of(seed, start, tempo, shift);
        let fits = rank::rank(hum.frames(), &tunes, 2);
        let (best, place) = (&fits[0], fits[0].followed.place);
        assert_eq!(place.tune, seed as usize);
        let found = tunes[place.tune].line.seconds_at(best.followed.first_frame as usize);
        assert!((found - start).abs() < 0.5, "{found} for {start}");
        assert!((f64::from(place.tempo) / tempo - 1.0).abs() < 0.06, "{place:?}");
        assert!((best.transpose() - shift).abs() < 0.3);
        assert!(odds::score(hum.frames(), best.misfit) > SURE_SCORE);
        assert!(odds::score(hum.frames(), fits[1].misfit) < SURE_SCORE);
    }
}

#[test]
fn one_long_note_is_a_guess_even_where_it_fits_exactly() {
    let drone = (0..20).map(|at| Note { start: f64::from(at), end: f64::from(at + 1), key: 60 });
    let melodies = [Melody::of_parts(vec![drone.collect()])];
    let hum = Hum::of_keys([Some(50.0); 150].into_iter()).unwrap();
    let fits = rank::rank(hum.frames(), &tunes(&melodies), 1);
    assert!(odds::score(hum.frames(), fits[0].misfit) < 0.1);
}

#[test]
fn lanes_give_the_cost_of_a_single_alignment_at_every_instruction_set() {
    let (melodies, hum) = ([random_melody(1), random_melody(2)], hum_of(1, 5.0, 1.0, 0.0));
    let tunes = tunes(&melodies);
    let place = |at: u8| Place {
        tune: usize::from(at % 2),
        start: f32::from(at) * 30.0 - 5.0,
        tempo: 0.5 + f32::from(at) / 25.0,
    };
    let places: Vec<Place> = (0..37).map(place).collect();
    let key = |at: usize, frame: usize| (at + frame / 9) as i16 - 20;
    for warper in [rank::fine_warper(hum.frames()), warp::Warper::new(hum.frames(), 2, 5)] {
        let single = |(at, place): (usize, &Place)| {
            warper.path(tunes[place.tune].line, place, |frame| key(at, frame)).1
        };
        let singly: Vec<f32> = places.iter().enumerate().map(single).collect();
        for (name, level) in overhear_simd::levels() {
            assert_eq!(warper.costs(level, &tunes, &places, key), singly, "{name}");
        }
    }
}
