//! Writes what the judge of `find` sees, for `tools/fit_clips.py`: `clip_candidates DB`.
//!
//! Each query on standard input is a line, a 32-bit count, and that many 32-bit floats at 8 kHz. The
//! line has 1 to search as a peer would or else 0, and then any path whose tracks are left out. Each
//! answer is a line of JSON.

use std::error::Error;
use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use overhear_analysis::{Analyzer, SPECTRUM_RATE_HZ};
use overhear_control::Control;
use overhear_search::clip::{Clip, JudgedCandidate, judged_candidates};
use overhear_search::{Searcher, Selection};
use overhear_store::Store;
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let folder: PathBuf = std::env::args_os().nth(1).ok_or("name a database")?.into();
    let snapshot = Store::open(&folder)?.snapshot()?;
    let tracks = snapshot.tracks()?;
    let mut input = io::stdin().lock();
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        let (as_peer, left_out) = line.trim_end().split_at(1);
        let mut count = [0; 4];
        input.read_exact(&mut count)?;
        let mut samples = vec![0.0_f32; u32::from_le_bytes(count) as usize];
        input.read_exact(bytemuck::cast_slice_mut(&mut samples))?;
        let mut analyzer = Analyzer::new(Clip::WANTED);
        analyzer.push(SPECTRUM_RATE_HZ, &samples);
        let mut clip = Clip::from(analyzer.finish());
        if as_peer == "1" {
            clip = clip.with_coarse_map().ok_or("a clip is silent")?;
        }

        let except =
            tracks.iter().filter(|it| !left_out.is_empty() && it.path.starts_with(left_out));
        let selection = Selection { only: None, except: except.map(|track| track.entry).collect() };
        let searcher = Searcher::new(snapshot.clone(), selection, Control::default());
        let described = |JudgedCandidate { entry, cues, evidence, margin }| {
            let path = tracks.iter().find(|track| track.entry == entry).map(|track| &track.path);
            json!({ "path": path, "cues": cues, "evidence": evidence, "margin": margin })
        };
        println!(
            "{}",
            serde_json::Value::from_iter(
                judged_candidates(&searcher, &clip)?.into_iter().map(described)
            )
        );
        line.clear();
    }
    Ok(())
}
