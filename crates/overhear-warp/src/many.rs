//! Compares one query with many candidates at once, with a candidate in each vector lane.

use fearless_simd::{dispatch, prelude::*};

use crate::{
    Band, Classic, Cost, Dtw, Error, Real, pair::least_total, sample::check, sweep::out_of_line,
};

// These were tuned for speed with `bench/run warp`. They do not change any result.

/// The rows that are filled in one pass. Only the last of them is stored.
const ROWS: usize = 3;
/// The independent vectors in each row, so that a cell's sum need not wait for the previous one.
const VECTORS: usize = 2;
/// After this many rows, the batch is abandoned if every lane is past the limit.
const ABANDON_ROWS: usize = 3 * ROWS;
/// The columns that are transposed into lanes together, while they stay in the first-level cache.
const TILE_COLUMNS: usize = 32;
/// Rows with more cells than this fall out of the cache. Comparing one pair at a time is then
/// faster.
const MAX_ROW_CELLS: usize = 4000;

impl Dtw<'_> {
    /// The distance from `query` to each row of a matrix that is stored row after row.
    pub fn many<T: Real>(
        &self,
        query: &[T],
        rows: &[T],
        row_len: usize,
    ) -> Result<Vec<f64>, Error> {
        check("query", query)?;
        if row_len == 0 || !rows.len().is_multiple_of(row_len) {
            return Err(Error::Ragged(rows.len(), row_len));
        }
        if rows.is_empty() {
            return Err(Error::Empty("matrix"));
        }
        let band = self.band(query.len(), row_len);
        let limit = self.total_limit()?;
        let mut totals = Vec::with_capacity(rows.len() / row_len);
        dispatch!(self.level, simd => {
            let mut batch = Batch::new(simd, band);
            let mut count_cells = self.cell_counter();
            for batch_rows in rows.chunks(batch.capacity() * row_len) {
                // Checking a batch also brings it into the cache. On an error, check the whole
                // matrix, so that the reported index counts from its first row.
                check("matrix", batch_rows).or_else(|_| check("matrix", rows))?;
                let row = |lane: usize| (&batch_rows[lane * row_len..][..row_len], |sample| sample);
                batch.compare(query, batch_rows.len() / row_len, row, limit, &mut count_cells, &mut totals)?;
            }
            Ok::<(), Error>(())
        })?;
        totals.into_iter().map(|total| self.distance_of(total)).collect()
    }
}

/// The buffers to compare a query with as many candidates as there are lanes.
pub(crate) struct Batch<S: Simd, T: Real> {
    simd: S,
    band: Band,
    /// The totals of the last row filled, with column `j` at `j + 1`.
    edge: Vec<[T::Native<S>; VECTORS]>,
    /// For each column, that sample of every candidate.
    columns: Vec<[T::Native<S>; VECTORS]>,
}

