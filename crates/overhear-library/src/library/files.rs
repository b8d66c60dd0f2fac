//! The files in a folder, whether or not they are in the library.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use overhear_control::Control;
use overhear_store::catalogue::{FileQuery, PathState};
use walkdir::WalkDir;

use super::Library;
use crate::{Result, SearchOptions};

impl Library {
    /// The files under a folder that `index` would read, in order of path.
    pub fn files_in(&self, folder: &Path, control: &Control) -> Result<Vec<PathBuf>> {
        Ok(overhear_indexing::files_in(&self.rules()?, folder, control)?)
    }

    /// The entries of the indexed and cached tracks in these folders.
    pub(crate) fn entries_in(&self, folders: &[PathBuf]) -> Result<HashSet<u64>> {
        Ok(self.entries_under(folders, PathState::Cached)?.into_iter().collect())
    }

    /// Every file in the folders that is none of the tracks that `options` select, also where the
    /// rules keep it out. One that was refused or cannot be looked at comes with the reason.
    pub(crate) fn files_without_tracks(
        &self,
        folders: &[PathBuf],
        is_wanted: impl Fn(&Path) -> bool,
        options: &SearchOptions,
    ) -> Result<Vec<(PathBuf, Option<String>)>> {
        let tracks = self.searcher(options)?.tracks()?;
        let indexed = HashSet::<PathBuf>::from_iter(tracks.into_iter().map(|track| track.path));
        let entries = self.entries_in(folders)?;
        let mut files = Vec::new();
        for folder in self.names(folders)? {
            let known = self.store.catalogue()?.files(FileQuery::Under(&folder))?;
            let mut refusals = HashMap::new();
            for file in known.into_iter().filter(|file| file.hash.is_none()) {
                refusals.extend(file.paths.into_iter().map(|it| (it.path, file.reason.clone())));
            }
            let real_folder = overhear_store::paths::resolve(&folder);
            // Links are not followed: deleting the folder would leave what they lead to.
            for entry in WalkDir::new(&folder) {
                options.control.check()?;
                let path = match entry {
                    Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                    Ok(_) => continue,
                    Err(error) => {
                        let path = error.path().unwrap_or(&folder).to_owned();
                        let cause = std::io::Error::from(error).kind();
                        files.push((path, Some(format!("cannot be read: {cause}"))));
                        continue;
                    }
                };
                let real = real_folder.join(path.strip_prefix(&folder).unwrap_or(&path));
                // A file with several names is listed under only one of them.
                let has_tracks = indexed.contains(&path)
                    || self.unchanged_tracks(&path)?.iter().any(|it| entries.contains(&it.entry));
                if is_wanted(&real) && !has_tracks {
                    let refusal = refusals.remove(&path).flatten();
                    files.push((path, refusal));
                }
            }
        }
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }
}
