//! Which known file each sighting is, as far as that can be told without reading it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;

use overhear_store::catalogue::{Catalogue, FileQuery, KnownFile, KnownPath};
use overhear_store::{FileKey, Stamp};

use crate::Result;
use crate::presence::{Presence, Standing};
use crate::sighting::Sighting;

/// What the catalogue knows of a sighting.
#[derive(Clone, Debug, Default)]
pub struct Identified {
    /// The file that it is, or is a new version of.
    pub file: Option<KnownFile>,
    /// Files of the same size that another drive had at its path. It is one of them if it has the
    /// same content, as after a restore from backup.
    pub twins: Vec<KnownFile>,
}

/// Gives each known file to one sighting at most. `known` has those with a path in the walk's scopes.
pub fn identify(
    sightings: &[Sighting],
    known: &BTreeMap<i64, KnownFile>,
    catalogue: &Catalogue,
    presence: &Presence<'_>,
) -> Result<Vec<Identified>> {
    let mut by_path: HashMap<&OsStr, Vec<(&KnownFile, &KnownPath)>> = HashMap::new();
    for file in known.values() {
        for path in &file.paths {
            by_path.entry(path.path.as_os_str()).or_default().push((file, path));
        }
    }
    let at_paths_of = |sighting: &Sighting| -> Vec<(&KnownFile, &KnownPath)> {
        let paths = sighting.paths.iter().map(|own| own.path.as_os_str());
        paths.filter_map(|path| by_path.get(path)).flatten().copied().collect()
    };
    let mut claimed = HashSet::new();
    let mut results = vec![Identified::default(); sightings.len()];

    // The surest evidence is used for all sightings first: the same file at the same path.
    for (sighting, result) in sightings.iter().zip(&mut results) {
        let mut files = at_paths_of(sighting).into_iter().map(|(file, _)| file);
        result.file = files
            .find(|file| file.stamp.is_same_file(sighting.stamp) && claimed.insert(file.id))
            .cloned();
    }
    // Then the same file at another path: it was moved, or has another link.
    for (sighting, result) in sightings.iter().zip(&mut results) {
        let inode = sighting.stamp.identity.map(|identity| identity.inode);
        if let Some(inode) = inode.filter(|inode| *inode != 0 && result.file.is_none()) {
            result.file = catalogue.files(FileQuery::Inode(inode))?.into_iter().find(|file| {
                file.stamp.is_same_file(sighting.stamp)
                    && !lives_elsewhere(file, sighting)
                    && claimed.insert(file.id)
            });
        }
    }
    // Then another file at the same path: a tagger wrote it anew, or the drive has no identities.
    for (sighting, result) in sightings.iter().zip(&mut results) {
        if result.file.is_some() {
            continue;
        }
        let mut candidates = at_paths_of(sighting);
        candidates.sort_by_key(|(file, path)| (!file.stamp.resembles(sighting.stamp), path.state));
        for (file, path) in candidates {
            if claimed.contains(&file.id) || lives_elsewhere(file, sighting) {
                continue;
            }
            let is_same_drive = !matches!(presence.of_folder(path.folder)?, Standing::Away(_));
            if is_same_drive || file.stamp.resembles(sighting.stamp) {
                claimed.insert(file.id);
                result.file = Some(file.clone());
                break;
            }
            if file.stamp.bytes == sighting.stamp.bytes {
                result.twins.push(file.clone());
            }
        }
    }
    Ok(results)
}

/// Whether `file` is still at one of its paths, and is another file there than the one sighted. That
/// is so when a hard link was broken, and for a snapshot, which has the identities of its source.
fn lives_elsewhere(file: &KnownFile, sighting: &Sighting) -> bool {
    let others = file.paths.iter().filter(|known| !sighting.has_path(&known.path));
    others.filter_map(|known| known.path.metadata().ok()).any(|metadata| {
        file.stamp.is_same_file(Stamp::of(&metadata)) && FileKey::of(&metadata) != sighting.key
    })
}
