//! Compares the folders with the catalogue, without reading any file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use overhear_audio::AudioError;
use overhear_store::catalogue::{Catalogue, Change, KnownFile, NewFile, Stamp};

use crate::exclude::Exclusions;
use crate::run::Pass;
use crate::sheets::{Layout, Sheets};
use crate::walk::{Found, walk};
use crate::{FileReport, FileStatus, Result};

/// A file that has to be read.
#[derive(Clone)]
pub struct Job {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub layout: Layout,
    pub known: Option<KnownFile>,
}

#[derive(Default)]
pub struct Plan {
    /// The files that need no reading.
    pub settled: Vec<FileReport>,
    pub changes: Vec<Change>,
    pub jobs: Vec<Job>,
    /// The files that are being written.
    pub postponed: Vec<PathBuf>,
    /// The indexed files that are now excluded, and are forgotten.
    pub excluded: Vec<FileReport>,
    /// The known files under the roots that were not found, by id.
    pub missing: BTreeMap<i64, KnownFile>,
    /// Indexed files, anywhere, that have left their path and may be one of the jobs: by size.
    pub gone: HashMap<u64, Vec<KnownFile>>,
}

impl Plan {
    pub fn new(catalogue: &Catalogue, pass: &Pass<'_>, database: &Path) -> Result<Self> {
        let mut known: HashMap<OsString, KnownFile> = HashMap::new();
        for root in &pass.roots {
            let files = catalogue.files_under(root)?.into_iter();
            known.extend(files.map(|mut file| (std::mem::take(&mut file.path).into(), file)));
        }
        let (mut plan, mut unreachable) = (Self::default(), Vec::new());
        let (mut exclusions, mut sheets) =
            (Exclusions::new(catalogue.exclusions()?), Sheets::default());
        let excluded =
            walk(&pass.roots, database, &mut exclusions, |Found { path, stamp }| match stamp {
                Ok(stamp) => {
                    let (known, layout) = (known.remove(path.as_os_str()), sheets.layout_of(&path));
                    plan.add(Job { path, stamp, layout, known }, pass);
                }
                Err(cause) => unreachable.push((path, cause)),
            });
        let is_excluded = |path: &OsString, _: &mut _| {
            Path::new(path).ancestors().any(|up| excluded.contains(up))
        };
        for (path, file) in known.extract_if(is_excluded) {
            plan.changes.push(Change::Forget { file: file.id });
            let report =
                FileReport::new(path.into(), FileStatus::Pruned, Some("is excluded".into()));
            plan.excluded.extend(file.hash.map(|_| report));
        }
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

    fn add(&mut self, job: Job, pass: &Pass<'_>) {
        let is_current =
            |known: &mut KnownFile| known.stamp == job.stamp && known.recipe == job.layout.recipe();
        let mut known = job.known;
        let (path, stamp) = (job.path, job.stamp);
        match known.take_if(is_current) {
            Some(known) => {
                if known.offline {
                    self.changes.push(Change::Locate { file: known.id, path: path.clone(), stamp });
                }
                self.settled.push(match known.hash {
                    Some(_) => FileReport::new(path, FileStatus::Unchanged, None),
                    None => FileReport::new(path, FileStatus::Refused, known.reason),
                });
            }
            None if (pass.is_busy)(&path, stamp) => self.postponed.push(path),
            None => self.jobs.push(Job { path, stamp, known, layout: job.layout }),
        }
    }
}
