//! Symbolic and hard links: one file is one track, and a link opens nothing that is closed.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::common::served::{answer, assert_refused};
use crate::common::*;
use crate::index::{ids, statuses, with_tracks};

fn link(sandbox: &Sandbox, name: &str, target: &str) {
    fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    symlink(sandbox.path(target), sandbox.path(name)).unwrap();
}

#[test]
fn links_to_one_file_are_one_track_in_any_order() {
    for order in [["albums", "best"], ["best", "albums"]] {
        let sandbox = with_tracks(&["albums/a.wav"]);
        link(&sandbox, "best/soft.wav", "albums/a.wav");
        fs::hard_link(sandbox.path("albums/a.wav"), sandbox.path("best/hard.wav")).unwrap();
        order.iter().for_each(|folder| drop(sandbox.lines(&format!("index {folder}"))));
        assert_eq!(Vec::from_iter(ids(&sandbox).keys()), ["a.wav"]);
        assert_eq!(sandbox.lines("list best").len(), 1);
        assert!(sandbox.lines("dupes").is_empty());
    }
}

#[test]
fn a_duplicate_that_is_only_a_link_frees_no_space() {
    let sandbox = with_tracks(&["outside/a.wav"]);
    link(&sandbox, "m/link.wav", "outside/a.wav");
    sandbox.lines("index m");
    fs::copy(sandbox.path("outside/a.wav"), sandbox.path("m/real.wav")).unwrap();
    sandbox.lines("index");
    let group = sandbox.json("dupes");
    assert_eq!((file_name(&group["tracks"][0]), &group["spare_bytes"]), ("real.wav", &json!(0)));
}

#[test]
fn a_link_opens_nothing_excluded_binned_or_above_its_folder() {
    let sandbox = with_tracks(&[
        "home/m/a.wav",
        "home/memo.wav",
        "home/m/#recycle/b.wav",
        "p/secret/c.wav",
        "p/d.wav",
        "q/e.wav",
    ]);
    sandbox.lines("index p --exclude secret");
    sandbox.write("q/.overhearignore", "");
    for (name, target) in [
        ("up", "home"),
        ("bin", "home/m/#recycle"),
        ("folder", "p/secret"),
        ("file.wav", "p/secret/c.wav"),
        ("p", "p"),
        ("q", "q"),
    ] {
        link(&sandbox, &format!("home/m/{name}"), target);
    }
    assert_eq!(statuses(&sandbox, "index home/m"), ["a.wav added", "d.wav unchanged"]);
    sandbox.refuses("index home/m/up", "link to a folder above");
    sandbox.refuses("share home/m/up", "nothing is indexed");
    assert_eq!(statuses(&sandbox, "index home/m/#recycle"), ["b.wav added"]);
    assert_eq!(statuses(&sandbox, "index home/m").len(), 3);
}

#[test]
fn folders_that_all_link_to_each_other_are_walked_in_bounded_time() {
    let sandbox = with_tracks(&["m/0/a.wav"]);
    for (from, to) in (0..20).flat_map(|from| (0..20).map(move |to| (from, to))) {
        link(&sandbox, &format!("m/{from}/to{to}"), &format!("m/{to}"));
    }
    assert_eq!(statuses(&sandbox, "index m"), ["a.wav added"]);
}

#[test]
fn a_linked_folder_is_named_as_the_user_sees_it() {
    let sandbox = with_tracks(&["m/a.wav", "outside/b.wav"]);
    link(&sandbox, "m/link", "outside");
    sandbox.lines("share m --downloads");
    assert_eq!(sandbox.json("show m/link/b.wav")["id"], sandbox.json("list m/link")["id"]);
    assert_eq!(sandbox.matches("similar m/a.wav --in m/link").len(), 1);
    for folder in ["m/link", "outside"] {
        sandbox.refuses(&format!("unshare {folder}"), "is shared as part of");
    }
    assert_eq!(sandbox.lines("share m/link")[1]["path"], sandbox.path("m/link").to_str().unwrap());
    assert_eq!(sandbox.lines("remove m/link").len(), 1);
    assert_eq!(sandbox.lines("share").len(), 2, "the inner share still limits the outer one");
}

#[test]
fn a_change_to_a_closed_share_does_not_bring_it_back() {
    let sandbox = with_tracks(&["m/a.wav"]);
    sandbox.lines("share m");
    let served = sandbox.serve();
    let body = json!({ "path": sandbox.path("m"), "downloads": true }).to_string();
    let headers = [("Content-Type", "application/json")];
    let change = || served.call("PATCH", "/api/shares", &headers, body.as_bytes());
    assert_eq!(answer(change())[0]["downloads"], true);
    sandbox.lines("unshare m");
    assert_refused(change(), 404, "is not shared");
    assert!(sandbox.lines("share").is_empty());
}
