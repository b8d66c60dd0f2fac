//! `dupes`.

use std::fs;

use serde_json::Value;

use crate::common::synth::with_noise;
use crate::common::*;

fn groups(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let copy = |track: &Value| {
        format!("{}{}", file_name(track), if track["partial"] == true { "*" } else { "" })
    };
    let group = |line: &Value| {
        Vec::from_iter(line["tracks"].as_array().unwrap().iter().map(copy)).join(" ")
    };
    sandbox.lines(arguments).iter().map(group).collect()
}

#[test]
fn copies_are_grouped_and_shared_silence_or_a_loop_is_not() {
    let (sandbox, song, riff) = (Sandbox::new(), music(0, 40.0), music(4, 6.0));
    let quiet = Vec::from_iter(with_noise(&song, 35.0, 1).iter().map(|sample| sample / 4.0));
    let half_rate = Vec::from_iter(song.chunks_exact(2).map(|pair| (pair[0] + pair[1]) / 2.0));
    sandbox.write("m/low.wav", overhear_audio::wav_bytes(RATE_HZ / 2, &half_rate));
    for (name, parts) in [
        ("song", vec![&song[..]]),
        ("padded", vec![&silence(7.0), &quiet, &silence(30.0)]),
        ("excerpt", vec![part(&song, 10.0, 28.0)]),
        ("edit", vec![part(&song, 0.0, 14.0), part(&song, 26.0, 40.0)]),
        ("hush-1", vec![&silence(60.0), &music(1, 6.0)]),
        ("hush-2", vec![&silence(60.0), &music(2, 6.0)]),
        ("riff-1", vec![&riff, &music(5, 30.0)]),
        ("riff-2", vec![&riff, &riff, &riff, &riff]),
    ] {
        sandbox.write_audio(&format!("m/{name}.wav"), &parts.concat());
    }
    sandbox.lines("index m/song.wav");
    sandbox.lines("index m");
    let sorted =
        |group: &str| std::collections::BTreeSet::from_iter(group.split(' ').map(String::from));
    let [whole] = &groups(&sandbox, "dupes")[..] else { panic!("{:?}", groups(&sandbox, "dupes")) };
    assert!(
        whole.ends_with("low.wav") && sorted(whole) == sorted("song.wav padded.wav low.wav"),
        "{whole}"
    );
    let [all] = &groups(&sandbox, "dupes --partial")[..] else {
        panic!("{:?}", groups(&sandbox, "dupes --partial"))
    };
    assert_eq!(sorted(all.strip_prefix(whole).unwrap().trim()), sorted("edit.wav* excerpt.wav*"));

    let line = sandbox.json("dupes");
    let rest = line["tracks"].as_array().unwrap()[1..].iter().map(|t| t["bytes"].as_u64().unwrap());
    assert_eq!(line["spare_bytes"], rest.sum::<u64>());
    assert_eq!(sandbox.status_and_lines("dupes --in m/song.wav --in m/riff-1.wav").0, 1);
}

/// A backing, and a voice that sings over it for three seconds in four.
fn backing_and_voice(seed: u64) -> (Vec<f32>, Vec<f32>) {
    let in_phrase =
        |(n, sample): (usize, f32)| sample / 2.0 * f32::from(n / RATE_HZ as usize % 4 < 3);
    let voice = music(3 * seed + 2, 24.0).into_iter().enumerate().map(in_phrase).collect();
    (scaled(&music(3 * seed, 24.0), 0.5), voice)
}

fn scaled(samples: &[f32], gain: f32) -> Vec<f32> {
    samples.iter().map(|sample| gain * sample).collect()
}

fn mixed(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

/// With 0.4 s of silence from second 9 on.
pub fn censored(samples: &[f32], rate_hz: u32) -> Vec<f32> {
    let mut samples = samples.to_vec();
    samples[9 * rate_hz as usize..][..rate_hz as usize * 2 / 5].fill(0.0);
    samples
}

fn by_name<'a>(tracks: &'a Value, name: &str) -> &'a Value {
    let found = tracks.as_array().unwrap().iter().find(|track| file_name(track) == name);
    found.unwrap_or_else(|| panic!("{name} is not in {tracks}"))
}

fn spare_names(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let paths = String::from_utf8(sandbox.run(&format!("dupes {options}")).stdout).unwrap();
    let root = format!("{}/", sandbox.path("m").display());
    paths.split_terminator('\0').map(|path| path.replace(&root, "")).collect()
}

