//! `versions`: other performances of a piece, in any key and at any tempo from half to double.
//!
//! The query is chroma, which follows the harmony and ignores the instruments. A local alignment of
//! coarse chroma makes a shortlist, and one of fine chroma ranks it.

mod align;
mod parameters;
mod query;
mod search;

pub use query::Performance;
pub(crate) use query::{hear, routing_vector, stored_query};
pub(crate) use search::search;
