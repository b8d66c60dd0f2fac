//! Who is let in.

use crate::common::Sandbox;
use crate::common::served::{Served, answer, assert_refused};

#[test]
fn every_described_operation_needs_the_token() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve();
    assert!(server.url.starts_with("http://127.0.0.1:"));
    let description = answer(server.get("/api/openapi.json"));
    let paths = description["paths"].as_object().unwrap();
    assert!(
        ["/api/hum", "/api/tracks/{id}/audio", "/api/map"]
            .iter()
            .all(|path| paths.contains_key(*path))
    );
    for (path, operations) in paths {
        let path = path.replace(['{', '}'], "");
        for method in operations.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            assert_refused(server.send(&method, &path, &[], &[]), 401, "token");
            assert_refused(
                server.send(&method, &path, &[("authorization", "Bearer wrong")], &[]),
                401,
                "token",
            );
        }
    }
    assert_refused(server.send("GET", "/api/openapi.json", &[], &[]), 401, "token");
}

#[test]
fn the_link_sets_a_cookie_that_serves_only_the_page_itself() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve();
    assert!(!server.send("GET", "/?token=wrong", &[], &[]).headers().contains_key("set-cookie"));
    let opened = server.send("GET", &format!("/?token={}", server.token), &[], &[]);
    assert_eq!(opened.headers()["location"], "/");
    let (cookie, terms) = opened.headers()["set-cookie"].to_str().unwrap().split_once(';').unwrap();
    assert!(terms.contains("HttpOnly") && terms.contains("SameSite=Strict"));

    let with = |header| server.send("GET", "/api/status", &[("cookie", cookie), header], &[]);
    assert_eq!(with(("sec-fetch-site", "same-origin")).status(), 200);
    assert_eq!(with(("origin", &server.url)).status(), 200);
    assert_refused(with(("sec-fetch-site", "same-site")), 403, "another site");
    assert_refused(with(("origin", "http://127.0.0.1:1")), 403, "another site");
}

#[test]
fn the_page_needs_no_token_and_may_load_nothing_from_elsewhere() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve();
    let page = server.send("GET", "/", &[], &[]);
    assert!(
        page.headers()["content-security-policy"]
            .to_str()
            .unwrap()
            .starts_with("default-src 'self'")
    );
    assert_eq!(
        server.send("GET", "/js/main.js", &[], &[]).headers()["content-type"],
        "text/javascript"
    );
    assert_refused(server.get("/catalogue.sqlite"), 404, "not found");
}

#[test]
fn a_database_has_one_server_whose_token_may_be_chosen() {
    let sandbox = Sandbox::new();
    let with_token = |token| {
        let mut command = sandbox.command("--json serve --listen 127.0.0.1:0");
        command.env("OVERHEAR_TOKEN", token);
        command
    };
    assert_eq!(with_token("short").output().unwrap().status.code(), Some(2));
    let server = Served::start(with_token("long-enough-for-a-token"));
    assert_eq!(server.token, "long-enough-for-a-token");
    sandbox.refuses("serve --listen 127.0.0.1:0", "already serving");
}
