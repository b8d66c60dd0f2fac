use std::io;

/// Why a table cannot be used. Each message continues a sentence that starts with the file's name.
/// Rows and columns count from 1, as in a spreadsheet.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum TableError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is not text: unpack it if it is compressed, or save it as CSV")]
    NotText,
    #[error("has no header row that names the columns")]
    NoHeader,
    #[error("has no row of numbers")]
    NoRows,
    #[error("has {found} cells in row {row}, but its header has {expected}")]
    Ragged { row: u64, found: usize, expected: usize },
    #[error("has {0}, where a number within ±1e15 must be")]
    NotANumber(Cell),
    #[error("has {0}, but other cells of that row have numbers: fill it in, or clear the row")]
    Gap(Cell),
    #[error(
        "has {0}, whose comma may mark thousands or decimals: save it with decimal points only"
    )]
    Comma(Cell),
    #[error("has {0}, but the first column must name the tracks: add a column of ids before it")]
    NoId(Cell),
    #[error("has the id {id:?} in both row {first} and row {second}")]
    SameId { id: String, first: u64, second: u64 },
    #[error("is not a two-dimensional array of float32 or float64")]
    NotAMatrix,
    #[error("cannot be searched: {0}")]
    Search(#[from] overhear_lsh::Error),
}

/// A place in a table, and what stands there.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text:?} in row {row}, column {column} ({heading})")]
pub struct Cell {
    pub(super) text: String,
    pub(super) row: u64,
    pub(super) column: usize,
    pub(super) heading: String,
}

/// Why one query has no answer. Each message continues a sentence that starts with the query.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum QueryError {
    #[error("is neither a track of the table nor a file")]
    Unknown,
    #[error("has a blank row in the table")]
    Blank,
    #[error("cannot be compared with the table, whose column {0:?} is not one of FMA's")]
    ForeignColumn(String),
    #[error(transparent)]
    Features(#[from] crate::features::FeatureError),
    #[error("cannot be searched for: {0}")]
    Search(#[from] overhear_lsh::Error),
}
