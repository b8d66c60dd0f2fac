//! Sorts more postings than should be in memory at once, by way of a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// A bucket goes to the file when it holds this many items. Small segments never need the file.
const RUN_ITEMS: usize = if cfg!(test) { 64 } else { 1 << 17 };

/// Items that are dealt into buckets, and then taken a bucket at a time.
pub struct Buckets<'a, T> {
    /// Where the file goes: beside the segment, since the system's own folder may be memory.
    folder: &'a Path,
    file: Option<File>,
    written_bytes: u64,
    /// For each bucket, where its runs start in the file, and its latest items.
    buckets: Vec<(Vec<u64>, Vec<T>)>,
}

impl<'a, T: Pod> Buckets<'a, T> {
    pub fn new(count: usize, folder: &'a Path) -> Self {
        Self { folder, file: None, written_bytes: 0, buckets: vec![Default::default(); count] }
    }

    #[inline]
    pub fn push(&mut self, bucket: usize, item: T) {
        self.buckets[bucket].1.push(item);
    }

    /// Moves the full runs to the file.
    pub fn spill(&mut self) -> io::Result<()> {
        for (runs, items) in &mut self.buckets {
            while let Some(rest) = items.len().checked_sub(RUN_ITEMS) {
                let file = match &mut self.file {
                    Some(file) => file,
                    none => none.insert(tempfile::tempfile_in(self.folder)?),
                };
                file.write_all(cast_slice(&items[rest..]))?;
                runs.push(self.written_bytes);
                self.written_bytes += (RUN_ITEMS * size_of::<T>()) as u64;
                items.truncate(rest);
            }
        }
        Ok(())
    }

    /// Gives a bucket's items to `visit`, in no order. Nothing may be spilled after this.
    pub fn drain(&mut self, bucket: usize, mut visit: impl FnMut(&[T])) -> io::Result<()> {
        let (runs, mut items) = std::mem::take(&mut self.buckets[bucket]);
        visit(&items);
        for start in runs {
            let file = self.file.as_mut().expect("a run has been written");
            items.resize(RUN_ITEMS, T::zeroed());
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(cast_slice_mut(&mut items))?;
            visit(&items);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_comes_back_in_its_bucket() {
        let folder = tempfile::tempdir().unwrap();
        let mut buckets = Buckets::new(7, folder.path());
        let bucket_of = |item: &u32| (item * item % 7) as usize;
        for item in 0..5000 {
            buckets.push(bucket_of(&item), item);
            if item % 700 == 0 {
                buckets.spill().unwrap();
            }
        }
        assert!(buckets.written_bytes > 0);
        for bucket in 0..7 {
            let mut items = Vec::new();
            buckets.drain(bucket, |run| items.extend_from_slice(run)).unwrap();
            items.sort_unstable();
            assert_eq!(items, Vec::from_iter((0..5000).filter(|item| bucket_of(item) == bucket)));
        }
    }
}
