//! The one writer of a database: commits and merges.
//!
//! A segment is written and synced first, and becomes visible with one catalogue transaction. A
//! crash before that leaves only a file that the next writer deletes.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use overhear_analysis::peaks::TICKS_PER_SECOND;

use crate::catalogue::{Catalogue, Change};
use crate::segment::{self, RecordRef, Segment};
use crate::{Error, Result, SegmentSet};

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
    /// The writer's own connection.
    pub catalogue: Catalogue,
    folder: PathBuf,
    next_entry: u64,
    next_segment: u64,
    _lock: File,
}

impl Writer {
    /// Waits for any other writer, and calls `on_wait` first if there is one.
    pub fn lock(folder: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        let path = folder.join("writer.lock");
        let lock = File::create(&path).map_err(Error::at(&path))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                on_wait();
                lock.lock().map_err(Error::at(&path))?;
            }
            Err(TryLockError::Error(error)) => return Err(Error::at(&path)(error)),
        }
        let catalogue = Catalogue::open(folder)?;
        let (next_entry, next_segment) = catalogue.unused_numbers()?;
        let writer =
            Self { catalogue, folder: folder.into(), next_entry, next_segment, _lock: lock };
        writer.delete_unused_files()?;
        Ok(writer)
    }

    /// An entry that has never been committed.
    pub fn new_entry(&mut self) -> u64 {
        self.next_entry += 1;
        self.next_entry - 1
    }

    /// Makes the changes and the records visible together.
    pub fn commit(
        &mut self,
        mut changes: Vec<Change>,
        mut records: Vec<(u64, RecordRef<'_>)>,
    ) -> Result<()> {
        if !records.is_empty() {
            records.sort_unstable_by_key(|(entry, _)| *entry);
            let (entries, records): (Vec<_>, Vec<_>) = records.into_iter().unzip();
            let (id, folder) = (self.next_segment, segment::segments_folder(&self.folder));
            self.next_segment += 1;
            let path = segment::segment_path(&self.folder, id);
            if let Err(error) = segment::write_segment(&path, &entries, &records) {
                // On a full disk, give the space back at once. Failing that, the next writer does.
                fs::remove_file(&path).ok();
                return Err(Error::at(&path)(error));
            }
            #[cfg(unix)]
            File::open(&folder).and_then(|folder| folder.sync_all()).map_err(Error::at(&folder))?;
            changes.push(Change::AddSegment { id });
        }
        self.catalogue.apply(&changes)?;
        if changes.iter().any(|change| matches!(change, Change::DropSegment { .. })) {
            self.delete_unused_files()?;
        }
        Ok(())
    }

    /// Merges segments if there are more than `tolerated`, or if one is largely dead.
    pub fn tidy(&mut self, tolerated: usize) -> Result<()> {
        loop {
            let snapshot = SegmentSet::open(&self.folder, &self.catalogue)?;
            let weigh = |segment: &Segment| {
                segment.slots().iter().fold(Weight::default(), |sum, slot| {
                    let ticks = u64::from(slot.ticks).max(MIN_TRACK_TICKS);
                    let live = if snapshot.is_dead(slot.entry) { 0 } else { ticks };
                    Weight { live: sum.live + live, all: sum.all + ticks }
                })
            };
            let weights: Vec<Weight> = snapshot.segments.iter().map(weigh).collect();
            let chosen = choose_merge(&weights, tolerated);
            if chosen.is_empty() {
                return Ok(());
            }
            let segments = chosen.into_iter().map(|number| &snapshot.segments[number]);
            self.rewrite(segments, |entry| snapshot.is_dead(entry))?;
        }
    }

    /// Replaces segments by one that has their live, intact records. The files of damaged records
    /// are marked to be read again.
    pub fn rewrite<'a>(
        &mut self,
        segments: impl IntoIterator<Item = &'a Segment>,
        is_dead: impl Fn(u64) -> bool,
    ) -> Result<()> {
        let (mut changes, mut records) = (Vec::new(), Vec::new());
        for segment in segments {
            changes.push(Change::DropSegment { id: segment.id });
            for (slot, entry) in segment.slots().iter().map(|slot| slot.entry).enumerate() {
                match (!is_dead(entry)).then(|| segment.record(slot)) {
                    None => changes.push(Change::Purge { entry }),
                    Some(Ok(record)) => records.push((entry, record)),
                    Some(Err(_)) => changes.push(Change::Reread { entry }),
                }
            }
        }
        self.commit(changes, records)
    }

    fn delete_unused_files(&self) -> Result<()> {
        let folder = segment::segments_folder(&self.folder);
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        let used = self.catalogue.manifest()?.segments;
        let used: Vec<PathBuf> =
            used.iter().map(|id| segment::segment_path(&self.folder, *id)).collect();
        for file in
            fs::read_dir(&folder).map_err(Error::at(&folder))?.flatten().map(|file| file.path())
        {
            if file.extension().is_some_and(|extension| extension == "seg") && !used.contains(&file)
            {
                // Some systems keep a file that a reader has mapped. A later writer deletes it.
                fs::remove_file(file).ok();
            }
        }
        Ok(())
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
