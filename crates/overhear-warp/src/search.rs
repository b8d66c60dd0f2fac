//! Subsequence search: finds the window of a long series that is nearest to a query.

use fearless_simd::{dispatch, prelude::*};

use crate::{Dtw, Envelope, Error, Real, many::Batch, sample::check};

/// Windows that are bounded together, and then compared in the order of their bounds.
const CHUNK_WINDOWS: usize = 4096;
/// After every run of this many samples, a bound is abandoned if all lanes are past the best total.
const ABANDON_SAMPLES: usize = 16;
/// Running sums resolve a window's variance only down to this share of their peak.
const MIN_RESOLVED_SHARE: f64 = 1e-5;

/// What happens to the query and to each window before they are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Nothing.
    Raw,
    /// The mean is removed and the standard deviation made 1. A constant window becomes zeros.
    ZNormalised,
}

/// A stretch of the series, as long as the query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// The index of its first sample.
    pub start: usize,
    /// Its distance from the query.
    pub distance: f64,
}

impl Dtw<'_> {
    /// The nearest window, or the first of equals; `None` if all exceed the limit.
    ///
    /// Neighbouring windows are bounded across the vector lanes, by their ends and LB_Keogh, and
    /// only those that could beat the best so far are warped.
    pub fn search<T: Real>(
        &self,
        query: &[T],
        series: &[T],
        scale: Scale,
    ) -> Result<Option<Window>, Error> {
        check("query", query)?;
        check("series", series)?;
        if query.len() > series.len() {
            return Err(Error::QueryLonger(query.len(), series.len()));
        }
        let mut scaling = Scaling::default();
        scaling.measure(query, query.len(), scale)?;
        let query: Vec<T> = query.iter().copied().map(scaling.of(0)).collect();
        let (total, start) =
            dispatch!(self.level, simd => self.search_with(simd, &query, series, scale))?;
        let distance =
            self.distance_of(if start == usize::MAX { T::UNREACHABLE } else { total })?;
        Ok(distance.is_finite().then_some(Window { start, distance }))
    }

    #[inline(always)]
    fn search_with<S: Simd, T: Real>(
        &self,
        simd: S,
        query: &[T],
        series: &[T],
        scale: Scale,
    ) -> Result<(T, usize), Error> {
        let len = query.len();
        let lanes = T::Native::<S>::LEN;
        let probes = probes(query, self.reach)?;
        // A bound and its total are summed in different orders, so allow for their rounding.
        let rounding =
            T::nearest(1.0 + len as f64 * if size_of::<T>() == 4 { 2e-7 } else { 1e-15 });
        let mut batch = Batch::new(simd, self.band(len, len));
        let mut count_cells = self.cell_counter();
        let mut scaling = Scaling::default();
        let mut survivors = Vec::new();
        let mut totals = Vec::new();
        let mut best = (self.total_limit::<T>()?, usize::MAX);

        for first in (0..=series.len() - len).step_by(CHUNK_WINDOWS) {
            let chunk = &series[first..series.len().min(first + CHUNK_WINDOWS + len - 1)];
            let windows = chunk.len() - len + 1;
            scaling.measure(chunk, len, scale)?;
            survivors.clear();
            for at in (0..windows / lanes).map(|vector| vector * lanes) {
                count_cells((len * lanes) as u64)?;
                let bounds = scaling.bounds(simd, &probes, chunk, at, best.0 * rounding);
                let bounds = bounds.as_slice().iter().copied().zip(at..);
                survivors.extend(bounds.filter(|&(bound, _)| bound <= best.0 * rounding));
            }
            survivors.extend((windows / lanes * lanes..windows).map(|at| (T::default(), at)));
            survivors.sort_by(|a, b| a.0.into().total_cmp(&b.0.into()));

            for group in survivors.chunks(batch.capacity()) {
                let count = group.partition_point(|&(bound, _)| bound <= best.0 * rounding);
                let window =
                    |lane: usize| (&chunk[group[lane].1..][..len], scaling.of(group[lane].1));
                totals.clear();
                batch.compare(query, count, window, best.0, &mut count_cells, &mut totals)?;
                for (&total, &(_, at)) in totals.iter().zip(group) {
                    if (total, first + at) < best {
                        best = (total, first + at);
                    }
                }
            }
            if best.0 == T::default() && best.1 != usize::MAX {
                break;
            }
        }
        Ok(best)
    }
}

/// A position in the window, and the interval of query samples that it can be matched to.
struct Probe<T> {
    at: usize,
    lower: T,
    upper: T,
}

