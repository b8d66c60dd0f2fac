//! Reads a table of features that has a row for each track, such as FMA's `features.csv`, and finds
//! the rows that are most like a given track.

mod cache;
mod cells;
mod error;
mod labels;
mod npy;
mod open;
mod search;
mod text;

pub use error::{Cell, TableError, TableQueryError};
pub use labels::{Labels, Scaling};
pub use open::Table;
pub use overhear_lsh::TableOptions;
pub use search::{Method, SimilarRow, TableSearch};
