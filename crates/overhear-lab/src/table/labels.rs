//! The names of a table's rows and columns, and how its columns are scaled.

use serde::{Deserialize, Serialize};

/// What is done to each column before distances are taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    /// Its mean becomes 0 and its standard deviation 1, so that no unit outweighs the others.
    Standard,
    /// It keeps its own unit, as in Kadriu's paper.
    Raw,
}

/// Everything about a table except its numbers.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    /// The track of each row.
    pub ids: Vec<String>,
    /// The tracks whose rows were blank, and so left out.
    pub blank_ids: Vec<String>,
    /// The name of each column.
    pub columns: Vec<String>,
    /// The columns that were left out, since they hold no number.
    pub text_columns: Vec<String>,
    /// For each column, the mean that was subtracted and the factor that was then applied.
    pub(super) scales: Vec<(f32, f32)>,
}

impl Labels {
    pub(super) fn scale(&self, row: &mut [f32]) {
        row.iter_mut().zip(&self.scales).for_each(|(x, (mean, gain))| *x = (*x - mean) * gain);
    }
}

/// The mean of each column, and 1 over its standard deviation. A constant column says nothing about
/// the tracks, so its factor is 0.
pub(super) fn standard_scales(values: &[f32], columns: usize) -> Vec<(f32, f32)> {
    let first = &values[..columns];
    let count = (values.len() / columns) as f64;
    let mut sums = vec![(0.0, 0.0); columns];
    for row in values.chunks_exact(columns) {
        for ((sum, squares), (&value, &first)) in sums.iter_mut().zip(row.iter().zip(first)) {
            let gap = f64::from(value) - f64::from(first);
            (*sum, *squares) = (*sum + gap, *squares + gap * gap);
        }
    }
    let scale = |((sum, squares), &first): ((f64, f64), &f32)| {
        let std_dev = (squares / count - (sum / count).powi(2)).sqrt() as f32;
        (first + (sum / count) as f32, if std_dev.is_normal() { std_dev.recip() } else { 0.0 })
    };
    sums.into_iter().zip(first).map(scale).collect()
}
