//! The segments of a database at one moment.

use std::path::Path;
use std::sync::Arc;

use crate::catalogue::{Catalogue, TrackFilter};
use crate::segment::{Column, Segment};
use crate::{Error, Result, Track};

/// A database's segments at one moment, and the catalogue that names their tracks.
///
/// The segments never change. The catalogue may have moved on, so a track may be gone from it.
pub struct Snapshot {
    set: SegmentSet,
    catalogue: Arc<Catalogue>,
}

impl Snapshot {
    pub(crate) fn open(folder: &Path, catalogue: Arc<Catalogue>) -> Result<Self> {
        let set = SegmentSet::open(folder, &catalogue);
        // Checked last, so that the segments cannot be those of a database that took its place.
        catalogue.verify()?;
        Ok(Self { set: set?, catalogue })
    }

    /// Its segments.
    pub fn segment_set(&self) -> &SegmentSet {
        &self.set
    }

    /// The analyses of an entry.
    pub fn stored(&self, entry: u64) -> Option<Stored<'_>> {
        self.set.stored(entry)
    }

    /// Whether nothing has been committed since it was made, and it can still be read.
    pub fn is_current(&self) -> Result<bool> {
        self.catalogue.verify()?;
        let is_readable = self.set.verify_mappings().is_ok();
        Ok(is_readable && self.catalogue.generation()? == self.set.generation)
    }

    /// Fails if what has been read from it may be wrong. Call this before giving out a result.
    pub fn verify(&self) -> Result<()> {
        self.catalogue.verify()?;
        self.set.verify_mappings()
    }

    /// The track of an entry, unless it has been removed.
    pub fn track(&self, entry: u64) -> Result<Option<Track>> {
        self.catalogue.track_of_entry(entry)
    }

    /// All the tracks in the library, in order of path.
    pub fn tracks(&self) -> Result<Vec<Track>> {
        self.catalogue.tracks(&TrackFilter::default())
    }
}

/// The mapped segments of one commit, and which of their entries are no longer in use.
pub struct SegmentSet {
    /// The number of the commit.
    pub generation: i64,
    /// In order of id.
    pub segments: Vec<Segment>,
    /// In rising order.
    dead: Vec<u64>,
    /// In rising order.
    unlisted: Vec<u64>,
}

impl SegmentSet {
    /// Maps the segments that the catalogue names now.
    pub fn open(folder: &Path, catalogue: &Catalogue) -> Result<Self> {
        loop {
            let manifest = catalogue.manifest()?;
            match manifest.segments.iter().map(|name| Segment::open(folder, *name)).collect() {
                Ok(segments) => {
                    return Ok(Self {
                        generation: manifest.generation,
                        segments,
                        dead: manifest.dead,
                        unlisted: manifest.unlisted,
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
            unlisted: Vec::new(),
        })
    }

    /// Whether an entry is still in a segment, but no track has it any more.
    #[inline]
    pub fn is_dead(&self, entry: u64) -> bool {
        self.dead.binary_search(&entry).is_ok()
    }

    /// Whether an entry is that of a cached or a deleted file, which is not part of the library.
    #[inline]
    pub fn is_unlisted(&self, entry: u64) -> bool {
        self.unlisted.binary_search(&entry).is_ok()
    }

    /// Fails if a segment's file has been truncated or lost since it was mapped.
    pub fn verify_mappings(&self) -> Result<()> {
        self.segments.iter().try_for_each(Segment::verify_mapping)
    }

    /// The analyses of an entry, dead or not.
    pub fn stored(&self, entry: u64) -> Option<Stored<'_>> {
        self.segments
            .iter()
            .find_map(|segment| Some(Stored { segment, slot: segment.slot_of(entry)? }))
    }
}

/// One track's analyses.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// The segment that holds them.
    pub segment: &'a Segment,
    /// Their index in it.
    pub slot: usize,
}

impl<'a> Stored<'a> {
    /// Their key.
    #[inline]
    pub fn entry(self) -> u64 {
        self.segment.slots()[self.slot].entry
    }

    /// The track's length.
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
