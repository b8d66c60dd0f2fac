//! Segments: immutable, checksummed, memory-mapped files of analyses.
//!
//! A segment has a column for each analysis, with a record in it for each track. Its two indexes,
//! of clips and of sound, are derived from those records whenever a segment is written.

mod build;
mod column;
pub mod fidelity;
mod layout;
mod mapping;
pub mod melody;
mod name;
pub mod peaks;
pub mod postings;
mod reader;
pub mod sound;
mod spill;
pub mod triplets;

pub(crate) use build::write_segment;
pub use column::{Column, Record, RecordRef, recipe};
pub use layout::Slot;
pub use name::SegmentName;
pub(crate) use name::{files_in, folder_of, path_of};
pub use reader::Segment;
