//! `find` and `similar`.

use std::fs::File;

use crate::common::synth::with_noise;
use crate::common::*;

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    (0..6).for_each(|seed| sandbox.write_audio(&format!("music/{seed}.wav"), &music(seed, 24.0)));
    sandbox.lines("index music");
    sandbox
}

#[test]
fn a_damaged_clip_gives_its_track_place_tempo_and_pitch() {
    let sandbox = library();
    for (seed, seconds, tempo, semitones, snr_db) in [
        (0, 2.0, 1.0, 0.0, 40.0),
        (2, 5.0, 1.0, 0.0, -16.0),
        (1, 8.0, 0.52, 0.0, 30.0),
        (3, 5.0, 1.95, 0.0, 30.0),
        (4, 6.0, 1.0, -6.8, 30.0),
        (2, 6.0, 1.35, 5.2, 30.0),
        (1, 5.0, 1.0, 0.0, -3.0),
        (3, 5.0, 1.1, 0.0, 10.0),
        (4, 5.0, 0.9, 2.0, 10.0),
        (0, 5.0, 1.0, -2.0, 10.0),
        (5, 14.0, 1.04, 0.7, 20.0),
    ] {
        let played = performance(seed, 24.0, tempo, semitones);
        let clip = part(&played, 7.0 / tempo, 7.0 / tempo + seconds);
        sandbox.write_audio("clip.wav", &with_noise(clip, snr_db, seed));
        let matches = sandbox.matches("find clip.wav");
        let [only] = &matches[..] else { panic!("{seed}: {matches:?}") };
        assert!(is_at(only, &format!("{seed}.wav"), 7.0, 0.06), "{only}");
        assert!(near(&only["tempo"], tempo.into(), 0.012), "{only}");
        assert!(near(&only["pitch"], semitones.into(), 0.06), "{only}");
    }
}

#[test]
fn a_second_is_enough_for_a_track_and_a_clip_and_a_short_miss_says_so() {
    let sandbox = library();
    sandbox.write_audio("music/jingle.wav", part(&music(50, 6.0), 2.0, 3.0));
    sandbox.lines("index music");
    sandbox.write_audio("spot.wav", &music(50, 6.0));
    assert!(is_at(&sandbox.matches("find spot.wav")[0], "jingle.wav", -2.0, 0.05));
    assert!(is_at(&sandbox.matches("find music/3.wav --from 9 --to 10")[0], "3.wav", 9.0, 0.05));
    assert_eq!(sandbox.matches("similar music/jingle.wav").len(), 6);

    sandbox.write_audio("unknown.wav", &music(60, 6.0));
    assert_eq!(sandbox.json("find unknown.wav --to 2")["too_short"], true);
    let said = String::from_utf8(sandbox.run("find unknown.wav --to 2").stdout).unwrap();
    assert!(said.contains("too short to tell"), "{said}");
}

#[test]
fn every_copy_is_listed_whether_the_clip_is_clean_or_faint() {
    let sandbox = Sandbox::new();
    // The piece repeats, so each copy has several places that compete for the shortlist.
    let piece = music(1, 6.0).repeat(3);
    (0..30).for_each(|n| sandbox.write_audio(&format!("music/{n}.wav"), &piece[100 * n..]));
    sandbox.lines("index music");
    for snr_db in [40.0, -14.0] {
        sandbox.write_audio("clip.wav", &with_noise(part(&piece, 7.0, 12.0), snr_db, 1));
        assert_eq!(sandbox.matches("find clip.wav --limit 100").len(), 30, "{snr_db}");
        assert_eq!(sandbox.matches("find clip.wav --limit 20").len(), 20, "{snr_db}");
    }
}

#[test]
fn results_do_not_depend_on_how_tracks_lie_in_segments() {
    let (forwards, backwards) = (library(), Sandbox::new());
    for seed in (0..6).rev() {
        backwards.write_audio(&format!("music/{seed}.wav"), &music(seed, 24.0));
        backwards.lines("index music");
    }
    for (seed, snr_db) in (0..6).zip([-4.0, -8.0, -12.0, -16.0, -19.0, -22.0]) {
        let played = performance(seed, 24.0, [1.05, 1.0][seed.min(1) as usize], 0.0);
        let [a, b] = [&forwards, &backwards].map(|sandbox| {
            sandbox.write_audio("clip.wav", &with_noise(part(&played, 5.0, 9.0), snr_db, seed));
            let matches = sandbox.matches("find clip.wav");
            Vec::from_iter(matches.iter().map(|it| (file_name(it).to_owned(), it["score"].clone())))
        });
        assert_eq!(a, b, "{seed}");
    }
}

#[test]
fn compare_follows_a_far_tempo_and_pitch() {
    let sandbox = Sandbox::new();
    sandbox.write_audio("track.wav", &music(1, 24.0));
    for (tempo, semitones) in [(0.6, 0.0), (1.45, 6.4)] {
        sandbox.write_audio("edit.wav", &performance(1, 24.0, tempo, semitones));
        let comparison = sandbox.json("compare edit.wav track.wav");
        let stretch = &comparison["stretches"][0];
        assert!(near(&stretch["tempo"], tempo.into(), 0.01), "{comparison}");
        assert!(near(&stretch["pitch"], semitones.into(), 0.1), "{comparison}");
        assert!(
            near(&stretch["b_start"], 0.0, 2.0) && near(&stretch["b_end"], 24.0, 2.0),
            "{comparison}"
        );
    }
}

