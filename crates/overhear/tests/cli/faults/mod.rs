//! No fault gives a wrong answer or loses committed work.

mod model;
#[cfg(target_os = "linux")]
mod system;

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use crate::common::*;

fn two_tracks() -> Sandbox {
    let sandbox = Sandbox::new();
    (0..2).for_each(|seed| sandbox.write_audio(&format!("m/{seed}.wav"), &music(seed, 3.0)));
    sandbox.lines("index m");
    sandbox
}

/// Whether each of the first tracks is found. None may be taken for another.
fn found(sandbox: &Sandbox, count: usize) -> Vec<bool> {
    let queries = Vec::from_iter((0..count).map(|number| format!("m/{number}.wav"))).join(" ");
    let is_found = |(number, line): (usize, &serde_json::Value)| {
        let matches = line["matches"].as_array().unwrap();
        assert!(matches.iter().all(|m| is_at(m, &format!("{number}.wav"), 0.0, 0.02)), "{line}");
        !matches.is_empty()
    };
    sandbox.lines(&format!("find {queries}")).iter().enumerate().map(is_found).collect()
}

fn segment(sandbox: &Sandbox) -> PathBuf {
    fs::read_dir(sandbox.path("db/segments")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn damage_to_a_segment_is_found_and_repaired() {
    let sandbox = two_tracks();
    let (tracks, whole) = (sandbox.lines("list"), fs::read(segment(&sandbox)).unwrap());
    // Zeros may be the padding between sections, which nothing reads.
    let used = Vec::from_iter((0..whole.len()).filter(|at| whole[*at] != 0));
    let flips =
        [0, 40, 400, 900, 1500, 3000, 6000, used.len() / 2, used.len() - 40, used.len() - 1];
    let flipped = flips.map(|number| {
        let mut bytes = whole.clone();
        bytes[used[number]] ^= 0x10;
        bytes
    });
    let original = segment(&sandbox);
    copy_folder(&sandbox.path("db"), &sandbox.path("before"));
    for damaged in flipped.into_iter().chain([whole[..whole.len() / 2].into(), Vec::new()]) {
        fs::remove_dir_all(sandbox.path("db")).unwrap();
        copy_folder(&sandbox.path("before"), &sandbox.path("db"));
        fs::write(&original, damaged).unwrap();
        match sandbox.run("find m/0.wav m/1.wav").status.code() {
            Some(2) => sandbox.refuses("find m/0.wav m/1.wav", "check --repair"),
            _ => drop(found(&sandbox, 2)),
        }
        sandbox.refuses("check", "check --repair");
        sandbox.lines("check --repair");
        assert_eq!((found(&sandbox, 2), sandbox.lines("list")), (vec![true; 2], tracks.clone()));
    }
}

#[test]
fn a_repair_needs_only_the_files_whose_records_are_damaged() {
    let sandbox = Sandbox::indexing(&[("m/0.wav", &music(0, 3.0)), ("m/1.wav", &music(1, 3.0))]);
    let mut bytes = fs::read(segment(&sandbox)).unwrap();
    // The first track's peaks follow the 64 bytes of slots.
    bytes[80] ^= 1;
    fs::write(segment(&sandbox), bytes).unwrap();
    fs::rename(sandbox.path("m/1.wav"), sandbox.path("away")).unwrap();
    sandbox.lines("check --repair");
    fs::rename(sandbox.path("away"), sandbox.path("m/1.wav")).unwrap();
    assert_eq!(found(&sandbox, 2), [true, true]);
}

#[test]
fn searches_stay_right_while_several_runs_commit_and_merge() {
    let sandbox = two_tracks();
    let start = |seed: u64| {
        sandbox.write_audio(&format!("m/{seed}.wav"), &music(seed, 3.0));
        let mut command = sandbox.command(&format!("index m/{seed}.wav m/2.wav"));
        Child(command.stderr(Stdio::null()).spawn().unwrap())
    };
    let mut runs = Vec::from_iter((2..12).map(start));
    while runs.iter_mut().any(|run| run.0.try_wait().unwrap().is_none()) {
        assert_eq!(found(&sandbox, 4)[..2], [true, true]);
    }
    assert!(runs.iter_mut().all(|run| run.0.wait().unwrap().success()));
    assert_eq!(sandbox.json("check")["tracks"], 12);
    assert_eq!(found(&sandbox, 12), [true; 12]);
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let sandbox = two_tracks();
    let catalogue = sandbox.path("db/catalogue.sqlite");
    rusqlite::Connection::open(&catalogue)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let before = fs::read(&catalogue).unwrap();
    for command in ["index m", "find m/0.wav", "remove m", "check --repair"] {
        sandbox.refuses(command, "has format 99");
    }
    assert_eq!(fs::read(&catalogue).unwrap(), before);
}

/// `formats/N` was written by the first program of format N, from `samples/music`. It is never made again.
#[test]
fn a_database_of_every_format_opens_whole() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for format in 1..=overhear_library::FORMAT_VERSION {
        let sandbox = Sandbox::new();
        copy_folder(&root.join(format!("tests/formats/{format}")), &sandbox.path("db"));
        copy_folder(&root.join("../../samples"), &sandbox.path("samples"));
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
}
