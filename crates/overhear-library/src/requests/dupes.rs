//! The recordings that are stored more than once, and what one folder has that another lacks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use overhear_search::jobs::{
    DuplicateGroup, FolderCopy, Missing, MissingReason, PossibleCopies, Recordings,
};
use overhear_search::{OptionError, Searcher, is_music};
use overhear_store::{Track, paths as real_paths};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::parse::paths;
use super::{Caller, Request};
use crate::{Event, IndexOptions, Library, Result, SearchOptions};

/// The recordings that are stored more than once.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, ToSchema)]
#[serde(default)]
pub struct DupesRequest {
    /// Also list variants: excerpts, edits, other mixes and other speeds.
    #[arg(long)]
    pub partial: bool,
    /// Look only in this folder.
    #[arg(long = "in", value_name = "FOLDER")]
    #[serde(rename = "in", deserialize_with = "paths")]
    #[schema(value_type = Vec<String>)]
    pub folders: Vec<PathBuf>,
    /// Prefer the copies in this folder, and never call them spare.
    #[arg(long, value_name = "FOLDER")]
    #[serde(deserialize_with = "paths")]
    #[schema(value_type = Vec<String>)]
    pub keep: Vec<PathBuf>,
    /// List instead what the searched folders have and this one lacks.
    #[arg(long, value_name = "FOLDER")]
    #[serde(deserialize_with = "paths")]
    #[schema(value_type = Vec<String>)]
    pub missing_from: Vec<PathBuf>,
}

/// The answer to a [`DupesRequest`].
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct DupesAnswer {
    /// One for each recording. Those that waste most space come first.
    pub groups: Vec<DuplicateGroup>,
    /// The whole folders and albums among those copies.
    pub folders: Vec<FolderCopy>,
    /// With `missing_from`, in place of the groups: what that folder lacks, in order of path.
    pub missing: Option<Vec<Missing>>,
    /// With `missing_from`: how many files are not music, such as covers, and so were not compared.
    pub other_files: Option<usize>,
}

impl DupesAnswer {
    /// The files that can be deleted now, each once.
    pub fn spare_paths(&self) -> Vec<&Path> {
        let copies = self.groups.iter().flat_map(|group| &group.tracks);
        let spare = copies.filter(|copy| copy.spare && !copy.track.offline);
        let mut paths = Vec::from_iter(spare.map(|copy| copy.track.path.as_path()));
        paths.sort_unstable();
        paths.dedup();
        paths
    }
}

impl DupesRequest {
    /// Fails if the options do not go together.
    pub fn check(&self) -> Result<(), OptionError> {
        let problem = match (self.folders.is_empty(), self.keep.is_empty()) {
            _ if self.missing_from.is_empty() => return Ok(()),
            (true, _) => "needs a folder to look in",
            (_, false) => "cannot be used with a folder to keep",
            _ => return Ok(()),
        };
        Err(OptionError::new("missing_from", problem))
    }

    /// The folders whose tracks are compared. If there are none, it is the whole library.
    pub fn searched_folders(&self) -> Vec<PathBuf> {
        let kept = self.keep.iter().filter(|_| !self.folders.is_empty());
        self.folders.iter().chain(&self.missing_from).chain(kept).cloned().collect()
    }

    /// The possible copies, as their files are now. People delete by the answer, so a file that has
    /// changed is read again, and so is one that was indexed before copies were measured.
    fn possible_copies(
        &self,
        library: &Library,
        options: &SearchOptions,
    ) -> Result<(Searcher, PossibleCopies)> {
        let find = || -> Result<_> {
            let searcher = library.searcher(options)?;
            let with_variants = self.partial || !self.missing_from.is_empty();
            let possible = PossibleCopies::find(&searcher, with_variants);
            searcher.verify()?;
            let mut possible = possible?;
            // Only these files are looked for, since a look at each takes longer than the rest.
            library.drop_deleted(&mut possible.tracks, options)?;
            Ok((searcher, possible))
        };
        let (searcher, possible) = find()?;
        let stale =
            [(possible.unmeasured_files(&searcher), true), (possible.touched_files(), false)];
        if stale.iter().all(|(files, _)| files.is_empty()) {
            return Ok((searcher, possible));
        }
        for (files, reread) in stale.into_iter().filter(|(files, _)| !files.is_empty()) {
            let control = &options.control;
            let reading = IndexOptions { reread, control: control.clone(), ..Default::default() };
            library.read_again(&files, &reading, &mut |event| {
                if let Event::Progress(now) = event {
                    // The pass itself stops when the control says so.
                    control.step("reading", now.files_done as u64, Some(now.files as u64)).ok();
                }
            })?;
        }
        find()
    }

