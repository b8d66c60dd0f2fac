//! A local phrase search, which is refused if it would take too long.

use overhear_warp::range::Bound;

use super::parameters::{
    CELLS_PER_DECODED_SAMPLE, CELLS_PER_ENVELOPE_SAMPLE, CELLS_PER_MINUTE, MAX_CPU_MINUTES,
};
use super::query::PhraseQuery;
use super::steps::{Survivor, screen_in_batches, too_much_work, verify};
use super::waveform::WaveformCache;
use crate::{Findings, Result, Searcher};

/// The `limit` nearest matches.
pub(crate) fn search(searcher: &Searcher, phrase: &PhraseQuery, limit: usize) -> Result<Findings> {
    let screen = phrase.range_query.screen();
    let mut survivors = Vec::new();
    let mut forecast = 0;
    screen_in_batches(searcher, &screen, phrase.at_phrases, &mut |batch| {
        forecast += batch.iter().map(|it| forecast_cells(phrase, it)).sum::<f64>() as u64;
        if forecast > MAX_CPU_MINUTES * CELLS_PER_MINUTE {
            return Err(too_much_work(phrase));
        }
        survivors.extend(batch);
        Ok(())
    })?;
    verify(searcher, phrase, &survivors, limit, &WaveformCache::default())
}

/// A rough forecast of the work of decoding and verifying a survivor.
fn forecast_cells(phrase: &PhraseQuery, Survivor { starts, .. }: &Survivor) -> f64 {
    let query = &phrase.range_query;
    let query_len = query.samples().len();
    let decoded_samples = starts.runs().last().map_or(0, |run| run.end + query_len);
    let bound_cells_per_start = match phrase.bound {
        Bound::Outline => 0.0,
        _ => query_len as f64 * CELLS_PER_ENVELOPE_SAMPLE,
    };
    // Warping widens each run of starts by the reach on both sides.
    let warped_starts = starts.count() + starts.runs().len() * 2 * query.reach();
    decoded_samples as f64 * CELLS_PER_DECODED_SAMPLE
        + starts.count() as f64 * bound_cells_per_start
        + warped_starts as f64 * query.cells_per_start()
}
