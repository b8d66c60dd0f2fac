//! Exact search, which computes the distance to every row, and the borrowed rows that it reads.

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::{Error, Neighbour, nearest::Nearest};

/// The largest magnitude of a value. Beyond it, squared distances could overflow.
pub const LARGEST_VALUE: f32 = 1e15;

/// Vectors of one length, stored one after another.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    values: &'a [f32],
    dimensions: usize,
}

impl<'a> Rows<'a> {
    /// Checks the shape alone, in constant time. Values are checked by whatever reads them.
    pub fn new(values: &'a [f32], dimensions: usize) -> Result<Self, Error> {
        if values.is_empty() {
            return Err(Error::Empty);
        }
        if !values.len().is_multiple_of(dimensions) {
            return Err(Error::Shape { values: values.len(), dimensions });
        }
        match values.len() / dimensions {
            count if count >= u32::MAX as usize => Err(Error::TooManyRows(count)),
            _ => Ok(Self { values, dimensions }),
        }
    }

    /// The number of rows, which is at least 1.
    pub fn count(&self) -> usize {
        self.values.len() / self.dimensions
    }

    /// The number of values in a row.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// All the values, row by row.
    pub fn values(&self) -> &'a [f32] {
        self.values
    }

    /// One row. Panics unless `id` is less than [`count`](Self::count).
    #[inline]
    pub fn row(&self, id: u32) -> &'a [f32] {
        &self.values[id as usize * self.dimensions..][..self.dimensions]
    }

    /// The `k` rows nearest to `query` among those that `allow` accepts, or all if fewer.
    pub fn nearest(
        &self,
        query: &[f32],
        k: usize,
        allow: impl Fn(u32) -> bool,
    ) -> Result<Vec<Neighbour>, Error> {
        self.nearest_among(query, k, (0..self.count() as u32).filter(|&id| allow(id)))
    }

    /// The `k` nearest of the rows `ids`. Panics if there is no such row.
    pub fn nearest_among(
        &self,
        query: &[f32],
        k: usize,
        ids: impl IntoIterator<Item = u32>,
    ) -> Result<Vec<Neighbour>, Error> {
        check_query(query, self.dimensions)?;
        let mut nearest = Nearest::new(k);
        self.measure(query, ids, &mut nearest)?;
        Ok(nearest.into_sorted())
    }

    /// Computes the distance from `query` to each of the rows `ids`, and offers it to `nearest`.
    pub(crate) fn measure(
        &self,
        query: &[f32],
        ids: impl IntoIterator<Item = u32>,
        nearest: &mut Nearest,
    ) -> Result<(), Error> {
        dispatch!(overhear_simd::level(), simd => {
            for id in ids {
                let distance = squared_distance(simd, query, self.row(id));
                if !distance.is_finite() {
                    self.check_row(id)?;
                }
                nearest.offer(id, distance);
            }
            Ok(())
        })
    }

    /// Finds the first value that is not finite or is beyond [`LARGEST_VALUE`].
    pub fn check_values(&self) -> Result<(), Error> {
        (0..self.count() as u32).try_for_each(|id| self.check_row(id))
    }

    fn check_row(&self, id: u32) -> Result<(), Error> {
        match first_unusable(self.row(id)) {
            Some((column, value)) => Err(Error::RowValue { row: id as usize, column, value }),
            None => Ok(()),
        }
    }

    pub(crate) fn mean(&self) -> Vec<f32> {
        let mut sums = vec![0.0; self.dimensions];
        for row in self.values.chunks_exact(self.dimensions) {
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        sums.iter().map(|sum| (sum / self.count() as f64) as f32).collect()
    }
}

pub(crate) fn check_query(query: &[f32], dimensions: usize) -> Result<(), Error> {
    if query.len() != dimensions {
        return Err(Error::QueryLength { expected: dimensions, found: query.len() });
    }
    first_unusable(query).map_or(Ok(()), |(column, value)| Err(Error::QueryValue { column, value }))
}

fn first_unusable(values: &[f32]) -> Option<(usize, f32)> {
    let usable = |value: f32| value.abs() <= LARGEST_VALUE;
    // Without an early exit, the usual case compiles to vector code.
    let mut unusable = 0;
    dispatch!(overhear_simd::level(), _simd => {
        for &value in values {
            unusable |= u32::from(!usable(value));
        }
    });
    if unusable == 0 {
        return None;
    }
    values.iter().copied().enumerate().find(|&(_, value)| !usable(value))
}

#[inline(always)]
pub(crate) fn squared_distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let lanes = S::f32s::LEN;
    let mut sums = [S::f32s::splat(simd, 0.0); 4];
    let b = &b[..a.len()];
    // Indices, because zipped chunk iterators are not inlined into vector code.
    let mut at = 0;
    while at + 4 * lanes <= a.len() {
        let a = &a[at..at + 4 * lanes];
        let b = &b[at..at + 4 * lanes];
        for (run, sum) in sums.iter_mut().enumerate() {
            let gap = load(simd, a, run * lanes) - load(simd, b, run * lanes);
            *sum = gap.mul_add(gap, *sum);
        }
        at += 4 * lanes;
    }
    while at + lanes <= a.len() {
        let gap = load(simd, a, at) - load(simd, b, at);
        sums[0] = gap.mul_add(gap, sums[0]);
        at += lanes;
    }
    let mut sum = ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
    for at in at..a.len() {
        sum += (a[at] - b[at]) * (a[at] - b[at]);
    }
    sum
}

/// The native vector that starts at `values[at]`.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[at..at + S::f32s::LEN])
}
