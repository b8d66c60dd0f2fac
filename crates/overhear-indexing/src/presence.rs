//! Where a known file is now: present, deleted, or away with its drive. In doubt, it is away.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use overhear_store::catalogue::{
    Catalogue, FileQuery, FolderKind, KnownFile, KnownFolder, KnownPath, PathState,
};
use overhear_store::{FileKey, Identity, Stamp, Track, paths};
use serde::Serialize;

use crate::Result;

/// How many files are looked for to recognise a drive that has no lasting identity. It is the same
/// drive if at least half of them are there.
const SAMPLED_FILES: u32 = 16;

/// Why the files in a folder cannot be reached. Each message continues a sentence that starts
/// with the folder's name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    thiserror::Error,
    utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum AbsenceCause {
    /// Nothing is at its path.
    #[error("is missing")]
    Missing,
    /// It is empty, as a mount point is without its drive.
    #[error("is empty")]
    Empty,
    /// Another drive or folder is at its path.
    #[error("holds another drive or folder now")]
    Replaced,
    /// The system refuses to read it.
    #[error("cannot be read")]
    Unreadable,
}

/// The folder behind which a file is out of reach.
#[derive(Clone, Debug)]
pub(crate) struct Absence {
    pub folder: PathBuf,
    pub cause: AbsenceCause,
    pub extent: Extent,
}

/// How much is out of reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// A drive that was mounted at the folder.
    Drive,
    /// A whole known folder, which is how a drive that holds it looks when it is away.
    Root,
    /// Something less, or it is not clear.
    Unclear,
}

/// Where a folder is now.
#[derive(Clone, Debug)]
pub(crate) enum Standing {
    Here,
    Deleted,
    Away(Absence),
}

/// What is at one of a file's paths now.
#[derive(Clone, Debug)]
pub(crate) enum Finding {
    /// The file, with this stamp.
    Present(Stamp),
    /// A file that may be a new version of it.
    Changed,
    Deleted,
    /// It was offline in a database of format 1, which did not record why.
    LongMissing,
    Away(Absence),
}

/// Looks at the file system for known files. It remembers each folder, so use it for one job only.
pub struct Presence<'a> {
    catalogue: &'a Catalogue,
    folders: RefCell<HashMap<i64, Standing>>,
}

impl<'a> Presence<'a> {
    /// For the files of this catalogue.
    pub fn new(catalogue: &'a Catalogue) -> Self {
        Self { catalogue, folders: RefCell::default() }
    }

    /// Brings a track's `path`, `offline`, `linked` and `touched` up to date, or gives `None` if its file has
    /// been deleted. Paths under `cached_in` count even if they are not in the library.
    pub fn refresh(&self, track: &Track, cached_in: &[PathBuf]) -> Result<Option<Track>> {
        let Some(file) = self.catalogue.files(FileQuery::Id(track.file))?.pop() else {
            return Ok(None);
        };
        let mut options = Vec::new();
        for known in &file.paths {
            let is_cached = known.state == PathState::Cached
                && cached_in.iter().any(|folder| known.is_under(folder));
            if known.state.is_listed() || is_cached {
                let (offline, touched) = match self.of_path(&file, known)? {
                    Finding::Present(now) => (false, !file.stamp.is_untouched(now)),
                    Finding::Changed => (false, true),
                    Finding::Away(_) | Finding::LongMissing => (true, false),
                    Finding::Deleted => continue,
                };
                let (path, linked) = (known.path.clone(), !offline && is_link(&known.path));
                options.push(Track { path, offline, linked, touched, ..track.clone() });
            }
        }
        Ok(options.into_iter().min_by_key(|option| (option.offline, option.linked)))
    }

