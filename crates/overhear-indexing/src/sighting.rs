//! Turns the paths that a walk found into files, each with all its paths.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use overhear_store::catalogue::{Change, KnownFolder, KnownPath, PathState};
use overhear_store::{FileKey, Identity, Stamp, Writer, nanoseconds};

use crate::presence::{Presence, Standing, kind_of};
use crate::walk::Visited;
use crate::{Result, Rules};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// How long the analyses of a deleted or cached file are kept.
const KEPT_DAYS: u32 = 30;

/// When a path that is deleted or cached now is to be forgotten. It is the same all day, so that
/// repeating a search does not rewrite the catalogue.
pub fn expiry_ns() -> i64 {
    let day_ns = DAY.as_nanos() as i64;
    (nanoseconds(SystemTime::now() + DAY * KEPT_DAYS) / day_ns + 1) * day_ns
}

/// A file as a walk found it.
#[derive(Clone, Debug, Default)]
pub struct Sighting {
    /// At least one, as they are to be stored. One without links comes first, if there is any.
    pub paths: Vec<KnownPath>,
    pub stamp: Stamp,
    pub key: Option<FileKey>,
}

impl Sighting {
    /// The path to read it by and to report it under.
    pub fn path(&self) -> &Path {
        &self.paths[0].path
    }

    pub fn has_path(&self, path: &Path) -> bool {
        self.paths.iter().any(|own| own.path == path)
    }

    /// Whether it was found in the library, and not only for the cache.
    pub fn is_listed(&self) -> bool {
        self.paths.iter().any(|own| own.state.is_listed())
    }
}

/// Gives each path the row of its folder, and makes the rows that are missing.
pub struct FolderRows<'a> {
    writer: &'a Writer,
    presence: &'a Presence<'a>,
    ids: HashMap<PathBuf, i64>,
    pub changes: Vec<Change>,
}

impl<'a> FolderRows<'a> {
    pub fn new(writer: &'a Writer, presence: &'a Presence<'a>) -> Self {
        Self { writer, presence, ids: HashMap::new(), changes: Vec::new() }
    }

    /// Joins the paths that lead to one file.
    pub fn sightings(
        &mut self,
        rules: &Rules,
        found: Vec<(Visited, Stamp, Option<FileKey>)>,
    ) -> Result<Vec<Sighting>> {
        let mut sightings: Vec<Sighting> = Vec::with_capacity(found.len());
        let mut by_key = HashMap::new();
        for (visited, stamp, key) in found {
            let path = self.known_path(rules, visited)?;
            // Some network drives give one number to several files, so the stamps must agree too.
            let full_key = key.map(|key| (key, stamp.bytes, stamp.modified_ns, stamp.changed_ns));
            match full_key.map(|key| *by_key.entry(key).or_insert(sightings.len())) {
                Some(index) if index < sightings.len() => {
                    let paths = &mut sightings[index].paths;
                    let is_better = path.real.is_none() && paths[0].real.is_some();
                    paths.insert(if is_better { 0 } else { paths.len() }, path);
                }
                _ => sightings.push(Sighting { paths: vec![path], stamp, key }),
            }
        }
        Ok(sightings)
    }

    /// The row for a path at which a file is now.
    pub fn known_path(&mut self, rules: &Rules, visited: Visited) -> Result<KnownPath> {
        let Visited { path, real, start } = visited;
        let folder = self.id_of(path.parent().unwrap_or(&path), &start)?;
        let (state, expires_ns) = match rules.is_root(&start) {
            true => (PathState::Present, None),
            false => (PathState::Cached, Some(expiry_ns())),
        };
        Ok(KnownPath { path, real, folder, state, expires_ns })
    }

    /// The row of the folder that is at `path` now, in a walk from `start`.
    pub fn id_of(&mut self, path: &Path, start: &Path) -> Result<i64> {
        if let Some(id) = self.ids.get(path) {
            return Ok(*id);
        }
        let parent = path.parent().filter(|parent| parent.starts_with(start));
        let parent = parent.map(|parent| self.id_of(parent, start)).transpose()?;
        let mut stored = None;
        for folder in self.writer.catalogue().folders_at(path)? {
            if stored.is_none() && matches!(self.presence.of_folder(folder.id)?, Standing::Here) {
                stored = Some(folder);
            }
        }
        // If it has gone since the walk, its files fail to be read, and that is reported.
        let metadata = path.metadata().ok();
        let folder = KnownFolder {
            id: stored.as_ref().map_or_else(|| self.writer.new_folder_id(), |folder| folder.id),
            parent,
            path: path.into(),
            kind: metadata.as_ref().map(|found| kind_of(path, found)).unwrap_or_default(),
            identity: metadata.as_ref().map(Identity::of),
        };
        let id = *self.ids.entry(path.into()).or_insert(folder.id);
        if stored.as_ref() != Some(&folder) {
            self.changes.push(Change::PutFolder(folder));
        }
        Ok(id)
    }
}
