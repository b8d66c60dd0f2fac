//! The bytes of a segment file.
//!
//! Sections come first, each at a multiple of 64 bytes. Then comes a [`Section`] for each of them,
//! and last the [`Trailer`]. Numbers are little-endian.

use bytemuck::{Pod, Zeroable};

#[cfg(target_endian = "big")]
compile_error!("segments are mapped as they are stored, which is little-endian");

pub const MAGIC: [u8; 8] = *b"ovrhrseg";
pub const SECTION_ALIGNMENT: u64 = 64;
pub const RECORD_ALIGNMENT: u64 = 4;

/// What a section holds. A column's two sections add its number to theirs.
pub mod kind {
    /// A [`super::Slot`] for each track, in rising order of entry.
    pub const SLOTS: u16 = 0;
    pub const POSTINGS: u16 = 1;
    /// Where each cell's postings start, and where the last one's end.
    pub const POSTING_CELLS: u16 = 2;
    /// The slot of each row of the sound index.
    pub const SOUND_SLOTS: u16 = 3;
    pub const SOUND_ROWS: u16 = 4;
    pub const SOUND_CODES: u16 = 5;
    pub const COLUMN_RECORDS: u16 = 0x100;
    /// A [`super::Extent`] for each slot.
    pub const COLUMN_EXTENTS: u16 = 0x200;
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Section {
    pub start: u64,
    pub length: u64,
    pub checksum: u32,
    pub kind: u16,
    /// The version of the column that it holds or is derived from.
    pub version: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Trailer {
    pub sections: u32,
    /// Of the table of sections. All checksums are CRC-32.
    pub checksum: u32,
    pub magic: [u8; 8],
}

/// A track's place in a segment.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    /// The key of the track's analyses.
    pub entry: u64,
    /// The tracks lie end to end on one timeline, so that one number says which track and when.
    pub first_tick: u32,
    /// The track's length.
    pub ticks: u32,
}

/// A record's place in its column.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Extent {
    pub start: u64,
    pub length: u32,
    pub checksum: u32,
}
