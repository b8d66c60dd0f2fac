//! Makes the files in `samples/` from public-domain tunes: `make_samples FOLDER`. Needs ffmpeg.

#[path = "../tests/cli/common/synth.rs"]
mod synth;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use synth::{RATE_HZ, Voice};

/// Title, composer, file, seconds a beat, voice, and the melody as MIDI pitch and beats.
const TUNES: [(&str, &str, &str, f32, Voice, &str); 6] = [
    (
        "Greensleeves",
        "Traditional",
        "greensleeves.ogg",
        0.36,
        Voice::Plucked,
        "69:1 72:2 74:1 76:1.5 77:.5 76:1 74:2 71:1 67:1.5 69:.5 71:1 72:2 69:1 69:1.5 68:.5 69:1 71:2 68:1 64:2 \
      69:1 72:2 74:1 76:1.5 77:.5 76:1 74:2 71:1 67:1.5 69:.5 71:1 72:1.5 71:.5 69:1 68:1.5 66:.5 68:1 69:5 0:1 \
      79:3 79:1.5 78:.5 76:1 74:2 71:1 67:1.5 69:.5 71:1 72:2 69:1 69:1.5 68:.5 69:1 71:2 68:1 64:3 \
      79:3 79:1.5 78:.5 76:1 74:2 71:1 67:1.5 69:.5 71:1 72:1.5 71:.5 69:1 68:1.5 66:.5 68:1 69:6",
    ),
    ("Ode to Joy", "Beethoven", "ode-to-joy.mp3", 0.46, Voice::Sung, ODE_TO_JOY),
    (
        "Ode to Joy (music box)",
        "Beethoven",
        "ode-to-joy-music-box.m4a",
        0.38,
        Voice::Struck,
        ODE_TO_JOY,
    ),
    (
        "Minuet in G",
        "Petzold",
        "minuet.flac",
        0.42,
        Voice::Plucked,
        "74:1 67:.5 69:.5 71:.5 72:.5 74:1 67:1 67:1 76:1 72:.5 74:.5 76:.5 78:.5 79:1 67:1 67:1 \
      72:1 74:.5 72:.5 71:.5 69:.5 71:1 72:.5 71:.5 69:.5 67:.5 66:1 67:.5 69:.5 71:.5 67:.5 69:3 \
      74:1 67:.5 69:.5 71:.5 72:.5 74:1 67:1 67:1 76:1 72:.5 74:.5 76:.5 78:.5 79:1 67:1 67:1 \
      72:1 74:.5 72:.5 71:.5 69:.5 71:1 72:.5 71:.5 69:.5 67:.5 69:1 71:.5 69:.5 67:.5 66:.5 67:3",
    ),
    (
        "Amazing Grace",
        "Traditional",
        "amazing-grace.opus",
        0.6,
        Voice::Sung,
        "55:1 60:2 64:.5 60:.5 64:2 62:1 60:2 57:1 55:2 55:1 60:2 64:.5 60:.5 64:2 62:1 67:4 0:1 \
      64:1 67:1.5 64:.5 67:.5 64:.5 60:2 55:1 57:1.5 60:.5 60:.5 57:.5 55:2 55:1 60:2 64:.5 60:.5 64:2 62:1 60:5",
    ),
    (
        "Frère Jacques",
        "Traditional",
        "frere-jacques.ogg",
        0.55,
        Voice::Struck,
        "65:1 67:1 69:1 65:1 65:1 67:1 69:1 65:1 69:1 70:1 72:2 69:1 70:1 72:2 \
      72:.5 74:.5 72:.5 70:.5 69:1 65:1 72:.5 74:.5 72:.5 70:.5 69:1 65:1 65:1 60:1 65:2 65:1 60:1 65:2",
    ),
];
const ODE_TO_JOY: &str = "66:1 66:1 67:1 69:1 69:1 67:1 66:1 64:1 62:1 62:1 64:1 66:1 66:1.5 64:.5 64:2 \
    66:1 66:1 67:1 69:1 69:1 67:1 66:1 64:1 62:1 62:1 64:1 66:1 64:1.5 62:.5 62:2 \
    64:1 64:1 66:1 62:1 64:1 66:.5 67:.5 66:1 62:1 64:1 66:.5 67:.5 66:1 64:1 62:1 64:1 57:2 \
    66:1 66:1 67:1 69:1 69:1 67:1 66:1 64:1 62:1 62:1 64:1 66:1 64:1.5 62:.5 62:2";

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("name the folder to fill"));
    std::fs::create_dir_all(folder.join("music"))?;
    for (seed, (title, composer, file, beat_seconds, voice, score)) in (0..).zip(TUNES) {
        let music = synth::arrange(&notes(score, beat_seconds, 0.0), voice, seed);
        let tags =
            ["-metadata", &format!("title={title}"), "-metadata", &format!("artist={composer}")];
        encode(&music, &tags, &folder.join("music").join(file))?;
        if seed == 0 {
            // From 0:20, played 3% fast, in noise.
            let part = &music[20 * RATE_HZ as usize..25 * RATE_HZ as usize];
            let faster = format!("asetrate={}", RATE_HZ * 103 / 100);
            encode(&synth::with_noise(part, 6.0, 1), &["-af", &faster], &folder.join("clip.opus"))?;
        }
    }
    let hum = synth::play(&notes(ODE_TO_JOY, 0.52, -14.7)[..15], Voice::Sung, 9);
    encode(&synth::with_noise(&hum, 25.0, 2), &[], &folder.join("hum.opus"))
}

fn notes(score: &str, beat_seconds: f32, semitones: f32) -> Vec<synth::Note> {
    let note = |text: &str| {
        let (pitch, beats) = text.split_once(':')?;
        let pitch =
            pitch.parse().ok().filter(|pitch| *pitch > 0.0).map(|pitch: f32| pitch + semitones);
        Some(synth::Note { pitch, seconds: beats.parse::<f32>().ok()? * beat_seconds })
    };
    score.split_whitespace().map(|text| note(text).expect("a note is pitch:beats")).collect()
}

fn encode(samples: &[f32], options: &[&str], path: &Path) -> std::io::Result<()> {
    let mut ffmpeg = Command::new("ffmpeg")
        .args(["-v", "error", "-y", "-i", "-", "-bitexact"])
        .args(options)
        .arg(path)
        .stdin(Stdio::piped())
        .spawn()?;
    ffmpeg
        .stdin
        .take()
        .expect("stdin is piped")
        .write_all(&overhear_audio::wav_bytes(RATE_HZ, samples))?;
    assert!(ffmpeg.wait()?.success(), "ffmpeg could not write {}", path.display());
    Ok(())
}
