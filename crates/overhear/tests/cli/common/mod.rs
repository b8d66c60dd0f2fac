//! A folder to run the program in, and music to give it.

pub mod served;
pub mod synth;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use synth::Note;
pub use synth::{RATE_HZ, Voice};
use tempfile::TempDir;

/// A temporary working folder, whose database is `db`. Arguments are given as one string, and
/// split at spaces.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With these tracks written and indexed, in order.
    pub fn indexing(tracks: &[(&str, &[f32])]) -> Self {
        let sandbox = Self::new();
        for (name, samples) in tracks {
            sandbox.write_audio(name, samples);
            assert!(sandbox.command("index").arg(name).output().unwrap().status.success());
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_audio(&self, name: &str, samples: &[f32]) {
        self.write(name, overhear_audio::wav_bytes(RATE_HZ, samples));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_overhear"));
        command.current_dir(&self.0).args(["--db", "db"]).args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The exit status, and the lines that `--json` prints.
    pub fn status_and_lines(&self, arguments: &str) -> (i32, Vec<Value>) {
        let output = self.run(&format!("--json {arguments}"));
        (output.status.code().unwrap(), json_lines(&output))
    }

    /// The JSON lines of a command that must not fail.
    pub fn lines(&self, arguments: &str) -> Vec<Value> {
        let output = self.run(&format!("--json {arguments}"));
        assert!(matches!(output.status.code(), Some(0 | 1)), "{arguments}: {output:?}");
        json_lines(&output)
    }

    /// The first JSON line of a command that must not fail.
    pub fn json(&self, arguments: &str) -> Value {
        self.lines(arguments).swap_remove(0)
    }

    pub fn matches(&self, arguments: &str) -> Vec<Value> {
        self.json(arguments)["matches"].as_array().unwrap().clone()
    }

    /// Asserts that a command fails, with a message that holds `cause`.
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(cause),
            "{arguments}: {message}"
        );
    }
}

/// A process that ends with its test.
pub struct Child(pub std::process::Child);

impl Drop for Child {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let copy = to.join(entry.path().strip_prefix(from).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(copy).unwrap(),
            false => drop(fs::copy(entry.path(), copy).unwrap()),
        }
    }
}

/// A file's sample rate, and its samples in mono.
pub fn decoded(path: &Path) -> (u32, Vec<f32>) {
    let mut samples = Vec::new();
    let decoded = overhear_audio::decode_file(path, &mut |block| {
        samples.extend(block.samples);
        std::ops::ControlFlow::Continue(())
    });
    (decoded.unwrap().encoding.sample_rate, samples)
}

pub fn json_lines(output: &Output) -> Vec<Value> {
    String::from_utf8_lossy(&output.stdout).lines().map(|line| line.parse().unwrap()).collect()
}

/// The name of the file that a track or a match is in.
pub fn file_name(track: &Value) -> &str {
    track["path"].as_str().unwrap().rsplit('/').next().unwrap()
}

pub fn near(value: &Value, wanted: f64, tolerance: f64) -> bool {
    (value.as_f64().unwrap() - wanted).abs() <= tolerance
}

pub fn is_at(found: &Value, name: &str, start: f64, tolerance: f64) -> bool {
    file_name(found) == name && near(&found["start"], start, tolerance)
}

/// A piece that follows from `seed`, and never repeats itself.
pub fn music(seed: u64, seconds: f32) -> Vec<f32> {
    performance(seed, seconds, 1.0, 0.0)
}

/// The first `seconds` of [`music`], played at another tempo and pitch.
pub fn performance(seed: u64, seconds: f32, tempo: f32, semitones: f32) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let (lowest, beat_seconds) = (rng.random_range(62.0..70.0), rng.random_range(0.11..0.16));
    let note = |_| Note {
        pitch: Some(lowest + semitones + rng.random_range(0..19) as f32),
        seconds: beat_seconds * rng.random_range(1..4) as f32 / tempo,
    };
    let melody: Vec<Note> = (0..(seconds / beat_seconds * 0.6) as usize + 8).map(note).collect();
    let voice = [Voice::Plucked, Voice::Struck, Voice::Sung][seed as usize % 3];
    part(&synth::arrange(&melody, voice, seed), 0.0, seconds / tempo).to_vec()
}

pub fn part(samples: &[f32], from_seconds: f32, to_seconds: f32) -> &[f32] {
    let at = |seconds: f32| (f64::from(seconds) * f64::from(RATE_HZ)) as usize;
    &samples[at(from_seconds)..at(to_seconds)]
}

pub fn silence(seconds: f32) -> Vec<f32> {
    vec![0.0; (seconds * RATE_HZ as f32) as usize]
}
