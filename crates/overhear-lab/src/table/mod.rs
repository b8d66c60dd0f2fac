//! A table of features, with a row for each track, and the search for similar rows.

mod cache;
mod cells;
mod error;
mod search;
mod text;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use cache::Cache;
pub use error::{Cell, QueryError, TableError};
use memmap2::Mmap;
use npyz::{NpyFile, Order};
use overhear_lsh::Rows;
pub use overhear_lsh::TableOptions;
pub use search::{Method, Similar, TableSearch};
use serde::{Deserialize, Serialize};

/// What is done to each column before distances are taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    /// Its mean becomes 0 and its standard deviation 1, so that no unit outweighs the others.
    Standard,
    /// Nothing, as in Kadriu's paper.
    Raw,
}

/// All of a table but its numbers.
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
    /// What was taken from each column, and what it was then multiplied by.
    scales: Vec<(f32, f32)>,
}

enum Values {
    Parsed(Vec<f32>),
    Cached(Mmap),
}

/// A table, ready to be searched.
pub struct Table {
    labels: Labels,
    values: Values,
    cache: Option<Cache>,
}

impl Table {
    /// Reads CSV or NumPy's `.npy`. A large table is parsed once, and kept in `cache_folder` for as
    /// long as its file is unchanged.
    pub fn open(
        path: &Path,
        scaling: Scaling,
        cache_folder: Option<&Path>,
    ) -> Result<Self, TableError> {
        let file = File::open(path)?;
        let cache = cache_folder.and_then(|folder| Cache::new(folder, path, &file, scaling));
        if let Some((labels, map)) = cache.as_ref().and_then(Cache::table) {
            return Ok(Self { labels, values: Values::Cached(map), cache });
        }
        let mut file = BufReader::new(file);
        let is_array = file.fill_buf()?.starts_with(b"\x93NUMPY");
        let (mut labels, mut values) = if is_array { read_array(file)? } else { text::read(file)? };
        if values.is_empty() {
            return Err(TableError::NoRows);
        }
        Rows::new(&values, labels.columns.len())?.check_values()?;
        labels.scales = match scaling {
            Scaling::Standard => standard_scales(&values, labels.columns.len()),
            Scaling::Raw => vec![(0.0, 1.0); labels.columns.len()],
        };
        values.chunks_exact_mut(labels.columns.len()).for_each(|row| labels.scale(row));
        if let Some(cache) = &cache {
            cache.keep_table(&labels, &values);
        }
        Ok(Self { labels, values: Values::Parsed(values), cache })
    }

    /// Its tracks and columns.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Its scaled numbers.
    pub fn rows(&self) -> Rows<'_> {
        let columns = self.labels.columns.len();
        let values = match &self.values {
            Values::Parsed(values) => values,
            Values::Cached(map) => {
                bytemuck::cast_slice(&map[..4 * columns * self.labels.ids.len()])
            }
        };
        Rows::new(values, columns).expect("opening checked the shape")
    }
}

impl Labels {
    fn scale(&self, row: &mut [f32]) {
        row.iter_mut().zip(&self.scales).for_each(|(x, (mean, gain))| *x = (*x - mean) * gain);
    }
}

/// A column that never varies says nothing about tracks, and gets no weight.
fn standard_scales(values: &[f32], columns: usize) -> Vec<(f32, f32)> {
    let (first, count) = (&values[..columns], (values.len() / columns) as f64);
    let mut sums = vec![(0.0, 0.0); columns];
    for row in values.chunks_exact(columns) {
        for ((sum, squares), (&value, &first)) in sums.iter_mut().zip(row.iter().zip(first)) {
            let gap = f64::from(value) - f64::from(first);
            (*sum, *squares) = (*sum + gap, *squares + gap * gap);
        }
    }
    let scale = |((sum, squares), &first): ((f64, f64), &f32)| {
        let spread = (squares / count - (sum / count).powi(2)).sqrt() as f32;
        (first + (sum / count) as f32, if spread.is_normal() { spread.recip() } else { 0.0 })
    };
    sums.into_iter().zip(first).map(scale).collect()
}

/// An array's rows and columns are named by their numbers, from 0.
fn read_array(file: impl BufRead) -> Result<(Labels, Vec<f32>), TableError> {
    let array = NpyFile::new(file)?;
    let (&[rows, columns], order) = (array.shape(), array.order()) else {
        return Err(TableError::NotAMatrix);
    };
    let (rows, columns) = (rows as usize, columns as usize);
    let values: Result<Vec<f32>, _> = match array.try_data::<f32>() {
        Ok(singles) => singles.collect(),
        Err(array) => {
            let doubles = array.data::<f64>().map_err(|_| TableError::NotAMatrix)?;
            doubles.map(|value| value.map(|value| value as f32)).collect()
        }
    };
    let mut values = values?;
    if values.is_empty() {
        return Err(TableError::NoRows);
    }
    // The reader's own product of the two may have overflowed.
    if rows.checked_mul(columns) != Some(values.len()) {
        return Err(TableError::NotAMatrix);
    }
    if order == Order::Fortran {
        values = (0..values.len()).map(|at| values[at % columns * rows + at / columns]).collect();
    }
    let numbers = |count: usize| (0..count).map(|number| number.to_string()).collect();
    Ok((Labels { ids: numbers(rows), columns: numbers(columns), ..Labels::default() }, values))
}
