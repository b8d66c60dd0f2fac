//! Takes files and folders out of a database, without making anything more public.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use overhear_control::Control;
use overhear_store::catalogue::{Change, FileQuery, KnownFile, KnownPath, PathState, Share};
use overhear_store::{Store, Track, nanoseconds};

use crate::offers::is_search_only;
use crate::presence::{Finding, Presence};
use crate::{Error, Result, Rules};

/// What to remove at the paths that are given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Removal {
    /// All tracks, and the known folders and shares.
    #[default]
    Everything,
    /// Only the tracks that are offline.
    Offline,
}

/// Forgets what is at or under each path, and returns the tracks that have left the library. The
/// files are not touched.
pub fn remove(
    store: &Store,
    paths: &[PathBuf],
    removal: Removal,
    control: &Control,
) -> Result<Vec<Track>> {
    let writer = store.writer(control, || {})?;
    let catalogue = writer.catalogue();
    let rules = Rules::load(catalogue, writer.folder())?;
    let names: Vec<PathBuf> = paths.iter().map(|path| rules.name(path)).collect();
    let mut files = BTreeMap::new();
    for name in &names {
        let found = catalogue.files(FileQuery::Under(name))?;
        if found.is_empty() && rules.roots_under(name).next().is_none() {
            return Err(Error::NotIndexed(name.clone()));
        }
        files.extend(found.into_iter().map(|file| (file.id, file)));
    }
    let is_named = |path: &Path| names.iter().any(|name| path.starts_with(name));
    let (mut changes, rules) = match removal {
        Removal::Everything => drop_settings(&rules, &files, is_named),
        Removal::Offline => (Vec::new(), rules),
    };

    let presence = Presence::new(catalogue);
    let mut removed = Vec::new();
    for file in files.values() {
        let mut stays_listed = false;
        for known in &file.paths {
            let is_spared = removal == Removal::Offline
                && matches!(presence.of_path(file, known)?, Finding::Present(_) | Finding::Changed);
            if is_spared || !known.names().any(is_named) {
                stays_listed |= known.state.is_listed();
            } else if known.state != PathState::Deleted && is_search_only(&rules, known) {
                let state = PathState::Removed;
                changes.push(Change::PutPath(
                    file.id,
                    KnownPath { state, expires_ns: None, ..known.clone() },
                ));
            } else {
                changes.push(Change::DropPath(file.id, known.path.clone()));
            }
        }
        if file.paths[0].state.is_listed() && !stays_listed {
            removed.extend(catalogue.tracks_of_file(file.id)?);
        }
    }
    changes.push(Change::Sweep { now_ns: nanoseconds(SystemTime::now()) });
    writer.commit(changes, Vec::new())?;
    writer.tidy(1)?;
    removed.sort_by_key(|track| track.id);
    Ok(removed)
}

/// Drops the known folders that are named, and those of their shares and patterns that protect
/// nothing. Also returns the rules with the shares that stay.
fn drop_settings(
    rules: &Rules,
    files: &BTreeMap<i64, KnownFile>,
    is_named: impl Fn(&Path) -> bool,
) -> (Vec<Change>, Rules) {
    let others = rules.without_shares(|share| is_named(&share.path));
    let is_reached_from_outside = |share: &Share| {
        let mut inside = files.values().filter(|f| f.paths.iter().any(|p| p.is_under(&share.path)));
        inside.any(|file| {
            let mut names = file.paths.iter().flat_map(KnownPath::names);
            names.any(|name| others.share_of(name).is_some())
        })
    };
    // A share without downloads limits every other share that reaches its files.
    let limits_another = |share: &Share| {
        !share.downloads
            && (others.share_of(&share.path).is_some() || is_reached_from_outside(share))
    };
    let is_dropped = |share: &Share| is_named(&share.path) && !limits_another(share);
    let remaining = rules.without_shares(is_dropped);

    let roots = rules.roots().filter(|root| is_named(root));
    let mut changes: Vec<_> = roots.map(|root| Change::DropRoot(root.into())).collect();
    let shares = rules.shares().iter().filter(|share| is_dropped(share));
    changes.extend(shares.map(|share| Change::DropShare(share.path.clone())));
    // Patterns also stop links, and a link to what they keep out could be in any share.
    for (folder, _) in rules.patterns().filter(|(folder, _)| is_named(folder)) {
        let is_still_scanned =
            rules.roots().any(|root| folder.starts_with(root) && !is_named(root));
        if !is_still_scanned && remaining.shares().is_empty() {
            changes.push(Change::SetPatterns(folder.into(), Vec::new()));
        }
    }
    (changes, remaining)
}