    /// Whether the file is at none of its paths, and not because it is away.
    pub(crate) fn is_deleted(&self, file: &KnownFile) -> Result<bool> {
        for known in &file.paths {
            if !matches!(self.of_path(file, known)?, Finding::Deleted) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn of_path(&self, file: &KnownFile, known: &KnownPath) -> Result<Finding> {
        if known.state >= PathState::Deleted {
            return Ok(Finding::Deleted);
        }
        let metadata = known.path.metadata();
        let now = metadata.as_ref().ok().filter(|found| found.is_file()).map(Stamp::of);
        let itself = now.filter(|now| file.stamp.is_same_file(*now) || file.stamp.resembles(*now));
        if let Some(now) = itself.filter(|_| known.state != PathState::Away) {
            return Ok(Finding::Present(now));
        }
        if let Standing::Away(absence) = self.of_folder(known.folder)? {
            return Ok(Finding::Away(absence));
        }
        let away = |folder: Option<&Path>, cause| {
            let folder = folder.unwrap_or(&known.path).into();
            Finding::Away(Absence { folder, cause, extent: Extent::Unclear })
        };
        Ok(match (itself, now, metadata) {
            (Some(now), ..) => Finding::Present(now),
            (_, Some(_), _) => Finding::Changed,
            (.., Err(error)) if !is_missing(&error) => {
                away(known.path.parent(), AbsenceCause::Unreadable)
            }
            _ if known.state == PathState::Away && file.stamp.identity.is_none() => {
                Finding::LongMissing
            }
            _ if known.path.is_symlink() => match paths::resolve(&known.path).parent() {
                Some(holder) if is_gone(holder) => away(Some(holder), AbsenceCause::Missing),
                _ => Finding::Deleted,
            },
            _ => Finding::Deleted,
        })
    }

    pub(crate) fn of_folder(&self, id: i64) -> Result<Standing> {
        if let Some(standing) = self.folders.borrow().get(&id) {
            return Ok(standing.clone());
        }
        // A reader may ask just after a writer has forgotten the folder and its files.
        let Some(folder) = self.catalogue.folder(id)? else { return Ok(Standing::Deleted) };
        let standing = match folder.parent.map(|parent| self.of_folder(parent)).transpose()? {
            Some(Standing::Away(absence)) => Standing::Away(absence),
            _ => self.look_at(&folder)?,
        };
        self.folders.borrow_mut().insert(id, standing.clone());
        Ok(standing)
    }

    fn look_at(&self, folder: &KnownFolder) -> Result<Standing> {
        let KnownFolder { path, kind, identity, .. } = folder;
        let away = |cause, extent| Standing::Away(Absence { folder: path.clone(), cause, extent });
        let extent = match (kind, folder.parent) {
            (FolderKind::Mount, _) => Extent::Drive,
            (_, None) => Extent::Root,
            _ => Extent::Unclear,
        };
        let metadata = match path.metadata() {
            Ok(metadata) if metadata.is_dir() => metadata,
            Err(error) if !is_missing(&error) => {
                return Ok(away(AbsenceCause::Unreadable, Extent::Unclear));
            }
            _ if extent != Extent::Unclear || identity.is_none() || path.is_symlink() => {
                return Ok(away(AbsenceCause::Missing, extent));
            }
            _ => return Ok(Standing::Deleted),
        };
        let (identity_now, kind_now) = (Identity::of(&metadata), kind_of(path, &metadata));
        let is_same = (*identity, *kind) == (Some(identity_now), kind_now);
        let is_plain = (*kind, kind_now) == (FolderKind::Plain, FolderKind::Plain);
        let may_be_a_drive = !is_plain || folder.parent.is_none();
        if is_same && !may_be_a_drive {
            return Ok(Standing::Here);
        }
        match path.read_dir().map(|mut entries| entries.next().is_none()) {
            Err(_) => return Ok(away(AbsenceCause::Unreadable, Extent::Unclear)),
            // The very same folder is empty because its files were taken out.
            Ok(true) if is_same => return Ok(away(AbsenceCause::Empty, Extent::Unclear)),
            Ok(true) => return Ok(away(AbsenceCause::Empty, extent)),
            Ok(false) => {}
        }
        // The top folders of two drives often have one inode number, so that alone proves nothing.
        let is_recognised = match (identity.and_then(|known| known.born_ns), identity_now.born_ns) {
            _ if !may_be_a_drive => true,
            (Some(_), Some(_)) if *identity == Some(identity_now) => true,
            (Some(born), Some(born_now)) if born != born_now => false,
            _ => (is_same && is_plain) || self.holds_its_files(folder)?,
        };
        Ok(if is_recognised {
            Standing::Here
        } else {
            away(AbsenceCause::Replaced, Extent::Unclear)
        })
    }

    fn holds_its_files(&self, folder: &KnownFolder) -> Result<bool> {
        let query = FileQuery::Sample { folder: folder.id, limit: SAMPLED_FILES };
        let sample = self.catalogue.files(query)?;
        let is_there = |file: &&KnownFile| {
            let inside = file.paths.iter().filter(|known| known.path.starts_with(&folder.path));
            let mut found = inside.filter_map(|known| known.path.metadata().ok());
            found.any(|metadata| file.stamp.resembles(Stamp::of(&metadata)))
        };
        Ok(2 * sample.iter().filter(is_there).count() >= sample.len())
    }
}

/// Whether a known or shared path is missing, or is an empty folder.
pub fn is_gone(path: &Path) -> bool {
    !path.is_file() && path.read_dir().map_or(true, |mut entries| entries.next().is_none())
}

/// How the folder at `path`, which has this metadata, is attached to its parent.
pub(crate) fn kind_of(path: &Path, metadata: &Metadata) -> FolderKind {
    let device = |metadata: &Metadata| FileKey::of(metadata).map(|key| key.device);
    let parent = path.parent().and_then(|parent| parent.metadata().ok());
    if path.is_symlink() {
        FolderKind::Link
    } else if parent.is_some_and(|parent| device(&parent) != device(metadata)) {
        FolderKind::Mount
    } else {
        FolderKind::Plain
    }
}

pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether `path` is a symbolic link, or one of several hard links.
fn is_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&metadata) > 1 {
            return true;
        }
        metadata.is_symlink()
    })
}
