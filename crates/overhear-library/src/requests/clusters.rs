//! The library in groups by sound.

use std::num::NonZeroUsize;

use overhear_search::OptionError;
use overhear_search::map::{Cluster, Embedding, MAX_CLUSTERS};
use overhear_store::Track;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Caller, Request};
use crate::{Library, Result};

/// All the recordings, in groups by sound.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct ClustersRequest {
    /// How many groups to make: by default up to 12, by the library's size.
    #[arg(long, value_name = "N")]
    pub count: Option<usize>,
    /// How many tracks to list for each, the most typical first: by default all, and 3 in a table.
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

/// Tracks that sound alike.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ClusterAnswer {
    /// Its number, from 1 for the largest.
    pub cluster: usize,
    /// The tags that set it apart. It is empty if none does.
    pub label: String,
    /// How many tracks it has.
    pub size: usize,
    /// The most typical first.
    pub tracks: Vec<Track>,
}

impl ClustersRequest {
    /// The clusters as lists of ids, and the embedding that they were found in, which gives a map.
    pub fn clusters(
        &self,
        library: &Library,
        caller: &Caller,
    ) -> Result<(Vec<Cluster>, Embedding)> {
        OptionError::unless_within("count", self.count, 1..=MAX_CLUSTERS)?;
        OptionError::unless_at_least("limit", self.limit, 1)?;
        let searcher = library.searcher(&caller.options_for(Vec::new()))?;
        let embedding = Embedding::new(searcher.clone())?;
        let clusters = embedding.clusters(self.count.and_then(NonZeroUsize::new))?;
        searcher.verify()?;
        Ok((clusters, embedding))
    }
}

impl Request for ClustersRequest {
    type Answer = Vec<ClusterAnswer>;

    fn answer(self, library: &Library, caller: &Caller) -> Result<Vec<ClusterAnswer>> {
        let answer = |(cluster, Cluster { label, tracks: ids }): (usize, Cluster)| {
            caller.control.check()?;
            let listed = ids.len().min(self.limit.unwrap_or(usize::MAX));
            let tracks = library.tracks_with_ids(&ids[..listed])?;
            Ok(ClusterAnswer { cluster, label, size: ids.len(), tracks })
        };
        (1..).zip(self.clusters(library, caller)?.0).map(answer).collect()
    }
}
