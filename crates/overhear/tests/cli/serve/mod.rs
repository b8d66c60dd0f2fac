//! The HTTP API, over real sockets.

mod access;
mod jobs;
mod library;
mod media;
mod search;

use std::fs;
use std::path::Path;

use crate::common::Sandbox;

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples").join(name)).unwrap()
}

/// Tracks 1, 2 and 3.
const SAMPLES: [&str; 3] = ["greensleeves.ogg", "ode-to-joy.mp3", "ode-to-joy-music-box.m4a"];

fn with_samples() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in SAMPLES {
        sandbox.write(&format!("music/{name}"), sample(&format!("music/{name}")));
        sandbox.lines(&format!("index music/{name}"));
    }
    sandbox
}
