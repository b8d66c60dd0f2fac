//! The outline bound: a series' least and greatest sample in each block.
//!
//! The bound is the sum of two penalties:
//!
//! - The candidate's samples are charged for lying outside the query's outline, widened by the
//!   reach. This is LB_Keogh.
//! - The query's extremes are charged for lying outside the candidate's range nearby. Without this,
//!   any quiet candidate would fit inside a loud query at no cost.
//!
//! Adding the two is safe if every interval is first stretched to include one common level. A cell
//! that both penalties charge then has its two samples on opposite sides of that level, each beyond
//! the other's interval. So its squared difference is at least the sum of the two charges.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use crate::{
    Envelope, Error, Sample,
    sample::{check, check_candidate, greater, greatest, least, lesser, squared_gap},
};

/// A bound is compared with its limit after every run of this many samples.
pub(crate) const ABANDON_SAMPLES: usize = 1024;

/// The extremes of each block of a series. The last block may be shorter.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline<T> {
    pub(crate) len: usize,
    pub(crate) block: usize,
    pub(crate) extremes: Envelope<T>,
}

impl<T: Sample> Outline<T> {
    /// The outline of `series` in blocks of `block` samples.
    pub fn new(series: &[T], block: usize) -> Result<Self, Error> {
        check("series", series)?;
        Error::check_range("block length", block, 1..=usize::MAX)?;
        let (lower, upper) =
            series.chunks(block).map(|block| (least(block), greatest(block))).unzip();
        Ok(Self {
            len: series.len(),
            block: block.min(series.len()),
            extremes: Envelope { lower, upper },
        })
    }

    /// An envelope that contains the series' exact envelope at this `reach`.
    pub fn envelope(&self, reach: usize) -> Envelope<T> {
        self.widened(reach, reach)
    }

    /// A lower bound on the distance, at this `reach`, between the series and `candidate`.
    pub fn lower_bound(&self, candidate: &[T], reach: usize) -> Result<f64, Error> {
        check_candidate(self.len, candidate)?;
        let bound = OutlineBound::new(self, reach.min(self.len), 1);
        Ok(dispatch!(overhear_simd::level(), simd => bound.total(simd, candidate, f64::INFINITY))
            .sqrt())
    }

    fn widened(&self, before: usize, after: usize) -> Envelope<T> {
        let stretch = |side: &[T]| -> Vec<T> {
            side.iter()
                .flat_map(|&value| std::iter::repeat_n(value, self.block))
                .take(self.len)
                .collect()
        };
        Envelope::around(
            &stretch(&self.extremes.lower),
            &stretch(&self.extremes.upper),
            before,
            after,
        )
    }

    /// Each block's positions, least sample and greatest sample.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = (Range<usize>, T, T)> {
        let extremes = self.extremes.lower.iter().zip(&self.extremes.upper);
        let starts = (0..self.len).step_by(self.block);
        starts
            .zip(extremes)
            .map(|(at, (&low, &high))| (at..self.len.min(at + self.block), low, high))
    }

    /// A level that most blocks span: the mean of their extremes.
    pub(crate) fn common_level(&self) -> T {
        let levels = || self.extremes.lower.iter().chain(&self.extremes.upper).copied();
        let mean = levels().map(Into::into).sum::<f64>() / levels().count() as f64;
        T::nearest(mean)
    }
}

impl Outline<u8> {
    /// The maxima and then the minima: two bytes a block.
    pub fn encode(&self) -> Vec<u8> {
        self.extremes.encode()
    }

    /// The outline of `len` samples in blocks of `block` that [`Outline::encode`] wrote.
    pub fn decode(bytes: &[u8], len: usize, block: usize) -> Result<Self, Error> {
        Error::check_range("block length", block, 1..=usize::MAX)?;
        Ok(Self {
            len,
            block: block.min(len),
            extremes: Envelope::decode(bytes, len.div_ceil(block))?,
        })
    }
}

/// An outline made ready to bound `windows` neighbouring windows of a series at once.
pub(crate) struct OutlineBound<T> {
    outline: Outline<T>,
    envelope: Envelope<T>,
    level: T,
    reach: usize,
    windows: usize,
}

impl<T: Sample> OutlineBound<T> {
    pub(crate) fn new(outline: &Outline<T>, reach: usize, windows: usize) -> Self {
        let level = outline.common_level();
        let mut envelope = outline.widened(reach + windows - 1, reach);
        envelope.lower.iter_mut().for_each(|low| *low = lesser(*low, level));
        envelope.upper.iter_mut().for_each(|high| *high = greater(*high, level));
        Self { outline: outline.clone(), envelope, level, reach, windows }
    }

    /// The squared bound for the windows that start `series`, summed until it passes `limit`.
    #[inline(always)]
    pub(crate) fn total<S: Simd>(&self, simd: S, series: &[T], limit: f64) -> f64 {
        let len = self.outline.len;
        let last_start = self.windows - 1;
        let series = &series[..series.len().min(len + last_start)];
        let mut total = 0.0;
        // Only the samples that every window holds can be charged.
        for start in (last_start..len).step_by(ABANDON_SAMPLES) {
            let run = start..len.min(start + ABANDON_SAMPLES);
            let lower = &self.envelope.lower[run.clone()];
            let upper = &self.envelope.upper[run.clone()];
            total += T::excess(simd, &series[run], lower, upper);
            if total > limit {
                return total;
            }
        }
        for (block, low, high) in self.outline.blocks() {
            let end = series.len().min(block.end + last_start + self.reach);
            let near = &series[block.start.saturating_sub(self.reach)..end];
            total += squared_gap(high, greater(greatest(near), self.level));
            total += squared_gap(lesser(least(near), self.level), low);
            if total > limit {
                break;
            }
        }
        total
    }
}
