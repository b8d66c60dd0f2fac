//! Opens folders to peers, and closes them.

use std::path::{Path, PathBuf};

use overhear_store::Store;
use overhear_store::catalogue::{Change, FileQuery, KnownFile, PathState, Share};

use crate::offers::has_search_only_share;
use crate::{Error, Result, Rules};

/// Opens the tracks at or under `path` to peers, also those that are indexed later.
pub fn share(store: &Store, path: &Path, downloads: bool) -> Result<Share> {
    let catalogue = store.catalogue()?;
    let path = Rules::load(catalogue, store.folder())?.name(path);
    if catalogue.entries_under(&path, PathState::Away)?.is_empty() {
        return Err(Error::NotIndexed(path));
    }
    catalogue.apply(&[Change::PutShare { path: path.clone(), downloads }])?;
    Ok(Share { path, downloads, gone: false })
}

/// Changes whether a share allows downloads. It fails if the share has been closed meanwhile.
pub fn set_downloads(store: &Store, path: &Path, downloads: bool) -> Result<()> {
    let catalogue = store.catalogue()?;
    let path = share_name(&Rules::load(catalogue, store.folder())?, path);
    match catalogue.update_share(&path, downloads)? {
        true => Ok(()),
        false => Err(Error::NotShared(path)),
    }
}

/// Closes everything at or under the paths to peers, or else changes nothing.
pub fn unshare(store: &Store, paths: &[PathBuf]) -> Result<()> {
    let catalogue = store.catalogue()?;
    let rules = Rules::load(catalogue, store.folder())?;
    let names: Vec<PathBuf> = paths.iter().map(|path| share_name(&rules, path)).collect();
    let is_closed = |share: &Share| names.iter().any(|name| share.path.starts_with(name));
    let remaining = rules.without_shares(is_closed);
    for name in &names {
        let has_share = rules.shares().iter().any(|share| share.path.starts_with(name));
        let files = catalogue.files(FileQuery::Under(name))?;
        let through_link = |file| keeps_open(&rules, &remaining, name, has_share, file);
        if let Some(share) =
            remaining.share_of(name).or_else(|| files.iter().find_map(through_link))
        {
            return Err(Error::InsideShare { path: name.clone(), folder: share.path.clone() });
        }
        if !has_share {
            return Err(Error::NotShared(name.clone()));
        }
    }
    let closed = rules.shares().iter().filter(|share| is_closed(share));
    Ok(catalogue
        .apply(&Vec::from_iter(closed.map(|share| Change::DropShare(share.path.clone()))))?)
}

/// A share can always be named as it is listed, whatever has become of its folder.
fn share_name(rules: &Rules, typed: &Path) -> PathBuf {
    let listed = rules.shares().iter().find(|share| share.path == typed);
    listed.map_or_else(|| rules.name(typed), |share| share.path.clone())
}

/// A remaining share by which closing `folder` would fail to close this file, or would open it
/// to downloads. A file that only has a link in `folder` is another share's to offer.
fn keeps_open<'a>(
    before: &Rules,
    after: &'a Rules,
    folder: &Path,
    has_share: bool,
    file: &KnownFile,
) -> Option<&'a Share> {
    let loses_limit = has_search_only_share(before, file) && !has_search_only_share(after, file);
    file.paths.iter().filter(|known| known.state.is_listed()).find_map(|known| {
        let is_link_into_folder = known.real.as_ref().is_some_and(|real| real.starts_with(folder));
        let share = known.names().find_map(|name| after.share_of(name));
        share.filter(|_| is_link_into_folder || loses_limit || !has_share)
    })
}
