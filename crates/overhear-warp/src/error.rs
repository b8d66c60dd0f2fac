//! The crate's error type.

use overhear_control::Stopped;

/// The most memory that [`Dtw::path`](crate::Dtw::path) takes.
pub const MAX_PATH_BYTES: u64 = 2 << 30;

/// Why a distance, bound or search has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A series has no samples.
    #[error("the {0} is empty")]
    Empty(&'static str),
    /// A series holds NaN or an infinity.
    #[error("the {series} holds {value} at index {index}; every sample must be a finite number")]
    NotFinite {
        /// Which argument.
        series: &'static str,
        /// The first such sample.
        index: usize,
        /// Its value.
        value: f64,
    },
    /// Two series must be equally long, and are not.
    #[error("the series must be equally long, but have {0} and {1} samples")]
    UnequalLengths(usize, usize),
    /// A matrix does not divide into rows.
    #[error("{0} samples do not divide into rows of {1}")]
    Ragged(usize, usize),
    /// The query does not fit in the series.
    #[error("the query has {0} samples, more than the {1} of the series")]
    QueryLonger(usize, usize),
    /// A setting is out of range.
    #[error("the {name} is {value}, but must be {allowed}")]
    Setting {
        /// Which setting.
        name: &'static str,
        /// What was given.
        value: f64,
        /// The values that are allowed, in words.
        allowed: String,
    },
    /// The sum of squared differences is too large for the type of the samples.
    #[error("the distance overflows; scale the series down")]
    Overflow,
    /// A path would take more memory than [`MAX_PATH_BYTES`].
    #[error("the path needs {} MB, over the limit of {} MB; use a smaller reach", .0 >> 20, MAX_PATH_BYTES >> 20)]
    PathTooLarge(u64),
    /// Bytes are not an encoding of the stated size.
    #[error("the encoded bound is malformed: {0}")]
    Malformed(&'static str),
    /// The caller stopped the work.
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Empty(_) => "empty_series",
            Self::NotFinite { .. } => "samples_not_finite",
            Self::UnequalLengths(..) => "unequal_lengths",
            Self::Ragged(..) => "ragged_rows",
            Self::QueryLonger(..) => "query_longer_than_series",
            Self::Setting { .. } => "invalid_setting",
            Self::Overflow => "distance_overflow",
            Self::PathTooLarge(_) => "path_too_large",
            Self::Malformed(_) => "malformed_bound",
            Self::Stopped(stopped) => stopped.code(),
        }
    }

    /// Refuses a setting outside `allowed`.
    pub(crate) fn check_range(
        name: &'static str,
        value: usize,
        allowed: std::ops::RangeInclusive<usize>,
    ) -> Result<(), Self> {
        if allowed.contains(&value) {
            return Ok(());
        }
        let allowed = match allowed.into_inner() {
            (least, usize::MAX) => format!("at least {least}"),
            (least, most) => format!("from {least} to {most}"),
        };
        Err(Self::Setting { name, value: value as f64, allowed })
    }
}