    fn groups(&self, library: &Library, recordings: &Recordings<'_>) -> Result<DupesAnswer> {
        let scopes = match self.searched_folders() {
            folders if folders.is_empty() => library.roots()?,
            folders => library.names(&folders)?,
        };
        let groups = recordings.groups();
        let folders = recordings.folder_copies(&groups, &scopes);
        Ok(DupesAnswer { groups, folders, ..DupesAnswer::default() })
    }

    fn missing(
        &self,
        library: &Library,
        recordings: &Recordings<'_>,
        caller: &Caller,
    ) -> Result<DupesAnswer> {
        let here = library.entries_in(&self.folders)?;
        let there = library.entries_in(&self.missing_from)?;
        let [own, other] = [&self.folders, &self.missing_from]
            .map(|folders| Vec::from_iter(folders.iter().map(|it| real_paths::resolve(it))));
        // One folder may hold the other, or links into it. A file is in the innermost that really has it.
        let depth = |folders: &[PathBuf], real: &Path| {
            folders.iter().filter(|it| real.starts_with(it)).map(|it| it.components().count()).max()
        };
        let is_there = |track: &Track| {
            there.contains(&track.entry)
                && (!here.contains(&track.entry) || {
                    let real = real_paths::resolve(&track.path);
                    depth(&other, &real) > depth(&own, &real)
                })
        };
        let mut missing = recordings.missing(is_there);
        let options = caller.options_for(self.searched_folders());
        let deleted = library.refresh(missing.iter_mut().flat_map(|it| &mut it.track), &options)?;
        let deleted = HashSet::<u64>::from_iter(deleted);
        missing.retain(|it| it.track.as_ref().is_none_or(|track| !deleted.contains(&track.entry)));

        let is_here = |real: &Path| depth(&own, real) >= depth(&other, real);
        let mut other_files = 0;
        for (path, refusal) in library.files_without_tracks(&self.folders, is_here, &options)? {
            caller.control.check()?;
            match refusal {
                Some(why) => missing.push(Missing::of_file(path, MissingReason::Refused, why)),
                None if is_music(&path) => {
                    let why = "is not indexed".into();
                    missing.push(Missing::of_file(path, MissingReason::NotIndexed, why));
                }
                None => other_files += 1,
            }
        }
        missing.sort_by_cached_key(|it| (it.path.clone(), it.track.as_ref().map(|track| track.id)));
        Ok(DupesAnswer {
            missing: Some(missing),
            other_files: Some(other_files),
            ..Default::default()
        })
    }
}

impl Request for DupesRequest {
    type Answer = DupesAnswer;

    fn answer(self, library: &Library, caller: &Caller) -> Result<DupesAnswer> {
        self.check()?;
        // A misspelt folder would protect nothing.
        for folder in &self.keep {
            if library.entries_in(std::slice::from_ref(folder))?.is_empty() {
                let problem = format!("names {}, which has no indexed track", folder.display());
                return Err(OptionError::new("keep", problem).into());
            }
        }
        let options = caller.options_for(self.searched_folders());
        let (searcher, possible) = self.possible_copies(library, &options)?;
        let recordings = Recordings::new(&searcher, possible, &library.entries_in(&self.keep)?);
        searcher.verify()?;
        match self.missing_from.is_empty() {
            true => self.groups(library, &recordings?),
            false => self.missing(library, &recordings?, caller),
        }
    }
}
