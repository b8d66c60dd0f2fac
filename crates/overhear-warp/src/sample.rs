//! The types that a series' samples can have, and the small kernels that work on all of them.

use std::fmt::Debug;

use fearless_simd::{SimdFloatElement, dispatch, prelude::*};

use crate::{Cost, Error};

/// A sample of a series that can be bounded: `u8`, `f32` or `f64`.
pub trait Sample: Copy + Debug + PartialOrd + Into<f64> {
    /// No sample is below this.
    const LOWEST: Self;
    /// No sample is above this.
    const HIGHEST: Self;

    /// The nearest sample to `value`.
    fn nearest(value: f64) -> Self;

    /// The sum of the squared distances from each of `values` to its interval `lower..=upper`.
    #[doc(hidden)]
    fn excess<S: Simd>(simd: S, values: &[Self], lower: &[Self], upper: &[Self]) -> f64;
}

/// A sample of a series that can be warped: `f32`, or `f64` at half as many lanes.
pub trait Real: Sample + Cost + SimdFloatElement + 'static {}

macro_rules! real {
    ($type:ty) => {
        impl Sample for $type {
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            #[inline(always)]
            fn excess<S: Simd>(simd: S, values: &[Self], lower: &[Self], upper: &[Self]) -> f64 {
                real_excess(simd, values, lower, upper)
            }

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as Self
            }
        }

        impl Real for $type {}
    };
}
real!(f32);
real!(f64);

#[inline(always)]
fn real_excess<S: Simd, T: Real>(simd: S, values: &[T], lower: &[T], upper: &[T]) -> f64 {
    let lanes = T::Native::<S>::LEN;
    let whole = values.len() / lanes * lanes;
    let mut total = plain_excess(&values[whole..], &lower[whole..], &upper[whole..]);
    // Short runs keep the rounding of single precision from building up.
    for run in (0..whole).step_by(32 * lanes) {
        let mut sum = T::Native::<S>::splat(simd, T::default());
        for at in (run..whole.min(run + 32 * lanes)).step_by(lanes) {
            let value = T::Native::<S>::from_slice(simd, &values[at..at + lanes]);
            let lower = T::Native::<S>::from_slice(simd, &lower[at..at + lanes]);
            let upper = T::Native::<S>::from_slice(simd, &upper[at..at + lanes]);
            let outside = value - value.max(lower).min(upper);
            sum += outside * outside;
        }
        total += sum.reduce_sum().into();
    }
    total
}

impl Sample for u8 {
    const LOWEST: Self = 0;
    const HIGHEST: Self = 255;

    fn nearest(value: f64) -> Self {
        value.round() as Self
    }

    #[inline(always)]
    fn excess<S: Simd>(_: S, values: &[u8], lower: &[u8], upper: &[u8]) -> f64 {
        // The compiler turns this into saturating subtractions and multiply-adds of pairs, at the
        // width of the caller's instruction set. A run's sum fits 31 bits.
        const RUN: usize = 1 << 15;
        let mut total = 0.0;
        for ((values, lower), upper) in
            values.chunks(RUN).zip(lower.chunks(RUN)).zip(upper.chunks(RUN))
        {
            let mut sum = 0_i32;
            for ((&value, &lower), &upper) in values.iter().zip(lower).zip(upper) {
                let outside = i32::from(value.saturating_sub(upper) | lower.saturating_sub(value));
                sum = sum.wrapping_add(outside.wrapping_mul(outside));
            }
            total += f64::from(sum);
        }
        total
    }
}

fn plain_excess<T: Sample>(values: &[T], lower: &[T], upper: &[T]) -> f64 {
    let cells = values.iter().zip(lower).zip(upper);
    cells.map(|((&value, &low), &high)| squared_gap(value, high) + squared_gap(low, value)).sum()
}

/// [`Sample::excess`] on this machine's widest vectors.
pub(crate) fn excess<T: Sample>(values: &[T], lower: &[T], upper: &[T]) -> f64 {
    dispatch!(overhear_simd::level(), simd => T::excess(simd, values, lower, upper))
}

/// The square of how far `value` is above `ceiling`, or 0 if it is not.
#[inline(always)]
pub(crate) fn squared_gap(value: impl Into<f64>, ceiling: impl Into<f64>) -> f64 {
    let gap = (value.into() - ceiling.into()).max(0.0);
    gap * gap
}

#[inline(always)]
pub(crate) fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

#[inline(always)]
pub(crate) fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

#[inline(always)]
pub(crate) fn least<T: Sample>(values: &[T]) -> T {
    values.iter().copied().fold(T::HIGHEST, lesser)
}

#[inline(always)]
pub(crate) fn greatest<T: Sample>(values: &[T]) -> T {
    values.iter().copied().fold(T::LOWEST, greater)
}

/// Refuses a series that is empty or holds anything but finite numbers.
pub(crate) fn check<T: Sample>(series: &'static str, samples: &[T]) -> Result<(), Error> {
    if samples.is_empty() {
        return Err(Error::Empty(series));
    }
    let finite = |sample: T| sample.into().is_finite();
    // Without a short circuit, the usual case runs on vectors.
    let all_finite = dispatch!(overhear_simd::level(), _simd => {
        samples.iter().fold(true, |all_finite, &sample| all_finite & finite(sample))
    });
    let fault = if all_finite { None } else { samples.iter().position(|&sample| !finite(sample)) };
    fault.map_or(Ok(()), |index| {
        Err(Error::NotFinite { series, index, value: samples[index].into() })
    })
}

/// Refuses a candidate that is not `len` finite numbers.
pub(crate) fn check_candidate<T: Sample>(len: usize, candidate: &[T]) -> Result<(), Error> {
    check("candidate", candidate)?;
    if candidate.len() == len { Ok(()) } else { Err(Error::UnequalLengths(len, candidate.len())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agrees_at_every_level<T: Sample + From<u8>>() {
        for len in [0, 1, 63, 1000, 70_000] {
            let series = |step: usize, floor: usize, span: usize| -> Vec<T> {
                (0..len).map(|i| T::from((floor + i * step % span) as u8)).collect()
            };
            let values = series(37, 0, 256);
            let lower = series(5, 0, 9);
            let upper = series(3, 9, 40);
            for (name, level) in overhear_simd::levels() {
                let fast = dispatch!(level, simd => T::excess(simd, &values, &lower, &upper));
                assert_eq!(fast, plain_excess(&values, &lower, &upper), "{name}, {len}");
            }
        }
    }

    #[test]
    fn excess_equals_the_plain_sum() {
        agrees_at_every_level::<u8>();
        agrees_at_every_level::<f32>();
        agrees_at_every_level::<f64>();
    }
}
