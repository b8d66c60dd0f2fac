//! A database that a release wrote opens whole. `tests/formats/README.md` says what each holds.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::served::Served;
use crate::common::*;

/// The sheet that `1-swarm/ada` was indexed with.
const SHEET: &str = "FILE \"album.flac\" WAVE\nTRACK 01 AUDIO\nTITLE \"First\"\nINDEX 01 00:00:00\n\
    TRACK 02 AUDIO\nTITLE \"Second\"\nINDEX 01 00:10:00\n";

pub fn with_database(name: &str) -> Sandbox {
    let (sandbox, root) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    copy_folder(&root.join("tests/formats").join(name), &sandbox.path("db"));
    copy_folder(&root.join("../../samples"), &sandbox.path("samples"));
    sandbox
}

fn fields(lines: &[Value], name: &str) -> Vec<String> {
    lines.iter().map(|line| line[name].to_string().replace('"', "")).collect()
}

#[test]
fn every_search_works_on_a_database_of_format_1() {
    let sandbox = with_database("1");
    assert_eq!(sandbox.json("check")["tracks"], 6);
    for (search, title) in [
        ("find samples/clip.opus", "Greensleeves"),
        ("hum samples/hum.opus", "Ode to Joy"),
        ("similar samples/music/minuet.flac", "Minuet in G"),
        ("versions samples/music/minuet.flac", "Minuet in G"),
    ] {
        assert_eq!(sandbox.matches(search)[0]["title"], title, "{search}");
    }
    let phrase = sandbox.json("phrase samples/music/minuet.flac --from 3 --to 6 --range 0");
    assert_eq!(phrase["unverified"][0]["title"], "Minuet in G", "its file is not here");
    assert_eq!(sandbox.json("status")["excluded"][0][1], "Podcasts");
}

#[test]
fn dupes_measures_the_tracks_of_format_1_that_it_needs() {
    let sandbox = with_database("1");
    let (rate_hz, minuet) = decoded(&sandbox.path("samples/music/minuet.flac"));
    let edit = crate::dupes::censored(&minuet, rate_hz);
    sandbox.write("edit.wav", overhear_audio::wav_bytes(rate_hz, &edit));
    sandbox.lines("index edit.wav");
    let away = sandbox.json("dupes");
    assert!(away["why"].as_str().unwrap().starts_with("not known") && away["spare_bytes"] == 0);

    sandbox.lines("move /srv/music samples/music");
    assert!(fields(&sandbox.lines("index"), "status").iter().all(|status| status == "unchanged"));
    assert!(sandbox.lines("dupes").is_empty());
    assert_eq!(sandbox.json("dupes --partial")["tracks"][1]["variant"], "edit");
}

#[test]
fn a_file_that_format_1_refused_as_too_short_is_read_again() {
    let sandbox = with_database("1-swarm/ada");
    sandbox.write_audio("music/jingle.wav", &music(1, 1.5));
    let file = sandbox.path("music/jingle.wav");
    let metadata = file.metadata().unwrap();
    let modified = metadata.modified().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
    let refusal = "UPDATE files SET path = CAST(?1 AS BLOB), bytes = ?2, modified_ns = ?3,
        reason = 'is too short: 1.5 s, and at least 2 s are needed' WHERE reason IS NOT NULL";
    let values = (file.to_str().unwrap(), metadata.len() as i64, modified.as_nanos() as i64);
    let catalogue = rusqlite::Connection::open(sandbox.path("db/catalogue.sqlite")).unwrap();
    assert_eq!(catalogue.execute(refusal, values).unwrap(), 1);
    drop(catalogue);
    assert_eq!(sandbox.json("index music")["status"], "added");
}

#[test]
fn format_1_keeps_its_swarm_shares_sheets_and_shelved_drive() {
    let (ada, bo) = (with_database("1-swarm/ada"), with_database("1-swarm/bo"));
    let tracks = ada.lines("list");
    assert_eq!(fields(&tracks, "title"), ["Greensleeves", "First", "Second", "Ode to Joy"]);
    assert_eq!(fields(&tracks, "offline"), ["true", "false", "false", "false"]);
    assert_eq!(fields(&ada.lines("share"), "downloads"), ["true", "false"]);
    assert_eq!(fields(&ada.lines("list --refused"), "path"), ["/srv/music/empty.mp3"]);

    // The music comes to this machine, and the drive stays on its shelf.
    ada.write("music/demos/album.cue", SHEET);
    fs::copy(ada.path("samples/music/minuet.flac"), ada.path("music/demos/album.flac")).unwrap();
    fs::copy(ada.path("samples/music/ode-to-joy.mp3"), ada.path("music/ode.mp3")).unwrap();
    assert_eq!(ada.json("move /srv/music music")["moved"], 2);
    ada.lines("index --prune");
    let mut ids = [&tracks, &ada.lines("list")].map(|tracks| fields(tracks, "id"));
    ids.iter_mut().for_each(|ids| ids.sort());
    assert_eq!(ids[0], ids[1]);
    assert_eq!(ada.matches("find samples/clip.opus")[0]["offline"], true);

    let _ada = Served::start(ada.command("--json serve --listen 127.0.0.1:0"));
    let found = |clip| bo.matches(&format!("find samples/{clip} --to 8 --peers --timeout 60"));
    assert!(found("music/ode-to-joy.mp3")[0]["get"].is_string());
    let demo = &found("music/minuet.flac")[0];
    assert!(demo["peer"] == "ada" && demo["title"] == "First" && demo["get"].is_null(), "{demo}");
    assert!(found("clip.opus").is_empty());
}
