//! `scan` and `compare`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::Value;

use crate::common::synth::with_noise;
use crate::common::*;

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    (0..4).for_each(|seed| sandbox.write_audio(&format!("m/{seed}.wav"), &music(seed, 40.0)));
    sandbox.lines("index m");
    sandbox
}

fn cross_faded(parts: &[&[f32]], fade_seconds: f32) -> Vec<f32> {
    let (fade, mut mix) = (silence(fade_seconds).len(), parts[0].to_vec());
    for part in &parts[1..] {
        let first = mix.len() - fade;
        for (at, sample) in mix[first..].iter_mut().enumerate() {
            *sample += (part[at] - *sample) * at as f32 / fade as f32;
        }
        mix.extend(&part[fade..]);
    }
    mix
}

/// Each play's file, its start and end in the recording, and its start in the track less the first.
fn assert_plays(plays: &[Value], expected: &[(&str, f64, f64, f64)], tolerance: f64) {
    assert_eq!(plays.len(), expected.len(), "{plays:#?}");
    for (play, &(name, from, to, start)) in plays.iter().zip(expected) {
        let late = play["query_start"].as_f64().unwrap() - from;
        let start = start + late * play["tempo"].as_f64().unwrap();
        assert!(late.abs() <= tolerance && near(&play["query_end"], to, tolerance), "{play}");
        assert!(is_at(play, name, start, 0.1), "{play}");
    }
}

#[test]
fn a_jingle_of_two_seconds_is_a_play_and_a_few_notes_are_not() {
    let (sandbox, jingle, song) = (Sandbox::new(), music(0, 2.1), music(3, 20.0));
    sandbox.write_audio("m/jingle.wav", &jingle);
    sandbox.write_audio("m/song.wav", &song);
    let pause = silence(5.0);
    sandbox.write_audio(
        "tape.wav",
        &[&pause, &jingle, &pause, part(&song, 8.0, 9.4), &pause].concat(),
    );
    let plays = sandbox.matches("scan tape.wav --in m");
    assert_eq!(Vec::from_iter(plays.iter().map(file_name)), ["jingle.wav"]);
}

#[test]
fn a_set_is_listed_through_fades_talk_loops_and_repeats() {
    let sandbox = library();
    let (fast, looped) = (performance(1, 40.0, 1.06, 1.0), music(2, 40.0));
    let mut talked_over = music(3, 40.0);
    talked_over.splice(silence(12.0).len()..silence(27.0).len(), music(50, 15.0));
    let set = cross_faded(
        &[
            part(&music(0, 40.0), 10.0, 30.0),
            part(&fast, 5.0, 25.0),
            &music(60, 20.0),
            &[part(&looped, 0.0, 20.0), part(&looped, 10.0, 30.0)].concat(),
            part(&talked_over, 0.0, 39.0),
            part(&music(0, 40.0), 10.0, 30.0),
        ],
        3.0,
    );
    sandbox.write_audio("m/set.wav", &with_noise(&set, 15.0, 1));
    sandbox.lines("index m");
    let plays = sandbox.matches("scan m/set.wav");
    let expected = [
        ("0.wav", 0.0, 20.0, 10.0),
        ("1.wav", 17.0, 37.0, 5.3),
        ("2.wav", 51.0, 91.0, 0.0),
        ("3.wav", 88.0, 127.0, 0.0),
        ("0.wav", 124.0, 144.0, 10.0),
    ];
    assert_plays(&plays, &expected, 2.0);
    assert!(near(&plays[1]["tempo"], 1.06, 0.003) && near(&plays[1]["pitch"], 1.0, 0.05));
    // The set is left out by its content, and not by its path.
    sandbox.write_audio("upload.wav", &with_noise(&set, 15.0, 1));
    assert_eq!(sandbox.matches("scan upload.wav"), plays);
    let unknown = &sandbox.json("scan upload.wav")["unknown"];
    assert!(near(&unknown[0]["query_start"], 37.0, 2.0) && unknown[1].is_null(), "{unknown}");
    assert_plays(
        &sandbox.matches("scan m/set.wav --from 100"),
        &[("3.wav", 114.0, 127.0, 26.0), expected[4]],
        2.0,
    );
    assert_plays(&sandbox.matches("scan m/1.wav --in m/1.wav"), &[("1.wav", 0.0, 40.0, 0.0)], 0.1);
}