#[test]
fn other_tunes_on_the_same_instruments_are_no_match() {
    let sandbox = Sandbox::new();
    (0..30).for_each(|seed| sandbox.write_audio(&format!("music/{seed}.wav"), &music(seed, 24.0)));
    sandbox.lines("index music");
    let clips = (100..124).map(|seed| {
        sandbox.write_audio(&format!("{seed}.wav"), &music(seed, [2.5, 5.0][seed as usize % 2]));
        format!(" {seed}.wav")
    });
    let (status, lines) = sandbox.status_and_lines(&format!("find{}", String::from_iter(clips)));
    assert_eq!((status, lines.len()), (1, 24), "{lines:?}");
}

#[test]
fn every_query_has_its_line_and_the_status_tells_the_outcome() {
    let sandbox = library();
    sandbox.write_audio("unknown.wav", &music(60, 6.0));
    sandbox.write_audio("silent.wav", &silence(5.0));
    sandbox.write("page.wav", "<!DOCTYPE html><html><body>404</body></html>");
    assert_eq!(sandbox.status_and_lines("find unknown.wav silent.wav").0, 1);
    assert_eq!(sandbox.status_and_lines("find unknown.wav music/2.wav").0, 0);

    let (status, lines) = sandbox.status_and_lines("find page.wav unknown.wav music/2.wav");
    assert_eq!((status, lines.len()), (2, 3));
    assert_eq!(lines[0]["error"], "page.wav is not audio: it looks like HTML");
    assert_eq!(lines[1].to_string(), r#"{"query":"unknown.wav","matches":[]}"#);
    assert!(is_at(&lines[2]["matches"][0], "2.wav", 0.0, 0.02));

    sandbox.refuses("find music/2.wav --to 0.7", "too short");
    sandbox.refuses("find music/2.wav --from 0:30", "ends at 24.0 s");
    sandbox.refuses("find music/2.wav --from 9 --to 4", "no part from 9 s to 4 s");
}

#[test]
fn a_query_may_be_piped_or_cut_and_a_search_kept_to_a_folder() {
    let sandbox = library();
    let mut piped = sandbox.command("--json find - --from 10 --to 0:15");
    let output = piped.stdin(File::open(sandbox.path("music/3.wav")).unwrap()).output().unwrap();
    assert!(is_at(&json_lines(&output)[0]["matches"][0], "3.wav", 10.0, 0.02));

    sandbox.write_audio("new/copy.wav", part(&music(3, 24.0), 4.0, 20.0));
    let inside = sandbox.matches("find music/3.wav --from 10 --to 15 --in new");
    assert!(inside.len() == 1 && is_at(&inside[0], "copy.wav", 6.0, 0.02), "{inside:?}");
    assert_eq!(sandbox.matches("find music/3.wav --from 10 --to 15").len(), 1);
}

#[test]
fn a_place_is_right_hours_into_a_track() {
    let sandbox = Sandbox::new();
    // At a low rate, so that two hours are a small file.
    let low = |samples: Vec<f32>| samples.chunks(5).map(|run| run[0]).collect::<Vec<_>>();
    let (rate_hz, piece) = (RATE_HZ / 5, low(performance(1, 12.0, 1.0, -12.0)));
    let long = [vec![0.0; 7200 * rate_hz as usize], piece.clone()].concat();
    sandbox.write("long.wav", overhear_audio::wav_bytes(rate_hz, &long));
    sandbox.write("clip.wav", overhear_audio::wav_bytes(rate_hz, &piece));
    let matches = sandbox.matches("find clip.wav --from 3 --to 8 --in long.wav");
    assert!(is_at(&matches[0], "long.wav", 7203.0, 0.02), "{matches:?}");
}

#[test]
fn similar_puts_a_style_together_and_leaves_out_the_query() {
    let sandbox = Sandbox::new();
    for number in 0..3 {
        let rough = with_noise(&performance(3 * number, 24.0, 1.0, -12.0), 5.0, number);
        sandbox.write_audio(&format!("music/rough-{number}.wav"), &rough);
        sandbox.write_audio(&format!("music/sung-{number}.wav"), &music(3 * number + 2, 24.0));
    }
    for track in sandbox.lines("index music") {
        let name = file_name(&track);
        let matches = sandbox.matches(&format!("similar music/{name}"));
        let is_alike = Vec::from_iter(matches.iter().map(|m| file_name(m)[..4] == name[..4]));
        assert_eq!(is_alike, [true, true, false, false, false], "{name}");
    }
    let quiet: Vec<f32> = music(2, 24.0).iter().map(|sample| sample / 8.0).collect();
    sandbox.write_audio("quiet.wav", &quiet);
    let matches = sandbox.matches("similar quiet.wav --limit 2");
    assert!(matches.len() == 2 && file_name(&matches[0]) == "sung-0.wav", "{matches:?}");
}
