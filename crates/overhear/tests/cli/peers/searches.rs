//! What a search with peers finds, shows and costs.

use serde_json::{Value, json};

use super::*;
use crate::common::served::{answer, assert_refused};
use crate::common::{RATE_HZ, file_name, is_at, json_lines, near};

#[test]
fn five_commands_lead_from_nothing_to_a_first_shared_search() {
    let (ada, bo) = (Sandbox::new(), Sandbox::new());
    ada.write_audio("Music/Live/song.wav", &music(1, TRACK_SECONDS));
    bo.write_audio("clip.wav", crate::common::part(&music(1, TRACK_SECONDS), 3.0, 8.0));
    bo.refuses("find clip.wav --peers", "peer invite");

    ada.write_audio("Music/known.wav", &music(2, 3.0));
    ada.lines("index Music/known.wav");
    assert!(ada.run("share Music").status.success());
    let _serving =
        Served::start(ada.command(&format!("--json serve --listen 127.0.0.1:0 {LOOPBACK}")));
    let ticket = String::from_utf8(ada.run("peer invite --name ada").stdout).unwrap();
    assert!(bo.run(&format!("peer join {} {LOOPBACK}", ticket.trim())).status.success());
    let output = bo.run("find clip.wav --peers");

    let (table, notes) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(
        ["0:03", " ada ", " Live/song.wav"].iter().all(|cell| table.contains(cell)),
        "{table}{notes}"
    );
    assert!(notes.starts_with("1 of 1 peer replied; complete;"), "{notes}");
}

#[test]
fn every_search_names_all_holders_of_a_recording_and_nothing_unshared() {
    let ada = Peer::holding("ada", &[1, 2]).started();
    ada.write_audio("open-not/3.wav", &music(3, TRACK_SECONDS));
    ada.lines("index open-not");
    // The same sound in a file with other bytes.
    let bo = Peer::holding("bo", &[]);
    bo.write(
        "open/copy.wav",
        [overhear_audio::wav_bytes(RATE_HZ, &music(1, TRACK_SECONDS)), b"junk\0\0\0\0".into()]
            .concat(),
    );
    bo.lines("share open");
    let _bo = bo.started().joined(&ada);
    let _cy = Peer::holding("cy", &[1]).started().joined(&ada);
    let me = Peer::holding("me", &[2]).started().joined(&ada);
    [1, 3]
        .into_iter()
        .for_each(|seed| me.write_audio(&format!("{seed}.wav"), &music(seed, TRACK_SECONDS)));

    let phrases = ["outline", "sampled", "uniform", "envelope"]
        .map(|bound| format!("phrase --from 2 --to 5 --range 0 --bound {bound}"));
    let kinds = ["find --from 2 --to 7", "similar", "hum", "versions"];
    for kind in kinds.into_iter().chain(phrases.iter().map(String::as_str)) {
        let found = me.search_reaching(3, &format!("{kind} 1.wav"));
        let best = found["matches"].as_array().unwrap().iter().find(|m| m["id"].is_null()).unwrap();
        assert_eq!(holders(best), names("ada bo cy"), "{kind}: {found}");
        assert!(best["peer"].is_string() && best["get"].is_null());

        let secret = me.search_reaching(3, &format!("{kind} 3.wav"))["matches"].to_string();
        assert!(
            !secret.contains("3.wav") && !secret.contains(ada.path("").to_str().unwrap()),
            "{secret}"
        );
    }
    let own = &me.search_reaching(3, &format!("find {}", me.clip(2)))["matches"][0];
    assert!(is_at(own, "2.wav", 2.0, 0.1) && own["id"] == 1 && own["peer"].is_null());
    assert_eq!(holders(own), names("ada"));

    ada.refuses("unshare open/1.wav", "is shared as part of");
    ada.refuses("unshare open-not", "is not shared");
    assert!(ada.lines("unshare open").is_empty());
    assert_eq!(holders(&me.search_reaching(3, "find 1.wav")["matches"][0]), names("bo cy"));
}

#[test]
fn a_query_and_its_reply_stay_small_however_long_the_clip() {
    let ada = Peer::holding("ada", &[]).started();
    let me = Peer::holding("me", &[]).joined(&ada);
    me.write_audio("long.wav", &music(5, 90.0));
    for kind in ["find", "hum", "similar"] {
        let cost = &me.search_reaching(1, &format!("{kind} long.wav"))["peers"];
        // Nobody has the recording, so `find` asks a second time, with at most 16 kB.
        let (messages, max_bytes) = if kind == "find" { (4, 18_000) } else { (2, 2000) };
        assert!(
            cost["messages"] == messages && cost["bytes"].as_u64().unwrap() <= max_bytes,
            "{kind}: {cost}"
        );
    }
    me.refuses("find long.wav --peers --timeout 601", "at most 600 seconds");
    me.refuses("find long.wav --peers --route random --fraction 2", "fraction");
    me.refuses("find long.wav --ttl 3", "--peers");
}

#[test]
fn what_the_routes_have_learnt_survives_a_restart() {
    let ada = Peer::holding("ada", &[1]).started();
    let _bo = Peer::holding("bo", &[2]).started().joined(&ada);
    let mut me = Peer::holding("me", &[]).joined(&ada);
    let clip = me.clip(2);
    // One hop, or bo's answer could come through ada, who would then have the credit.
    me.search_reaching(2, &format!("find {clip} --ttl 1"));

    // That process is over. The new one waits for both links with a query that teaches nothing.
    me.start();
    me.search_reaching(2, &format!("find {} --ttl 1", me.clip(3)));
    for route in ["results", "interests"].repeat(6) {
        let found = me.json(&format!("find {clip} --peers --ttl 1 --route {route} --fanout 1"));
        assert_eq!(texts(found["peers"]["reached"].as_array().unwrap(), "peer"), names("bo"));
    }
    assert_eq!(
        me.json(&format!("find {clip} --peers --ttl 1 --route random"))["peers"]["replied"],
        1
    );
}