#[test]
fn each_airing_is_an_entry_and_an_altered_one_is_not_whole() {
    let (bed, words, other_words) = (music(0, 12.0), music(2, 12.0), music(5, 12.0));
    let over_bed = |words: &[f32]| Vec::from_iter(bed.iter().zip(words).map(|(a, b)| 0.2 * a + b));
    let (advert, jingle) = (over_bed(&words), music(1, 1.2));
    let altered = over_bed(&[part(&words, 0.0, 9.0), part(&other_words, 9.0, 12.0)].concat());
    let sandbox = Sandbox::indexing(&[("advert.wav", &advert), ("jingle.wav", &jingle)]);
    let air = [&silence(3.5), &jingle, &jingle, &advert, &altered, &music(60, 12.0)];
    sandbox.write_audio("air.wav", &air.map(Vec::as_slice).concat());
    let plays = sandbox.matches("scan air.wav --started 2027-01-31T06:00:00+01:00");
    let wanted = [
        ("jingle", 3.5, true),
        ("jingle", 4.7, true),
        ("advert", 5.9, true),
        ("advert", 17.9, false),
    ];
    assert_eq!(plays.len(), wanted.len(), "{plays:#?}");
    for (play, (name, start, whole)) in plays.iter().zip(wanted) {
        assert!(
            file_name(play).starts_with(name) && near(&play["query_start"], start, 0.1),
            "{play}"
        );
        assert!(
            play["whole"] == whole && near(&play["heard"], if whole { 1.0 } else { 0.78 }, 0.1),
            "{play}"
        );
    }
    assert!(plays[0]["time"].as_str().unwrap().starts_with("2027-01-31T05:00:03."));
    sandbox.write_audio("bed.wav", &over_bed(&other_words));
    assert!(sandbox.matches("scan bed.wav").iter().all(|play| play["whole"] == false));
    sandbox.refuses("scan air.wav --started 2027-01-31T06:00:00", "with its zone");

    // Nothing known seems to run over the unknown end.
    let sheet = String::from_utf8(sandbox.run("scan air.wav --format cue").stdout).unwrap();
    assert!(sheet.rsplit("TITLE").next().unwrap().contains("Unknown"), "{sheet}");
    let labels = String::from_utf8(sandbox.run("scan air.wav --format labels --unknown").stdout);
    assert!(labels.unwrap().ends_with("\tID\n"));
}

#[test]
fn music_far_under_other_sound_or_far_off_speed_is_a_play() {
    let sandbox = library();
    let quiet = [silence(10.0), music(0, 20.0), silence(10.0)].concat();
    // No peak of the music stands out of this noise.
    let mut air = Vec::from_iter(with_noise(&quiet, -24.0, 1).iter().map(|sample| sample / 20.0));
    air.extend(performance(1, 20.0, 0.82, -3.4));
    sandbox.write_audio("air.wav", &air);
    let expected = [("0.wav", 10.0, 30.0, 0.0), ("1.wav", 40.0, 64.4, 0.0)];
    assert_plays(&sandbox.matches("scan air.wav"), &expected, 2.0);
}

