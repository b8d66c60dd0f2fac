//! Tracklists, comparisons, duplicates and playlists are those of the command line.

use serde_json::{Value, json};

use crate::common::served::{Reply, answer, assert_refused};
use crate::common::{Sandbox, music, part};

/// Tracks 1 to 3, and a set that plays the first two.
fn with_a_set() -> (Sandbox, Vec<u8>) {
    let [a, b, c] = [1, 2, 3].map(|seed| music(seed, 30.0));
    let sandbox = Sandbox::indexing(&[("a.wav", &a), ("b.wav", &b), ("c.wav", &c)]);
    sandbox.write_audio("set.wav", &[part(&a, 5.0, 25.0), part(&b, 0.0, 20.0)].concat());
    let set = std::fs::read(sandbox.path("set.wav")).unwrap();
    (sandbox, set)
}

fn last_line(reply: Reply) -> Value {
    String::from_utf8_lossy(reply.body()).lines().last().unwrap().parse().unwrap()
}

#[test]
fn a_recording_gives_its_tracklist_in_each_form() {
    let (sandbox, set) = with_a_set();
    let (server, plays) = (sandbox.serve(), sandbox.json("scan set.wav"));
    assert_eq!(plays["matches"].as_array().unwrap().len(), 2);
    assert_eq!(answer(server.post("/api/scan?name=set.wav", &set)), plays);
    let streamed = last_line(server.post("/api/scan?name=set.wav&progress=true", &set));
    assert_eq!(streamed["matches"], plays["matches"]);
    for format in ["csv", "cue", "labels"] {
        let printed = sandbox.run(&format!("scan set.wav --format {format}")).stdout;
        assert_eq!(
            *server.post(&format!("/api/scan?name=set.wav&format={format}"), &set).body(),
            printed
        );
        assert_eq!(streamed["tracklists"][format].as_str().unwrap().as_bytes(), printed);
    }
    assert_refused(server.post("/api/scan", b"just text"), 422, "not audio");
    let failed = last_line(server.post("/api/scan?progress=true", b"just text"));
    assert!(failed["error"].as_str().unwrap().contains("not audio"));
}

#[test]
fn two_files_are_compared() {
    let (sandbox, set) = with_a_set();
    let server = sandbox.serve();
    let compare = |files: &[(&str, &[u8])]| {
        let mut form = Vec::new();
        for (name, bytes) in files {
            form.extend(
                format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n")
                    .bytes(),
            );
            form.extend([bytes, &b"\r\n"[..]].concat());
        }
        form.extend(b"--edge--");
        server.call(
            "POST",
            "/api/compare",
            &[("content-type", "multipart/form-data; boundary=edge")],
            &form,
        )
    };
    let shared =
        answer(compare(&[("a", &set), ("b", &std::fs::read(sandbox.path("b.wav")).unwrap())]));
    assert_eq!(shared["stretches"].as_array().unwrap().len(), 1);
    assert_eq!(shared["stretches"], sandbox.json("compare set.wav b.wav")["stretches"]);
    assert_refused(
        compare(&[("a", &set), ("b", b"just text")]),
        422,
        "the second file is not audio",
    );
    assert_refused(compare(&[("a", &set)]), 400, "`a` and `b`");
    assert_refused(server.post("/api/compare", b""), 400, "`a` and `b`");
}

#[test]
fn duplicates_are_listed() {
    let (sandbox, _) = with_a_set();
    sandbox.write_audio(
        "quiet.wav",
        &Vec::from_iter(music(1, 30.0).iter().map(|sample| sample / 2.0)),
    );
    sandbox.lines("index quiet.wav");
    let (server, groups) = (sandbox.serve(), sandbox.lines("dupes"));
    assert_eq!(groups.len(), 1);
    assert_eq!(answer(server.get("/api/dupes"))["groups"], json!(groups));
    assert_eq!(last_line(server.get("/api/dupes?progress=true"))["groups"], json!(groups));
}

#[test]
fn a_playlist_comes_with_its_m3u8() {
    let (sandbox, _) = with_a_set();
    let server = sandbox.serve();
    let ask = |wishes| server.post_json("/api/playlist", wishes);
    let playlist =
        answer(ask(json!({"seeds": [3], "to": 1, "prefix": [sandbox.path(""), "/music"]})));
    assert_eq!(playlist["tracks"], json!(sandbox.lines("playlist 3 --to 1")));
    let paths = playlist["m3u8"].as_str().unwrap().lines().filter(|line| !line.starts_with('#'));
    assert_eq!(Vec::from_iter(paths), ["/music/c.wav", "/music/b.wav", "/music/a.wav"]);
    assert_refused(ask(json!({})), 400, "needs a seed");
    assert_refused(ask(json!({"seeds": [9]})), 404, "not an indexed track");
    assert_refused(
        ask(json!({"seeds": [1], "count": 2, "length": 60})),
        400,
        "together with a count",
    );
}

#[test]
fn a_track_of_an_album_in_one_file_is_a_query_and_a_sound_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write_audio("music/album.wav", &[music(1, 10.0), music(2, 10.0)].concat());
    let tracks = "TRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 01 00:10:00\n";
    sandbox.write("music/album.cue", format!("FILE \"album.wav\" WAVE\n{tracks}"));
    sandbox.lines("index music");
    let server = sandbox.serve();
    let sound = server.get("/api/tracks/2/wav").into_body();
    for (query, body) in [("track=2&", &[][..]), ("", &sound)] {
        let found = &answer(server.post(&format!("/api/find?{query}from=3"), body))["matches"][0];
        assert!(found["id"] == 2 && crate::common::near(&found["start"], 3.0, 0.05), "{found}");
    }
}
