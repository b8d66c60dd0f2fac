//! Times one job for the benchmark, on files of little-endian doubles, and prints its answer.
//!
//! `warp_bench pair|path|many|search f32|f64 REACH QUERY OTHER`

use std::{error::Error, hint::black_box, time::Instant};

use overhear_warp::{Dtw, Real, Scale};
use serde_json::{Value, json};

/// The best of many short runs is the one that nothing else on the machine disturbed.
const SECONDS: f64 = 0.4;

fn read<T: Real>(path: &str) -> std::io::Result<Vec<T>> {
    let bytes = std::fs::read(path)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| T::nearest(f64::from_le_bytes(word))).collect())
}

fn time<T: Real>(job: &str, dtw: Dtw, query: &str, other: &str) -> Result<Value, Box<dyn Error>> {
    let query = read::<T>(query)?;
    let other = read::<T>(other)?;
    let began = Instant::now();
    let mut seconds = f64::INFINITY;
    loop {
        let start = Instant::now();
        let query = black_box(&query);
        let answer = match job {
            "pair" => vec![dtw.distance(query, &other)?],
            "path" => vec![dtw.path(query, &other)?.0],
            "many" => dtw.many(query, &other, query.len())?,
            "search" => {
                let window = dtw.search(query, &other, Scale::ZNormalised)?.ok_or("no window")?;
                vec![window.distance, window.start as f64]
            }
            _ => return Err(format!("no such job: {job}").into()),
        };
        seconds = seconds.min(start.elapsed().as_secs_f64());
        if began.elapsed().as_secs_f64() > SECONDS {
            return Ok(json!({ "seconds": seconds, "answer": answer }));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [job, precision, reach, query, other] = &arguments[..] else {
        return Err("usage: warp_bench pair|path|many|search f32|f64 REACH QUERY OTHER".into());
    };
    let time = if precision == "f32" { time::<f32> } else { time::<f64> };
    println!("{}", time(job, Dtw::new().reach(reach.parse()?), query, other)?);
    Ok(())
}
