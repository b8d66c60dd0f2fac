//! The crate's error type.

use overhear_control::Stopped;

/// Why vectors could not be indexed or searched. Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("there are no vectors to search")]
    Empty,
    #[error("{values} values do not make whole rows of {dimensions}")]
    Shape { values: usize, dimensions: usize },
    #[error("{0} rows are too many: the limit is {max}", max = u32::MAX - 1)]
    TooManyRows(usize),
    #[error("the query has {found} values, but the rows have {expected}")]
    QueryLength { expected: usize, found: usize },
    #[error("row {row}, column {column} is {value:e}, but values must be finite and within ±1e15")]
    RowValue { row: usize, column: usize, value: f32 },
    #[error(
        "column {column} of the query is {value:e}, but values must be finite and within ±1e15"
    )]
    QueryValue { column: usize, value: f32 },
    #[error("the {name} must be from 1 to {most}, not {value}")]
    Parameter { name: &'static str, value: usize, most: usize },
    #[error("the vector index is damaged: {0}")]
    Corrupt(&'static str),
    #[error("the vector index has format {0}, which this version cannot read")]
    Version(u32),
    #[error("the vector index does not start at a multiple of 64 bytes in memory")]
    Misaligned,
    #[error("no memory for the vector index: {0}")]
    Memory(#[source] std::io::Error),
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Empty => "no_vectors",
            Self::Shape { .. } => "ragged_rows",
            Self::TooManyRows(_) => "too_many_rows",
            Self::QueryLength { .. } => "wrong_query_length",
            Self::RowValue { .. } | Self::QueryValue { .. } => "value_out_of_range",
            Self::Parameter { .. } => "invalid_setting",
            Self::Corrupt(_) => "damaged_vector_index",
            Self::Version(_) => "unsupported_vector_index",
            Self::Misaligned => "misaligned_vector_index",
            Self::Memory(_) => "out_of_memory",
            Self::Stopped(stopped) => stopped.code(),
        }
    }
}
