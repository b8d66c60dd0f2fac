//! Sound, covers and waveforms.

use super::{sample, with_samples};
use crate::common::served::{Served, answer, assert_refused};
use crate::common::{Sandbox, music, silence};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and so on";
const JPEG: &[u8] = b"\xff\xd8\xff\xe0 and so on";

/// Ranges at the edges, in the header and at odd bytes must all be parts of the whole.
fn whole_and_ranges_of(server: &Served, path: &str) -> Vec<u8> {
    let whole = server.get(path).into_body();
    let size = whole.len();
    for (asked, from, to) in [
        ("0-1".into(), 0, 1),
        ("41-46".into(), 41, 46),
        ("20001-30000".into(), 20_001, 30_000),
        ("20000-".into(), 20_000, size - 1),
        (format!("0-{}", 2 * size), 0, size - 1),
        ("-5".into(), size - 5, size - 1),
    ] {
        let reply = server.call("GET", path, &[("range", &format!("bytes={asked}"))], &[]);
        assert_eq!(reply.status(), 206);
        assert_eq!(reply.headers()["content-range"], format!("bytes {from}-{to}/{size}"));
        assert!(reply.body()[..] == whole[from..=to], "{path} {asked}");
    }
    assert_eq!(
        server.call("GET", path, &[("range", &format!("bytes={size}-"))], &[]).status(),
        416
    );
    whole
}

#[test]
fn a_track_is_served_as_it_is_or_as_wav_with_ranges() {
    let sandbox = with_samples();
    let server = sandbox.serve();
    assert!(whole_and_ranges_of(&server, "/api/tracks/2/audio") == sample("music/ode-to-joy.mp3"));
    assert_eq!(server.get("/api/tracks/2/audio").headers()["content-type"], "audio/mpeg");
    sandbox.write("served.wav", whole_and_ranges_of(&server, "/api/tracks/1/wav"));
    let found = &sandbox.matches("find served.wav --from 20 --to 25")[0];
    assert!(crate::common::is_at(found, "greensleeves.ogg", 20.0, 0.02), "{found}");

    std::fs::remove_file(sandbox.path("music/greensleeves.ogg")).unwrap();
    for form in ["audio", "wav"] {
        assert_refused(server.get(&format!("/api/tracks/1/{form}")), 404, "is missing");
        assert_refused(server.get(&format!("/api/tracks/9/{form}")), 404, "not an indexed track");
    }
    sandbox.write("music/greensleeves.ogg", "no longer music");
    assert_refused(server.get("/api/tracks/1/wav"), 422, "not audio");
}

#[test]
fn a_midi_file_is_served_as_the_sound_of_its_tune() {
    let keys = [60, 64, 67, 72, 71, 67, 69, 65, 62, 67, 59, 62, 64, 57, 60, 55];
    let events =
        [&keys.map(|key| [0, 0x90, key, 90, 96, 0x80, key, 0]).concat()[..], b"\0\xff\x2f\0"]
            .concat();
    let length = (events.len() as u32).to_be_bytes();
    let sandbox = Sandbox::new();
    sandbox
        .write("tune.mid", [&b"MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk"[..], &length, &events].concat());
    sandbox.lines("index tune.mid");
    let server = sandbox.serve();
    let sound = whole_and_ranges_of(&server, "/api/tracks/1/wav");
    assert_eq!(answer(server.post("/api/hum", &sound))["matches"][0]["guess"], false);
    assert_eq!(
        answer(server.get("/api/tracks/1/waveform?parts=4"))["levels"].as_array().unwrap().len(),
        4
    );
}

#[test]
fn a_name_cannot_make_a_track_a_page() {
    let sandbox = Sandbox::indexing(&[("song.svg", &music(1, 3.0))]);
    let reply = sandbox.serve().get("/api/tracks/1/audio");
    assert_eq!(reply.headers()["content-type"], "application/octet-stream");
}

#[test]
fn a_cover_comes_from_the_tags_or_else_the_folder() {
    let sandbox = Sandbox::indexing(&[("album/a.wav", &music(1, 3.0))]);
    let picture = [&b"\0image/jpeg\0\x03\0"[..], PNG].concat();
    let frame = [&b"APIC\0\0\0"[..], &[picture.len() as u8, 0, 0], &picture].concat();
    let tag = [&b"ID3\x03\0\0\0\0\0"[..], &[frame.len() as u8], &frame].concat();
    sandbox.write("album/b.mp3", [tag, sample("music/ode-to-joy.mp3")].concat());
    sandbox.lines("index album/b.mp3");
    let server = sandbox.serve();
    assert_eq!(server.get("/api/tracks/1/cover").status(), 204);
    sandbox.write("album/Folder.JPG", "<svg xmlns='http://www.w3.org/2000/svg'/>");
    assert_eq!(server.get("/api/tracks/1/cover").status(), 204);
    sandbox.write("album/Folder.JPG", JPEG);
    for (id, kind, bytes) in [(1, "image/jpeg", JPEG), (2, "image/png", PNG)] {
        let reply = server.get(&format!("/api/tracks/{id}/cover"));
        assert!(reply.headers()["content-type"] == kind && reply.body() == bytes, "{reply:?}");
    }
}

#[test]
fn a_waveform_shows_where_the_sound_is_without_the_file() {
    let sandbox =
        Sandbox::indexing(&[("a.wav", &[silence(4.1), music(1, 3.8), silence(4.1)].concat())]);
    std::fs::remove_file(sandbox.path("a.wav")).unwrap();
    let server = sandbox.serve();
    let levels = &answer(server.get("/api/tracks/1/waveform?parts=3"))["levels"];
    assert!(levels[0] == 0 && levels[1].as_u64() > Some(10) && levels[2] == 0, "{levels}");
    assert_refused(server.get("/api/tracks/1/waveform?parts=4001"), 400, "limit is 4000");
}
