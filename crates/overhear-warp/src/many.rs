//! One query against many candidates, one in each vector lane.

use fearless_simd::{dispatch, prelude::*};

use crate::{
    Band, Begin, Classic, Dtw, Error, Real, Sweep, pair::least_total, sample::check, sweep::apart,
};

/// Vectors in flight, so that one cell's sum does not wait for the last.
pub(crate) const VECTORS: usize = 4;
/// Rows between two looks at whether every lane is past the limit.
const ABANDON_ROWS: usize = 8;
/// Columns that are gathered together, while they stay in the first-level cache.
const TILE: usize = 32;
/// Wider rows than this fall out of the cache, and pairs one at a time are faster.
const WIDEST_ROW: usize = 400;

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
    sweep: Sweep<T::Native<S>, VECTORS>,
    /// For each column, that sample of every candidate.
    columns: Vec<[T::Native<S>; VECTORS]>,
}

impl<S: Simd, T: Real> Batch<S, T> {
    #[inline(always)]
    pub(crate) fn new(simd: S, band: Band) -> Self {
        Self { simd, band, sweep: Sweep::new(simd), columns: Vec::new() }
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
        if width > WIDEST_ROW || count <= self.capacity() / 8 {
            for lane in 0..count {
                let (samples, map) = candidate(lane);
                let candidate: Vec<T> = samples.iter().copied().map(map).collect();
                totals.push(least_total(simd, band, (query, &candidate), 1, limit, spend)?);
            }
            return Ok(());
        }

        self.columns.resize(band.columns, [SimdBase::splat(simd, T::default()); VECTORS]);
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
        spend((band.rows * width * self.capacity()) as u64)?;
        self.sweep.start(Begin::Corner, band.columns);
        for (rows, top) in query.chunks(ABANDON_ROWS).zip((0..).step_by(ABANDON_ROWS)) {
            apart(
                simd,
                #[inline(always)]
                || self.advance(rows, top),
            );
            if limit < T::UNREACHABLE && self.all_above(limit) {
                totals.extend(std::iter::repeat_n(T::UNREACHABLE, count));
                return Ok(());
            }
        }
        let corner = self.sweep.corner();
        totals.extend((0..count).map(|lane| corner[lane / lanes][lane % lanes]));
        Ok(())
    }

    #[inline(always)]
    fn advance(&mut self, rows: &[T], top: usize) {
        let columns = &self.columns[..];
        // With AVX-512, AMD's adders also take the minima, while its multipliers are half idle. So
        // those subtract, with the same bits. The compiler must not know that the factor is 1.
        let is_wide = size_of::<T::Native<S>>() == 64;
        let one = T::Native::<S>::splat(self.simd, std::hint::black_box(T::from(true)));
        for (row, &sample) in (top..).zip(rows) {
            let sample = T::Native::<S>::splat(self.simd, sample);
            let less = |value: T::Native<S>| {
                if is_wide { value.mul_sub(one, sample) } else { value - sample }
            };
            self.sweep.advance(
                Classic,
                self.band.row(row),
                #[inline(always)]
                |column| {
                    let [a, b, c, d] = columns[column];
                    let [a, b, c, d] = [less(a), less(b), less(c), less(d)];
                    [a * a, b * b, c * c, d * d]
                },
            );
        }
    }

    #[inline(always)]
    fn all_above(&self, limit: T) -> bool {
        for &[a, b, c, d] in self.sweep.row() {
            if a.min(b).min(c.min(d)).simd_le(limit).any_true() {
                return false;
            }
        }
        true
    }
}
