//! Real peers, each its own process on 127.0.0.1.

mod conflicts;
mod downloads;
mod errors;
mod faults;
mod members;
#[cfg(target_os = "linux")]
mod model;
mod searches;
mod swarm;

use std::collections::BTreeSet;
use std::ops::Deref;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::common::served::Served;
use crate::common::{Sandbox, music};

const LOOPBACK: &str = "--peer-listen 127.0.0.1:0";
const TRACK_SECONDS: f32 = 12.0;

/// A database whose folder `open` is shared.
struct Peer {
    sandbox: Sandbox,
    name: String,
    served: Option<Served>,
}

impl Deref for Peer {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Peer {
    /// It holds `open/N.wav` for each seed N, and is not running.
    fn holding(name: &str, seeds: &[u64]) -> Self {
        let sandbox = Sandbox::new();
        for seed in seeds {
            sandbox.write_audio(&format!("open/{seed}.wav"), &music(*seed, TRACK_SECONDS));
        }
        if !seeds.is_empty() {
            sandbox.lines("share open");
        }
        Self { sandbox, name: name.into(), served: None }
    }

    fn started(mut self) -> Self {
        self.start();
        self
    }

    fn serve_command(&self) -> std::process::Command {
        self.command(&format!("--json serve --listen 127.0.0.1:0 {LOOPBACK} --name {}", self.name))
    }

    fn start(&mut self) {
        self.served = Some(Served::start(self.serve_command()));
    }

    fn kill(&mut self) {
        self.served = None;
    }

    fn api(&self) -> &Served {
        self.served.as_ref().unwrap()
    }

    fn ticket(&self) -> String {
        self.json(&format!("peer invite {LOOPBACK}"))["ticket"].as_str().unwrap().into()
    }

    fn joining(&self, ticket: &str) -> String {
        format!("peer join {ticket} {LOOPBACK} --name {}", self.name)
    }

    fn joined(self, sponsor: &Self) -> Self {
        self.lines(&self.joining(&sponsor.ticket()));
        self
    }

    fn members(&self) -> BTreeSet<String> {
        texts(&self.lines("peer list"), "name")
    }

    /// Writes five seconds of a seed's music, and gives the file's name.
    fn clip(&self, seed: u64) -> String {
        let name = format!("clip{seed}.wav");
        self.write_audio(&name, crate::common::part(&music(seed, TRACK_SECONDS), 2.0, 7.0));
        name
    }

    /// Repeats a search until this many peers reply and no other is asked in vain.
    fn search_reaching(&self, peers: usize, arguments: &str) -> Value {
        eventually(|| {
            let answer = self.json(&format!("{arguments} --peers --timeout 60"));
            let is_whole =
                answer["peers"]["replied"] == peers && answer["peers"]["complete"] == true;
            if is_whole { Ok(answer) } else { Err(answer) }
        })
    }
}

fn texts<'a>(objects: impl IntoIterator<Item = &'a Value>, field: &str) -> BTreeSet<String> {
    objects.into_iter().map(|object| object[field].as_str().unwrap().into()).collect()
}

fn names(names: &str) -> BTreeSet<String> {
    names.split_whitespace().map(Into::into).collect()
}

fn holders(found: &Value) -> BTreeSet<String> {
    texts(found["holders"].as_array().into_iter().flatten(), "peer")
}

#[track_caller]
fn eventually<T, E: std::fmt::Debug>(mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(state) => {
                assert!(began.elapsed() < Duration::from_secs(120), "it stays at {state:?}")
            }
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
fn wait_for_members(peer: &Peer, wanted: &str) {
    eventually(|| match peer.members() {
        members if members == names(wanted) => Ok(()),
        members => Err(members),
    });
}
