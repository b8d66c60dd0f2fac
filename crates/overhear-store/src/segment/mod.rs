//! Segments: immutable, checksummed, memory-mapped files of analyses.
//!
//! A segment has a column for each analysis, with a record in it for each track. Its two indexes,
//! of clips and of sound, are derived from those records whenever a segment is written.

mod build;
mod column;
mod layout;
pub mod melody;
pub mod peaks;
pub mod postings;
mod reader;
pub mod sound;
mod spill;
pub mod triplets;

use std::path::{Path, PathBuf};

pub(crate) use build::write_segment;
pub use column::{Column, Record, RecordRef, recipe};
pub use layout::Slot;
pub use reader::Segment;

pub(crate) fn segments_folder(database: &Path) -> PathBuf {
    database.join("segments")
}

pub(crate) fn segment_path(database: &Path, id: u64) -> PathBuf {
    segments_folder(database).join(format!("{id:06}.seg"))
}