#[test]
fn what_recurs_and_is_not_in_the_library_is_a_repeat() {
    let (sandbox, advert, known) = (library(), music(50, 8.0), music(0, 8.0));
    let parts = (0..3)
        .flat_map(|n| [music(60 + n, 7.0), advert.clone(), music(70 + n, 5.0), known.clone()]);
    sandbox.write_audio("air.wav", &with_noise(&Vec::from_iter(parts).concat(), 30.0, 1));
    let line = sandbox.json("scan air.wav --repeats");
    let [repeat] = &line["repeats"].as_array().unwrap()[..] else { panic!("{line}") };
    let occurrences = repeat["occurrences"].as_array().unwrap();
    assert_eq!(occurrences.len(), 3, "{repeat}");
    for (it, start) in occurrences.iter().zip([7.0, 35.0, 63.0]) {
        assert!(
            near(&it["query_start"], start, 0.7) && near(&it["query_end"], start + 8.0, 0.7),
            "{it}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_live_log_grows_outlives_its_header_and_is_finished_by_a_signal() {
    let sandbox = library();
    for run in 1..=2 {
        let mut command = sandbox.command("scan - --output log.csv --append");
        let mut child = Child(command.stdin(Stdio::piped()).spawn().unwrap());
        let mut input = child.0.stdin.take().unwrap();
        input.write_all(&overhear_audio::wav_header(RATE_HZ, 1000)).unwrap();
        // The first play is in the log while the second still goes on.
        let stream = [music(1, 15.0), music(2, 40.0)].concat();
        input.write_all(&Vec::from_iter(overhear_audio::wav_data(&stream))).unwrap();
        while sandbox.read("log.csv").lines().count() < 2 * run {
            assert!(child.0.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let mut kill = std::process::Command::new("sh");
        assert!(kill.args(["-c", &format!("kill {}", child.0.id())]).status().unwrap().success());
        assert!(child.0.wait().unwrap().success());
    }
    let log = sandbox.read("log.csv");
    let titles = Vec::from_iter(log.lines().map(|line| line.split(',').nth(7).unwrap()));
    assert_eq!(titles, ["title", "1", "2", "1", "2"]);
}

#[test]
fn a_pipe_gives_each_play_before_it_ends() {
    let sandbox = library();
    let mut command = sandbox.command("--json scan -");
    let mut child = Child(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut input, output) = (child.0.stdin.take().unwrap(), child.0.stdout.take().unwrap());
    let stream = [music(1, 40.0), music(1, 40.0), music(60, 30.0), music(2, 10.0)].concat();
    let bytes = overhear_audio::wav_bytes(RATE_HZ, &stream);
    let (early, late) = bytes.split_at(bytes.len() * 11 / 12);
    input.write_all(early).unwrap();
    let lines = BufReader::new(output).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
    let mut plays = lines.map(|line| line["matches"][0].clone());
    let twice = [("1.wav", 0.0, 40.0, 0.0), ("1.wav", 40.0, 80.0, 0.0)];
    assert_plays(&Vec::from_iter(plays.by_ref().take(2)), &twice, 0.2);
    input.write_all(late).unwrap();
    drop(input);
    assert_plays(&Vec::from_iter(plays), &[("2.wav", 110.0, 120.0, 0.0)], 1.0);
}

#[test]
fn titles_stay_text_and_files_are_not_replaced_unasked() {
    let sandbox = Sandbox::indexing(&[("=a, \"b\"\nc.wav", &music(0, 12.0))]);
    sandbox.write_audio("set.wav", &[music(60, 15.0), music(0, 12.0)].concat());
    for name in ["t.csv", "t.cue", "t.txt"] {
        assert!(sandbox.run(&format!("scan set.wav -o {name}")).status.success());
    }
    let csv = sandbox.read("t.csv");
    assert!(csv.lines().count() == 2 && csv.contains(r#",,"'=a, ""b"" c",,"#), "{csv}");
    assert_eq!(sandbox.read("t.txt"), "15.000000\t27.000000\t=a, \"b\" c\n");
    let sheet = overhear_library::cue::CueSheet::parse(sandbox.read("t.cue").as_bytes());
    let tracks =
        sheet.files[0].tracks.iter().map(|t| (t.start_seconds, t.tags.title.as_deref().unwrap()));
    assert_eq!(Vec::from_iter(tracks), [(0.0, "Unknown"), (15.0, "=a, 'b' c")]);

    sandbox.refuses("scan set.wav -o t.txt", "give --force");
    sandbox.refuses("scan set.wav -o set.wav --format csv --force", "never replaces");
    sandbox.refuses("scan missing.wav -o t.txt --force", "missing.wav does not exist");
    assert!(sandbox.read("t.txt").starts_with("15.0"));
    assert!(sandbox.run("scan set.wav -o t.txt --format csv --force").status.success());
    assert_eq!(sandbox.read("t.txt"), csv);
}

#[test]
fn compare_gives_each_shared_stretch_without_a_database() {
    let (sandbox, slow) = (Sandbox::new(), performance(1, 60.0, 0.96, 0.0));
    sandbox.write_audio("album.wav", &music(1, 60.0));
    sandbox.write_audio(
        "edit.wav",
        &[part(&slow, 5.0, 20.0), &music(60, 8.0), part(&slow, 40.0, 55.0)].concat(),
    );
    let line = sandbox.json("compare edit.wav album.wav");
    let stretches = line["stretches"].as_array().unwrap();
    assert_eq!(stretches.len(), 2, "{line}");
    for (stretch, places) in
        stretches.iter().zip([[0.0, 15.0, 4.8, 19.2], [23.0, 38.0, 38.4, 52.8]])
    {
        let mut fields = ["a_start", "a_end", "b_start", "b_end"].iter().zip(places);
        assert!(fields.all(|(field, place)| near(&stretch[field], place, 0.8)), "{stretch}");
        assert!(near(&stretch["tempo"], 0.96, 0.003), "{stretch}");
    }
    sandbox.write_audio("other.wav", &music(4, 30.0));
    assert_eq!(sandbox.status_and_lines("compare other.wav album.wav").0, 1);
    sandbox.refuses("compare edit.wav nothing.wav", "nothing.wav does not exist");
    assert!(!sandbox.path("db").exists());
}
