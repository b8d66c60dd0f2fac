//! A running `serve`, and a client of it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::Agent;
use ureq::http::{Request, Response};

use super::Sandbox;

pub type Reply = Response<Vec<u8>>;

/// The process ends when this is dropped.
pub struct Served {
    pub process: Child,
    pub url: String,
    pub token: String,
    agent: Agent,
}

impl Sandbox {
    /// The library changes only when the test says so.
    pub fn serve(&self) -> Served {
        Served::start(self.command("--json serve --listen 127.0.0.1:0 --no-watch"))
    }
}

impl Served {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        let ready: Value = line.unwrap().unwrap().parse().unwrap();
        let text = |field: &str| ready[field].as_str().unwrap().to_owned();
        let config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
        let agent = config.proxy(None).build().into();
        Self { process, url: text("url"), token: text("token"), agent }
    }

    /// Sends these headers alone, so no token unless they hold it.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response = match method {
            "PATCH" | "POST" | "PUT" => self.agent.run(request.body(body).unwrap()),
            _ => self.agent.run(request.body(()).unwrap()),
        };
        response.unwrap().map(|mut body| body.read_to_vec().unwrap())
    }

    pub fn call(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let bearer = format!("Bearer {}", self.token);
        self.send(method, path, &[headers, &[("authorization", &bearer)]].concat(), body)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call("GET", path, &[], &[])
    }

    pub fn post(&self, path: &str, body: &[u8]) -> Reply {
        self.call("POST", path, &[], body)
    }

    pub fn post_json(&self, path: &str, body: Value) -> Reply {
        self.call(
            "POST",
            path,
            &[("content-type", "application/json")],
            body.to_string().as_bytes(),
        )
    }

    /// Asks for `path` until its answer passes `test`.
    pub fn wait_for(&self, path: &str, test: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        loop {
            let answer = answer(self.get(path));
            if test(&answer) {
                return answer;
            }
            assert!(started.elapsed() < Duration::from_secs(120), "{path} stays at {answer}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// The JSON of a reply that must be a success.
#[track_caller]
pub fn answer(reply: Reply) -> Value {
    assert_eq!(reply.status(), 200, "{}", String::from_utf8_lossy(reply.body()));
    serde_json::from_slice(reply.body()).unwrap()
}

#[track_caller]
pub fn assert_refused(reply: Reply, status: u16, cause: &str) {
    let body: Value = serde_json::from_slice(reply.body()).unwrap();
    let has_cause = body["error"].as_str().is_some_and(|reason| reason.contains(cause));
    assert!(reply.status() == status && has_cause, "{} {body}", reply.status());
}
