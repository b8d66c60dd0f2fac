//! What a failure looks like: its code, its remedy and the log.

use std::fs::File;

use serde_json::json;

use super::*;

#[test]
fn an_error_has_a_code_and_only_the_command_line_names_commands() {
    let ada = Peer::holding("ada", &[]).started();
    let failure = |path: &str, body: Value| -> Value {
        serde_json::from_slice(ada.api().post_json(path, body).body()).unwrap()
    };
    assert_eq!(
        failure("/api/peers/leave", json!({})),
        json!({"error": "there are no peers yet", "code": "no_swarm"})
    );
    ada.refuses("peer leave", "there are no peers yet: run `overhear peer invite`");
    assert_eq!(failure("/api/peers/join", json!({"ticket": "x"}))["code"], "bad_ticket");
    assert_eq!(failure("/api/peers/join", json!({}))["code"], "bad_request");
    assert_eq!(failure("/api/similar?track=7", json!({}))["code"], "no_such_track");
    ada.write_audio("silent.wav", &crate::common::silence(5.0));
    assert_eq!(ada.status_and_lines("similar silent.wav").1[0]["code"], "silent");
}

#[test]
fn the_fullest_log_holds_no_token_ticket_or_key() {
    let mut ada = Peer::holding("ada", &[1]);
    let bo = Peer::holding("bo", &[]);
    let mut serve = ada.serve_command();
    serve.env("OVERHEAR_LOG", "trace").stderr(File::create(ada.path("log")).unwrap());
    ada.served = Some(Served::start(serve));
    let (ticket, token) = (ada.ticket(), &ada.api().token);
    let mut log = String::new();
    let search = format!("find {} --peers", bo.clip(1));
    for arguments in [&bo.joining(&ticket), &search, "peer leave", &bo.joining(&ticket)] {
        let output = bo.command(&format!("-v {arguments}")).output().unwrap();
        log += &String::from_utf8(output.stderr).unwrap();
    }
    ada.api().send("GET", &format!("/?token={token}"), &[], &[]);
    ada.api().call("DELETE", &format!("/api/peers/tickets/{ticket}"), &[], &[]);
    log += &ada.read("log");

    for event in ["listening for peers", "admitted a member", "reason=Ticket", "{id}: 404"] {
        assert!(log.contains(event), "{event} is missing from {log}");
    }
    let key = std::fs::read(ada.path("db/peers/key")).unwrap();
    let key_digits = String::from_iter(key.iter().map(|byte| format!("{byte:02x}")));
    let public_key = ada.lines("peer list")[0]["id"].as_str().unwrap().to_owned();
    let key_numbers = format!("{key:?}");
    let ticket_end = &ticket[ticket.len() - 24..];
    for secret in [token, ticket_end, &key_digits, &key_numbers, &public_key] {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
}

#[test]
fn the_log_is_silent_by_default_and_a_wrong_filter_is_refused() {
    let ada = Peer::holding("ada", &[]);
    ada.ticket();
    let log = |filter: &str| {
        let output = ada.command("--json peer list").env("OVERHEAR_LOG", filter).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(log(""), "");
    assert_eq!(log("overhear_node=debug"), "");
    assert!(log("overhear_swarm=info").contains(" info overhear_swarm::driver: listening"));
    assert!(log("overhear=loud").starts_with("error: OVERHEAR_LOG takes a level"));
}

#[cfg(unix)]
#[test]
fn a_search_gives_up_on_a_suspended_server() {
    let ada = Peer::holding("ada", &[]).started();
    ada.ticket();
    let signal = |name: &str| {
        let kill = format!("kill -{name} {}", ada.api().process.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    };
    let search = format!("find {0} {0} {0} --peers --timeout 1", ada.clip(1));
    signal("STOP");
    ada.refuses(&search, "does not answer: if `overhear serve` is suspended");
    signal("CONT");
    assert_eq!(ada.search_reaching(0, &format!("find {}", ada.clip(1)))["matches"], json!([]));
}
