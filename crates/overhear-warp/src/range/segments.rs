//! A lower bound that follows the waveform itself. It is tighter than an outline's, and far cheaper
//! than warping each window.
//!
//! The query is cut into segments. One subsequence alignment of a segment, in 16-bit lanes, gives
//! its least cost of ending at every sample of the series, and a window costs at least the sum,
//! over the segments, of the cheapest end within reach. The segments that vary most go first, and
//! unrelated stretches are ruled out after a few of them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{
    Query, Starts,
    parameters::{MAX_STARTS_PER_ALIGNMENT, SEGMENT_SAMPLES, STARTS_PER_PIECE},
};
use crate::{Band, Error, Saturating, wavefront::Wavefront};

/// Neighbouring starts, and a lower bound on the total of each.
pub(super) struct Piece {
    pub starts: Range<usize>,
    pub lower_bound: u64,
}

/// The pieces of `starts` that may be within range.
#[inline(always)]
pub(super) fn survivors<S: Simd>(
    simd: S,
    query: &Query,
    series: &[u8],
    starts: &Starts,
    count_cells: &mut dyn FnMut(u64) -> Result<(), Error>,
) -> Result<Vec<Piece>, Error> {
    let len = query.criteria.len;
    let reach = query.criteria.reach;
    let budget = query.criteria.budget();
    let pieces = starts.pieces(STARTS_PER_PIECE, (series.len() + 1).saturating_sub(len));
    let mut alive: Vec<_> = pieces.map(|starts| Piece { starts, lower_bound: 0 }).collect();
    let mut segments: Vec<_> =
        query.samples.chunks(SEGMENT_SAMPLES).zip((0..).step_by(SEGMENT_SAMPLES)).collect();
    segments.sort_by_cached_key(|(samples, _)| std::cmp::Reverse(variation(samples)));

    for (segment, top) in segments {
        let rows: Vec<u16> = segment.iter().map(|&sample| sample.into()).collect();
        let bottom = top + rows.len() - 1;
        let share_columns = |a: &Piece, b: &Piece| {
            b.starts.start - a.starts.end <= SEGMENT_SAMPLES + 2 * reach
                && a.starts.start / MAX_STARTS_PER_ALIGNMENT
                    == b.starts.start / MAX_STARTS_PER_ALIGNMENT
        };
        for stretch in alive.chunk_by_mut(share_columns) {
            let first = (stretch[0].starts.start + top).saturating_sub(reach);
            let end = series.len().min(stretch[stretch.len() - 1].starts.end + bottom + reach);
            let columns: Vec<u16> =
                series[first..end].iter().map(|&sample| sample.into()).collect();
            // The band leaves out the two corners that no window's own band touches.
            let lead = stretch[0].starts.start + top - first;
            let start_span = stretch[stretch.len() - 1].starts.end - 1 - stretch[0].starts.start;
            let below = reach - lead;
            let above = lead + start_span + reach;
            let band = Band { rows: rows.len(), columns: columns.len(), below, above };
            let mut front = Wavefront::<S, S::u16s>::new(simd, band, columns.len().min(above + 1));
            let ends = front.fill(Saturating, (&rows, &columns), u16::MAX, &mut *count_cells)?;
            let ends = ends.expect("no total is above the greatest");
            for Piece { starts, lower_bound } in stretch {
                let near = (starts.start + bottom).saturating_sub(reach)
                    ..end.min(starts.end + bottom + reach);
                let cheapest = ends[near.start - first..near.end - first]
                    .iter()
                    .fold(u16::MAX, |a, &b| a.min(b));
                *lower_bound += u64::from(cheapest);
            }
        }
        alive.retain(|piece| piece.lower_bound <= budget);
        if alive.is_empty() {
            break;
        }
    }
    Ok(alive)
}

/// How hard a segment is to follow: the sum of the squares of its changes over a few samples.
pub(super) fn variation(samples: &[u8]) -> u64 {
    samples.windows(4).map(|run| u64::from(run[0].abs_diff(run[3])).pow(2)).sum()
}
