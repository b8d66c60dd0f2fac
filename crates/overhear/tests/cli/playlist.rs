//! `playlist`.

use crate::common::synth::with_noise;
use crate::common::*;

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
