//! The one writer of a database: commits and merges.
//!
//! A segment is written and synced first, and becomes visible with one catalogue transaction. A
//! crash before that leaves only a file that the next writer deletes.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use overhear_analysis::peaks::TICKS_PER_SECOND;
use overhear_control::Control;

use crate::catalogue::{Catalogue, Change, UnusedNumbers};
use crate::segment::{self, RecordRef, Segment, SegmentName};
use crate::{Error, Result, SegmentSet};

/// How often a writer that waits tries the lock again.
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(50);

const HOUR_TICKS: u64 = 3600 * TICKS_PER_SECOND as u64;
/// A track weighs at least this much in a merge, for its descriptor and its slot.
const MIN_TRACK_TICKS: u64 = HOUR_TICKS / 40;
/// Merging this little takes no time worth saving.
const SMALL_SEGMENT_TICKS: u64 = 8 * HOUR_TICKS;
/// Well within the 32 bits of a segment's timeline, and what a merge can hold of descriptors.
const MAX_SEGMENT_TICKS: u64 = 1800 * HOUR_TICKS;

/// A segment that is larger than this is merged no further.
pub const FULL_SEGMENT_TICKS: u64 = MAX_SEGMENT_TICKS * 2 / 3;

/// The right to change a database, which one thread of one process has at a time.
pub struct Writer {
    catalogue: Catalogue,
    folder: PathBuf,
    unused: Cell<UnusedNumbers>,
    _lock: File,
}

impl Writer {
    pub(crate) fn lock(
        folder: &Path,
        catalogue: &Catalogue,
        control: &Control,
        on_wait: impl FnOnce(),
    ) -> Result<Self> {
        let path = folder.join("writer.lock");
        let lock = File::create(&path).map_err(Error::at(&path))?;
        let mut on_wait = Some(on_wait);
        while let Err(error) = lock.try_lock() {
            if let TryLockError::Error(error) = error {
                return Err(Error::at(&path)(error));
            }
            if let Some(on_wait) = on_wait.take() {
                on_wait();
            }
            control.check()?;
            std::thread::sleep(LOCK_RETRY_INTERVAL);
        }
        let catalogue = catalogue.reconnect()?;
        let mut unused = catalogue.unused_numbers()?;
        let last_file = segment::files_in(folder)?.into_iter().max().unwrap_or(0);
        unused.segment = unused.segment.max(last_file + 1);
        let writer = Self { catalogue, folder: folder.into(), unused: unused.into(), _lock: lock };
        writer.delete_unused_files()?;
        Ok(writer)
    }

    /// The writer's own connection to the catalogue.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// The database's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The segments as of the last commit.
    pub fn segments(&self) -> Result<SegmentSet> {
        SegmentSet::open(&self.folder, &self.catalogue)
    }

    /// An entry that has never been committed.
    pub fn new_entry(&self) -> u64 {
        self.take_number(|unused| unused.entry += 1).entry
    }

    /// A free row for a file.
    pub fn new_file_id(&self) -> i64 {
        self.take_number(|unused| unused.file += 1).file
    }

    /// A free row for a folder.
    pub fn new_folder_id(&self) -> i64 {
        self.take_number(|unused| unused.folder += 1).folder
    }

