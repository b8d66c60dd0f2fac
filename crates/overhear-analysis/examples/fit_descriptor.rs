//! Fits `src/descriptor/model.bin`: `fit_descriptor FILE... > model.bin`.
//!
//! A new model changes every descriptor, so it needs a new version of the descriptor column.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use overhear_analysis::descriptor::{DIMENSIONS, Descriptor, Measurements, Scale, cosine};
use overhear_analysis::dsp::Moments;
use overhear_analysis::{Analyzer, Wanted};
use rayon::prelude::*;

const LANDMARKS: usize = 64;
const ROUNDS: usize = 10;

fn main() -> std::io::Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let all: Vec<Measurements> = paths.par_iter().filter_map(|path| measure(path)).collect();
    assert!(all.len() >= 4 * LANDMARKS, "give at least {} music files", 4 * LANDMARKS);
    let scale = |dimension| {
        let moments = Moments::of(&all.iter().map(|m| m.0[dimension]).collect::<Vec<_>>());
        [moments.mean, moments.std_dev]
    };
    let scales: Vec<Scale> = (0..DIMENSIONS).map(scale).collect();
    let descriptors: Vec<_> = all.iter().map(|m| Descriptor::with_scales(m, &scales)).collect();

    let mut out = std::io::stdout().lock();
    scales.as_flattened().iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
    let centres = cluster_centres(&descriptors);
    centres.iter().try_for_each(|centre| out.write_all(bytemuck::cast_slice(centre.values())))
}

fn measure(path: &Path) -> Option<Measurements> {
    let mut analyzer = Analyzer::new(Wanted { descriptor: true, ..Wanted::NOTHING });
    let decoded = overhear_audio::decode_file(path, &mut |block| {
        analyzer.push(block.rate_hz, block.samples);
        ControlFlow::Continue(())
    });
    decoded.ok().and(analyzer.finish().measurements)
}

/// Spherical k-means.
fn cluster_centres(descriptors: &[Descriptor]) -> Vec<Descriptor> {
    let spaced = descriptors.iter().step_by(descriptors.len() / LANDMARKS);
    let mut centres: Vec<Descriptor> = spaced.take(LANDMARKS).cloned().collect();
    for _ in 0..ROUNDS {
        let vectors: Vec<_> = centres.iter().map(Descriptor::unit_vector).collect();
        let mut members = vec![Vec::new(); LANDMARKS];
        for descriptor in descriptors {
            let own = descriptor.unit_vector();
            let cosines = vectors.iter().map(|centre| cosine(centre, &own)).enumerate();
            let (nearest, _) =
                cosines.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are centres");
            members[nearest].push(descriptor.values());
        }
        for (centre, members) in centres.iter_mut().zip(members).filter(|(_, m)| !m.is_empty()) {
            let sum = |dimension| members.iter().map(|m| f32::from(m[dimension])).sum::<f32>();
            let mean = (0..DIMENSIONS)
                .map(|dimension| (sum(dimension) / members.len() as f32).round() as i8);
            *centre = mean.collect::<Vec<_>>().try_into().expect("it has every dimension");
        }
    }
    centres
}
