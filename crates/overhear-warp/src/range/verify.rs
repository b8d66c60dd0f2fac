//! Computes exact distances for as few windows as possible, by branch and bound.
//!
//! Take a run of neighbouring starts, and let a path begin and end at any of their windows. Its
//! cost is a lower bound for all of them, and takes little longer to find than one window's. The
//! run with the least bound is bisected until that run is a single start, which is then the best
//! window left.

use std::{cmp::Reverse, collections::BTreeMap, collections::BinaryHeap, ops::Range};

use fearless_simd::{Level, dispatch};
use overhear_control::Stopped;

use super::{
    Query, Starts,
    parameters::{CELLS_WHERE_ALL_MATCH, MAX_STARTS_PER_RUN, UNRELATED_COST_SHARE},
    segments,
};
use crate::{Band, Error, Real, pair::least_total};

/// Single precision holds every whole number below this.
const EXACT_IN_F32: u64 = 1 << 24;

/// A window within range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The index of its first sample.
    pub start: usize,
    /// Its DTW distance over the root of the query's length.
    pub distance: f64,
}

/// Neighbouring starts. Runs are ordered by their bounds, and the least is taken first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    /// No window of the run has a lower total.
    lower_bound: u64,
    start: usize,
    end: usize,
    /// Whether `lower_bound` comes from warping this very run, which for one start makes it exact.
    warped: bool,
}

impl Query {
    /// The windows at `starts` that are within range, nearest first and earliest first among
    /// equals. A window that overlaps one listed before it is left out.
    ///
    /// `proceed` gets the number of cells that are about to be filled, and stops the search by
    /// returning `false`.
    pub fn verify(
        &self,
        series: &[u8],
        starts: &Starts,
        proceed: &mut dyn FnMut(u64) -> bool,
    ) -> Result<Vec<Hit>, Error> {
        self.verify_at(overhear_simd::level(), series, starts, proceed)
    }

    /// [`Query::verify`] on a chosen instruction set.
    pub fn verify_at(
        &self,
        level: Level,
        series: &[u8],
        starts: &Starts,
        proceed: &mut dyn FnMut(u64) -> bool,
    ) -> Result<Vec<Hit>, Error> {
        let count_cells =
            &mut |cells| if proceed(cells) { Ok(()) } else { Err(Stopped::Cancelled.into()) };
        let pieces =
            dispatch!(level, simd => segments::survivors(simd, self, series, starts, count_cells))?;
        let neighbours = pieces.chunk_by(|a, b| {
            a.starts.end == b.starts.start && b.starts.start % MAX_STARTS_PER_RUN != 0
        });
        let runs = neighbours.map(|pieces| {
            let lower_bound = pieces.iter().map(|piece| piece.lower_bound).min().unwrap_or(0);
            let start = pieces[0].starts.start;
            let end = pieces[pieces.len() - 1].starts.end;
            Reverse(Run { lower_bound, start, end, warped: false })
        });
        if self.criteria.budget() < EXACT_IN_F32 {
            self.best_first::<f32>(level, series, runs.collect(), count_cells)
        } else {
            self.best_first::<f64>(level, series, runs.collect(), count_cells)
        }
    }

    /// A rough forecast of the cells that [`Query::verify`] fills for each start in unrelated
    /// sound.
    pub fn cells_per_start(&self) -> f64 {
        let unrelated = UNRELATED_COST_SHARE * segments::variation(&self.samples) as f64;
        let share = self.criteria.budget() as f64 / unrelated.max(1.0);
        self.criteria.len as f64 * if share < 1.0 { share } else { CELLS_WHERE_ALL_MATCH }
    }

    fn best_first<T: Real>(
        &self,
        level: Level,
        series: &[u8],
        mut runs: BinaryHeap<Reverse<Run>>,
        count_cells: &mut dyn FnMut(u64) -> Result<(), Error>,
    ) -> Result<Vec<Hit>, Error> {
        let len = self.criteria.len;
        let limit = T::nearest(self.criteria.budget() as f64);
        let widen =
            |samples: &[u8]| samples.iter().map(|&sample| T::from(sample)).collect::<Vec<_>>();
        let query = widen(&self.samples);
        let mut hits = BTreeMap::new();
        while let Some(Reverse(run)) = runs.pop() {
            let Range { start, end } = without_overlaps(&hits, run.start..run.end, len);
            if start >= end {
                continue;
            }
            if !run.warped || (start, end) != (run.start, run.end) {
                let windows = widen(&series[start..end - 1 + len]);
                let band = Band::new(len, windows.len(), self.criteria.reach);
                let total = dispatch!(level, simd => {
                    least_total(simd, band, (&query, &windows), end - start, limit, count_cells)
                })?;
                if total <= limit {
                    let lower_bound = run.lower_bound.max(total.into() as u64);
                    runs.push(Reverse(Run { lower_bound, start, end, warped: true }));
                }
            } else if end - start == 1 {
                hits.insert(start, run.lower_bound);
            } else {
                let middle = start.midpoint(end);
                let half = |start, end| {
                    Reverse(Run { lower_bound: run.lower_bound, start, end, warped: false })
                };
                runs.extend([half(start, middle), half(middle, end)]);
            }
        }
        let mut hits: Vec<_> = hits.into_iter().collect();
        hits.sort_by_key(|&(_, total)| total);
        Ok(hits
            .into_iter()
            .map(|(start, total)| Hit { start, distance: self.criteria.distance(total) })
            .collect())
    }
}

/// The part of `run` whose windows of `len` samples overlap none of the `hits`. No hit lies inside
/// a run, since the runs never share a start.
fn without_overlaps(hits: &BTreeMap<usize, u64>, run: Range<usize>, len: usize) -> Range<usize> {
    let after = hits.range(..run.start).next_back().map_or(0, |(hit, _)| hit + len);
    let before =
        hits.range(run.start..).next().map_or(usize::MAX, |(hit, _)| (hit + 1).saturating_sub(len));
    run.start.max(after)..run.end.min(before)
}
