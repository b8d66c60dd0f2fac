//! Compares the folders with the catalogue, without reading any file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use overhear_audio::AudioError;

use super::walk::{Found, walk};
use super::{FileReport, FileStatus};
use crate::catalogue::{Catalogue, Change, KnownFile, NewFile, Stamp};
use crate::{Result, store};

/// A file that has to be read.
#[derive(Clone)]
pub struct Job {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub known: Option<KnownFile>,
}

#[derive(Default)]
pub struct Plan {
    /// The files that need no reading.
    pub settled: Vec<FileReport>,
    pub changes: Vec<Change>,
    pub jobs: Vec<Job>,
    /// The known files under the roots that were not found, by id.
    pub missing: BTreeMap<i64, KnownFile>,
    /// Indexed files, anywhere, that have left their path and may be one of the jobs: by size.
    pub gone: HashMap<u64, Vec<KnownFile>>,
}

impl Plan {
    pub fn new(catalogue: &Catalogue, roots: &[PathBuf], database: &Path) -> Result<Self> {
        let mut known: HashMap<OsString, KnownFile> = HashMap::new();
        for root in roots {
            let files = catalogue.files_under(root)?.into_iter();
            known.extend(files.map(|mut file| (std::mem::take(&mut file.path).into(), file)));
        }
        let (mut plan, mut unreachable) = (Self::default(), Vec::new());
        walk(roots, database, |Found { path, stamp }| match stamp {
            Ok(stamp) => plan.add(known.remove(path.as_os_str()), path, stamp),
            Err(cause) => unreachable.push((path, cause)),
        });
        for (path, cause) in unreachable {
            // What was indexed there is reported as offline instead.
            let was_indexed = catalogue.files_under(&path)?.iter().any(|file| file.hash.is_some());
            if was_indexed && matches!(cause, AudioError::Missing | AudioError::DanglingLink) {
                continue;
            }
            let reason = Some(cause.to_string());
            if !was_indexed && !matches!(cause, AudioError::Missing) {
                known.remove(path.as_os_str());
                let (path, stamp, reason) = (path.clone(), Stamp::default(), reason.clone());
                plan.changes.push(Change::Put(NewFile {
                    path,
                    stamp,
                    recipe: 0,
                    hash: None,
                    reason,
                    tracks: vec![],
                }));
            }
            plan.settled.push(FileReport::new(path, FileStatus::Refused, reason));
        }
        let missing = known
            .into_iter()
            .map(|(path, file)| (file.id, KnownFile { path: path.into(), ..file }));
        plan.missing = missing.collect();

        for bytes in plan.jobs.iter().map(|job| job.stamp.bytes).collect::<HashSet<_>>() {
            let mut files = catalogue.files_of_size(bytes)?;
            files.retain(|file| plan.missing.contains_key(&file.id) || !file.path.exists());
            plan.gone.extend((!files.is_empty()).then_some((bytes, files)));
        }
        Ok(plan)
    }

    fn add(&mut self, known: Option<KnownFile>, path: PathBuf, stamp: Stamp) {
        match known {
            Some(known) if known.stamp == stamp && known.recipe == store::recipe() => {
                if known.offline {
                    self.changes.push(Change::Locate { file: known.id, path: path.clone(), stamp });
                }
                self.settled.push(match known.hash {
                    Some(_) => FileReport::new(path, FileStatus::Unchanged, None),
                    None => FileReport::new(path, FileStatus::Refused, known.reason),
                });
            }
            known => self.jobs.push(Job { path, stamp, known }),
        }
    }
}
