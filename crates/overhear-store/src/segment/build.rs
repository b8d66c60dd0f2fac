//! Writes a segment.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bytemuck::{bytes_of, cast_slice};

use super::layout::{self, Extent, Section, Slot, Trailer, kind};
use super::{Column, RecordRef, postings, sound};

/// Keeps the votes for one track's end apart from those for the next one's start.
const TICKS_BETWEEN_TRACKS: u32 = 560;
/// Each track starts on every grid that votes are counted on, so its place changes no result.
const TRACK_ALIGNMENT_TICKS: u32 = 80;

/// Writes sections one after another, and keeps their table.
pub struct SectionWriter<'a> {
    /// A folder for temporary files.
    pub scratch: &'a Path,
    file: &'a mut dyn Write,
    position: u64,
    section_start: u64,
    hasher: crc32fast::Hasher,
    sections: Vec<Section>,
}

impl SectionWriter<'_> {
    /// Adds to the open section.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.position += bytes.len() as u64;
        self.hasher.update(bytes);
        self.file.write_all(bytes)
    }

    /// Closes the open section with its last bytes, and opens the next.
    pub fn close(&mut self, kind: u16, version: u16, bytes: &[u8]) -> io::Result<()> {
        self.write(bytes)?;
        let (start, checksum) = (self.section_start, self.hasher.clone().finalize());
        self.sections.push(Section {
            start,
            length: self.position - start,
            checksum,
            kind,
            version,
        });
        self.pad_to(layout::SECTION_ALIGNMENT)?;
        self.section_start = self.position;
        self.hasher.reset();
        Ok(())
    }

    fn pad_to(&mut self, alignment: u64) -> io::Result<()> {
        let zeros = [0; layout::SECTION_ALIGNMENT as usize];
        self.write(&zeros[..(self.position.next_multiple_of(alignment) - self.position) as usize])
    }
}

/// Writes the records, which must be in rising order of entry, to a new file and syncs it.
/// Returns the checksum in its trailer.
pub fn write_segment(path: &Path, entries: &[u64], records: &[RecordRef<'_>]) -> io::Result<u32> {
    let mut file = BufWriter::with_capacity(1 << 18, File::create_new(path)?);
    let checksum = write(&mut file, path.parent().unwrap_or(path), entries, records)?;
    file.into_inner()?.sync_all()?;
    Ok(checksum)
}

pub(super) fn write(
    file: &mut dyn Write,
    scratch: &Path,
    entries: &[u64],
    records: &[RecordRef<'_>],
) -> io::Result<u32> {
    let (hasher, sections) = (crc32fast::Hasher::new(), Vec::new());
    let mut out = SectionWriter { scratch, file, position: 0, section_start: 0, hasher, sections };

    let mut slots = Vec::with_capacity(records.len());
    let mut first_tick = TICKS_BETWEEN_TRACKS;
    for (&entry, record) in entries.iter().zip(records) {
        slots.push(Slot { entry, first_tick, ticks: record.ticks });
        first_tick += record.ticks.next_multiple_of(TRACK_ALIGNMENT_TICKS) + TICKS_BETWEEN_TRACKS;
    }
    out.close(kind::SLOTS, 0, cast_slice(&slots))?;
    Column::ALL.into_iter().try_for_each(|column| write_column(&mut out, column, records))?;
    sound::write_index(&mut out, records)?;
    postings::write_index(&mut out, &slots, records)?;

    let table = cast_slice(&out.sections);
    let (sections, checksum) = (out.sections.len() as u32, crc32fast::hash(table));
    out.file.write_all(table)?;
    out.file.write_all(bytes_of(&Trailer { sections, checksum, magic: layout::MAGIC }))?;
    Ok(checksum)
}

fn write_column(
    out: &mut SectionWriter<'_>,
    column: Column,
    records: &[RecordRef<'_>],
) -> io::Result<()> {
    let mut extents = Vec::with_capacity(records.len());
    for bytes in records.iter().map(|record| record.column(column)) {
        out.pad_to(layout::RECORD_ALIGNMENT)?;
        let (start, length) = (out.position - out.section_start, bytes.len() as u32);
        extents.push(Extent { start, length, checksum: crc32fast::hash(bytes) });
        out.write(bytes)?;
    }
    out.close(kind::COLUMN_RECORDS + column as u16, column.version(), &[])?;
    out.close(kind::COLUMN_EXTENTS + column as u16, column.version(), cast_slice(&extents))
}
