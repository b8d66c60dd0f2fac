//! One query against many candidates, one in each vector lane.

use fearless_simd::{dispatch, prelude::*};

use crate::{
    Band, Classic, Cost, Dtw, Error, Real, pair::least_total, sample::check, sweep::apart,
};

/// Rows that are filled in one pass, of which only the last is stored.
const ROWS: usize = 3;
/// Vectors in flight in each of them, so that one cell's sum does not wait for the last.
const VECTORS: usize = 2;
/// Rows between two looks at whether every lane is past the limit.
const ABANDON_ROWS: usize = 3 * ROWS;
/// Columns that are gathered together, while they stay in the first-level cache.
const TILE: usize = 32;
/// Wider rows than this fall out of the cache, and pairs one at a time are faster.
const WIDEST_ROW: usize = 4000;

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
        let (band, limit) = (self.band(query.len(), row_len), self.total_limit()?);
        let mut totals = Vec::with_capacity(rows.len() / row_len);
        dispatch!(self.level, simd => {
            let mut batch = Batch::new(simd, band);
            let mut spend = self.meter();
            for some in rows.chunks(batch.capacity() * row_len) {
                // Checking also brings them into the cache. An error counts from the first row.
                check("matrix", some).or_else(|_| check("matrix", rows))?;
                let row = |lane: usize| (&some[lane * row_len..][..row_len], |sample| sample);
                batch.compare(query, some.len() / row_len, row, limit, &mut spend, &mut totals)?;
            }
            Ok(())
        })?;
        totals.into_iter().map(|total| self.distance_of(total)).collect()
    }
}

/// Room to compare a query with as many candidates as there are lanes.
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

    /// Appends to `totals` those of `count` candidates, each of which is some samples and a map of
    /// them. Totals above `limit` are not exact.
    #[inline(always)]
    pub(crate) fn compare<'a, M: Fn(T) -> T>(
        &mut self,
        query: &[T],
        count: usize,
        candidate: impl Fn(usize) -> (&'a [T], M),
        limit: T,
        spend: &mut dyn FnMut(u64) -> Result<(), Error>,
        totals: &mut Vec<T>,
    ) -> Result<(), Error> {
        let (simd, band, lanes) = (self.simd, self.band, T::Native::<S>::LEN);
        let width = (band.below + band.above + 1).min(band.columns);
        if width > WIDEST_ROW || count <= self.capacity() / 4 {
            for lane in 0..count {
                let (samples, map) = candidate(lane);
                let candidate: Vec<T> = samples.iter().copied().map(map).collect();
                totals.push(least_total(simd, band, (query, &candidate), 1, limit, spend)?);
            }
            return Ok(());
        }

        self.columns.resize(band.columns, self.splat(T::default()));
        for (columns, first) in self.columns.chunks_mut(TILE).zip((0..).step_by(TILE)) {
            for lane in 0..VECTORS * lanes {
                // Spare lanes repeat a candidate, so that they never hold up abandoning.
                let (samples, map) = candidate(lane.min(count - 1));
                let (samples, mut at) = (&samples[first..][..columns.len()], 0);
                while at < samples.len() {
                    columns[at][lane / lanes][lane % lanes] = map(samples[at]);
                    at += 1;
                    // Or the loop becomes AVX-512's scatter, which is slower than plain stores.
                    std::hint::black_box(());
                }
            }
        }
        self.edge.clear();
        self.edge.resize(band.columns + 1, self.splat(T::UNREACHABLE));
        self.edge[0] = self.splat(T::default());
        for (rows, top) in query.chunks(ABANDON_ROWS).zip((0..).step_by(ABANDON_ROWS)) {
            spend((rows.len() * width * self.capacity()) as u64)?;
            apart(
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
        let (band, unreachable) = (self.band, self.splat(T::UNREACHABLE));
        let (first_row, last_row) = (band.row(top), band.row(top + N - 1));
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
        let clear = last_row.start..first_row.end.max(last_row.start);
        let (columns, edge) = (&self.columns[..], &mut self.edge[1..]);
        let inside = |column| move |row| band.row(top + row).contains(&column);
        for column in first_row.start..clear.start {
            block.advance(columns[column], &mut edge[column], inside(column));
        }
        for (column, edge) in columns[clear.clone()].iter().zip(&mut edge[clear.clone()]) {
            block.advance(*column, edge, |_| true);
        }
        for column in clear.end..last_row.end {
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
    /// The compiler must not know that it is 1.
    one: V,
    left: [[V; VECTORS]; N],
    /// The total above the column.
    diagonal: [V; VECTORS],
}

impl<S: Simd, V, const N: usize> Block<V, N>
where
    V: SimdFloat<S, Element: Real> + ExtractToken<S = S>,
{
    /// `edge` has the total above the next column, and is given that of its last row.
    #[inline(always)]
    fn advance(
        &mut self,
        column: [V; VECTORS],
        edge: &mut [V; VECTORS],
        is_inside: impl Fn(usize) -> bool,
    ) {
        let (mut diagonal, mut above) = (std::mem::replace(&mut self.diagonal, *edge), *edge);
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

    /// AMD's adders also take the minima, while its multipliers are half idle. So those do some of
    /// the sums, with the same bits, where vectors are wide enough to come with fused adds.
    #[inline(always)]
    fn sum(&self, a: V, b: V, by_multiplier: bool) -> V {
        if by_multiplier && size_of::<V>() >= 32 { a.mul_add(self.one, b) } else { a + b }
    }
}