/// The query's envelope, with the intervals that a window most likely misses first.
fn probes<T: Real>(query: &[T], reach: usize) -> Result<Vec<Probe<T>>, Error> {
    let envelope = Envelope::new(query, reach)?;
    let intervals = envelope.lower().iter().zip(envelope.upper()).enumerate();
    let mut probes: Vec<_> =
        intervals.map(|(at, (&lower, &upper))| Probe { at, lower, upper }).collect();
    // Every path matches the two first samples and the two last.
    for at in [0, query.len() - 1] {
        probes[at] = Probe { at, lower: query[at], upper: query[at] };
    }
    let middle = query.iter().map(|&sample| sample.into()).sum::<f64>() / query.len() as f64;
    let margin = |probe: &Probe<T>| (probe.upper.into() - middle).min(middle - probe.lower.into());
    probes.sort_by(|a, b| margin(a).total_cmp(&margin(b)));
    Ok(probes)
}

/// Each window's z-normalisation, as `(sample - origin - shift) * gain`. The origin is the window's
/// first sample. Subtracting it first keeps the precision of a series that lies far from zero.
#[derive(Default)]
struct Scaling<T> {
    origins: Vec<T>,
    shifts: Vec<T>,
    gains: Vec<T>,
}

impl<T: Real> Scaling<T> {
    /// Finds the scaling of every window of `len` samples.
    fn measure(&mut self, series: &[T], len: usize, scale: Scale) -> Result<(), Error> {
        let windows = series.len() - len + 1;
        self.origins.resize(windows, T::default());
        self.shifts.resize(windows, T::default());
        self.gains.resize(windows, T::from(true));
        if scale == Scale::Raw {
            return Ok(());
        }
        self.origins.copy_from_slice(&series[..windows]);
        let per_sample = 1.0 / len as f64;
        let mut anchor = 0.0;
        let mut sum = 0.0;
        let mut squares = 0.0;
        let mut peak = f64::INFINITY;
        for (at, window) in series.windows(len).enumerate() {
            if at > 0 {
                let old = series[at - 1].into() - anchor;
                let new = window[len - 1].into() - anchor;
                sum += new - old;
                squares += new * new - old * old;
                peak = peak.max(squares);
            }
            // Running sums cannot resolve a small variance after a large one, so recompute them.
            if squares - sum * sum * per_sample < MIN_RESOLVED_SHARE * peak {
                anchor = window[0].into();
                sum = window.iter().map(|&sample| sample.into() - anchor).sum();
                squares = window.iter().map(|&sample| (sample.into() - anchor).powi(2)).sum();
                peak = squares;
            }
            if !squares.is_finite() {
                return Err(Error::Overflow);
            }
            let variance = (squares - sum * sum * per_sample) * per_sample;
            let gain = T::nearest(variance.sqrt().recip());
            self.shifts[at] = T::nearest(anchor - window[0].into() + sum * per_sample);
            self.gains[at] = if gain < T::HIGHEST { gain } else { T::default() };
        }
        Ok(())
    }

    /// Returns the function that scales the samples of window `at`.
    #[inline(always)]
    fn of(&self, at: usize) -> impl Fn(T) -> T + use<T> {
        let origin = self.origins[at];
        let shift = self.shifts[at];
        let gain = self.gains[at];
        move |sample| (sample - origin - shift) * gain
    }

    /// Lower bounds for the windows from `at` on, summed until all are above `limit`.
    #[inline(always)]
    fn bounds<S: Simd>(
        &self,
        simd: S,
        probes: &[Probe<T>],
        series: &[T],
        at: usize,
        limit: T,
    ) -> T::Native<S> {
        let lanes = T::Native::<S>::LEN;
        let origin = T::Native::<S>::from_slice(simd, &self.origins[at..at + lanes]);
        let shift = T::Native::<S>::from_slice(simd, &self.shifts[at..at + lanes]);
        let gain = T::Native::<S>::from_slice(simd, &self.gains[at..at + lanes]);
        let mut sum = T::Native::<S>::splat(simd, T::default());
        for probes in probes.chunks(ABANDON_SAMPLES) {
            for probe in probes {
                let samples = T::Native::<S>::from_slice(simd, &series[at + probe.at..][..lanes]);
                let scaled = (samples - origin - shift) * gain;
                let outside = scaled - scaled.max(probe.lower).min(probe.upper);
                sum += outside * outside;
            }
            if sum.simd_gt(limit).all_true() {
                break;
            }
        }
        sum
    }
}
