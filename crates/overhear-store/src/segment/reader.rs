//! Reads a mapped segment.
//!
//! Opening checks only the table of sections and the slots, so that it costs the same however much
//! music there is. Every other access is bounds-checked, and a record's checksum is checked before
//! a result rests on it.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bytemuck::Pod;

use super::layout::{Extent, MAGIC, Section, Slot, Trailer, kind};
use super::mapping::Mapping;
use super::name::{SegmentName, path_of};
use super::{Column, Record, RecordRef};
use crate::{Error, Result};

/// A mapped segment.
pub struct Segment {
    /// Its number, which names its file.
    pub id: u64,
    path: PathBuf,
    map: Mapping,
    checksum: u32,
    sections: Vec<Section>,
}

impl Segment {
    /// Maps a segment of a database.
    pub fn open(database: &Path, name: SegmentName) -> Result<Self> {
        let path = path_of(database, name.id);
        let file = File::open(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::Damaged { path: path.clone(), problem: "is missing" },
            _ => Error::at(&path)(error),
        })?;
        let map = Mapping::of_file(&file).map_err(Error::at(&path))?;
        let segment = Self::of_map(name.id, path, map)?;
        if name.checksum.is_some_and(|expected| expected != segment.checksum) {
            return Err(segment.damaged("belongs to another database"));
        }
        Ok(segment)
    }

    /// A segment in memory, with the clip index of one track, whose entry is 0.
    pub fn of_peaks(ticks: u32, peaks: &[u8]) -> Result<Self> {
        let mut record: RecordRef<'_> = Record { ticks, columns: Default::default() };
        record.columns[Column::Peaks as usize] = peaks;
        let (folder, mut bytes) = (std::env::temp_dir(), Vec::new());
        let mapped = super::build::write(&mut bytes, &folder, &[0], &[record])
            .and_then(|_| Mapping::of_bytes(&bytes));
        Self::of_map(0, PathBuf::new(), mapped.map_err(Error::at(&folder))?)
    }

    fn of_map(id: u64, path: PathBuf, map: Mapping) -> Result<Self> {
        let mut segment = Self { id, path, map, checksum: 0, sections: Vec::new() };
        (segment.sections, segment.checksum) =
            table_of(&segment.map).ok_or_else(|| segment.damaged("is incomplete"))?;
        let slots = segment.sections.iter().find(|section| section.kind == kind::SLOTS);
        if !slots.is_some_and(|slots| segment.is_intact(slots)) {
            return Err(segment.damaged("has a damaged table of tracks"));
        }
        Ok(segment)
    }

    /// Fails if its file was truncated or became unreadable while it was mapped. Whatever has been
    /// read from it is then void.
    pub fn verify_mapping(&self) -> Result<()> {
        // A truncation that no read has met yet shows in the last bytes.
        if self.map.ends_with(&MAGIC) && !self.map.is_lost() {
            return Ok(());
        }
        Err(self.damaged("was cut short or became unreadable while it was in use"))
    }

    /// The error for a problem with this segment.
    pub fn damaged(&self, problem: &'static str) -> Error {
        Error::Damaged { path: self.path.clone(), problem }
    }

    /// Its tracks, in rising order of entry.
    pub fn slots(&self) -> &[Slot] {
        self.section(kind::SLOTS, 0)
    }

    /// The index of an entry among its slots.
    pub fn slot_of(&self, entry: u64) -> Option<usize> {
        self.slots().binary_search_by_key(&entry, |slot| slot.entry).ok()
    }

    /// The slot whose track plays at, or last before, a tick of the segment's timeline.
    pub fn slot_at(&self, tick: u32) -> Option<usize> {
        self.slots().partition_point(|slot| slot.first_tick <= tick).checked_sub(1)
    }

    /// A section's items. There are none if it is absent or of another version.
    pub fn section<T: Pod>(&self, kind: u16, version: u16) -> &[T] {
        let section = self.sections.iter().find(|s| (s.kind, s.version) == (kind, version));
        let bytes = section.and_then(|section| part(&self.map, section.start, section.length));
        bytes.and_then(|bytes| bytemuck::try_cast_slice(bytes).ok()).unwrap_or_default()
    }

    /// A track's bytes in a column, aligned to 4 and not checked against their checksum.
    pub fn unchecked(&self, column: Column, slot: usize) -> &[u8] {
        self.locate(column, slot).map_or(&[], |(bytes, _)| bytes)
    }

    /// A track's bytes in a column, aligned to 4. There are none if it lacks that analysis.
    pub fn checked(&self, column: Column, slot: usize) -> Result<&[u8]> {
        match self.locate(column, slot) {
            None => Ok(&[]),
            Some((bytes, extent)) if crc32fast::hash(bytes) == extent.checksum => Ok(bytes),
            Some(_) => Err(self.damaged("has a damaged track")),
        }
    }

    /// All of a track's analyses, checked.
    pub fn record(&self, slot: usize) -> Result<RecordRef<'_>> {
        let mut columns = [[].as_slice(); Column::ALL.len()];
        for (bytes, column) in columns.iter_mut().zip(Column::ALL) {
            *bytes = self.checked(column, slot)?;
        }
        Ok(Record { ticks: self.slots()[slot].ticks, columns })
    }

    /// Reads the whole file.
    pub fn verify(&self) -> Result<()> {
        let intact = self.sections.iter().all(|section| self.is_intact(section));
        intact.then_some(()).ok_or_else(|| self.damaged("fails its checksum"))
    }

    fn locate(&self, column: Column, slot: usize) -> Option<(&[u8], &Extent)> {
        let (number, version) = (column as u16, column.version());
        let extent = self.section::<Extent>(kind::COLUMN_EXTENTS + number, version).get(slot)?;
        let records = self.section(kind::COLUMN_RECORDS + number, version);
        Some((part(records, extent.start, extent.length.into()).unwrap_or_default(), extent))
    }

    fn is_intact(&self, section: &Section) -> bool {
        part(&self.map, section.start, section.length)
            .is_some_and(|bytes| crc32fast::hash(bytes) == section.checksum)
    }
}

fn part(bytes: &[u8], start: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(length).ok()?)
}

/// The table of sections, and its checksum.
fn table_of(file: &[u8]) -> Option<(Vec<Section>, u32)> {
    let (rest, trailer) = file.split_last_chunk::<{ size_of::<Trailer>() }>()?;
    let trailer: Trailer = bytemuck::pod_read_unaligned(trailer);
    let table =
        &rest[rest.len().checked_sub(trailer.sections as usize * size_of::<Section>())?..];
    let intact = trailer.magic == MAGIC && crc32fast::hash(table) == trailer.checksum;
    intact.then(|| (bytemuck::pod_collect_to_vec(table), trailer.checksum))
}
