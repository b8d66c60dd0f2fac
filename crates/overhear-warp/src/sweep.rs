//! Fills many cost tables of one shape at once, a row at a time, with a table in each vector lane.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::{Cost, Steps};

/// Unreachable cells before each row, for the longest step to come from.
const MARGIN: usize = 2;

/// Where paths begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Begin {
    /// With a step from just outside the first row and column.
    Corner,
    /// With a step from anywhere just outside the first row: subsequence alignment.
    AnyColumn,
}

struct Row<V, const K: usize> {
    first: usize,
    /// Column `j` is at `MARGIN + j - first`.
    cells: Vec<[V; K]>,
    /// The cells after these are left over from other rows.
    len: usize,
}

impl<V: Copy, const K: usize> Row<V, K> {
    #[inline(always)]
    fn make_room(&mut self, len: usize, filler: [V; K]) {
        if self.cells.len() < len {
            std::hint::cold_path();
            self.cells.resize(len, filler);
        }
    }
}

/// The last rows of `K * V::LEN` tables. Lanes can be candidates, offsets or key shifts;
/// a `K` of 2 to 4 hides the latency of rules that step along a row.
///
/// The caller owns the loop over rows, and so the band, early abandoning and interruption. Use it
/// inside `dispatch!`, from `#[inline(always)]` code. One sweep can be restarted without
/// allocating.
///
/// ```
/// use fearless_simd::{dispatch, f32x4, prelude::*};
/// use overhear_warp::{Begin, Penalised, Sweep};
///
/// // Where does the query occur in the tune, in each of four keys?
/// let query = [0.0, 2.0, 4.0];
/// let tune = [9.0, 9.0, 2.0, 4.0, 6.0, 9.0];
/// let [(total, end)] = dispatch!(overhear_simd::level(), simd => {
///     let keys = f32x4::simd_from(simd, [0.0, 1.0, 2.0, 3.0]);
///     let mut sweep = Sweep::new(simd);
///     sweep.start(Begin::AnyColumn, tune.len());
///     for note in query {
///         let shifted = keys + note;
///         sweep.advance(Penalised(0.5), 0..tune.len(), #[inline(always)] |j| {
///             [(shifted - tune[j]).abs()]
///         });
///     }
///     [sweep.best_in_lane(2)]
/// });
/// assert_eq!((total, end), (0.0, 4));
/// ```
pub struct Sweep<V, const K: usize> {
    /// The newest first.
    rows: [Row<V, K>; 3],
    unreachable: [V; K],
}

impl<S, V, const K: usize> Sweep<V, K>
where
    S: Simd,
    V: SimdBase<S, Element: Cost> + ExtractToken<S = S>,
{
    /// A sweep that is ready for [`Sweep::start`].
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let unreachable = [V::splat(simd, Cost::UNREACHABLE); K];
        let row = || Row { first: 0, cells: vec![unreachable; MARGIN], len: MARGIN };
        Self { rows: [row(), row(), row()], unreachable }
    }

    /// Begins new tables that are `columns` wide.
    #[inline(always)]
    pub fn start(&mut self, begin: Begin, columns: usize) {
        for row in &mut self.rows {
            (row.first, row.len) = (0, MARGIN);
            row.cells[MARGIN - 1] = self.unreachable;
        }
        let free = [V::splat(self.unreachable[0].token(), V::Element::default()); K];
        let outside = &mut self.rows[0];
        outside.len = if begin == Begin::AnyColumn { MARGIN + columns } else { MARGIN };
        outside.make_room(outside.len, free);
        outside.cells[MARGIN - 1..outside.len].fill(free);
    }

    /// Fills `columns` of the next row, where `cost(j)` is the cost of column `j`. The other cells
    /// are unreachable. `columns` must not start before those of the previous row, and `steps` must
    /// have the same moves in every row.
    ///
    /// Returns the row's least totals. If no cost is negative, no path can end below them, or
    /// under a rule that skips rows, below the lesser of these and the previous row's.
    #[inline(always)]
    pub fn advance<R: Steps<V::Element>>(
        &mut self,
        steps: R,
        columns: Range<usize>,
        mut cost: impl FnMut(usize) -> [V; K],
    ) -> [V; K] {
        let first = columns.start;
        let width = columns.len();
        let unreachable = self.unreachable;
        // Two rows are easier on the cache than three.
        let depth = R::MOVES[0].0.max(R::MOVES[1].0).max(R::MOVES[2].0);
        if depth == 2 {
            self.rows.swap(1, 2);
        }
        self.rows.swap(0, 1);
        let [row, earlier @ ..] = &mut self.rows;
        assert!(first >= earlier[0].first, "a row starts before the previous one");
        for earlier in &mut earlier[..depth] {
            let needed = MARGIN + first + width - earlier.first;
            earlier.make_room(needed, unreachable);
            for at in earlier.len..needed {
                earlier.cells[at] = unreachable;
            }
        }
        row.make_room(MARGIN + width, unreachable);
        (row.first, row.len) = (first, MARGIN + width);
        row.cells[MARGIN - 1] = unreachable;
        let cells = &mut row.cells[MARGIN..][..width];

        let source = |step: usize| {
            let (rows, columns) = R::MOVES[step];
            let row = &earlier[rows.max(1) - 1];
            if rows == 0 {
                &[]
            } else {
                &row.cells[MARGIN + first - row.first - columns..][..width]
            }
        };
        let sources = [source(0), source(1), source(2)];
        let mut left = unreachable;
        let mut least = unreachable;
        for at in 0..width {
            let cost = cost(first + at);
            for k in 0..K {
                let mut from = [left[k]; 3];
                for step in 0..3 {
                    if R::MOVES[step].0 > 0 {
                        from[step] = sources[step][at][k];
                    }
                }
                left[k] = steps.total(cost[k], from);
                least[k] = least[k].min(left[k]);
            }
            cells[at] = left;
        }
        least
    }

    /// The totals of the columns that the last [`Sweep::advance`] filled.
    #[inline(always)]
    pub fn row(&self) -> &[[V; K]] {
        &self.rows[0].cells[MARGIN..self.rows[0].len]
    }

    /// The totals of the last cell filled: those of the paths that end in the far corner.
    #[inline(always)]
    pub fn corner(&self) -> [V; K] {
        self.row().last().copied().unwrap_or(self.unreachable)
    }

    /// The least total of the last row in table `lane` of `0..K * V::LEN`, and its first column.
    pub fn best_in_lane(&self, lane: usize) -> (V::Element, usize) {
        let totals = self.row().iter().map(|cell| cell[lane / V::LEN][lane % V::LEN]);
        let first = self.rows[0].first;
        let cells = totals.zip(first..);
        cells.fold(
            (Cost::UNREACHABLE, first),
            |best, cell| if cell.0 < best.0 { cell } else { best },
        )
    }
}

/// Runs a hot loop as a function of its own. Inlined into a large one, its vectors can lose their
/// registers to the code around it.
#[inline(never)]
pub(crate) fn out_of_line<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}
