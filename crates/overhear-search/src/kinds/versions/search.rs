//! Ranks a library's tracks by how well their chroma aligns with a query's.

use overhear_analysis::chroma::{Chroma, FRAME_SECONDS, Frame};
use overhear_control::{Control, Stopped};
use overhear_store::json::rounded;
use overhear_store::segment::Column;
use rayon::prelude::*;

use super::align::{BestPath, ChromaAligner, perfect_gain};
use super::parameters::{MIN_GAIN, MIN_GAIN_SHARE, SHORTLIST_TRACKS};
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

    let hit = |(index, path): (usize, BestPath)| {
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
            ..Details::default()
        };
        let score = f64::from(path.gain / perfect_gain).min(1.0);
        Ok(Hit { entry: tracks[index].entry(), score, details })
    };
    ranked.into_par_iter().map(hit).collect()
}

/// The indices and paths of the `count` tracks that align best, best first.
fn rank(
    aligner: &ChromaAligner,
    tracks: &[&[Frame]],
    count: usize,
    control: &Control,
) -> Result<Vec<(usize, BestPath)>, Stopped> {
    let paths = map_chunks(tracks, TRACKS_PER_TASK, control, |tracks| {
        aligner.best_paths(overhear_simd::level(), tracks, control)
    })?;
    let mut ranked: Vec<_> = paths.into_iter().enumerate().collect();
    ranked.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
    ranked.truncate(count);
    Ok(ranked)
}
