//! Builds the sign-code index on one thread, or times single queries and prints JSON lines.
//!
//!     vector_bench build DIMENSIONS ROWS INDEX
//!     vector_bench search INDEX QUERIES TRUTH EFFORT...
//!
//! The files are raw arrays: `f32` rows and queries, and each query's ten nearest rows as `u32`.
//! An effort of 0 stands for the default.

use std::{error::Error, fs, time::Instant};

use bytemuck::pod_collect_to_vec;
use overhear_lsh::{CodeIndex, Rows};

const K: usize = 10;
const PASSES: usize = 12;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build", dimensions, rows, index] => build(dimensions.parse()?, rows, index),
        ["search", index, queries, truth, efforts @ ..] => search(index, queries, truth, efforts),
        _ => {
            Err("give build DIMENSIONS ROWS INDEX, or search INDEX QUERIES TRUTH EFFORT...".into())
        }
    }
}

fn build(dimensions: usize, rows: &str, index: &str) -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let bytes = fs::read(rows)?;
    let rows = Rows::new(bytemuck::try_cast_slice(&bytes).map_err(|e| e.to_string())?, dimensions)?;
    Ok(fs::write(index, CodeIndex::build(rows, 0)?.as_bytes())?)
}

fn search(index: &str, queries: &str, truth: &str, efforts: &[&str]) -> Result<(), Box<dyn Error>> {
    let index = CodeIndex::load(&fs::read(index)?)?;
    let dimensions = index.dimensions();
    let queries: Vec<f32> = pod_collect_to_vec(&fs::read(queries)?);
    let truth: Vec<u32> = pod_collect_to_vec(&fs::read(truth)?);
    for effort in efforts {
        let effort = Some(effort.parse()?).filter(|&n| n > 0).unwrap_or(index.default_effort(K));
        let mut hits = 0;
        // Each query's best time over several passes leaves out what other programs took.
        let mut best = vec![f64::INFINITY; queries.len() / dimensions];
        for _ in 0..PASSES {
            let cases = queries.chunks_exact(dimensions).zip(truth.chunks_exact(K));
            for ((query, truth), best) in cases.zip(&mut best) {
                let start = Instant::now();
                let found = index.search(query, K, Some(effort), |_| true)?;
                *best = best.min(start.elapsed().as_secs_f64());
                hits += found.iter().filter(|neighbour| truth.contains(&neighbour.id)).count();
            }
        }
        let recall = hits as f64 / (PASSES * truth.len()) as f64;
        let seconds = best.iter().sum::<f64>() / best.len() as f64;
        println!(r#"{{"effort": {effort}, "recall": {recall:.4}, "seconds": {seconds:.3e}}}"#);
    }
    Ok(())
}
