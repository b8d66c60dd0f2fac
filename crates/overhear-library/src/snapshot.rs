//! The segments of a database at one moment, and the part of them that a search may see.

use std::path::Path;

use crate::catalogue::Catalogue;
use crate::store::{Column, Segment};
use crate::{Error, Result};

pub(crate) struct Snapshot {
    pub generation: i64,
    pub segments: Vec<Segment>,
    /// In rising order.
    dead: Vec<u64>,
}

impl Snapshot {
    pub fn open(folder: &Path, catalogue: &Catalogue) -> Result<Self> {
        loop {
            let manifest = catalogue.manifest()?;
            match manifest.segments.iter().map(|id| Segment::open(folder, *id)).collect() {
                Ok(segments) => {
                    return Ok(Self {
                        generation: manifest.generation,
                        segments,
                        dead: manifest.dead,
                    });
                }
                // A merge has deleted a segment since the manifest was read.
                Err(Error::Damaged { .. }) if catalogue.generation()? != manifest.generation => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// A library in memory, of one track's encoded peaks.
    pub fn of_peaks(ticks: u32, peaks: &[u8]) -> Result<Self> {
        Ok(Self {
            generation: 0,
            segments: vec![Segment::of_peaks(ticks, peaks)?],
            dead: Vec::new(),
        })
    }

    pub fn is_dead(&self, entry: u64) -> bool {
        self.dead.binary_search(&entry).is_ok()
    }

    pub fn stored(&self, entry: u64) -> Option<Stored<'_>> {
        self.segments
            .iter()
            .find_map(|segment| Some(Stored { segment, slot: segment.slot_of(entry)? }))
    }
}

/// One track's analyses.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub segment: &'a Segment,
    pub slot: usize,
}

impl<'a> Stored<'a> {
    pub fn entry(self) -> u64 {
        self.segment.slots()[self.slot].entry
    }

    pub fn ticks(self) -> u32 {
        self.segment.slots()[self.slot].ticks
    }

    /// For a first look at many tracks: damage can mislead, but not crash.
    pub fn unchecked(self, column: Column) -> &'a [u8] {
        self.segment.unchecked(column, self.slot)
    }

    /// For what a result rests on. There are no bytes if the track lacks the analysis.
    pub fn checked(self, column: Column) -> Result<&'a [u8]> {
        self.segment.checked(column, self.slot)
    }
}

/// The tracks that one search may return.
#[derive(Clone)]
pub(crate) struct View<'a> {
    pub snapshot: &'a Snapshot,
    /// If not all tracks, then these entries, in rising order.
    pub only: Option<Vec<u64>>,
    /// The entries of the query's own file.
    pub except: Vec<u64>,
}

impl<'a> View<'a> {
    pub fn of_all(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, only: None, except: Vec::new() }
    }

    pub fn allows(&self, segment: &Segment, slot: usize) -> bool {
        segment.slots().get(slot).is_some_and(|slot| self.allows_entry(slot.entry))
    }

    pub fn allows_entry(&self, entry: u64) -> bool {
        !self.snapshot.is_dead(entry)
            && !self.except.contains(&entry)
            && self.only.as_ref().is_none_or(|only| only.binary_search(&entry).is_ok())
    }

    pub fn tracks(&self) -> impl Iterator<Item = Stored<'a>> {
        self.snapshot.segments.iter().flat_map(move |segment| {
            let allowed =
                (0..segment.slots().len()).filter(move |slot| self.allows(segment, *slot));
            allowed.map(move |slot| Stored { segment, slot })
        })
    }
}
