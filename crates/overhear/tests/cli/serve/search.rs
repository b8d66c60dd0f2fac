//! Searches, and what they refuse.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use super::{sample, with_samples};
use crate::common::served::{Served, answer, assert_refused};
use crate::common::{Sandbox, file_name, music, part};

#[test]
fn each_search_answers_as_the_command_line_does() {
    let sandbox = with_samples();
    let server = sandbox.serve();
    for (verb, query, parameters, options, first) in [
        ("find", "clip.opus", "from=1", "--from 1", "greensleeves.ogg"),
        ("hum", "hum.opus", "limit=2", "--limit 2", "ode-to-joy"),
        ("similar", "music/greensleeves.ogg", "to=20", "--to 20", "greensleeves.ogg"),
        ("versions", "music/ode-to-joy.mp3", "limit=5", "--limit 5", "ode-to-joy.mp3"),
        (
            "phrase",
            "music/greensleeves.ogg",
            "range=0&from=3&to=4",
            "--range 0 --from 3 --to 4",
            "green",
        ),
    ] {
        sandbox.write("query", sample(query));
        let served = answer(server.post(&format!("/api/{verb}?{parameters}"), &sample(query)));
        assert_eq!(served["matches"], sandbox.json(&format!("{verb} query {options}"))["matches"]);
        assert!(file_name(&served["matches"][0]).starts_with(first), "{verb}: {served}");
    }
    let others = answer(server.post("/api/similar?track=2", &[]));
    assert_eq!(others["matches"], sandbox.json("similar music/ode-to-joy.mp3")["matches"]);

    let contours = answer(server.post("/api/contours?tracks=2,99", &sample("hum.opus")));
    assert_eq!(contours.as_array().unwrap().len(), 1);
    let points = contours[0]["points"].as_array().unwrap().iter();
    let errors: Vec<_> = points
        .filter_map(|at| Some((at["hummed"].as_f64()? - at["written"].as_f64()?).abs()))
        .collect();
    assert!(errors.len() > 50 && errors.iter().sum::<f64>() < errors.len() as f64, "{errors:?}");
}

#[test]
fn bad_queries_get_a_reason_and_leave_no_file() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command("--json serve --listen 127.0.0.1:0");
    command.env("TMPDIR", sandbox.path("tmp"));
    let (server, clip) = (Served::start(command), sample("clip.opus"));
    let over_half_an_hour = overhear_audio::wav_bytes(1000, &vec![0.0; 1_900_000]);
    for (path, body, status, cause) in [
        ("find", &b"<!DOCTYPE html><html></html>"[..], 422, "not audio"),
        ("find", b"", 422, "empty"),
        ("find", &over_half_an_hour, 413, "30 minutes"),
        ("find?from=9&to=2", &clip, 422, "no part"),
        ("find?from=NaN", &clip, 400, "`from`"),
        ("find?limit=0", b"", 400, "limit"),
        ("find?limt=1", b"", 400, "limt"),
        ("similar?track=7", b"", 404, "not an indexed track"),
        ("phrase", b"", 400, "range"),
        ("phrase?range=-1", &clip, 400, "range"),
        ("contours?tracks=one", b"", 400, "ids"),
    ] {
        assert_refused(server.post(&format!("/api/{path}"), body), status, cause);
    }
    assert!(upload_of(&server, 300_000_000).1.contains("413"));
    assert_eq!(answer(server.post("/api/find", &clip))["matches"], serde_json::json!([]));
    assert_eq!(std::fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

/// Announces a body without sending it, and gives the server's first line.
fn upload_of(server: &Served, bytes: u64) -> (TcpStream, String) {
    let mut socket = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let headers = format!("Authorization: Bearer {}\r\nContent-Length: {bytes}", server.token);
    write!(
        socket,
        "POST /api/find HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\n{headers}\r\n\r\n"
    )
    .unwrap();
    let line = BufReader::new(&socket).lines().next().unwrap().unwrap();
    (socket, line)
}

#[test]
fn a_full_queue_says_so_while_the_rest_of_the_api_works() {
    let sandbox = Sandbox::new();
    let server = Served::start(sandbox.command("--json --threads 1 serve --listen 127.0.0.1:0"));
    let waiting: Vec<_> = (0..33).map(|_| upload_of(&server, 1000)).collect();
    assert!(waiting.iter().all(|(_, line)| line.contains("100")));
    let refusal = server.post("/api/find", &[]);
    assert_eq!(refusal.headers()["retry-after"], "1");
    assert_refused(refusal, 503, "try again");
    assert_eq!(answer(server.get("/api/status"))["tracks"], 0);
    drop(waiting);
    assert!((0..1000).any(|_| server.post("/api/find", &[]).status() == 422));
}

#[test]
fn many_clients_get_right_answers_while_indexing_runs() {
    let pieces: Vec<_> = (0..4).map(|seed| music(seed, 12.0)).collect();
    let sandbox = Sandbox::new();
    (0..4).for_each(|seed| sandbox.write_audio(&format!("old/{seed}.wav"), &pieces[seed]));
    (4..16).for_each(|seed| sandbox.write_audio(&format!("new/{seed}.wav"), &music(seed, 12.0)));
    sandbox.lines("index old");
    let server = &sandbox.serve();
    server.post_json("/api/index", serde_json::json!({"paths": [sandbox.path("new")]}));
    std::thread::scope(|scope| {
        for (seed, piece) in pieces.iter().enumerate().cycle().take(16) {
            let clip = overhear_audio::wav_bytes(crate::common::RATE_HZ, part(piece, 3.0, 8.0));
            scope.spawn(move || {
                for _ in 0..4 {
                    let found = answer(server.post("/api/find", &clip));
                    assert_eq!(file_name(&found["matches"][0]), format!("{seed}.wav"));
                }
            });
        }
    });
    server.wait_for("/api/status", |status| status["tracks"] == 16);
}
