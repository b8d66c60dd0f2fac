//! Ranks a library's tracks by how well their chroma aligns with a query's.

use overhear_analysis::chroma::{Chroma, FRAME_SECONDS, Frame};
use overhear_analysis::peaks::TICKS_PER_SECOND;
use overhear_control::{Control, Stopped};
use overhear_store::json::rounded;
use overhear_store::segment::Column;
use rayon::prelude::*;

use super::align::{BestPath, ChromaAligner, perfect_gain};
use super::parameters::*;
use super::query::Performance;
use crate::matches::Hit;
use crate::parallel::map_chunks;
use crate::view::View;
use crate::{Details, Result};

/// How many tracks one thread aligns together.
const TRACKS_PER_TASK: usize = 8;

/// The best `limit` tracks, of those that align well enough.
pub(crate) fn search(
    view: &View<'_>,
    query: &Performance,
    limit: usize,
    control: &Control,
) -> Result<Vec<Hit>> {
    let mut tracks: Vec<_> = view.tracks().collect();
    let ticks: f32 = tracks.iter().map(|track| track.ticks() as f32).sum();
    let hours = ticks / TICKS_PER_SECOND as f32 / 3600.0;
    if tracks.len() > SHORTLIST_TRACKS {
        let coarse: Vec<_> =
            tracks.iter().map(|track| Chroma::split(track.unchecked(Column::Chroma)).0).collect();
        let ranked = rank(&ChromaAligner::new(&query.coarse), &coarse, SHORTLIST_TRACKS, control)?;
        tracks = ranked.into_iter().map(|(index, _)| tracks[index]).collect();
    }
    let fine = tracks.iter().map(|track| Ok(Chroma::split(track.checked(Column::Chroma)?).1));
    let fine = fine.collect::<Result<Vec<_>>>()?;

    let aligner = ChromaAligner::new(&query.fine);
    let perfect_gain = perfect_gain(&query.fine);
    let mut ranked = rank(&aligner, &fine, limit, control)?;
    ranked.retain(|(_, path)| path.gain > MIN_GAIN.min(MIN_GAIN_SHARE * perfect_gain));

    // Music that only rocks between two chords fits other such music, and does so backwards too.
    let backwards = Vec::from_iter(query.fine.iter().rev().copied());
    let listed = Vec::from_iter(ranked.iter().map(|(index, _)| fine[*index]));
    let chance_paths = best_paths(&ChromaAligner::new(&backwards), &listed, control)?;
    let sure_lead = SURE_LEAD.min(SURE_LEAD_SHARE * perfect_gain)
        + LEAD_PER_LOG_SIZE * (hours / UNIT_LIBRARY_HOURS).max(1.0).ln();

    let hit = |((index, path), chance): ((usize, BestPath), BestPath)| {
        control.check()?;
        let (first_row, first_column) = aligner.start(fine[index], path);
        let (last_row, last_column) = path.end;
        let tempo = (last_column - first_column + 1) as f64 / (last_row - first_row + 1) as f64;
        // The query's own start may lie before the aligned part.
        let start = (first_column as f64 - first_row as f64 * tempo).max(0.0) * FRAME_SECONDS;
        let details = Details {
            start: Some(rounded(start, 1)),
            tempo: Some(rounded(tempo, 2)),
            // From the track above the query by 0 to 11, to the query above the track by -5 to 6.
            transpose: Some(6 - (path.key as i32 + 6) % 12),
            guess: Some(path.gain - chance.gain < sure_lead),
            ..Details::default()
        };
        let score = f64::from(path.gain / perfect_gain).min(1.0);
        Ok(Hit { entry: tracks[index].entry(), score, details })
    };
    ranked.into_par_iter().zip(chance_paths).map(hit).collect()
}

/// The indices and paths of the `count` tracks that align best, best first.
fn rank(
    aligner: &ChromaAligner,
    tracks: &[&[Frame]],
    count: usize,
    control: &Control,
) -> Result<Vec<(usize, BestPath)>, Stopped> {
    let paths = best_paths(aligner, tracks, control)?;
    let mut ranked: Vec<_> = paths.into_iter().enumerate().collect();
    ranked.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
    ranked.truncate(count);
    Ok(ranked)
}

fn best_paths(
    aligner: &ChromaAligner,
    tracks: &[&[Frame]],
    control: &Control,
) -> Result<Vec<BestPath>, Stopped> {
    map_chunks(tracks, TRACKS_PER_TASK, control, |tracks| {
        aligner.best_paths(overhear_simd::level(), tracks, control)
    })
}
