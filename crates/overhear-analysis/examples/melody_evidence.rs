//! Writes the melody network's input for `tools/fit_melody.py`. Both the 8 kHz samples on standard
//! input and the evidence on standard output are raw 32-bit floats.

use std::io::{self, Read, Write};

use fearless_simd::dispatch;
use overhear_analysis::dsp::Stft;
use overhear_analysis::melody::EvidenceReader;
use overhear_analysis::{SPECTRUM_HOP_SAMPLES, SPECTRUM_WINDOW_SAMPLES};

fn main() -> io::Result<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let samples: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes);
    let mut reader = EvidenceReader::default();
    let mut frames = Vec::new();
    Stft::new(SPECTRUM_WINDOW_SAMPLES, SPECTRUM_HOP_SAMPLES).push(&samples, |power| {
        frames.extend(dispatch!(overhear_simd::level(), simd => reader.push(simd, power)));
    });
    io::stdout().write_all(bytemuck::cast_slice(frames.as_flattened().as_flattened()))
}