impl<S: Simd, T: Real> Batch<S, T> {
    #[inline(always)]
    pub(crate) fn new(simd: S, band: Band) -> Self {
        Self { simd, band, edge: Vec::new(), columns: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn capacity(&self) -> usize {
        VECTORS * T::Native::<S>::LEN
    }

    /// Compares `query` with `count` candidates, and appends their totals to `totals`. `candidate`
    /// gives each one's samples, and a function that scales them. Totals above `limit` are not
    /// exact.
    #[inline(always)]
    pub(crate) fn compare<'a, M: Fn(T) -> T>(
        &mut self,
        query: &[T],
        count: usize,
        candidate: impl Fn(usize) -> (&'a [T], M),
        limit: T,
        count_cells: &mut dyn FnMut(u64) -> Result<(), Error>,
        totals: &mut Vec<T>,
    ) -> Result<(), Error> {
        let simd = self.simd;
        let band = self.band;
        let lanes = T::Native::<S>::LEN;
        let width = (band.below + band.above + 1).min(band.columns);
        if width > MAX_ROW_CELLS || count <= self.capacity() / 4 {
            for lane in 0..count {
                let (samples, map) = candidate(lane);
                let candidate: Vec<T> = samples.iter().copied().map(map).collect();
                totals.push(least_total(simd, band, (query, &candidate), 1, limit, count_cells)?);
            }
            return Ok(());
        }

        self.columns.resize(band.columns, self.splat(T::default()));
        for (columns, first) in
            self.columns.chunks_mut(TILE_COLUMNS).zip((0..).step_by(TILE_COLUMNS))
        {
            for lane in 0..VECTORS * lanes {
                // Spare lanes repeat a candidate, so that they never hold up abandoning.
                let (samples, map) = candidate(lane.min(count - 1));
                let samples = &samples[first..][..columns.len()];
                let mut at = 0;
                while at < samples.len() {
                    columns[at][lane / lanes][lane % lanes] = map(samples[at]);
                    at += 1;
                    // This stops the compiler from using AVX-512's scatter, which is slower here.
                    std::hint::black_box(());
                }
            }
        }
        self.edge.clear();
        self.edge.resize(band.columns + 1, self.splat(T::UNREACHABLE));
        self.edge[0] = self.splat(T::default());
        for (rows, top) in query.chunks(ABANDON_ROWS).zip((0..).step_by(ABANDON_ROWS)) {
            count_cells((rows.len() * width * self.capacity()) as u64)?;
            out_of_line(
                simd,
                #[inline(always)]
                || self.advance(rows, top),
            );
            if limit < T::UNREACHABLE && self.all_above(limit, top + rows.len() - 1) {
                totals.extend(std::iter::repeat_n(T::UNREACHABLE, count));
                return Ok(());
            }
        }
        let corner = self.edge[band.columns];
        totals.extend((0..count).map(|lane| corner[lane / lanes][lane % lanes]));
        Ok(())
    }

    #[inline(always)]
    fn splat(&self, value: T) -> [T::Native<S>; VECTORS] {
        [SimdBase::splat(self.simd, value); VECTORS]
    }

    #[inline(always)]
    fn advance(&mut self, rows: &[T], mut top: usize) {
        let (blocks, rest) = rows.as_chunks::<ROWS>();
        for &block in blocks {
            self.fill(block, top);
            top += ROWS;
        }
        for (&sample, top) in rest.iter().zip(top..) {
            self.fill([sample], top);
        }
    }

    /// Fills `N` rows from `top`, a column at a time.
    #[inline(always)]
    fn fill<const N: usize>(&mut self, samples: [T; N], top: usize) {
        let band = self.band;
        let unreachable = self.splat(T::UNREACHABLE);
        let first_row = band.row(top);
        let last_row = band.row(top + N - 1);
        let mut block = Block::<_, N> {
            negated_samples: [unreachable[0]; N],
            one: self.splat(std::hint::black_box(T::from(true)))[0],
            left: [unreachable; N],
            diagonal: std::mem::replace(&mut self.edge[first_row.start], unreachable),
        };
        for (negated, sample) in block.negated_samples.iter_mut().zip(samples) {
            *negated = -self.splat(sample)[0];
        }
        // Only at its two ends does the block reach out of the band.
        let interior = last_row.start..first_row.end.max(last_row.start);
        let columns = &self.columns[..];
        let edge = &mut self.edge[1..];
        let inside = |column| move |row| band.row(top + row).contains(&column);
        for column in first_row.start..interior.start {
            block.advance(columns[column], &mut edge[column], inside(column));
        }
        for (column, edge) in columns[interior.clone()].iter().zip(&mut edge[interior.clone()]) {
            block.advance(*column, edge, |_| true);
        }
        for column in interior.end..last_row.end {
            block.advance(columns[column], &mut edge[column], inside(column));
        }
    }

    #[inline(always)]
    fn all_above(&self, limit: T, row: usize) -> bool {
        for total in self.edge[1..][self.band.row(row)].as_flattened() {
            if total.simd_le(limit).any_true() {
                return false;
            }
        }
        true
    }
}

/// One column of `N` rows, and what the next needs. It stays in registers.
struct Block<V, const N: usize> {
    negated_samples: [V; N],
    /// The factor 1 for [`Block::sum`]. It is hidden from the compiler, which would optimise it
    /// away.
    one: V,
    left: [[V; VECTORS]; N],
    /// The total above the column.
    diagonal: [V; VECTORS],
}

impl<S: Simd, V, const N: usize> Block<V, N>
where
    V: SimdFloat<S, Element: Real> + ExtractToken<S = S>,
{
    /// Fills the next column. `edge` holds the total above it, and receives that of its last row.
    #[inline(always)]
    fn advance(
        &mut self,
        column: [V; VECTORS],
        edge: &mut [V; VECTORS],
        is_inside: impl Fn(usize) -> bool,
    ) {
        let mut diagonal = std::mem::replace(&mut self.diagonal, *edge);
        let mut above = *edge;
        for row in 0..N {
            let left = self.left[row];
            for k in 0..VECTORS {
                let least = Classic::least([diagonal[k], above[k], left[k]]);
                let difference = self.sum(column[k], self.negated_samples[row], true);
                above[k] = self.sum(difference * difference, least, k % 2 == 0);
            }
            if !is_inside(row) {
                above = [V::splat(self.one.token(), Cost::UNREACHABLE); VECTORS];
            }
            (diagonal, self.left[row]) = (left, above);
        }
        *edge = above;
    }

    /// Returns `a + b`, by way of `a * 1 + b` if `by_multiplier` is set. The bits are the same.
    ///
    /// On AMD's processors the adders also take the minima, while the multipliers are half idle, so
    /// this spreads the load. Only instruction sets with 32-byte vectors are sure to have FMA.
    #[inline(always)]
    fn sum(&self, a: V, b: V, by_multiplier: bool) -> V {
        if by_multiplier && size_of::<V>() >= 32 { a.mul_add(self.one, b) } else { a + b }
    }
}
