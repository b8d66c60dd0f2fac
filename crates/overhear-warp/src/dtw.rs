//! The settings that every kind of comparison shares.

use fearless_simd::Level;
use overhear_control::Control;

use crate::{
    Band, Error, Real, Sample,
    sample::{check, check_candidate, excess},
};

/// The cells between two reports to a [`Control`]: a few milliseconds of work.
const REPORT_CELLS: u64 = 1 << 25;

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
    control: Option<&'a Control>,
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
        Self { reach: usize::MAX, limit: f64::INFINITY, control: None, level }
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

    /// Reports the cells filled to `control` every few milliseconds, and fails with
    /// [`Error::Stopped`] if it says so.
    pub fn control(self, control: &'a Control) -> Self {
        Self { control: Some(control), ..self }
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

    /// Returns a function that counts the cells filled, and reports after every [`REPORT_CELLS`]
    /// of them.
    pub(crate) fn cell_counter(&self) -> impl FnMut(u64) -> Result<(), Error> + use<'a> {
        let control = self.control;
        let mut filled = 0;
        let mut next_report = REPORT_CELLS;
        move |cells| {
            filled += cells;
            if filled >= next_report
                && let Some(control) = control
            {
                next_report = filled + REPORT_CELLS;
                control.step("warping", filled, None)?;
            }
            Ok(())
        }
    }
}
