//! Nearest neighbours of vectors by Euclidean distance, in three ways:
//!
//! - [`Rows::nearest`] compares the query with every row.
//! - [`HashTables`] is locality-sensitive hashing as Kadriu published it ("Rapid solution for
//!   searching similar audio items").
//! - [`CodeIndex`] is the fast one. It lives in one run of bytes, and is searched in place.
//!
//! ```
//! use overhear_lsh::{CodeIndex, Rows};
//!
//! let values: Vec<f32> = (0..6000).map(|i| (i as f32 * 0.37).sin() * i as f32).collect();
//! let rows = Rows::new(&values, 3)?;
//! let query = rows.row(1500);
//! assert_eq!(rows.nearest(query, 5, |_| true)?[0].id, 1500);
//!
//! let built = CodeIndex::build(rows, 7)?;
//! let index = CodeIndex::open(built.as_bytes())?; // or a part of a mapped file
//! let others = index.search(query, 5, None, |id| id != 1500)?;
//! assert_eq!(others.len(), 5);
//! # Ok::<(), overhear_lsh::Error>(())
//! ```

mod codes;
mod error;
mod exact;
mod matrix;
mod nearest;
mod tables;

pub use codes::{AlignedBytes, CodeIndex};
pub use error::Error;
pub use exact::{LARGEST_VALUE, Rows};
pub use nearest::Neighbour;
pub use tables::{HashTables, TableOptions};
