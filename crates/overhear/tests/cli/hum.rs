//! `hum`, and MIDI files in a library, through the real program.

use std::f32::consts::TAU;

use serde_json::Value;

use crate::common::{Sandbox, near};

/// Each note lasts half a second.
const ODE: [u8; 24] = [
    64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62, 55, 69, 65, 72, 67, 71, 62, 66, 60,
];
const OTHER: [u8; 24] = [
    60, 67, 62, 69, 64, 71, 59, 66, 61, 68, 57, 65, 70, 63, 58, 67, 60, 72, 64, 57, 69, 61, 66, 59,
];

fn midi(keys: &[u8]) -> Vec<u8> {
    let notes = keys.iter().flat_map(|&key| [0, 0x90, key, 90, 100, 0x80, key, 0]);
    let events: Vec<u8> = notes.chain([0, 0xff, 0x2f, 0]).collect();
    [b"MThd\0\0\0\x06\0\0\0\x01\0\x64MTrk", &(events.len() as u32).to_be_bytes()[..], &events]
        .concat()
}

fn sung(keys: &[u8], shift: f32, note_seconds: f32, harmonics: u8) -> Vec<u8> {
    let mut phase = 0.0;
    let sample = |n: usize| {
        let second = n as f32 / 16_000.0;
        let note = second / note_seconds;
        let key = f32::from(keys[note as usize]) + shift + 0.2 * (TAU * 5.0 * second).sin();
        phase = (phase + 440.0 * ((key - 69.0) / 12.0).exp2() / 16_000.0) % 1.0;
        let tone: f32 = (1..=harmonics).map(f32::from).map(|h| (TAU * h * phase).sin() / h).sum();
        0.2 * tone * (20.0 * note.fract().min(1.0 - note.fract())).min(1.0)
    };
    let length = (keys.len() as f32 * note_seconds * 16_000.0) as usize - 8;
    overhear_audio::wav_bytes(16_000, &(0..length).map(sample).collect::<Vec<_>>())
}

fn sandbox_of(files: &[(&str, Vec<u8>)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
    sandbox
}

#[test]
fn hums_and_whistles_find_midi_files_and_recordings_with_place_and_key() {
    let sandbox = sandbox_of(&[
        ("ode.mid", midi(&ODE)),
        ("other.wav", sung(&OTHER, 0.0, 0.5, 6)),
        ("hum.wav", sung(&ODE[6..], -15.0, 0.6, 6)),
        ("whistle.wav", sung(&OTHER[6..], 26.0, 0.42, 1)),
    ]);
    assert_eq!(sandbox.status_and_lines("index ode.mid").0, 0);
    let (_, alone) = sandbox.status_and_lines("hum hum.wav");
    assert_eq!(sandbox.status_and_lines("index other.wav").0, 0);
    let (status, lines) = sandbox.status_and_lines("hum hum.wav whistle.wav ode.mid");
    assert_eq!(status, 0);
    let wanted =
        [("ode.mid", 3.0, -15.0, 0.83), ("other.wav", 3.0, 26.0, 1.19), ("ode.mid", 0.0, 0.0, 1.0)];
    for (line, (name, start, pitch, tempo)) in lines.iter().zip(wanted) {
        let best = &line["matches"][0];
        assert!(best["path"].as_str().unwrap().ends_with(name) && best["guess"] == false, "{line}");
        assert!(near(&best["start"], start, 0.3) && near(&best["pitch"], pitch, 0.4), "{line}");
        assert!(near(&best["tempo"], tempo, 0.05) && line["matches"][1]["guess"] == true, "{line}");
    }
    assert_eq!(alone[0]["matches"][0], lines[0]["matches"][0]);

    let (_, shown) = sandbox.status_and_lines("show ode.mid");
    assert!(
        shown[0]["phrases"][0]["start"] == 0.0 && near(&shown[0]["phrases"][0]["end"], 12.0, 0.1)
    );
    let (_, found) = sandbox.status_and_lines("similar hum.wav");
    assert_eq!(found[0]["matches"].as_array().unwrap().len(), 1, "a MIDI file has no sound");
}

#[test]
fn guesses_alone_exit_1_and_faults_are_named() {
    let sandbox = sandbox_of(&[
        ("ode.mid", midi(&ODE)),
        ("cut.mid", midi(&ODE)[..90].into()),
        ("broken.mid", midi(&ODE)[..11].into()),
        ("unknown.wav", sung(&OTHER, -10.0, 0.5, 6)),
        ("short.wav", sung(&ODE[..2], -10.0, 0.5, 6)),
        ("silent.wav", overhear_audio::wav_bytes(8000, &[0.0; 40_000])),
    ]);
    for (name, status, reason) in [
        ("ode.mid", "added", ""),
        ("cut.mid", "partial", "breaks off"),
        ("broken.mid", "refused", "broken MIDI"),
    ] {
        let (_, lines) = sandbox.status_and_lines(&format!("index {name}"));
        assert_eq!(lines[0]["status"], status);
        assert!(lines[0]["reason"].as_str().unwrap_or_default().contains(reason), "{}", lines[0]);
    }
    let (status, lines) = sandbox.status_and_lines("hum unknown.wav");
    assert_eq!((status, &lines[0]["matches"][0]["guess"]), (1, &Value::Bool(true)));
    for (verb, name, cause) in [
        ("hum", "short.wav", "too short"),
        ("hum", "silent.wav", "no pitch"),
        ("find", "ode.mid", "MIDI"),
    ] {
        let (status, lines) = sandbox.status_and_lines(&format!("{verb} {name}"));
        assert!(status == 2 && lines[0]["error"].as_str().unwrap().contains(cause), "{}", lines[0]);
    }
}

#[test]
fn a_full_recording_gets_guesses_and_a_hint() {
    let sandbox = sandbox_of(&[("ode.mid", midi(&ODE)), ("hum.wav", sung(&OTHER, 0.0, 0.5, 6))]);
    let [a, b, c] = [2, 5, 8].map(|seed| crate::common::music(seed, 12.0));
    let band = Vec::from_iter((0..a.len()).map(|n| (a[n] + 0.7 * (b[n] + c[n])) / 3.0));
    sandbox.write_audio("band.wav", &band);
    sandbox.lines("index ode.mid");
    let (status, lines) = sandbox.status_and_lines("hum band.wav hum.wav");
    assert!(status == 1 && lines[0]["not_one_voice"] == true, "{lines:?}");
    assert!(lines[1]["not_one_voice"].is_null());
}
