//! No fault gives a wrong answer or loses committed work.

mod formats;
mod model;
#[cfg(target_os = "linux")]
mod system;

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use crate::common::served::{answer, assert_refused};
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

#[test]
fn a_lost_catalogue_is_damage_and_costs_no_segment() {
    let sandbox = two_tracks();
    let catalogue = sandbox.path("db/catalogue.sqlite");
    let whole = fs::read(&catalogue).unwrap();
    for is_missing in [false, true] {
        fs::write(&catalogue, "").unwrap();
        if is_missing {
            fs::remove_file(&catalogue).unwrap();
        }
        for command in ["check", "check --repair", "index m", "find m/0.wav"] {
            sandbox.refuses(command, "is empty or missing");
        }
        assert_eq!(sandbox.status_and_lines("check").1[0]["problems"].as_array().unwrap().len(), 1);
        fs::write(&catalogue, &whole).unwrap();
        assert_eq!(found(&sandbox, 2), [true, true]);
    }
}

#[test]
#[cfg(unix)]
fn a_server_outlives_a_truncated_segment_and_follows_a_rebuilt_database() {
    let sandbox = two_tracks();
    let served = sandbox.serve();
    let find = |name| served.post("/api/find", &fs::read(sandbox.path(name)).unwrap());
    assert_eq!(file_name(&answer(find("m/1.wav"))["matches"][0]), "1.wav");
    fs::File::create(segment(&sandbox)).unwrap();
    assert_refused(find("m/1.wav"), 500, ".seg");

    fs::remove_dir_all(sandbox.path("db")).unwrap();
    assert_refused(find("m/1.wav"), 503, "deleted or replaced");
    assert!(!sandbox.path("db").exists());
    sandbox.write_audio("other/new.wav", &music(5, 3.0));
    sandbox.lines("index other");
    while overhear_node::Running::find(&sandbox.path("db")).is_none() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert_eq!(file_name(&answer(find("other/new.wav"))["matches"][0]), "new.wav");
}
