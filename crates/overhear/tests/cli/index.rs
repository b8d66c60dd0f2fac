//! `index`, and the commands that look after a library.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::common::*;

/// "name status" for each file of a run.
pub fn statuses(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let mut lines = Vec::from_iter(sandbox.status_and_lines(arguments).1.iter().map(status));
    lines.sort();
    lines
}

fn status(line: &Value) -> String {
    format!("{} {}", file_name(line), line["status"].as_str().unwrap())
}

pub fn ids(sandbox: &Sandbox) -> BTreeMap<String, i64> {
    sandbox.lines("list").iter().map(|t| (file_name(t).into(), t["id"].as_i64().unwrap())).collect()
}

pub fn with_tracks(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    names.iter().zip(0..).for_each(|(name, seed)| sandbox.write_audio(name, &music(seed, 4.0)));
    sandbox
}

#[test]
fn tracks_keep_their_ids_through_changes_moves_and_absence() {
    let sandbox = with_tracks(&["m/a.wav", "m/b.wav", "m/c.wav"]);
    assert_eq!(statuses(&sandbox, "index m"), ["a.wav added", "b.wav added", "c.wav added"]);
    let before = ids(&sandbox);

    sandbox.write_audio("m/a.wav", &music(9, 5.0));
    fs::rename(sandbox.path("m/b.wav"), sandbox.path("m/d.mp3")).unwrap();
    fs::rename(sandbox.path("m/c.wav"), sandbox.path("c.wav")).unwrap();
    assert_eq!(statuses(&sandbox, "index"), ["a.wav updated", "c.wav deleted", "d.mp3 moved"]);
    let after = ids(&sandbox);
    assert_eq!([after["a.wav"], after["d.mp3"]], [before["a.wav"], before["b.wav"]]);
    assert!(sandbox.matches("find c.wav").is_empty());
    sandbox.write_audio("old.wav", &music(0, 4.0));
    assert!(sandbox.matches("find old.wav").is_empty());

    assert!(statuses(&sandbox, "index --prune").contains(&"c.wav pruned".into()));
    assert_eq!(sandbox.lines("remove m/d.mp3").len(), 1);
    assert!(sandbox.matches("find c.wav").is_empty() && sandbox.matches("find m/d.mp3").is_empty());
    assert_eq!(sandbox.json("status")["tracks"], 1);
}

#[test]
fn a_retag_is_noticed_and_new_attributes_cost_no_analysis() {
    let sandbox = with_tracks(&["m/a.wav", "m/b.wav"]);
    sandbox.lines("index m");
    let segments = || {
        Vec::from_iter(
            fs::read_dir(sandbox.path("db/segments")).unwrap().map(|file| file.unwrap().path()),
        )
    };
    let (before, analyses) = (ids(&sandbox), segments());

    // A restore from backup gives new inodes and times, and `chmod` a new time of change.
    copy_folder(&sandbox.path("m"), &sandbox.path("backup"));
    fs::remove_dir_all(sandbox.path("m")).unwrap();
    fs::rename(sandbox.path("backup"), sandbox.path("m")).unwrap();
    assert_eq!(statuses(&sandbox, "index"), ["a.wav unchanged", "b.wav unchanged"]);
    let stamp = sandbox.path("m/a.wav").metadata().unwrap();
    fs::set_permissions(sandbox.path("m/a.wav"), stamp.permissions()).unwrap();
    assert_eq!(statuses(&sandbox, "index"), ["a.wav unchanged", "b.wav unchanged"]);
    assert_eq!(segments(), analyses);

    sandbox.write_audio("m/a.wav", &music(7, 4.0));
    File::open(sandbox.path("m/a.wav")).unwrap().set_modified(stamp.modified().unwrap()).unwrap();
    assert_eq!(statuses(&sandbox, "index"), ["a.wav updated", "b.wav unchanged"]);
    assert_eq!(statuses(&sandbox, "index --reread m/b.wav"), ["b.wav updated"]);
    assert_eq!(ids(&sandbox), before);
}

#[test]
fn a_file_that_is_retagged_and_renamed_keeps_its_id() {
    let sandbox = with_tracks(&["m/a.wav", "m/b.wav"]);
    sandbox.lines("index m");
    let before = ids(&sandbox);
    let mut bytes = fs::read(sandbox.path("m/a.wav")).unwrap();
    bytes.extend(b"note\x04\0\0\0text");
    sandbox.write("m/new/c.wav", bytes);
    fs::remove_file(sandbox.path("m/a.wav")).unwrap();
    assert_eq!(statuses(&sandbox, "index"), ["b.wav unchanged", "c.wav updated"]);
    assert_eq!(Vec::from_iter(ids(&sandbox).into_values()), [before["b.wav"], before["a.wav"]]);
}

