//! `get`.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use super::*;

/// The id of the best match's file.
fn offered(me: &Peer, peers: usize, seed: u64) -> String {
    me.search_reaching(peers, &format!("find {}", me.clip(seed)))["matches"][0]["get"]
        .as_str()
        .unwrap()
        .into()
}

fn listing(folder: PathBuf) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn only_what_is_offered_is_downloaded_and_no_file_is_overwritten() {
    let ada = Peer::holding("ada", &[1]).started();
    ada.lines("share open --downloads");
    let me = Peer::holding("me", &[]).joined(&ada);
    let (id, original) = (offered(&me, 1, 1), fs::read(ada.path("open/1.wav")).unwrap());
    me.write("in/1.wav", "mine");
    // What an earlier download left turns out to be wrong.
    me.write(&format!("in/.overhear-{id}.part"), "wrong");

    let saved = me.json(&format!("get {id} --to in"));
    assert_eq!(saved["path"], me.path("in/1 (2).wav").to_str().unwrap());
    assert!(
        fs::read(me.path("in/1 (2).wav")).unwrap() == original && me.read("in/1.wav") == "mine"
    );
    assert_eq!(me.json(&format!("get {id} --to in"))["fetched"], 0);
    assert_eq!(listing(me.path("in")), ["1.wav".into(), "1 (2).wav".into()].into());

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in/1.wav", me.path(&format!(".overhear-{id}.part"))).unwrap();
        me.refuses(&format!("get {id}"), "cannot write");
        assert_eq!(me.read("in/1.wav"), "mine");
    }

    // The file changes behind the library's back, keeping its size and time.
    let modified = ada.path("open/1.wav").metadata().unwrap().modified().unwrap();
    ada.write("open/1.wav", vec![7; original.len()]);
    fs::File::options()
        .write(true)
        .open(ada.path("open/1.wav"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    me.refuses(&format!("get {id} --to out"), "not the file that it offered");
    ada.write("open/1.wav", &original);
    ada.lines("share open");
    me.refuses(&format!("get {id} --to out"), "offers that file");
    me.refuses("get ../etc", "16 characters");
    assert!(listing(me.path("out")).is_empty());
}

#[test]
fn an_interrupted_download_goes_on_from_another_holder() {
    const PADDING_BYTES: u32 = 48 << 20;
    let padding = Vec::from_iter((0..PADDING_BYTES / 4).flat_map(u32::to_le_bytes));
    let audio = overhear_audio::wav_bytes(crate::common::RATE_HZ, &music(1, TRACK_SECONDS));
    let file = [&audio[..], b"junk", &PADDING_BYTES.to_le_bytes(), &padding].concat();
    let [mut ada, bo] = ["ada", "bo"].map(|name| {
        let peer = Peer::holding(name, &[]);
        peer.write("open/big.wav", &file);
        peer.lines("share open --downloads");
        peer
    });
    ada.start();
    let mut bo = bo.joined(&ada);
    let me = Peer::holding("me", &[]).started().joined(&ada);
    let id = offered(&me, 1, 1);

    let part = me.path(&format!("in/.overhear-{id}.part"));
    let getting = me.command(&format!("get {id} --to in")).stderr(Stdio::piped()).spawn().unwrap();
    while !part.metadata().is_ok_and(|part| part.len() > 0) {
        assert!(!me.path("in/big.wav").exists());
        std::thread::sleep(Duration::from_millis(1));
    }
    ada.kill();
    let message = String::from_utf8(getting.wait_with_output().unwrap().stderr).unwrap();
    assert!(message.contains("broke off") && !me.path("in/big.wav").exists(), "{message}");

    let had = part.metadata().unwrap().len();
    bo.start();
    offered(&me, 1, 1);
    assert_eq!(me.json(&format!("get {id} --to in"))["fetched"], file.len() as u64 - had);
    assert!(fs::read(me.path("in/big.wav")).unwrap() == file && !part.exists());
}
