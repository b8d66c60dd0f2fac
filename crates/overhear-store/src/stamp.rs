//! What the file system says of a file without reading it: which file it is, and whether it changed.

use std::fs::Metadata;
use std::time::{SystemTime, UNIX_EPOCH};

/// Nanoseconds since 1970. Earlier times are 0.
pub fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// Tells one file from all others that exist at the same moment. It is never stored, because
/// device numbers change from one mount to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileKey {
    /// The file system.
    pub device: u64,
    /// The file's number on it.
    pub inode: u64,
}

impl FileKey {
    /// `None` where the system gives no such numbers.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino() != 0).then(|| Self { device: metadata.dev(), inode: metadata.ino() })
        }
        #[cfg(not(unix))]
        {
            let _ = metadata;
            None
        }
    }
}

/// Recognises a file or folder at a later time, also under another name. Inode numbers are used
/// again after a deletion and on other drives, so the time of creation is part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    /// The inode number, which does not last on FAT or on some network drives.
    pub inode: i64,
    /// The time of creation, where the file system keeps one.
    pub born_ns: Option<i64>,
}

impl Identity {
    /// From what the file system says.
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: FileKey::of(metadata).map_or(0, |key| key.inode.cast_signed()),
            born_ns: metadata.created().ok().map(nanoseconds).filter(|born| *born != 0),
        }
    }
}

/// A file's size, times and identity at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// Its size.
    pub bytes: u64,
    /// Its modification time, which programs can set.
    pub modified_ns: i64,
    /// The time of the last change to its content or attributes (`ctime`), which they cannot.
    /// Without an identity, it is only a time by which the file had been read.
    pub changed_ns: i64,
    /// `None` if the file has not been seen since its database had format 1.
    pub identity: Option<Identity>,
}

impl Stamp {
    /// From what the file system says.
    pub fn of(metadata: &Metadata) -> Self {
        let modified_ns = metadata.modified().map_or(0, nanoseconds);
        #[cfg(unix)]
        let changed_ns = {
            use std::os::unix::fs::MetadataExt;
            metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed_ns = modified_ns;
        let identity = Some(Identity::of(metadata));
        Self { bytes: metadata.len(), modified_ns, changed_ns, identity }
    }

    /// Whether size and modification time agree, as they also do after a careful copy.
    pub fn resembles(self, now: Self) -> bool {
        (self.bytes, self.modified_ns) == (now.bytes, now.modified_ns)
    }

    /// Whether the content cannot have changed between this stamp and `now`.
    pub fn is_untouched(self, now: Self) -> bool {
        self.resembles(now)
            && match self.identity {
                Some(_) => now.changed_ns == self.changed_ns,
                None => now.changed_ns <= self.changed_ns,
            }
    }

    /// Whether `now` is of the very same file, whatever its name and content have become.
    pub fn is_same_file(self, now: Self) -> bool {
        self.identity == now.identity
            && self.identity.is_some_and(|identity| {
                (identity.inode != 0 && identity.born_ns.is_some()) || self.resembles(now)
            })
    }
}
