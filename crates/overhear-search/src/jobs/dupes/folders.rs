//! The folders and CUE albums of which every track is a duplicate.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use overhear_store::json::PathText;
use serde::Serialize;

use super::groups::{Duplicate, DuplicateGroup};
use super::ranking::Flaw;
use super::recordings::Recordings;

/// A folder or a CUE album whose tracks all have their best copy in one other place.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct FolderCopy {
    /// The folder or album that is a copy.
    pub copy: PathText,
    /// The one that holds the best copies.
    pub best: PathText,
    /// The ids of the copy's tracks.
    pub tracks: Vec<i64>,
    /// The commonest reason why they are not the best.
    pub flaw: Flaw,
    /// The space that deleting the spare ones would free.
    pub spare_bytes: u64,
}

/// A duplicate, and the path of its best copy.
type Member<'a> = (&'a Duplicate, &'a Path);

impl Recordings<'_> {
    /// The outermost such places within `scopes`. Those that waste most space come first.
    pub fn folder_copies(&self, groups: &[DuplicateGroup], scopes: &[PathBuf]) -> Vec<FolderCopy> {
        let mut members = Vec::<Member<'_>>::new();
        for DuplicateGroup { tracks, .. } in groups {
            let duplicates = tracks.iter().filter(|copy| copy.flaw.is_some());
            members.extend(duplicates.map(|copy| (copy, tracks[0].track.path.as_path())));
        }
        if members.is_empty() {
            return Vec::new();
        }
        members.sort_by_key(|(copy, _)| &copy.track.path);
        let ids = HashSet::<i64>::from_iter(members.iter().map(|(copy, _)| copy.track.id));
        let tracks = self.copies.iter().map(|copy| &copy.track).chain(&self.unique);
        // The places that hold a track which is no duplicate.
        let mut needed = HashSet::<&Path>::new();
        for track in tracks.filter(|track| !ids.contains(&track.id)) {
            track.path.ancestors().all(|place| needed.insert(place));
        }

        let mut found = Vec::new();
        let mut rest = &members[..];
        while let Some((first, _)) = rest.first() {
            let is_free = |place: &&Path| {
                !needed.contains(place) && scopes.iter().any(|scope| place.starts_with(scope))
            };
            let places = Vec::from_iter(first.track.path.ancestors().take_while(is_free));
            let copy = places.into_iter().rev().find_map(|place| {
                let count = rest.partition_point(|(copy, _)| copy.track.path.starts_with(place));
                let copy = folder_copy(&rest[..count]);
                // Its other tracks must not come up again as a smaller finding of the same place.
                needed.extend(copy.is_none().then_some(place));
                copy
            });
            rest = &rest[copy.as_ref().map_or(1, |copy| copy.tracks.len())..];
            found.extend(copy);
        }
        found.sort_by_key(|copy| Reverse(copy.spare_bytes));
        found
    }
}

/// `None` unless there are several members, and their best copies lie together somewhere else.
fn folder_copy(members: &[Member<'_>]) -> Option<FolderCopy> {
    let copy = common_place(members.iter().map(|(copy, _)| copy.track.path.as_path()))?;
    let best = common_place(members.iter().map(|(_, best)| *best))?;
    // The best copies of a folder within an album's folder lie right there, and not all around.
    let is_beside = members.iter().all(|(_, path)| path.parent() == Some(best));
    if members.len() < 2 || (copy.starts_with(best) && !is_beside) {
        return None;
    }
    let mut flaws = BTreeMap::<Flaw, usize>::new();
    members.iter().filter_map(|(it, _)| it.flaw).for_each(|it| *flaws.entry(it).or_default() += 1);
    let copies = members.iter().map(|(copy, _)| copy);
    Some(FolderCopy {
        copy: copy.into(),
        best: best.into(),
        tracks: copies.clone().map(|copy| copy.track.id).collect(),
        flaw: flaws.into_iter().max_by_key(|(_, count)| *count)?.0,
        spare_bytes: copies.filter(|copy| copy.spare).map(|copy| copy.own_bytes).sum(),
    })
}

/// The innermost folder or file that holds all the paths.
fn common_place<'a>(mut paths: impl Iterator<Item = &'a Path>) -> Option<&'a Path> {
    let first = paths.next()?;
    paths.try_fold(first, |place, path| place.ancestors().find(|outer| path.starts_with(outer)))
}
