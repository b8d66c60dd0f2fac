//! Folders, lists and the map.

use serde_json::{Value, json};

use crate::common::served::{Served, answer, assert_refused};
use crate::common::{Sandbox, file_name, music, synth};

#[test]
fn a_folder_is_browsed_indexed_listed_and_forgotten() {
    let sandbox = Sandbox::new();
    for (seed, name) in (0..).zip(["Blue Train", "blué monk", "So What"]) {
        sandbox.write_audio(&format!("My Music/{name}.wav"), &music(seed, 3.0));
    }
    sandbox.write("My Music/page.mp3", "<!DOCTYPE html><html></html>");
    let mut command = sandbox.command("--json serve --listen 127.0.0.1:0 --no-watch");
    command.env("HOME", sandbox.path(""));
    let (server, folder) = (Served::start(command), sandbox.path("My Music"));
    assert_eq!(answer(server.get("/api/folders"))["folders"], json!([sandbox.path("db"), folder]));
    assert_eq!(answer(server.get("/api/tracks"))["total"], 0);

    let index = |path: &str| server.post_json("/api/index", json!({"paths": [path]}));
    assert_refused(index("~/Misspelt"), 422, "does not exist");
    assert_refused(index("My Music"), 400, "not a full path");
    assert_eq!(index(" \"~/My Music/\" ").status(), 202);
    let done = server.wait_for("/api/index", |indexing| indexing["finished"].is_object());
    assert_eq!(done["finished"]["files"], json!({"added": 3, "refused": 1}));
    assert_eq!(answer(server.get("/api/status"))["roots"], json!([folder]));
    let refused = &answer(server.get("/api/refusals"))["refusals"][0];
    assert!(
        file_name(refused) == "page.mp3" && refused["reason"].as_str().unwrap().contains("HTML")
    );

    assert_eq!(answer(server.get("/api/tracks"))["tracks"], json!(sandbox.lines("list")));
    let page = answer(server.get("/api/tracks?text=BLUE+music&skip=1&limit=5"));
    assert!(page["total"] == 2 && file_name(&page["tracks"][0]) == "blué monk.wav", "{page}");
    assert_eq!(answer(server.get("/api/tracks?skip=9"))["tracks"], json!([]));
    assert_refused(server.get("/api/tracks?limit=1001"), 400, "limit is 1000");

    assert_eq!(answer(server.post_json("/api/remove", json!({"paths": [folder]})))["tracks"], 3);
    assert_eq!(answer(server.get("/api/tracks"))["total"], 0);
    assert!(folder.join("So What.wav").exists());
}

#[test]
fn indexing_that_is_stopped_reads_no_further() {
    let sandbox = Sandbox::new();
    sandbox.write_audio("music/a.wav", &music(1, 3.0));
    let server = sandbox.serve();
    let other_writer = std::fs::File::create(sandbox.path("db/writer.lock")).unwrap();
    other_writer.lock().unwrap();
    server.post_json("/api/index", json!({"paths": [sandbox.path("music")]}));
    server.wait_for("/api/index", |indexing| indexing["running"]["waiting"] == true);
    assert_refused(server.post_json("/api/remove", json!({"paths": []})), 409, "under way");
    assert_eq!(server.call("DELETE", "/api/index", &[], &[]).status(), 204);
    drop(other_writer);
    let done = server.wait_for("/api/index", |indexing| indexing["finished"].is_object());
    assert!(
        done["finished"]["stopped"] == true && done["finished"]["files"] == json!({}),
        "{done}"
    );
}

#[test]
fn the_map_has_the_clusters_of_the_command_line() {
    let sandbox = Sandbox::new();
    assert!(sandbox.lines("clusters").is_empty());
    for seed in 0..4 {
        sandbox.write_audio(&format!("music/clean/{seed}.wav"), &music(seed, 6.0));
        let noisy = synth::with_noise(&music(seed + 4, 6.0), -10.0, seed);
        sandbox.write_audio(&format!("music/noisy/{seed}.wav"), &noisy);
    }
    sandbox.lines("index music");
    let (clusters, map) =
        (sandbox.lines("clusters --count 2"), answer(sandbox.serve().get("/api/map?clusters=2")));
    assert_eq!(clusters.len(), 2);
    for (at, cluster) in clusters.iter().enumerate() {
        let (tracks, label) =
            (cluster["tracks"].as_array().unwrap(), cluster["label"].as_str().unwrap());
        assert!(cluster["size"] == 4 && ["clean", "noisy"].contains(&label), "{cluster}");
        assert!(tracks.iter().all(|track| track["path"].as_str().unwrap().contains(label)));
        assert_eq!(
            map[at]["ids"],
            Value::from_iter(tracks.iter().map(|track| track["id"].clone()))
        );
        assert_eq!(map[at]["x"].as_array().unwrap().len(), 4);
    }
    sandbox.refuses("clusters --count 0", "from 1 to 256");
}

#[test]
fn changes_are_picked_up_unless_the_indexing_was_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write_audio("music/a.wav", &music(1, 3.0));
    sandbox.lines("index music");
    let server = Served::start(sandbox.command("--json serve --listen 127.0.0.1:0"));
    sandbox.write_audio("music/new/b.wav", &music(2, 3.0));
    server.wait_for("/api/index", |indexing| indexing["finished"]["files"]["added"] == 1);
    assert_eq!(answer(server.get("/api/tracks"))["total"], 2);

    server.call("DELETE", "/api/index", &[], &[]);
    assert_eq!(answer(server.get("/api/index"))["watching"], false);
    server.post_json("/api/index", json!({}));
    server.wait_for("/api/index", |indexing| indexing["finished"]["files"]["unchanged"] == 2);
    std::fs::remove_file(sandbox.path("music/a.wav")).unwrap();
    server.wait_for("/api/status", |status| status["tracks"] == 1);
}
