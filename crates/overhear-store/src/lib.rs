//! The files of an overhear database: a catalogue of tracks, and segments that hold their analyses.
//!
//! One [`Writer`] at a time changes them. Any number of readers each work on a [`Snapshot`].

pub mod catalogue;
mod error;
mod integrity;
pub mod json;
pub mod paths;
pub mod segment;
mod snapshot;
mod span;
mod stamp;
mod store;
mod text;
mod track;
mod writer;

pub use catalogue::FORMAT_VERSION;
pub use error::{Error, Result};
pub use integrity::{CheckReport, Problem};
pub use snapshot::{SegmentSet, Snapshot, Stored};
pub use span::Span;
pub use stamp::{FileKey, Identity, Stamp, nanoseconds};
pub use store::Store;
pub use text::one_line;
pub use track::{MIDI_CODEC, MIN_SECONDS, Track, is_long_enough};
pub use writer::{FULL_SEGMENT_TICKS, Writer};