#[test]
fn commands_with_no_serve_take_turns() {
    let ada = Peer::holding("ada", &[1]).started();
    let me = Peer::holding("me", &[]).joined(&ada);
    let search = format!("--json find {} --peers", me.clip(1));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope
                .spawn(|| assert_eq!(json_lines(&me.run(&search))[0]["matches"][0]["peer"], "ada"));
        }
    });
}

#[test]
fn a_faint_clip_is_found_by_a_second_query_and_a_clean_one_needs_none() {
    let ada = Peer::holding("ada", &[1, 2]).started();
    let me = Peer::holding("me", &[]).joined(&ada).started();
    let bytes = |answer: &Value| answer["peers"]["bytes"].as_u64().unwrap();
    let clean = me.search_reaching(1, &format!("find {}", me.clip(1)));
    assert!(holders(&clean["matches"][0]) == names("ada") && bytes(&clean) < 2200, "{clean}");

    for (seed, holder) in [(2, "ada"), (9, "")] {
        let piece = music(seed, TRACK_SECONDS);
        me.write_audio("faint.wav", &crate::common::synth::with_noise(&piece, -17.0, 1));
        let faint = me.search_reaching(1, "find faint.wav");
        let reply =
            me.api().post("/api/peers/search/find", &std::fs::read(me.path("faint.wav")).unwrap());
        let served = String::from_utf8_lossy(reply.body()).lines().last().unwrap().parse().unwrap();
        for answer in [faint, served] {
            assert_eq!(holders(&answer["matches"][0]), names(holder), "{answer}");
            assert!(answer["matches"][0]["guess"].is_null(), "{answer}");
            assert!((12_000..19_000).contains(&bytes(&answer)), "{answer}");
        }
    }
}

#[test]
fn the_api_streams_the_local_matches_first_and_then_the_peers() {
    let ada = Peer::holding("ada", &[1]).started();
    let me = Peer::holding("me", &[1]).started();
    let (api, clip) = (me.api(), std::fs::read(me.path(&me.clip(1))).unwrap());
    assert_eq!(answer(api.get("/api/peers"))["members"], json!([]));
    assert_refused(api.post("/api/peers/search/find", &[]), 409, "no peers yet");
    let ticket = &answer(ada.api().post_json("/api/peers/invite", json!({})))["ticket"];
    answer(api.post_json("/api/peers/join", json!({ "ticket": ticket })));
    me.search_reaching(1, "find clip1.wav");

    let reply = api.post("/api/peers/search/find?limit=3&ttl=2&route=flood", &clip);
    let lines: Vec<Value> =
        String::from_utf8_lossy(reply.body()).lines().map(|line| line.parse().unwrap()).collect();
    let [first, .., last] = &lines[..] else { panic!("{lines:?}") };
    assert!(
        first["done"] == false && first["matches"][0]["id"] == 1 && first["peers"]["replied"] == 0
    );
    assert!(last["done"] == true && last["peers"]["reached"][0]["peer"] == "ada");
    assert_eq!(holders(&last["matches"][0]), names("ada"));
    assert_refused(api.post("/api/peers/search/find?route=fast", &[]), 400, "route");
    assert_refused(api.post("/api/peers/search/find?hops=2", &[]), 400, "hops");

    let share = json!({ "path": me.path("open"), "downloads": true });
    let put = api.call(
        "PUT",
        "/api/shares",
        &[("content-type", "application/json")],
        share.to_string().as_bytes(),
    );
    assert_eq!(answer(put), json!([share]));
    let unshare = format!("/api/shares?path={}", me.path("open").display());
    assert_eq!(answer(api.call("DELETE", &unshare, &[], &[])), json!([]));
}

#[test]
fn a_scan_names_the_plays_of_peers_beside_its_own() {
    let holder = Peer::holding("holder", &[1, 2]).started();
    let asker = Peer::holding("asker", &[0]).started().joined(&holder);
    let set = [0, 1, 1, 60, 2].map(|seed| music(seed, 12.0)).concat();
    asker.write_audio("set.wav", &set);
    let served = answer(
        asker.api().post("/api/scan?peers=true", &std::fs::read(asker.path("set.wav")).unwrap()),
    );
    let answer = asker.json("scan set.wav --peers");
    assert_eq!(served["matches"], answer["matches"]);
    let plays = answer["matches"].as_array().unwrap();
    assert!(plays.len() == 4 && answer["peers"]["complete"] == true, "{answer}");
    for (play, (seed, start)) in plays.iter().zip([(0, 0.0), (1, 12.0), (1, 24.0), (2, 48.0)]) {
        assert_eq!(file_name(play), format!("{seed}.wav"));
        assert_eq!(play["peer"].as_str(), (seed > 0).then_some("holder"));
        assert!(
            near(&play["query_start"], start, 4.1) && near(&play["query_end"], start + 12.0, 4.1),
            "{play}"
        );
    }
    // Once it is indexed, the recording matches itself, and must not hide the peers' tracks.
    asker.json("index set.wav");
    assert_eq!(asker.json("scan set.wav --peers")["matches"], answer["matches"]);
}
