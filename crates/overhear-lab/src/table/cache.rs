//! Keeps a large table's parsed rows, and its index, between runs.
//!
//! A cache file is its content, then a stamp of the table that it came from. It is replaced whole
//! and never changed. Whatever goes wrong here only means parsing or building again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use overhear_lsh::CodeIndex;
use tempfile::NamedTempFile;

use super::{Labels, Scaling};

/// A smaller table is parsed in a few milliseconds.
const LEAST_BYTES: u64 = 1 << 20;
const STAMP_BYTES: usize = blake3::OUT_LEN;

pub struct Cache {
    /// Named after the table's path, so that a new version of a table replaces the old one.
    stem: PathBuf,
    stamp: blake3::Hash,
}

impl Cache {
    pub fn new(folder: &Path, path: &Path, file: &File, scaling: Scaling) -> Option<Self> {
        let facts = file.metadata().ok().filter(|facts| facts.len() >= LEAST_BYTES)?;
        // Unlike the time of modification, this cannot be set back by a copy.
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (facts.ctime(), facts.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = ();
        let version = (env!("CARGO_PKG_VERSION"), facts.len(), facts.modified().ok()?, changed);
        let name = blake3::hash(format!("{:?}", (path.canonicalize().ok()?, scaling)).as_bytes());
        let stamp = blake3::hash(format!("{version:?}").as_bytes());
        Some(Self { stem: folder.join(&name.to_hex()[..24]), stamp })
    }

    /// The labels, and a map that starts with the rows.
    pub fn table(&self) -> Option<(Labels, Mmap)> {
        let map = self.map("rows")?;
        let (content, size) = map[..map.len() - STAMP_BYTES].split_last_chunk()?;
        let (rows, labels) = content.split_at_checked(usize::from_le_bytes(*size))?;
        let labels: Labels = postcard::from_bytes(labels).ok()?;
        let whole = !rows.is_empty() && rows.len() == 4 * labels.ids.len() * labels.columns.len();
        whole.then_some((labels, map))
    }

    pub fn keep_table(&self, labels: &Labels, values: &[f32]) {
        let rows: &[u8] = bytemuck::cast_slice(values);
        if let Ok(labels) = postcard::to_stdvec(labels) {
            self.keep("rows", &[rows, &labels, &rows.len().to_le_bytes()]).ok();
        }
    }

    pub fn index(&self) -> Option<CodeIndex> {
        let map = self.map("codes")?;
        CodeIndex::load(&map[..map.len() - STAMP_BYTES]).ok()
    }

    pub fn keep_index(&self, index: &CodeIndex) {
        self.keep("codes", &[index.as_bytes()]).ok();
    }

    #[expect(unsafe_code, reason = "mapping a file cannot be safe")]
    fn map(&self, extension: &str) -> Option<Mmap> {
        let file = File::open(self.stem.with_extension(extension)).ok()?;
        // SAFETY: cache files are only ever replaced by renaming, so a mapped one does not change.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        map.ends_with(self.stamp.as_bytes()).then_some(map)
    }

    fn keep(&self, extension: &str, parts: &[&[u8]]) -> io::Result<()> {
        let folder = self.stem.parent().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.write_all(self.stamp.as_bytes())?;
        file.as_file().sync_data()?;
        file.persist(self.stem.with_extension(extension))?;
        Ok(())
    }
}
