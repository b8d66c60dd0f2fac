//! `dupes` and `playlist`.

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

/// Four sung tracks by one artist, two others, and a copy of the first.
fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_audio("m/sung/album.wav", &[2, 5, 8, 11].map(|seed| music(seed, 14.0)).concat());
    let tracks =
        (0..4).map(|n| format!("TRACK {n} AUDIO\nTITLE S{n}\nINDEX 01 00:{}:00\n", 14 * n));
    sandbox.write(
        "m/sung/album.cue",
        format!("PERFORMER Choir\nREM GENRE Vocal; Folk\n{}", String::from_iter(tracks)),
    );
    sandbox.write_audio("m/#1.wav", &music(0, 14.0));
    sandbox.write_audio("m/two\nlines.wav", &music(1, 20.0));
    sandbox.write_audio("m/copy.wav", &with_noise(&music(0, 14.0), 50.0, 1));
    sandbox.lines("index m");
    sandbox
}

#[test]
fn a_playlist_has_no_recording_twice_and_no_long_run_of_an_artist() {
    let sandbox = library();
    let seed = &sandbox.json("list m/sung")["id"];
    let tracks = sandbox.lines(&format!("playlist {seed}"));
    let shape =
        String::from_iter(tracks.iter().map(|t| if t["artist"] == "Choir" { 'C' } else { '-' }));
    assert!(
        tracks[0]["id"] == *seed && shape.starts_with("CC-") && !shape.contains("CCC"),
        "{shape}"
    );
    assert_eq!(shape.len(), 6, "one of the two copies is left out");

    let path = sandbox.lines(&format!("playlist m/#1.wav --to {seed} --count 3"));
    assert!(path.len() == 3 && file_name(&path[0]) == "#1.wav" && path[2]["id"] == *seed);
    assert_eq!(sandbox.lines(&format!("playlist {seed} --length 0:30")).len(), 2);
    for (rule, count) in
        [("--not-genre folk", 2), ("--not-in m/sung", 2), ("--min-length 15", 2), ("--not-in m", 1)]
    {
        assert_eq!(sandbox.lines(&format!("playlist m/#1.wav {rule}")).len(), count, "{rule}");
    }
    sandbox.refuses("playlist m/#1.wav --count 2001", "--count must be from 1 to 2000");
    sandbox.refuses("playlist nothing.wav", "nothing.wav does not exist");
}

#[test]
fn a_playlist_names_each_file_on_one_line() {
    let sandbox = library();
    let files = |style: &str| {
        let command = format!("playlist m/#1.wav --not-in m/sung -o m/p.m3u8 --force {style}");
        assert!(sandbox.run(&command).status.success());
        Vec::from_iter(
            sandbox
                .read("m/p.m3u8")
                .lines()
                .filter(|line| !line.starts_with('#'))
                .map(String::from),
        )
    };
    let url = format!("file://{}/two%0Alines.wav", sandbox.path("m").display());
    assert_eq!(files("--relative"), ["./#1.wav", &url]);
    assert_eq!(files("--prefix m=/srv"), ["/srv/#1.wav", "file:///srv/two%0Alines.wav"]);
    assert_eq!(
        files("--prefix m=http://nas/"),
        ["http://nas/%231.wav", "http://nas/two%0Alines.wav"]
    );
}
