//! The settings that every kind of comparison shares.

use fearless_simd::Level;

use crate::{
    Band, Error, Real, Sample,
    sample::{check, check_candidate, excess},
};

/// The cells between two polls for an interruption: a few milliseconds.
const POLL_CELLS: u64 = 1 << 25;

/// The Euclidean distance between two equally long series.
pub fn euclidean<T: Sample>(query: &[T], candidate: &[T]) -> Result<f64, Error> {
    check("query", query)?;
    check_candidate(query.len(), candidate)?;
    Ok(excess(candidate, query, query).sqrt())
}

/// Dynamic time warping. Memory is linear in the length of the series, except for [`Dtw::path`].
#[derive(Clone, Copy)]
pub struct Dtw<'a> {
    pub(crate) reach: usize,
    limit: f64,
    interrupted: &'a (dyn Fn() -> bool + Sync),
    pub(crate) level: Level,
}

impl Default for Dtw<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Dtw<'a> {
    /// Warping without a band or a limit.
    pub fn new() -> Self {
        let level = overhear_simd::level();
        Self { reach: usize::MAX, limit: f64::INFINITY, interrupted: &|| false, level }
    }

    /// Matches only samples that are at most `reach` apart; see [`Band::new`]. A reach of 0 gives
    /// the Euclidean distance, and dtaidistance's `window` is `reach + 1`.
    pub fn reach(self, reach: usize) -> Self {
        Self { reach, ..self }
    }

    /// Abandons a comparison as soon as its distance must exceed `limit`, and reports infinity.
    pub fn limit(self, limit: f64) -> Self {
        Self { limit, ..self }
    }

    /// Polls `interrupted` every few milliseconds, and stops with [`Error::Interrupted`] if it says
    /// so.
    pub fn interruptible(self, interrupted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { interrupted, ..self }
    }

    /// Runs on a chosen instruction set instead of the widest.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub(crate) fn band(&self, rows: usize, columns: usize) -> Band {
        Band::new(rows, columns, self.reach)
    }

    /// The limit as a total, with a margin for rounding. Any greater total exceeds the limit.
    pub(crate) fn total_limit<T: Real>(&self) -> Result<T, Error> {
        if self.limit >= 0.0 {
            return Ok(T::nearest(self.limit * self.limit * (1.0 + 1e-6)));
        }
        Err(Error::Setting { name: "limit", value: self.limit, allowed: "at least 0".into() })
    }

    /// The distance that a path's total stands for.
    pub(crate) fn distance_of<T: Real>(&self, total: T) -> Result<f64, Error> {
        let distance = total.into().sqrt();
        if distance.is_infinite() && self.limit.is_infinite() {
            return Err(Error::Overflow);
        }
        Ok(if distance <= self.limit { distance } else { f64::INFINITY })
    }

    /// Returns a function that counts the cells filled, and polls for an interruption after every
    /// [`POLL_CELLS`] of them.
    pub(crate) fn cell_counter(&self) -> impl FnMut(u64) -> Result<(), Error> + use<'a> {
        let interrupted = self.interrupted;
        let mut unpolled = 0;
        move |cells| {
            unpolled += cells;
            if unpolled < POLL_CELLS {
                return Ok(());
            }
            unpolled = 0;
            if interrupted() { Err(Error::Interrupted) } else { Ok(()) }
        }
    }
}
