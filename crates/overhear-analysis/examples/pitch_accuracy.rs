//! Compares pitch tracks with labels, which are files of one MIDI pitch a line, 0 for none.
//!
//!     pitch_accuracy hum AUDIO LABELS [AUDIO LABELS...]   label n is of the nth 32 ms
//!     pitch_accuracy mix AUDIO LABELS [AUDIO LABELS...]   label n is centred on 20 (n + 1) ms

use std::collections::HashMap;
use std::error::Error;
use std::ops::ControlFlow;

use overhear_analysis::dsp::Resampler;
use overhear_analysis::melody::{FRAME_SECONDS, track_pitch};
use overhear_analysis::{Analyzer, SPECTRUM_RATE_HZ, Wanted};

/// Each frame's pitch, with its label.
fn labelled(is_hum: bool, samples: &[f32], labels: &[f32]) -> Vec<(Option<f32>, f32)> {
    if is_hum {
        return track_pitch(samples)
            .iter()
            .zip(labels)
            .map(|(it, &label)| (it.key, label))
            .collect();
    }
    let mut analyzer = Analyzer::new(Wanted { melody: true, ..Wanted::NOTHING });
    analyzer.push(SPECTRUM_RATE_HZ, samples);
    let melody = analyzer.finish().melody;
    let contour = melody.lines.iter().flat_map(|line| line.contour());
    let keys: HashMap<usize, f32> = contour
        .filter_map(|(second, key)| Some(((second / FRAME_SECONDS).round() as usize, key?)))
        .collect();
    // A frame's spectrum is centred a quarter of the way through it.
    let label =
        |frame: usize| labels.get(((frame as f64 + 0.25) * FRAME_SECONDS / 0.02 - 0.5) as usize);
    (0..).map_while(|frame| Some((keys.get(&frame).copied(), *label(frame)?))).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (kind, files) = arguments.split_first().ok_or("give hum or mix, then pairs of files")?;
    let mut frames = Vec::new();
    for [audio, labels] in files.as_chunks().0 {
        let mut resampler = Resampler::new(SPECTRUM_RATE_HZ);
        let mut samples = Vec::new();
        overhear_audio::decode_file(audio.as_ref(), &mut |block| {
            resampler.push(block.rate_hz, block.samples, &mut samples);
            ControlFlow::Continue(())
        })?;
        resampler.finish(&mut samples);
        let text = std::fs::read_to_string(labels)?;
        let labels: Vec<f32> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        frames.extend(labelled(kind == "hum", &samples, &labels));
    }
    let (sung, rests): (Vec<_>, Vec<_>) = frames.into_iter().partition(|&(_, label)| label > 0.0);
    let share = |frames: &[(Option<f32>, f32)], tolerance: f32| {
        let near = frames
            .iter()
            .filter(|(key, label)| key.is_some_and(|key| (key - label).abs() <= tolerance));
        near.count() as f64 / frames.len() as f64
    };
    let right = share(&sung, 0.5);
    let voiced = share(&sung, f32::MAX);
    let false_alarms = share(&rests, f32::MAX);
    println!(
        r#"{{"right": {right:.3}, "voiced": {voiced:.3}, "false_alarms": {false_alarms:.3}}}"#
    );
    Ok(())
}