    /// Makes the changes and the records visible together.
    pub fn commit(
        &self,
        mut changes: Vec<Change>,
        records: Vec<(u64, RecordRef<'_>)>,
    ) -> Result<()> {
        changes.extend(self.write_segment(records)?);
        self.apply(&changes)
    }

    /// Merges segments if there are more than `tolerated`, or if one is largely dead.
    pub fn tidy(&self, tolerated: usize) -> Result<()> {
        loop {
            let set = self.segments()?;
            let weigh = |segment: &Segment| {
                segment.slots().iter().fold(Weight::default(), |sum, slot| {
                    let ticks = u64::from(slot.ticks).max(MIN_TRACK_TICKS);
                    let live = if set.is_dead(slot.entry) { 0 } else { ticks };
                    Weight { live: sum.live + live, all: sum.all + ticks }
                })
            };
            let weights: Vec<Weight> = set.segments.iter().map(weigh).collect();
            let chosen = choose_merge(&weights, tolerated);
            if chosen.is_empty() {
                return Ok(());
            }
            let segments = Vec::from_iter(chosen.into_iter().map(|number| &set.segments[number]));
            self.rewrite(&segments, |entry| set.is_dead(entry))?;
        }
    }

    /// Rewrites the damaged segments from their intact records, and drops those that cannot be
    /// opened. Returns the entries whose analyses are lost, and marks their files to be read again.
    pub fn salvage(&self, control: &Control) -> Result<Vec<u64>> {
        let entries: HashSet<u64> = self.catalogue.entries()?.into_iter().collect();
        let mut lost = entries.clone();
        let mut changes = Vec::new();
        for name in self.catalogue.manifest()?.segments {
            control.check()?;
            match Segment::open(&self.folder, name) {
                Ok(segment) => {
                    for (index, slot) in segment.slots().iter().enumerate() {
                        if segment.record(index).is_ok() {
                            lost.remove(&slot.entry);
                        }
                    }
                    if segment.verify().is_err() {
                        self.rewrite(&[&segment], |entry| !entries.contains(&entry))?;
                    }
                }
                Err(Error::Damaged { .. }) => changes.push(Change::DropSegment(name.id)),
                Err(error) => return Err(error),
            }
        }
        changes.extend(lost.iter().copied().map(Change::Reread));
        self.apply(&changes)?;
        Ok(lost.into_iter().collect())
    }

    /// Advances one of the unused numbers, and returns them as they were.
    fn take_number(&self, advance: impl FnOnce(&mut UnusedNumbers)) -> UnusedNumbers {
        let mut unused = self.unused.get();
        advance(&mut unused);
        self.unused.replace(unused)
    }

    /// Writes and syncs a segment, and returns the change that puts it to use.
    fn write_segment(&self, mut records: Vec<(u64, RecordRef<'_>)>) -> Result<Option<Change>> {
        if records.is_empty() {
            return Ok(None);
        }
        self.catalogue.verify()?;
        // Segments beside a catalogue without any commit would look as if theirs was lost.
        if self.catalogue.generation()? == 0 {
            self.catalogue.apply(&[])?;
        }
        records.sort_unstable_by_key(|(entry, _)| *entry);
        let (entries, records): (Vec<_>, Vec<_>) = records.into_iter().unzip();
        let id = self.take_number(|unused| unused.segment += 1).segment;
        let path = segment::path_of(&self.folder, id);
        let checksum = segment::write_segment(&path, &entries, &records).map_err(|error| {
            // On a full disk, give the space back at once.
            delete_segment(&path);
            Error::at(&path)(error)
        })?;
        #[cfg(unix)]
        {
            let folder = segment::folder_of(&self.folder);
            File::open(&folder).and_then(|folder| folder.sync_all()).map_err(Error::at(&folder))?;
        }
        Ok(Some(Change::AddSegment(SegmentName { id, checksum: Some(checksum) })))
    }

    fn apply(&self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        self.catalogue.verify()?;
        self.catalogue.apply(changes)?;
        if changes.iter().any(|change| matches!(change, Change::DropSegment(_))) {
            self.delete_unused_files()?;
        }
        Ok(())
    }

    /// Replaces segments by one that has their live, intact records. The files of damaged records
    /// are marked to be read again.
    fn rewrite(&self, segments: &[&Segment], is_dead: impl Fn(u64) -> bool) -> Result<()> {
        let mut changes = Vec::new();
        let mut records = Vec::new();
        for segment in segments {
            changes.push(Change::DropSegment(segment.id));
            for (slot, entry) in segment.slots().iter().map(|slot| slot.entry).enumerate() {
                match (!is_dead(entry)).then(|| segment.record(slot)) {
                    None => changes.push(Change::Purge(entry)),
                    Some(Ok(record)) => records.push((entry, record)),
                    Some(Err(_)) => changes.push(Change::Reread(entry)),
                }
            }
        }
        changes.extend(self.write_segment(records)?);
        segments.iter().try_for_each(|segment| segment.verify_mapping())?;
        self.apply(&changes)
    }

    fn delete_unused_files(&self) -> Result<()> {
        let folder = segment::folder_of(&self.folder);
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        let mut unused: HashSet<u64> = segment::files_in(&self.folder)?.into_iter().collect();
        let used = self.catalogue.manifest()?.segments;
        // If one is missing, the catalogue may be an old copy, and the right one needs the others.
        if used.iter().all(|name| unused.remove(&name.id)) {
            self.catalogue.verify()?;
            unused.into_iter().for_each(|id| delete_segment(&segment::path_of(&self.folder, id)));
        }
        Ok(())
    }
}

/// Some systems keep a file that a reader has mapped. A later writer then deletes it.
fn delete_segment(path: &Path) {
    if let Err(error) = fs::remove_file(path) {
        tracing::debug!(%error, path = %path.display(), "cannot delete an unused segment yet");
    }
}

#[derive(Clone, Copy, Default)]
struct Weight {
    live: u64,
    all: u64,
}

/// The segments to merge next. Each is merged only with at least half its own weight, so a track
/// is rewritten a logarithmic number of times.
fn choose_merge(weights: &[Weight], tolerated: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.retain(|number| weights[*number].live <= FULL_SEGMENT_TICKS);
    order.sort_by_key(|number| weights[*number].live);
    let (mut lighter, mut count) = (0, 0);
    for (place, live) in order.iter().map(|number| weights[*number].live).enumerate() {
        if lighter + live > MAX_SEGMENT_TICKS {
            break;
        }
        if live <= SMALL_SEGMENT_TICKS.max(2 * lighter) {
            count = place + 1;
        }
        lighter += live;
    }
    if count > 1 && order.len() > tolerated {
        return order[..count].to_vec();
    }
    weights.iter().position(|weight| weight.live * 5 < weight.all * 4).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_albums_keeps_few_segments_and_rewrites_each_track_few_times() {
        let (mut weights, mut written, albums) = (Vec::<Weight>::new(), 0, 7000);
        for _ in 0..albums {
            weights.push(Weight { live: HOUR_TICKS, all: HOUR_TICKS });
            while let chosen @ [_, ..] = &mut choose_merge(&weights, 1)[..] {
                chosen.sort_unstable();
                let live = chosen.iter().rev().map(|number| weights.remove(*number).live).sum();
                weights.push(Weight { live, all: live });
                written += live;
            }
            assert!(weights.len() <= 11 && weights.iter().all(|w| w.all <= MAX_SEGMENT_TICKS));
        }
        assert!(written < 16 * albums * HOUR_TICKS, "{}", written / albums / HOUR_TICKS);
    }
}