#[test]
fn a_variant_is_no_duplicate_and_says_where_it_differs() {
    let (backing, voice) = backing_and_voice(1);
    let song = mixed(&backing, &voice);
    let sandbox = Sandbox::indexing(&[
        ("m/song.wav", &song),
        ("m/instrumental.wav", &backing),
        ("m/other.wav", &mixed(&backing, &scaled(&backing_and_voice(2).1, 0.5))),
        ("m/censored.wav", &censored(&song, RATE_HZ)),
        ("m/short.wav", &[part(&song, 0.0, 10.0), part(&song, 13.0, 24.0)].concat()),
    ]);
    sandbox.write("m/fast.wav", overhear_audio::wav_bytes(RATE_HZ * 103 / 100, &song));
    sandbox.lines("index m");
    assert_eq!(groups(&sandbox, "dupes"), [""; 0]);
    assert!(sandbox.lines("dupes --partial").iter().all(|group| group["spare_bytes"] == 0));

    let variant = |name: &str| {
        let group = sandbox.json(&format!("dupes --partial --in m/song.wav --in m/{name}"));
        by_name(&group["tracks"], name).clone()
    };
    assert_eq!(variant("instrumental.wav")["variant"], "mix");
    assert_eq!(variant("instrumental.wav")["differences"][0]["kind"], "muted");
    assert_eq!(variant("other.wav")["variant"], "mix");
    assert!(near(&variant("fast.wav")["tempo"], 1.03, 0.002));
    for (name, kind, start, end) in
        [("censored.wav", "muted", 9.0, 9.4), ("short.wav", "cut", 10.0, 13.0)]
    {
        let edit = variant(name);
        let [place] = &edit["differences"].as_array().unwrap()[..] else { panic!("{edit}") };
        assert!(edit["variant"] == "edit" && place["kind"] == kind, "{edit}");
        assert!(near(&place["b_start"], start, 0.5) && near(&place["b_end"], end, 0.5), "{edit}");
    }

    sandbox.write_audio("quiet.wav", &scaled(&censored(&song, RATE_HZ), 0.5));
    let stretch = &sandbox.json("compare quiet.wav m/song.wav")["stretches"][0];
    assert!(near(&stretch["level"], -6.0, 0.3), "{stretch}");
    assert!(near(&stretch["differences"][0]["a_start"], 9.0, 0.3), "{stretch}");
}

#[test]
fn songs_within_a_mix_are_no_group() {
    let songs = [0, 1, 2].map(|seed| music(seed, 16.0));
    let tracks =
        [("m/a.wav", &songs[0][..]), ("m/c.wav", &songs[2]), ("m/mix.wav", &songs.concat())];
    assert_eq!(groups(&Sandbox::indexing(&tracks), "dupes --partial"), [""; 0]);
}

fn stereo_wav(mid: &[f32], side: &[f32]) -> Vec<u8> {
    let interleaved = Vec::from_iter(mid.iter().zip(side).flat_map(|(m, s)| [m + s, m - s]));
    let mut wav = overhear_audio::wav_bytes(2 * RATE_HZ, &interleaved);
    // The number of channels, the rate, and the bytes in a frame.
    wav[22] = 2;
    wav[24..28].copy_from_slice(&RATE_HZ.to_le_bytes());
    wav[32] *= 2;
    wav
}

#[test]
fn the_best_copy_is_judged_by_its_audio() {
    let song = with_noise(&scaled(&music(0, 16.0), 0.5), 35.0, 1);
    let side = scaled(&music(1, 16.0), 0.1);
    let resampled = overhear_analysis::dsp::Resampler::convert;
    let dull = resampled(12_000, RATE_HZ, &resampled(RATE_HZ, 12_000, &song));
    let clipped = Vec::from_iter(song.iter().map(|sample| sample.clamp(-0.15, 0.15)));
    let whole = stereo_wav(&song, &side);
    for (flaw, worse) in [
        ("mono", overhear_audio::wav_bytes(RATE_HZ, &song)),
        ("less_bandwidth", stereo_wav(&dull, &side)),
        ("clipped", stereo_wav(&clipped, &side)),
        ("damaged", whole[..whole.len() / 2].to_vec()),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("m/a-worse.wav", worse);
        sandbox.write("m/good.wav", &whole);
        sandbox.lines("index m/a-worse.wav");
        sandbox.lines("index m");
        let groups = sandbox.lines("dupes");
        let [group] = &groups[..] else { panic!("{flaw}: {groups:?}") };
        assert_eq!(by_name(&group["tracks"], "a-worse.wav")["flaw"], flaw, "{group}");
        assert!(group["why"].as_str().unwrap().starts_with("the next copy "), "{group}");
    }
}

#[test]
fn a_conversion_ranks_below_its_lossy_source() {
    let sandbox = Sandbox::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/music/ode-to-joy.mp3");
    sandbox.write("m/source.mp3", fs::read(source).unwrap());
    let (rate_hz, samples) = decoded(&sandbox.path("m/source.mp3"));
    sandbox.write("m/converted.wav", overhear_audio::wav_bytes(rate_hz, &samples));
    sandbox.lines("index m");
    assert_eq!(by_name(&sandbox.json("dupes")["tracks"], "converted.wav")["flaw"], "converted");
}

