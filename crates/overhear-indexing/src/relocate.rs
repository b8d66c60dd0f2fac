//! Tells a database that a folder now lives elsewhere. No audio is read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use overhear_control::Control;
use overhear_store::Store;
use overhear_store::catalogue::{
    Catalogue, Change, FileQuery, KnownFile, KnownFolder, KnownPath, PathState,
};

use crate::index::root_changes;
use crate::rules::Pattern;
use crate::{Error, Result, Rules};

/// What a move did.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema)]
pub struct Relocation {
    /// How many indexed files were found at the new place.
    pub moved: usize,
    /// How many were not. They are offline until a scan finds out more.
    pub missing: usize,
}

struct Move {
    old: PathBuf,
    new: PathBuf,
}

/// Gives everything that is known at or under `old` its path under `new`: tracks, known folders,
/// shares and patterns.
pub fn relocate(store: &Store, old: &Path, new: &Path, control: &Control) -> Result<Relocation> {
    let writer = store.writer(control, || {})?;
    let catalogue = writer.catalogue();
    let rules = Rules::load(catalogue, writer.folder())?;
    // A link to the new place may have been left at the old one, so that is not followed.
    let literal = std::path::absolute(old).ok().filter(|old| rules.roots_under(old).count() > 0);
    let moving = Move { old: literal.unwrap_or_else(|| rules.name(old)), new: rules.name(new) };
    if !moving.new.is_dir() {
        return Err(Error::NotAFolder(moving.new));
    }
    let files = catalogue.files(FileQuery::Under(&moving.old))?;
    let mut changes = moving.settings(&rules);
    if files.is_empty() && rules.roots_under(&moving.old).count() == 0 && changes.is_empty() {
        return Err(Error::NotIndexed(moving.old));
    }
    changes.extend(moving.roots(&rules));
    let relocation = moving.files(catalogue, &files, &mut changes)?;
    // A slip of the hand must not share a folder that holds something else.
    if relocation.moved == 0 && relocation.missing > 0 {
        return Err(Error::NotMoved { old: moving.old, new: moving.new });
    }
    for folder in catalogue.folders_under(&moving.old)? {
        if let Some(path) = moving.target(&folder.path) {
            let parent = folder.parent.filter(|_| path != moving.new);
            changes.push(Change::PutFolder(KnownFolder { path, parent, identity: None, ..folder }));
        }
    }
    // All that is dropped goes first, since a new path may be another's old one.
    changes.sort_by_key(|change| {
        !matches!(change, Change::DropPath(..) | Change::DropRoot(_) | Change::DropShare(_))
    });
    writer.commit(changes, Vec::new())?;
    writer.tidy(1)?;
    Ok(relocation)
}

impl Move {
    /// Where a path has gone, if it has moved.
    fn target(&self, path: &Path) -> Option<PathBuf> {
        let is_there_already = self.new.starts_with(&self.old) && path.starts_with(&self.new);
        let rest = path.strip_prefix(&self.old).ok().filter(|_| !is_there_already)?;
        Some(self.new.iter().chain(rest).collect())
    }

    fn roots(&self, rules: &Rules) -> Vec<Change> {
        let moved = rules.roots().filter_map(|root| Some((root, self.target(root)?)));
        let (old_roots, mut wanted): (Vec<&Path>, Vec<PathBuf>) = moved.unzip();
        wanted.extend(rules.root_of(&self.old).map(|_| self.new.clone()));
        let remaining = rules.without_roots(&old_roots);
        let mut changes = root_changes(&remaining, wanted.iter());
        changes.extend(old_roots.into_iter().map(|root| Change::DropRoot(root.into())));
        changes
    }

    /// Moves the shares and patterns. Where the new place has its own, the more private result holds.
    fn settings(&self, rules: &Rules) -> Vec<Change> {
        let mut changes = Vec::new();
        for share in rules.shares() {
            let Some(path) = self.target(&share.path) else { continue };
            let is_limited = rules.shares().iter().any(|own| own.path == path && !own.downloads);
            changes.push(Change::DropShare(share.path.clone()));
            changes.push(Change::PutShare { path, downloads: share.downloads && !is_limited });
        }
        let mut patterns: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        for (folder, own) in rules.patterns() {
            let target = self.target(folder);
            patterns.entry(folder.into()).or_default();
            patterns.entry(target.unwrap_or(folder.into())).or_default().extend_from_slice(own);
            // What a folder above kept out stays out.
            if let Ok(inner) = self.old.strip_prefix(folder)
                && folder != self.old
            {
                let inherited = own.iter().filter_map(|text| Pattern::lenient(text)?.within(inner));
                let needed =
                    inherited.filter(|text| !self.new.starts_with(folder) || text.contains('/'));
                patterns.entry(self.new.clone()).or_default().extend(needed);
            }
        }
        for (folder, mut now) in patterns {
            now.dedup();
            let before = rules.patterns().find(|(own, _)| *own == folder);
            if before.map_or(&[][..], |(_, before)| before) != now {
                changes.push(Change::SetPatterns(folder, now));
            }
        }
        changes
    }

    fn files(
        &self,
        catalogue: &Catalogue,
        files: &[KnownFile],
        changes: &mut Vec<Change>,
    ) -> Result<Relocation> {
        let mut relocation = Relocation { moved: 0, missing: 0 };
        for (file, known) in files.iter().flat_map(|f| f.paths.iter().map(move |p| (f, p))) {
            let real = known.real.as_ref().map(|real| self.target(real).unwrap_or(real.clone()));
            let Some(path) = self.target(&known.path) else {
                changes.push(Change::PutPath(file.id, KnownPath { real, ..known.clone() }));
                continue;
            };
            let is_there = path.metadata().is_ok_and(|found| found.len() == file.stamp.bytes);
            let (state, expires_ns) = match known.state {
                PathState::Present | PathState::Away | PathState::Deleted if is_there => {
                    (PathState::Present, None)
                }
                PathState::Present => (PathState::Away, None),
                state => (state, known.expires_ns),
            };
            if file.hash.is_some() {
                relocation.moved += usize::from(state == PathState::Present);
                relocation.missing += usize::from(state == PathState::Away);
            }
            // If the new place was indexed first, its copy gives way to the track that moves in.
            for other in catalogue.files(FileQuery::Under(&path))? {
                if other.id != file.id && other.hash == file.hash {
                    changes.push(Change::DropPath(other.id, path.clone()));
                }
            }
            changes.push(Change::DropPath(file.id, known.path.clone()));
            let moved = KnownPath { path, real, folder: known.folder, state, expires_ns };
            changes.push(Change::PutPath(file.id, moved));
        }
        Ok(relocation)
    }
}
