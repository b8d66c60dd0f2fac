//! `clusters`.

use anyhow::Result;
use overhear_library::Track;
use overhear_library::requests::{Caller, ClusterAnswer, ClustersRequest, Request};

use crate::Outcome;
use crate::context::Context;
use crate::output;

/// How many tracks a table shows of each cluster, unless the user says otherwise.
const TRACKS_IN_TABLE: usize = 3;

#[derive(clap::Args)]
pub struct Clusters {
    #[command(flatten)]
    request: ClustersRequest,
}

impl Clusters {
    pub fn run(mut self, context: &Context) -> Result<Outcome> {
        if !context.json {
            self.request.limit.get_or_insert(TRACKS_IN_TABLE);
        }
        let clusters = self.request.answer(&context.library()?, &Caller::default())?;
        if clusters.is_empty() {
            output::note("no recording is indexed: add music with `overhear index FOLDER`");
            return Ok(Outcome::Done);
        }
        match context.json {
            true => output::json_lines(clusters)?,
            false => {
                output::table(
                    &[">cluster", ">tracks", "label", "typical"],
                    clusters.into_iter().flat_map(rows),
                )?;
            }
        }
        Ok(Outcome::Done)
    }
}

/// Only a cluster's first row has its number, size and label.
fn rows(line: ClusterAnswer) -> impl Iterator<Item = Vec<String>> {
    let mut heading = [line.cluster.to_string(), line.size.to_string(), line.label];
    let row = move |track: Track| {
        std::mem::take(&mut heading).into_iter().chain([track.name()]).collect()
    };
    line.tracks.into_iter().map(row)
}
