//! The part of some segments that one search may see.

use overhear_store::segment::Segment;
use overhear_store::{SegmentSet, Stored};

/// The tracks that one search may return.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub set: &'a SegmentSet,
    /// If not all the tracks in the library, then these entries, in rising order.
    pub only: Option<&'a [u64]>,
    /// The entries that are no answer, in rising order.
    pub except: &'a [u64],
}

impl<'a> View<'a> {
    pub fn of_all(set: &'a SegmentSet) -> Self {
        Self { set, only: None, except: &[] }
    }

    pub fn segments(&self) -> &'a [Segment] {
        &self.set.segments
    }

    /// The analyses of an entry, whether or not it is allowed.
    pub fn stored(&self, entry: u64) -> Option<Stored<'a>> {
        self.set.stored(entry)
    }

    pub fn allows(&self, segment: &Segment, slot: usize) -> bool {
        segment.slots().get(slot).is_some_and(|slot| self.allows_entry(slot.entry))
    }

    pub fn allows_entry(&self, entry: u64) -> bool {
        !self.set.is_dead(entry)
            && self.except.binary_search(&entry).is_err()
            && match self.only {
                Some(only) => only.binary_search(&entry).is_ok(),
                None => !self.set.is_unlisted(entry),
            }
    }

    pub fn tracks(&self) -> impl Iterator<Item = Stored<'a>> {
        self.segments().iter().flat_map(move |segment| {
            let allowed =
                (0..segment.slots().len()).filter(move |slot| self.allows(segment, *slot));
            allowed.map(move |slot| Stored { segment, slot })
        })
    }
}