#[test]
fn spare_paths_never_hold_a_last_copy() {
    let [a, b, c] = [0, 1, 2].map(|seed| music(seed, 8.0));
    let sandbox = Sandbox::indexing(&[("m/best/a.wav", &a), ("m/best/b.wav", &b)]);
    let sheet = "TRACK 1 AUDIO\nINDEX 01 00:00:00\nTRACK 2 AUDIO\nINDEX 01 00:08:00\n";
    for (name, second) in [("whole", &b), ("unique", &c)] {
        sandbox.write_audio(&format!("m/{name}.wav"), &[&a[..], second].concat());
        sandbox.write(&format!("m/{name}.cue"), sheet);
    }
    sandbox.write_audio("m/old/a.wav", &a);
    sandbox.write_audio("m/old/=b\n.wav", &b);
    sandbox.lines("index m");
    assert_eq!(spare_names(&sandbox, "-0"), ["old/=b\n.wav", "old/a.wav", "whole.wav"]);
    assert_eq!(spare_names(&sandbox, "-0 --keep m/old"), ["best/a.wav", "best/b.wav", "whole.wav"]);
    sandbox.refuses("dupes --keep m/olf", "has no indexed track");

    let table = String::from_utf8(sandbox.run("dupes").stdout).unwrap();
    assert!(table.contains("m/old\n") && !table.contains("old/a.wav"), "{table}");
    assert_eq!(sandbox.lines("dupes").len(), 2);
    let csv = String::from_utf8(sandbox.run("dupes --csv").stdout).unwrap();
    assert!(csv.lines().count() == 8 && csv.contains(",'=b"), "{csv}");

    // The best copy is overwritten, and no scan has seen that yet.
    sandbox.write_audio("m/best/a.wav", &music(7, 8.0));
    assert_eq!(spare_names(&sandbox, "-0 --in m/best --in m/old"), ["old/=b\n.wav"]);
    sandbox.write_audio("m/best/b.wav", &music(8, 8.0));
    assert!(!spare_names(&sandbox, "-0").iter().any(|name| name.starts_with("best")));
}

#[cfg(unix)]
#[test]
fn missing_lists_all_that_wiping_a_folder_would_lose() {
    let (sandbox, songs) = (Sandbox::new(), [0, 1, 2, 3, 4, 5].map(|seed| music(seed, 14.0)));
    for (name, song) in
        ["safe", "alone", "edited", "better", "linked", "Old/hidden"].iter().zip(&songs)
    {
        sandbox.write_audio(&format!("m/a/{name}.wav"), song);
    }
    sandbox.write("m/a/Old/.overhearignore", "");
    sandbox.write("m/a/broken.mp3", "<!doctype html><html></html>");
    sandbox.write("m/a/notes.txt", "liner notes");
    sandbox.write_audio("m/b/1.wav", &[&silence(1.0)[..], &scaled(&songs[0], 0.7)].concat());
    sandbox.write_audio("m/b/2.wav", &censored(&songs[2], RATE_HZ));
    sandbox
        .write_audio("m/b/3.wav", &Vec::from_iter(songs[3].iter().map(|it| it.clamp(-0.25, 0.25))));
    std::os::unix::fs::symlink(sandbox.path("m/a/linked.wav"), sandbox.path("m/b/4.wav")).unwrap();
    // The other folder may also be one that holds the first.
    for other in ["m/b", "m"] {
        let lines = sandbox.lines(&format!("dupes --in m/a --missing-from {other}"));
        let listed =
            lines.iter().map(|it| format!("{} {}", file_name(it), it["reason"].as_str().unwrap()));
        let wanted = [
            "hidden.wav not_indexed",
            "alone.wav missing",
            "better.wav better",
            "broken.mp3 refused",
            "edited.wav variant",
            "linked.wav missing",
        ];
        assert_eq!(Vec::from_iter(listed), wanted, "{other}");
    }
    sandbox.refuses("dupes --missing-from m/b", "--missing-from needs a folder to look in");
    assert_eq!(sandbox.json("dupes --in m/typo --missing-from m/b")["reason"], "refused");
}

#[test]
fn a_folder_as_the_query_means_its_files() {
    let sandbox = Sandbox::indexing(&[("m/known.wav", &music(0, 10.0))]);
    sandbox.write_audio("q/1.wav", part(&music(0, 10.0), 2.0, 8.0));
    sandbox.write_audio("q/deep/2.wav", &music(1, 6.0));
    sandbox.write("q/cover.jpg", "");
    let text = String::from_utf8(sandbox.run("find q").stdout).unwrap();
    assert_eq!(text, "q/1.wav: known (m/known.wav)\nq/deep/2.wav: no match\n");
    assert_eq!(sandbox.lines("find q").len(), 2);
}
