//! `phrase` and `versions` through the real binary, on music that the tests compose.

use std::f32::consts::TAU;

use crate::common::{RATE_HZ, Sandbox, is_at, part};

/// Forty chords that follow from `seed`, with the given strengths of harmonics.
fn piece(seed: u32, semitones: f32, chord_seconds: f32, timbre: &[f32]) -> Vec<f32> {
    let mut state = seed;
    let mut note = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        220.0 * ((((state >> 16) % 19) as f32 + semitones) / 12.0).exp2()
    };
    let chord = |notes: [f32; 3]| {
        (0..(chord_seconds * RATE_HZ as f32) as u32).map(move |sample| {
            let time = sample as f32 / RATE_HZ as f32;
            let partials = |hertz: f32| {
                (1_u8..)
                    .zip(timbre)
                    .map(move |(h, gain)| gain * (TAU * hertz * h as f32 * time).sin())
            };
            0.15 * (-2.0 * time).exp() * notes.into_iter().flat_map(partials).sum::<f32>()
        })
    };
    (0..40).flat_map(|_| chord([note(), note(), note()])).collect()
}

#[test]
fn a_phrase_is_found_once_at_each_place_with_any_bound() {
    let (song, second) = (piece(1, 0.0, 0.4, &[1.0, 0.4]), RATE_HZ as usize);
    let looped = song[4 * second..6 * second].repeat(12);
    let sandbox = Sandbox::indexing(&[
        ("song.wav", &song),
        ("loop.wav", &looped),
        ("other.wav", &piece(2, 0.0, 0.4, &[1.0])),
    ]);

    let exact = sandbox.matches("phrase song.wav --from 4.3 --to 5.5 --range 0");
    assert_eq!(exact.len(), 13);
    assert!(
        is_at(&exact[0], "song.wav", 4.3, 1e-4)
            && exact.iter().all(|found| found["distance"] == 0.0)
    );
    assert!((0..12).all(|turn| is_at(&exact[turn + 1], "loop.wav", 0.3 + 2.0 * turn as f64, 1e-4)));
    assert_eq!(
        sandbox.matches("phrase song.wav --from 14.5 --range 0").len(),
        1,
        "up to the very end"
    );

    let wobbled =
        |at: usize| song[10 * second + at + (30.0 * (at as f32 / 3000.0).sin().powi(2)) as usize];
    sandbox.write_audio("clip.wav", &(0..second).map(wobbled).collect::<Vec<_>>());
    let near = sandbox.matches("phrase clip.wav --range 2");
    assert!(near.len() == 1 && is_at(&near[0], "song.wav", 10.0, 0.01), "{near:?}");
    for bound in ["sampled", "uniform", "envelope"] {
        assert_eq!(sandbox.matches(&format!("phrase clip.wav --range 2 --bound {bound}")), near);
    }
    for strict in ["--range 0", "--range 2 --reach 0"] {
        assert_eq!(sandbox.run(&format!("phrase clip.wav {strict}")).status.code(), Some(1));
    }
}

#[test]
fn at_phrases_compares_only_from_the_starts_that_are_shown() {
    let sandbox = Sandbox::indexing(&[("song.wav", &piece(1, 0.0, 0.7, &[1.0, 0.4]))]);
    let start = sandbox.json("show song.wav")["phrases"][1]["start"].as_f64().unwrap();
    let search = |from: f64| {
        sandbox.matches(&format!(
            "phrase song.wav --from {from} --to {} --range 0 --at-phrases",
            from + 0.4
        ))
    };
    assert!(is_at(&search(start)[0], "song.wav", start, 1e-4));
    assert!(search(start + 0.1).is_empty());
}

#[test]
fn a_survivor_that_cannot_be_read_is_named() {
    let (song, other) = (piece(1, 0.0, 0.2, &[1.0]), piece(2, 0.0, 0.3, &[0.3]));
    let sandbox = Sandbox::new();
    sandbox.write_audio("drive/song.wav", &song);
    sandbox.write_audio("drive/other.wav", &other);
    sandbox.lines("index drive");
    sandbox.write_audio("clip.wav", &song);
    let search = "phrase clip.wav --from 1 --to 4 --range 0";
    sandbox.write_audio("drive/song.wav", &other);
    assert_eq!(sandbox.json(search)["unverified"][0]["reason"], "has changed since it was indexed");

    std::fs::rename(sandbox.path("drive"), sandbox.path("shelf")).unwrap();
    let warnings = String::from_utf8(sandbox.run(search).stderr).unwrap();
    assert!(
        warnings.contains("song.wav may match, but is offline") && !warnings.contains("other.wav"),
        "{warnings}"
    );
}

#[test]
fn impossible_queries_are_refused_with_their_cause() {
    let song = piece(1, 0.0, 0.5, &[1.0]);
    let sandbox = Sandbox::indexing(&[("long.wav", &song.repeat(45))]);
    sandbox.write_audio("silence.wav", &[0.0; 12 * RATE_HZ as usize]);
    sandbox.refuses("phrase long.wav --range -1", "from 0 to 255");
    sandbox.refuses("phrase long.wav --range 1 --reach 5000", "4096");
    sandbox.refuses("phrase long.wav --range 1", "the limit is 95 s");
    sandbox.refuses("phrase long.wav --range 1 --to 0.1", "too short");
    sandbox.refuses("phrase long.wav --range 1 --from 20:00", "ends at 900.0 s");
    sandbox.refuses("phrase long.wav --range 200 --to 90", "limit of 30 minutes");
    sandbox.refuses("phrase silence.wav --range 1", "is silent");
    sandbox.refuses("versions silence.wav", "is silent");
    sandbox.refuses("versions long.wav --to 5", "at least 10 s");
}

#[test]
fn another_performance_is_found_in_its_key_and_tempo() {
    let intro = piece(9, 0.0, 0.25, &[1.0]);
    let cover = [intro, piece(1, 3.0, 1.0, &[0.6, 0.6, 0.2, 0.3])].concat();
    let (original, other) = (piece(1, 0.0, 0.8, &[1.0]), piece(2, 0.0, 0.8, &[1.0]));
    let sandbox = Sandbox::indexing(&[
        ("original.wav", &original),
        ("cover.wav", &cover),
        ("other.wav", &other),
    ]);
    for (span, start) in [("", 10.0), (" --from 8", 20.0)] {
        let matches = sandbox.matches(&format!("versions original.wav{span}"));
        assert!(matches.len() == 1 && is_at(&matches[0], "cover.wav", start, 1.0), "{matches:?}");
        assert!(matches[0]["transpose"] == -3 && matches[0]["guess"] == false, "{matches:?}");
        assert!((matches[0]["tempo"].as_f64().unwrap() - 1.25).abs() < 0.06);
    }
    assert_eq!(sandbox.run("versions other.wav").status.code(), Some(1));
}

#[test]
fn a_piece_that_shares_only_two_alternating_chords_is_a_guess() {
    let vamp = |semitones| part(&piece(1, semitones, 0.8, &[1.0]), 0.0, 1.6).repeat(25);
    let sandbox = Sandbox::indexing(&[("vamp.wav", &vamp(0.0)), ("other.wav", &vamp(2.0))]);
    let (status, lines) = sandbox.status_and_lines("versions vamp.wav");
    assert!(status == 1 && lines[0]["matches"][0]["guess"] == true, "{lines:?}");
}
