//! Caches a large table's parsed rows and its index on disk, so that later runs start at once.
//!
//! A cache file ends in a stamp that identifies the version of the table that it came from. The
//! file is never changed, only replaced whole. After any failure here, the table is simply parsed
//! or indexed again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use overhear_lsh::CodeIndex;
use tempfile::NamedTempFile;

use super::labels::{Labels, Scaling};

/// A smaller table is not cached, since it is parsed in a few milliseconds.
const MIN_CACHED_BYTES: u64 = 1 << 20;
const STAMP_BYTES: usize = blake3::OUT_LEN;

/// The cache files of one table.
pub struct Cache {
    /// The files' path without an extension. It follows from the table's path, so a new version of
    /// a table replaces the old one's files.
    stem: PathBuf,
    stamp: blake3::Hash,
}

impl Cache {
    /// Returns `None` if the table is too small to cache, or its version cannot be told.
    pub fn new(folder: &Path, path: &Path, file: &File, scaling: Scaling) -> Option<Self> {
        let metadata =
            file.metadata().ok().filter(|metadata| metadata.len() >= MIN_CACHED_BYTES)?;
        // Copying a file can set its modification time back, but not its change time.
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = ();
        let version =
            (env!("CARGO_PKG_VERSION"), metadata.len(), metadata.modified().ok()?, changed);
        let name = blake3::hash(format!("{:?}", (path.canonicalize().ok()?, scaling)).as_bytes());
        let stamp = blake3::hash(format!("{version:?}").as_bytes());
        Some(Self { stem: folder.join(&name.to_hex()[..24]), stamp })
    }

    /// Returns the cached labels, and a memory map that starts with the rows.
    pub fn table(&self) -> Option<(Labels, Mmap)> {
        let map = self.map("rows")?;
        let (content, size) = map[..map.len() - STAMP_BYTES].split_last_chunk()?;
        let (rows, labels) = content.split_at_checked(usize::from_le_bytes(*size))?;
        let labels: Labels = postcard::from_bytes(labels)
            .inspect_err(|error| tracing::warn!(%error, "cannot use the table's cached rows"))
            .ok()?;
        let whole = !rows.is_empty() && rows.len() == 4 * labels.ids.len() * labels.columns.len();
        whole.then_some((labels, map))
    }

    pub fn store_table(&self, labels: &Labels, values: &[f32]) {
        let rows: &[u8] = bytemuck::cast_slice(values);
        let stored = postcard::to_stdvec(labels)
            .map_err(io::Error::other)
            .and_then(|labels| self.write("rows", &[rows, &labels, &rows.len().to_le_bytes()]));
        if let Err(error) = stored {
            tracing::warn!(cache = %self.stem.display(), %error, "cannot cache the table's rows");
        }
    }

    pub fn index(&self) -> Option<CodeIndex> {
        let map = self.map("codes")?;
        CodeIndex::load(&map[..map.len() - STAMP_BYTES])
            .inspect_err(|error| tracing::warn!(%error, "cannot use the table's cached index"))
            .ok()
    }

    pub fn store_index(&self, index: &CodeIndex) {
        if let Err(error) = self.write("codes", &[index.as_bytes()]) {
            tracing::warn!(cache = %self.stem.display(), %error, "cannot cache the table's index");
        }
    }

    /// Maps a cache file, if it exists and was made from this version of the table.
    #[expect(unsafe_code, reason = "mapping a file cannot be safe")]
    fn map(&self, extension: &str) -> Option<Mmap> {
        let path = self.stem.with_extension(extension);
        let log = |error: &io::Error| tracing::debug!(path = %path.display(), %error, "no cache");
        let file = File::open(&path).inspect_err(log).ok()?;
        // SAFETY: cache files are only ever replaced by renaming, so a mapped one does not change.
        let map = unsafe { Mmap::map(&file) }.inspect_err(log).ok()?;
        map.ends_with(self.stamp.as_bytes()).then_some(map)
    }

    fn write(&self, extension: &str, parts: &[&[u8]]) -> io::Result<()> {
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
