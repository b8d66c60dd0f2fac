//! A query's envelope, and the lower bound on DTW distance that it gives (LB_Keogh).

use crate::{
    Error, Sample,
    sample::{check, check_candidate, excess, greater, lesser},
};

/// For each position, an interval that holds every query sample within reach of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Envelope<T> {
    pub(crate) lower: Vec<T>,
    pub(crate) upper: Vec<T>,
}

impl<T: Sample> Envelope<T> {
    /// The tightest envelope of `query`, in time that does not depend on `reach`.
    pub fn new(query: &[T], reach: usize) -> Result<Self, Error> {
        check("query", query)?;
        Ok(Self::around(query, query, reach, reach))
    }

    /// The extremes of `lower` and `upper` from `before` each position to `after` it.
    pub(crate) fn around(lower: &[T], upper: &[T], before: usize, after: usize) -> Self {
        Self {
            lower: sliding_extremes(lower, before, after, lesser),
            upper: sliding_extremes(upper, before, after, greater),
        }
    }

    /// An unbounded envelope, which every series lies in.
    pub(crate) fn open(len: usize) -> Self {
        Self { lower: vec![T::LOWEST; len], upper: vec![T::HIGHEST; len] }
    }

    /// The lower edge, which the literature calls L.
    pub fn lower(&self) -> &[T] {
        &self.lower
    }

    /// The upper edge, which the literature calls U.
    pub fn upper(&self) -> &[T] {
        &self.upper
    }

    /// LB_Keogh: how far `candidate` lies outside, which is at most its distance from the query.
    pub fn lb_keogh(&self, candidate: &[T]) -> Result<f64, Error> {
        check_candidate(self.lower.len(), candidate)?;
        Ok(excess(candidate, &self.lower, &self.upper).sqrt())
    }
}

impl Envelope<u8> {
    /// LB_Keogh with an interval in place of each sample, over the length that both envelopes have.
    pub fn gap(&self, other: &Self) -> f64 {
        let len = self.lower.len().min(other.lower.len());
        let above = |a: &Self, b: &Self| excess(&a.lower[..len], &a.lower[..len], &b.upper[..len]);
        (above(self, other) + above(other, self)).sqrt()
    }

    /// U and then L: two bytes a sample.
    pub fn encode(&self) -> Vec<u8> {
        [&self.upper[..], &self.lower].concat()
    }

    /// The envelope of `len` samples that [`Envelope::encode`] wrote.
    pub fn decode(bytes: &[u8], len: usize) -> Result<Self, Error> {
        if len == 0 || Some(bytes.len()) != len.checked_mul(2) {
            return Err(Error::Malformed("its size does not fit its length"));
        }
        let (upper, lower) = bytes.split_at(len);
        if lower.iter().zip(upper).any(|(lower, upper)| lower > upper) {
            return Err(Error::Malformed("a lower value is above its upper one"));
        }
        Ok(Self { lower: lower.to_vec(), upper: upper.to_vec() })
    }
}

/// The extreme of each window, by van Herk's method: with the series cut into blocks as long as a
/// window, a window is the end of one block and the start of the next.
fn sliding_extremes<T: Copy>(
    values: &[T],
    before: usize,
    after: usize,
    pick: impl Fn(T, T) -> T,
) -> Vec<T> {
    let (Some(&first), Some(&last)) = (values.first(), values.last()) else { return Vec::new() };
    let before = before.min(values.len());
    let after = after.min(values.len());
    let width = before + after + 1;
    let mut to_end = [&vec![first; before], values, &vec![last; after]].concat();
    let mut from_start = to_end.clone();
    for (to_end, from_start) in to_end.chunks_mut(width).zip(from_start.chunks_mut(width)) {
        let mut rising = from_start[0];
        let mut falling = to_end[to_end.len() - 1];
        for (forward, backward) in from_start.iter_mut().zip(to_end.iter_mut().rev()) {
            (rising, falling) = (pick(rising, *forward), pick(falling, *backward));
            (*forward, *backward) = (rising, falling);
        }
    }
    to_end.iter().zip(&from_start[width - 1..]).map(|(&end, &start)| pick(end, start)).collect()
}
