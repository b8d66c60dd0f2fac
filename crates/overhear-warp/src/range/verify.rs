//! Exact distances, for as few windows as it takes.
//!
//! A path that may begin and end at any of some neighbouring starts costs at most as much as any of
//! their windows, and takes little longer to find than one. So the run of starts with the least such
//! bound is halved, again and again, until a single start is the least: the best window left.

use std::{cmp::Reverse, collections::BTreeMap, collections::BinaryHeap, ops::Range};

use fearless_simd::{Level, dispatch};

use super::{Query, Starts, segments};
use crate::{Band, Error, Real, pair::least_total};

/// The most starts that are first bounded together.
const LONGEST_RUN: usize = 512;
/// Single precision holds every whole number below this.
const EXACT_IN_F32: u64 = 1 << 24;
/// Warping against unrelated sound leaves about this share of a query's liveliness as its cost.
const UNRELATED_SHARE: f64 = 0.1;
/// Cells for each sample of the query and each start, where nearly every start is a match.
const CROWDED_CELLS: f64 = 4.0;

/// A window within range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The index of its first sample.
    pub start: usize,
    /// Its DTW distance over the root of the query's length.
    pub distance: f64,
}

/// Neighbouring starts. The order is that in which they are taken up.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    /// No window of the run has a lower total.
    floor: u64,
    start: usize,
    end: usize,
    /// Whether `floor` comes from warping this very run, which for one start makes it exact.
    warped: bool,
}

impl Query {
    /// The windows at `starts` that are within range, nearest first and earliest first among equals.
    /// A window that overlaps one listed before it is left out.
    ///
    /// `proceed` is told of the table cells that are about to be filled, and can stop the search.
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
        let spend = &mut |cells| if proceed(cells) { Ok(()) } else { Err(Error::Interrupted) };
        let pieces =
            dispatch!(level, simd => segments::survivors(simd, self, series, starts, spend))?;
        let neighbours = pieces
            .chunk_by(|a, b| a.starts.end == b.starts.start && b.starts.start % LONGEST_RUN != 0);
        let runs = neighbours.map(|pieces| {
            let floor = pieces.iter().map(|piece| piece.floor).min().unwrap_or(0);
            let (start, end) = (pieces[0].starts.start, pieces[pieces.len() - 1].starts.end);
            Reverse(Run { floor, start, end, warped: false })
        });
        if self.terms.budget() < EXACT_IN_F32 {
            self.best_first::<f32>(level, series, runs.collect(), spend)
        } else {
            self.best_first::<f64>(level, series, runs.collect(), spend)
        }
    }

    /// A rough forecast of the cells that [`Query::verify`] fills for each start in unrelated sound.
    pub fn cells_per_start(&self) -> f64 {
        let unrelated = UNRELATED_SHARE * segments::liveliness(&self.samples) as f64;
        let share = self.terms.budget() as f64 / unrelated.max(1.0);
        self.terms.len as f64 * if share < 1.0 { share } else { CROWDED_CELLS }
    }

    fn best_first<T: Real>(
        &self,
        level: Level,
        series: &[u8],
        mut runs: BinaryHeap<Reverse<Run>>,
        spend: &mut dyn FnMut(u64) -> Result<(), Error>,
    ) -> Result<Vec<Hit>, Error> {
        let (len, limit) = (self.terms.len, T::nearest(self.terms.budget() as f64));
        let widen =
            |samples: &[u8]| samples.iter().map(|&sample| T::from(sample)).collect::<Vec<_>>();
        let query = widen(&self.samples);
        let mut hits = BTreeMap::new();
        while let Some(Reverse(run)) = runs.pop() {
            let Range { start, end } = clear_of(&hits, run.start..run.end, len);
            if start >= end {
                continue;
            }
            if !run.warped || (start, end) != (run.start, run.end) {
                let windows = widen(&series[start..end - 1 + len]);
                let band = Band::new(len, windows.len(), self.terms.reach);
                let total = dispatch!(level, simd => {
                    least_total(simd, band, (&query, &windows), end - start, limit, spend)
                })?;
                if total <= limit {
                    let floor = run.floor.max(total.into() as u64);
                    runs.push(Reverse(Run { floor, start, end, warped: true }));
                }
            } else if end - start == 1 {
                hits.insert(start, run.floor);
            } else {
                let middle = start.midpoint(end);
                let half =
                    |start, end| Reverse(Run { floor: run.floor, start, end, warped: false });
                runs.extend([half(start, middle), half(middle, end)]);
            }
        }
        let mut hits: Vec<_> = hits.into_iter().collect();
        hits.sort_by_key(|&(_, total)| total);
        Ok(hits
            .into_iter()
            .map(|(start, total)| Hit { start, distance: self.terms.distance(total) })
            .collect())
    }
}

/// The part of `run` whose windows of `len` samples overlap none of the `hits`. No hit lies inside
/// a run, since the runs never share a start.
fn clear_of(hits: &BTreeMap<usize, u64>, run: Range<usize>, len: usize) -> Range<usize> {
    let after = hits.range(..run.start).next_back().map_or(0, |(hit, _)| hit + len);
    let before =
        hits.range(run.start..).next().map_or(usize::MAX, |(hit, _)| (hit + 1).saturating_sub(len));
    run.start.max(after)..run.end.min(before)
}
