//! The names of FMA's columns, and their order.

use std::fmt;

use super::parameters::{CEPSTRA, CONTRAST_BANDS};

/// The number of columns.
pub const COLUMNS: usize = 518;

pub const STATISTICS: [&str; 7] = ["kurtosis", "max", "mean", "median", "min", "skew", "std"];
/// Each feature, and its number of values per frame.
const FAMILIES: [(&str, usize); 11] = [
    ("chroma_cens", 12),
    ("chroma_cqt", 12),
    ("chroma_stft", 12),
    ("mfcc", CEPSTRA),
    ("rmse", 1),
    ("spectral_bandwidth", 1),
    ("spectral_centroid", 1),
    ("spectral_contrast", CONTRAST_BANDS),
    ("spectral_rolloff", 1),
    ("tonnetz", 6),
    ("zcr", 1),
];

/// What FMA's three header rows say of a column. It is displayed as `mfcc_mean_01`.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Such as `mfcc`.
    pub feature: &'static str,
    /// Such as `mean`.
    pub statistic: &'static str,
    /// Which of the feature's values, from 1.
    pub number: usize,
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{:02}", self.feature, self.statistic, self.number)
    }
}

/// The columns, in FMA's order.
pub fn columns() -> impl Iterator<Item = Column> {
    FAMILIES.into_iter().flat_map(|(feature, count)| {
        STATISTICS.into_iter().flat_map(move |statistic| {
            (1..=count).map(move |number| Column { feature, statistic, number })
        })
    })
}
