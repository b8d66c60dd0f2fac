//! Finds the rows of a table that are nearest to one of its tracks, or to an audio file.

use std::collections::HashMap;
use std::path::Path;

use overhear_analysis::fma;
use overhear_control::Control;
use overhear_lsh::{CodeIndex, HashTables, TableOptions};
use serde::Serialize;

use super::cache::Cache;
use super::error::{TableError, TableQueryError};
use super::open::Table;
use crate::features::{Features, track_id};

/// How neighbours are found.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// By computing the distance to every row.
    Exact,
    /// By the paper's hash tables, which are built on each run.
    Tables(TableOptions),
    /// By the sign-code index, which is cached with a large table.
    Codes,
}

enum TableIndex<'a> {
    None,
    Tables(HashTables<'a>),
    Codes(Box<CodeIndex>),
}

/// A table with its index.
pub struct TableSearch<'a> {
    table: &'a Table,
    index: TableIndex<'a>,
}

/// A row that is near the query.
#[derive(Clone, Debug, Serialize)]
pub struct SimilarRow<'a> {
    /// The row's track.
    pub id: &'a str,
    /// 1 / (1 + the RMS difference of a column), so 1 for an equal row.
    pub score: f32,
    /// The Euclidean distance, after scaling.
    pub distance: f32,
}

impl<'a> TableSearch<'a> {
    /// Builds or loads the index that `method` needs.
    pub fn new(table: &'a Table, method: Method, control: &Control) -> Result<Self, TableError> {
        let index = match method {
            Method::Exact => TableIndex::None,
            Method::Tables(options) => {
                TableIndex::Tables(HashTables::build_with_control(table.rows(), options, control)?)
            }
            Method::Codes => TableIndex::Codes(Box::new(code_index(table, control)?)),
        };
        Ok(Self { table, index })
    }

    /// The `limit` nearest other rows. `query` is one of the table's ids, or else an audio file.
    pub fn similar(
        &self,
        query: &Path,
        limit: usize,
        control: &Control,
    ) -> Result<Vec<SimilarRow<'a>>, TableQueryError> {
        let labels = self.table.labels();
        let rows = self.table.rows();
        let names = [query.to_string_lossy().into_owned(), track_id(query)];
        let own = labels.ids.iter().position(|id| names.contains(id)).map(|row| row as u32);
        let vector = match own {
            Some(row) => rows.row(row).to_vec(),
            None if query.exists() => self.row_of_file(query, control)?,
            None if labels.blank_ids.contains(&names[0]) => return Err(TableQueryError::Blank),
            None => return Err(TableQueryError::Unknown),
        };
        let with_own = limit.saturating_add(1);
        let found = match &self.index {
            TableIndex::None => rows.nearest(&vector, with_own, |_| true)?,
            TableIndex::Tables(tables) => match tables.search(&vector, with_own)? {
                // The buckets held too few rows, so widen the search to the nearest buckets.
                few if few.len() < with_own => {
                    tables.search_by_hamming(&vector, with_own, with_own.saturating_mul(10))?
                }
                enough => enough,
            },
            TableIndex::Codes(codes) => {
                let near = codes.search(&vector, with_own, None, |_| true)?;
                // The index's distances come from rounded rows, so compute the exact ones.
                rows.nearest_among(&vector, with_own, near.iter().map(|found| found.id))?
            }
        };
        let others = found.into_iter().filter(|found| Some(found.id) != own).take(limit);
        let similar = others.map(|found| SimilarRow {
            id: &labels.ids[found.id as usize],
            score: 1.0 / (1.0 + found.distance / (rows.dimensions() as f32).sqrt()),
            distance: found.distance,
        });
        Ok(similar.collect())
    }

    /// Computes a file's features, in the order and the scale of the table's columns.
    fn row_of_file(&self, path: &Path, control: &Control) -> Result<Vec<f32>, TableQueryError> {
        let labels = self.table.labels();
        let positions: HashMap<String, usize> =
            fma::columns().map(|column| normalised_name(&column.to_string())).zip(0..).collect();
        let position = |name: &String| {
            positions
                .get(&normalised_name(name))
                .copied()
                .ok_or_else(|| TableQueryError::ForeignColumn(name.clone()))
        };
        let positions = labels.columns.iter().map(position).collect::<Result<Vec<_>, _>>()?;
        let features = Features::of_file(path, control)?;
        let mut row: Vec<f32> =
            positions.into_iter().map(|position| features.values[position]).collect();
        labels.scale(&mut row);
        Ok(row)
    }
}

/// Loads the table's sign-code index from the cache, or else builds and caches it.
fn code_index(table: &Table, control: &Control) -> Result<CodeIndex, TableError> {
    if let Some(index) = table.cache.as_ref().and_then(Cache::index) {
        return Ok(index);
    }
    let index = CodeIndex::build_with_control(table.rows(), 0, control)?;
    if let Some(cache) = &table.cache {
        cache.store_index(&index);
    }
    Ok(index)
}

/// Gives one name for the spellings `mfcc_mean_01`, `MFCC.mean.1` and `('mfcc', 'mean', '01')`.
fn normalised_name(column: &str) -> String {
    let words = column.split(|c: char| !c.is_alphanumeric());
    words.map(|word| word.trim_start_matches('0').to_lowercase()).collect()
}
