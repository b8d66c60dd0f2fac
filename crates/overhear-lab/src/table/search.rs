//! The rows that are nearest to a track of the table, or to an audio file.

use std::collections::HashMap;
use std::path::Path;

use overhear_analysis::fma;
use overhear_lsh::{CodeIndex, HashTables, TableOptions};
use serde::Serialize;

use super::{Cache, QueryError, Table, TableError};
use crate::features::{Features, track_id};

/// How neighbours are found.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// By measuring every row.
    Exact,
    /// By the paper's hash tables, which are built on each run.
    Tables(TableOptions),
    /// By the sign-code index, which is cached with a large table.
    Codes,
}

enum Index<'a> {
    None,
    Tables(HashTables<'a>),
    Codes(Box<CodeIndex>),
}

/// A table with its index.
pub struct TableSearch<'a> {
    table: &'a Table,
    index: Index<'a>,
}

/// A row that is near the query.
#[derive(Clone, Debug, Serialize)]
pub struct Similar<'a> {
    /// The row's track.
    pub id: &'a str,
    /// 1 / (1 + the RMS difference of a column), so 1 for an equal row.
    pub score: f32,
    /// The Euclidean distance, after scaling.
    pub distance: f32,
}

impl<'a> TableSearch<'a> {
    /// Builds or loads the index that `method` needs.
    pub fn new(table: &'a Table, method: Method) -> Result<Self, TableError> {
        let index = match method {
            Method::Exact => Index::None,
            Method::Tables(options) => Index::Tables(HashTables::build(table.rows(), options)?),
            Method::Codes => Index::Codes(Box::new(code_index(table)?)),
        };
        Ok(Self { table, index })
    }

    /// The `limit` nearest other rows. `query` is one of the table's ids, or else an audio file.
    pub fn similar(&self, query: &Path, limit: usize) -> Result<Vec<Similar<'a>>, QueryError> {
        let (labels, rows) = (self.table.labels(), self.table.rows());
        let names = [query.to_string_lossy().into_owned(), track_id(query)];
        let own = labels.ids.iter().position(|id| names.contains(id)).map(|row| row as u32);
        let vector = match own {
            Some(row) => rows.row(row).to_vec(),
            None if query.exists() => self.row_of_file(query)?,
            None if labels.blank_ids.contains(&names[0]) => return Err(QueryError::Blank),
            None => return Err(QueryError::Unknown),
        };
        let with_own = limit.saturating_add(1);
        let found = match &self.index {
            Index::None => rows.nearest(&vector, with_own, |_| true)?,
            Index::Tables(tables) => match tables.search(&vector, with_own)? {
                few if few.len() < with_own => {
                    tables.search_by_hamming(&vector, with_own, with_own.saturating_mul(10))?
                }
                enough => enough,
            },
            Index::Codes(codes) => {
                let near = codes.search(&vector, with_own, None, |_| true)?;
                rows.nearest_among(&vector, with_own, near.iter().map(|found| found.id))?
            }
        };
        let others = found.into_iter().filter(|found| Some(found.id) != own).take(limit);
        let similar = others.map(|found| Similar {
            id: &labels.ids[found.id as usize],
            score: 1.0 / (1.0 + found.distance / (rows.dimensions() as f32).sqrt()),
            distance: found.distance,
        });
        Ok(similar.collect())
    }

    fn row_of_file(&self, path: &Path) -> Result<Vec<f32>, QueryError> {
        let labels = self.table.labels();
        let places: HashMap<String, usize> =
            fma::columns().map(|column| plain_name(&column.to_string())).zip(0..).collect();
        let place = |name: &String| {
            places
                .get(&plain_name(name))
                .copied()
                .ok_or_else(|| QueryError::ForeignColumn(name.clone()))
        };
        let places = labels.columns.iter().map(place).collect::<Result<Vec<_>, _>>()?;
        let features = Features::of_file(path)?;
        let mut row: Vec<f32> = places.into_iter().map(|place| features.values[place]).collect();
        labels.scale(&mut row);
        Ok(row)
    }
}

fn code_index(table: &Table) -> Result<CodeIndex, TableError> {
    if let Some(index) = table.cache.as_ref().and_then(Cache::index) {
        return Ok(index);
    }
    let index = CodeIndex::build(table.rows(), 0)?;
    if let Some(cache) = &table.cache {
        cache.keep_index(&index);
    }
    Ok(index)
}

/// The same for `mfcc_mean_01`, `MFCC.mean.1` and `('mfcc', 'mean', '01')`.
fn plain_name(column: &str) -> String {
    let words = column.split(|c: char| !c.is_alphanumeric());
    words.map(|word| word.trim_start_matches('0').to_lowercase()).collect()
}
