//! Why a table cannot be read, or a query of it has no answer.

use std::io;

use overhear_control::Stopped;

use crate::features::FeatureError;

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
    #[error("was not read: {0}")]
    Stopped(#[from] Stopped),
    #[error("cannot be searched: {0}")]
    Search(#[from] overhear_lsh::Error),
}

impl TableError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io(_) => "unreadable_file",
            Self::NotText => "table_not_text",
            Self::NoHeader => "table_without_header",
            Self::NoRows => "table_without_rows",
            Self::Ragged { .. } => "ragged_rows",
            Self::NotANumber(_) => "cell_not_a_number",
            Self::Gap(_) => "missing_cell",
            Self::Comma(_) => "ambiguous_comma",
            Self::NoId(_) => "missing_id",
            Self::SameId { .. } => "duplicate_id",
            Self::NotAMatrix => "not_a_matrix",
            Self::Search(error) => error.code(),
            Self::Stopped(stopped) => stopped.code(),
        }
    }
}

/// A cell's position and text, for an error message.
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
pub enum TableQueryError {
    #[error("is neither a track of the table nor a file")]
    Unknown,
    #[error("has a blank row in the table")]
    Blank,
    #[error("cannot be compared with the table, whose column {0:?} is not one of FMA's")]
    ForeignColumn(String),
    #[error(transparent)]
    Features(#[from] FeatureError),
    #[error("cannot be searched for: {0}")]
    Search(#[from] overhear_lsh::Error),
}

impl TableQueryError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unknown => "unknown_table_track",
            Self::Blank => "blank_row",
            Self::ForeignColumn(_) => "unknown_column",
            Self::Features(error) => error.code(),
            Self::Search(error) => error.code(),
        }
    }
}
