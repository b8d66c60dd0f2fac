//! What becomes of the known paths that a scan did not find.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use overhear_store::catalogue::{Change, KnownFile, KnownPath, PathState};

use crate::batch::Batch;
use crate::presence::{AbsenceCause, Finding, Presence};
use crate::rules::Barred;
use crate::sighting::expiry_ns;
use crate::{FileStatus, PassedOver, Result, Rules};

/// What a scan saw, and what it is to do.
pub struct Survey<'a> {
    pub rules: &'a Rules,
    pub presence: &'a Presence<'a>,
    pub scopes: &'a HashSet<&'a Path>,
    /// The files and folders that the walk could not read.
    pub unreadable: HashSet<PathBuf>,
    pub prune: bool,
    /// Whether to keep quiet about the files that were offline before.
    pub changes_only: bool,
}

/// What becomes of one path.
enum Fate {
    Stays,
    Away(Option<(PathBuf, AbsenceCause)>),
    Deleted,
    /// Another file has its path now, so there is nothing to report.
    Overwritten,
    Forgotten(Option<String>),
}

impl Survey<'_> {
    /// Deals with every path in the scopes that `batch` has not.
    pub fn settle<'f>(
        &self,
        files: impl Iterator<Item = &'f KnownFile>,
        batch: &mut Batch<'_>,
    ) -> Result<()> {
        let mut passed_over = BTreeMap::new();
        for file in files {
            let mut fates = Vec::new();
            for known in &file.paths {
                let is_open = !batch.has_settled(file.id, &known.path)
                    && known.path.ancestors().any(|up| self.scopes.contains(up));
                let fate = if is_open { self.fate_of(file, known)? } else { Fate::Stays };
                batch.changes.extend(change_for(file.id, known, &fate));
                fates.push((known, fate));
            }
            // One report for the file, by the best that became of any of its paths.
            let remains = |(known, fate): &(&KnownPath, Fate)| {
                matches!(fate, Fate::Stays) && known.state.is_listed()
            };
            if file.hash.is_none() || batch.has_found(file.id) || fates.iter().any(remains) {
                continue;
            }
            fates.retain(|(known, _)| known.state.is_listed() || known.state == PathState::Deleted);
            let away = fates.iter().position(|(_, fate)| matches!(fate, Fate::Away(_)));
            let Some((known, fate)) = fates.into_iter().nth(away.unwrap_or(0)) else { continue };
            let (status, reason) = match fate {
                Fate::Away(_) if self.changes_only && known.state == PathState::Away => continue,
                Fate::Away(absence) => {
                    if let Some(absence) = absence {
                        *passed_over.entry(absence).or_default() += 1;
                    }
                    (FileStatus::Offline, Some("is missing, and stays searchable".into()))
                }
                Fate::Deleted => (FileStatus::Deleted, None),
                Fate::Forgotten(reason) => (FileStatus::Pruned, reason),
                Fate::Stays | Fate::Overwritten => continue,
            };
            batch.report(&known.path, status, reason);
        }
        let entry = |((path, cause), files)| PassedOver { path, cause, files };
        batch.summary.passed_over = passed_over.into_iter().map(entry).collect();
        Ok(())
    }

    fn fate_of(&self, file: &KnownFile, known: &KnownPath) -> Result<Fate> {
        let forgotten_if = |condition| if condition { Fate::Forgotten(None) } else { Fate::Stays };
        match known.state {
            _ if file.hash.is_none() => return Ok(Fate::Forgotten(None)),
            PathState::Deleted => return Ok(forgotten_if(self.prune)),
            PathState::Cached | PathState::Removed => {
                return Ok(forgotten_if(matches!(known.path.try_exists(), Ok(false))));
            }
            PathState::Present | PathState::Away => {}
        }
        if let Some(folder) = known.path.ancestors().find(|up| self.unreadable.contains(*up)) {
            return Ok(Fate::Away(Some((folder.into(), AbsenceCause::Unreadable))));
        }
        Ok(match self.presence.of_path(file, known)? {
            Finding::Away(absence) => Fate::Away(Some((absence.folder, absence.cause))),
            Finding::Deleted | Finding::LongMissing if self.prune => Fate::Forgotten(None),
            Finding::LongMissing => Fate::Away(None),
            Finding::Deleted => Fate::Deleted,
            Finding::Present(_) | Finding::Changed => match self.rules.route_to(&known.path) {
                Ok(_) => Fate::Overwritten,
                Err(Barred::Unreadable(_)) => Fate::Away(None),
                Err(barred) => Fate::Forgotten(Some(barred.to_string())),
            },
        })
    }
}

fn change_for(file: i64, known: &KnownPath, fate: &Fate) -> Option<Change> {
    let (state, expires_ns) = match fate {
        Fate::Stays => return None,
        Fate::Forgotten(_) => return Some(Change::DropPath(file, known.path.clone())),
        Fate::Away(_) => (PathState::Away, None),
        Fate::Deleted | Fate::Overwritten => (PathState::Deleted, Some(expiry_ns())),
    };
    (state != known.state)
        .then(|| Change::PutPath(file, KnownPath { state, expires_ns, ..known.clone() }))
}