#[test]
fn a_searched_folder_is_only_cached_until_it_is_indexed() {
    let sandbox = with_tracks(&["m/a.wav", "other/b.wav", "other/c.wav"]);
    sandbox.lines("index m");
    assert_eq!(file_name(&sandbox.matches("find other/b.wav --in other")[0]), "b.wav");
    assert_eq!(file_name(&sandbox.matches("similar m/a.wav --in other/c.wav")[0]), "c.wav");
    assert!(sandbox.matches("find other/b.wav").is_empty());
    assert_eq!(sandbox.matches("similar other/b.wav").len(), 1);
    assert!(sandbox.lines("list other").is_empty());
    assert_eq!(statuses(&sandbox, "index"), ["a.wav unchanged"]);
    assert_eq!(sandbox.json("status")["tracks"], 1);

    let output = sandbox.run("index other");
    let summary = String::from_utf8_lossy(&output.stderr);
    assert!(summary.starts_with("2 added in"), "no music is analysed again: {summary}");
    assert_eq!(sandbox.matches("find other/b.wav").len(), 1);
}

#[test]
#[cfg(unix)]
fn each_bad_file_gets_its_reason_and_the_run_goes_on() {
    use std::os::unix::fs::symlink;
    let sandbox = with_tracks(&["m/good.wav", "m/._good.wav"]);
    let whole = fs::read(sandbox.path("m/good.wav")).unwrap();
    sandbox.write("m/cut.wav", &whole[..whole.len() * 3 / 4]);
    sandbox.write("m/empty.mp3", "");
    sandbox.write("m/page.mp3", "<!DOCTYPE html><html></html>");
    sandbox.write_audio("m/short.wav", &music(1, 0.7));
    sandbox.write_audio("m/silent.wav", &silence(5.0));
    symlink("nowhere", sandbox.path("m/dangling.wav")).unwrap();
    symlink(".", sandbox.path("m/loop")).unwrap();
    let lines = sandbox.lines("index m");
    assert_eq!(lines.len(), 7, "{lines:?}");
    for (expected, cause) in [
        ("good.wav added", ""),
        ("cut.wav partial", "3.0"),
        ("empty.mp3 refused", "empty"),
        ("page.mp3 refused", "HTML"),
        ("short.wav refused", "too short"),
        ("silent.wav refused", "silent"),
        ("dangling.wav refused", "link"),
    ] {
        let line = lines.iter().find(|line| status(line) == expected).expect(expected);
        assert!(line["reason"].as_str().unwrap_or_default().contains(cause), "{line}");
    }
    assert_eq!(sandbox.status_and_lines("index m/silent.wav").0, 2);
}

#[test]
fn patterns_and_ignore_files_keep_files_out_of_every_scan() {
    let sandbox = with_tracks(&[
        "m/a.wav",
        "m/Talk/b.wav",
        "m/x/c.stem.wav",
        "m/x/Live [1994]/d.wav",
        "m/y/e.wav",
    ]);
    sandbox.lines("index m --exclude talk --exclude x/*.stem.*");
    assert_eq!(Vec::from_iter(ids(&sandbox).keys()), ["a.wav", "d.wav", "e.wav"]);
    assert_eq!(statuses(&sandbox, "index m/x"), ["d.wav unchanged"]);

    sandbox.write("m/.overhearignore", "\u{feff}# notes\r\nLive [1994]/ \r\n");
    sandbox.write("m/y/.overhearignore", "");
    assert_eq!(statuses(&sandbox, "index"), ["a.wav unchanged", "d.wav pruned", "e.wav pruned"]);
    assert_eq!(
        statuses(&sandbox, "index --no-exclude"),
        ["a.wav unchanged", "b.wav added", "c.stem.wav added"]
    );
    sandbox.refuses("index --exclude [a", "[a is not a pattern");
}

#[test]
#[cfg(target_os = "linux")]
fn watching_indexes_changes_and_waits_for_a_copy_to_end() {
    let sandbox = with_tracks(&["m/a.wav"]);
    let yesterday = SystemTime::now() - Duration::from_secs(86_400);
    File::open(sandbox.path("m/a.wav")).unwrap().set_modified(yesterday).unwrap();
    let mut child =
        Child(sandbox.command("--json index m --watch").stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(child.0.stdout.take().unwrap()).lines();
    let mut next = || status(&lines.next().unwrap().unwrap().parse().unwrap());
    assert_eq!(next(), "a.wav added");

    let bytes = overhear_audio::wav_bytes(RATE_HZ, &music(1, 6.0));
    let mut copy = File::create(sandbox.path("m/slow.wav")).unwrap();
    copy.write_all(&bytes[..bytes.len() / 2]).unwrap();
    sandbox.write_audio("m/new/album/b.wav", &music(2, 4.0));
    assert_eq!(next(), "b.wav added");
    copy.write_all(&bytes[bytes.len() / 2..]).unwrap();
    drop(copy);
    assert_eq!(next(), "slow.wav added");

    fs::rename(sandbox.path("m/a.wav"), sandbox.path("m/new/c.wav")).unwrap();
    assert_eq!(next(), "c.wav moved");
    fs::remove_dir_all(sandbox.path("m/new/album")).unwrap();
    assert_eq!(next(), "b.wav deleted");
}
