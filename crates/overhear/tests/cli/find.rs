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

    sandbox.refuses("find music/2.wav --to 1", "too short");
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
