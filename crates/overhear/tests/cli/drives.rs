//! A drive that is away is not a deletion. Renaming a folder stands for unplugging a drive.

use std::fs;

use crate::common::*;
use crate::index::{ids, statuses, with_tracks};

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
}

fn listed(sandbox: &Sandbox) -> Vec<String> {
    let top = sandbox.path("").display().to_string();
    let line = |track: &serde_json::Value| {
        let path = track["path"].as_str().unwrap().strip_prefix(&top).unwrap();
        format!("{path}{}", if track["offline"] == true { " offline" } else { "" })
    };
    sandbox.lines("list").iter().map(line).collect()
}

#[test]
fn two_drives_take_turns_at_one_mount_point() {
    let sandbox = with_tracks(&["usb/rip/1.wav", "second/rip/1.wav", "usb/rip/2.wav"]);
    sandbox.lines("index usb");
    rename(&sandbox, "usb", "first");
    rename(&sandbox, "second", "usb");
    assert_eq!(
        statuses(&sandbox, "index --prune"),
        ["1.wav added", "1.wav offline", "2.wav offline"]
    );
    assert_eq!(sandbox.matches("find first/rip/1.wav")[0]["offline"], true);
    let shelved = sandbox.matches("find first/rip/1.wav")[0]["id"].clone();
    let served = sandbox.serve();
    served::assert_refused(served.get(&format!("/api/tracks/{shelved}/audio")), 404, "drive");
    drop(served);

    rename(&sandbox, "usb", "second");
    rename(&sandbox, "first", "usb");
    assert_eq!(
        statuses(&sandbox, "index"),
        ["1.wav offline", "1.wav unchanged", "2.wav unchanged"]
    );
    assert_eq!(sandbox.matches("find usb/rip/1.wav")[0]["id"], shelved);
    assert_eq!(sandbox.lines("remove --offline usb").len(), 1);
    assert_eq!(listed(&sandbox), ["usb/rip/1.wav", "usb/rip/2.wav"]);
}

#[test]
fn a_backup_of_a_shelved_drive_is_a_copy() {
    let sandbox = with_tracks(&["main/a.wav"]);
    copy_folder(&sandbox.path("main"), &sandbox.path("backup"));
    sandbox.lines("index main");
    rename(&sandbox, "main", "shelf");
    sandbox.lines("index backup");
    sandbox.lines("index");
    assert_eq!(listed(&sandbox), ["backup/a.wav", "main/a.wav offline"]);
    assert_eq!(sandbox.json("status")["gone"][0], sandbox.path("main").to_str().unwrap());
}

#[test]
fn pruning_passes_over_empty_mount_points_and_says_so() {
    let sandbox = with_tracks(&["usb/a.wav", "m/inner/b.wav", "m/album/c.wav", "m/d.wav"]);
    sandbox.lines("index usb m");
    for (mount_point, shelf) in [("usb", "shelf1"), ("m/inner", "shelf2")] {
        rename(&sandbox, mount_point, shelf);
        fs::create_dir(sandbox.path(mount_point)).unwrap();
    }
    fs::remove_file(sandbox.path("m/album/c.wav")).unwrap();
    let notes = String::from_utf8(sandbox.run("index --prune").stderr).unwrap();
    assert!(
        notes.contains("usb, which is empty") && notes.contains("inner, which is empty"),
        "{notes}"
    );
    assert_eq!(listed(&sandbox), ["m/d.wav", "m/inner/b.wav offline", "usb/a.wav offline"]);
}

#[test]
fn a_deleted_file_leaves_every_result_at_once_and_can_come_back() {
    let sandbox = with_tracks(&["m/a.wav", "m/b.wav", "m/c.wav"]);
    fs::copy(sandbox.path("m/a.wav"), sandbox.path("m/copy.wav")).unwrap();
    sandbox.lines("index m");
    let before = ids(&sandbox);
    fs::copy(sandbox.path("m/a.wav"), sandbox.path("bin.wav")).unwrap();
    fs::remove_file(sandbox.path("m/a.wav")).unwrap();
    for _ in 0..2 {
        assert_eq!(file_name(&sandbox.matches("find bin.wav --limit 1")[0]), "copy.wav");
        assert_eq!(file_name(&sandbox.matches("scan bin.wav")[0]), "copy.wav");
        assert!(sandbox.lines("dupes").is_empty());
        let playlist = String::from_utf8(sandbox.run("playlist m/b.wav").stdout).unwrap();
        assert!(playlist.contains("copy.wav") && !playlist.contains("/a.wav"), "{playlist}");
        sandbox.lines("index");
    }
    rename(&sandbox, "bin.wav", "m/a.wav");
    sandbox.lines("index");
    assert_eq!(ids(&sandbox), before);

    fs::remove_file(sandbox.path("m/a.wav")).unwrap();
    sandbox.lines("index");
    let catalogue = rusqlite::Connection::open(sandbox.path("db/catalogue.sqlite")).unwrap();
    let tracks_after_days = |days: i64| -> i64 {
        let sql = "UPDATE paths SET expires_ns = expires_ns - ?1";
        catalogue.execute(sql, [days * 86_400_000_000_000]).unwrap();
        sandbox.lines("index");
        catalogue.query_one("SELECT count(*) FROM tracks", [], |row| row.get(0)).unwrap()
    };
    assert_eq!([tracks_after_days(29), tracks_after_days(3)], [4, 3]);
}

#[test]
fn a_move_takes_shares_and_patterns_along() {
    let sandbox = with_tracks(&["m/old/a.wav", "m/old/demo.wav", "m/old/x/b.wav", "m/c.wav"]);
    sandbox.lines("index m --exclude demo*");
    sandbox.lines("share m/old/x");
    let before = ids(&sandbox);
    copy_folder(&sandbox.path("m/old"), &sandbox.path("new"));
    fs::remove_dir_all(sandbox.path("m/old")).unwrap();
    assert_eq!(sandbox.json("share")["gone"], true);
    sandbox.write("elsewhere/notes.txt", "");
    sandbox.refuses("move m/old elsewhere", "holds none of the files");

    assert_eq!(sandbox.json("move m/old new")["moved"], 2);
    assert_eq!(listed(&sandbox), ["m/c.wav", "new/a.wav", "new/x/b.wav"]);
    assert_eq!(sandbox.json("share")["path"], sandbox.path("new/x").to_str().unwrap());
    assert_eq!(
        statuses(&sandbox, "index"),
        ["a.wav unchanged", "b.wav unchanged", "c.wav unchanged"]
    );
    assert_eq!(ids(&sandbox), before);
}
