//! The recordings that are stored more than once.

use std::path::PathBuf;

use overhear_search::jobs::{self, DuplicateGroup, PossibleCopies};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::parse::paths;
use super::{Caller, Request};
use crate::{Library, Result};

/// The recordings that are stored more than once.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, ToSchema)]
#[serde(default)]
pub struct DupesRequest {
    /// Also list excerpts and edits, marked as partial.
    #[arg(long)]
    pub partial: bool,
    /// Look only in this folder.
    #[arg(long = "in", value_name = "FOLDER")]
    #[serde(rename = "in", deserialize_with = "paths")]
    #[schema(value_type = Vec<String>)]
    pub folders: Vec<PathBuf>,
}

/// The answer to a [`DupesRequest`].
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct DupesAnswer {
    /// Those that waste most space come first.
    pub groups: Vec<DuplicateGroup>,
}

impl Request for DupesRequest {
    type Answer = DupesAnswer;

    fn answer(self, library: &Library, caller: &Caller) -> Result<DupesAnswer> {
        let options = caller.options_for(self.folders);
        let searcher = library.searcher(&options)?;
        // Only the files that may be copies are looked for, since a look at each takes longer than the rest.
        let groups = || -> Result<_> {
            let mut possible = PossibleCopies::find(&searcher, self.partial)?;
            library.drop_deleted(&mut possible.tracks, &options)?;
            Ok(jobs::dupes(&searcher, possible)?)
        };
        let groups = groups();
        searcher.verify()?;
        Ok(DupesAnswer { groups: groups? })
    }
}
