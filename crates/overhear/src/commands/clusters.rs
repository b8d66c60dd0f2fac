//! `clusters`.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use overhear_library::map::{Cluster, MAX_CLUSTERS};
use overhear_library::{SearchOptions, Track};
use serde::Serialize;

use crate::Outcome;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Clusters {
    /// How many groups to make [default: up to 12, by the library's size]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_CLUSTERS as u64))]
    count: Option<usize>,
    /// How many tracks to list for each, the most typical first [default: 3, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

#[derive(Serialize)]
struct Line {
    cluster: usize,
    label: String,
    size: usize,
    tracks: Vec<Track>,
}

impl Clusters {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        let clusters = library
            .embedding(&SearchOptions::default())?
            .clusters(self.count.and_then(NonZeroUsize::new))?;
        if clusters.is_empty() {
            output::note("no recording is indexed: add music with `overhear index FOLDER`");
            return Ok(Outcome::Done);
        }
        let limit = self.limit.map_or(if context.json { usize::MAX } else { 3 }, usize::from);
        let mut lines = Vec::new();
        for (cluster, Cluster { label, tracks: ids }) in (1..).zip(clusters) {
            let tracks = library.tracks_with_ids(&ids[..ids.len().min(limit)])?;
            lines.push(Line { cluster, label, size: ids.len(), tracks });
        }
        match context.json {
            true => output::json_lines(lines)?,
            false => {
                output::table(
                    &[">cluster", ">tracks", "label", "typical"],
                    lines.into_iter().flat_map(rows),
                )?;
            }
        }
        Ok(Outcome::Done)
    }
}

/// Only a cluster's first row has its number, size and label.
fn rows(line: Line) -> impl Iterator<Item = Vec<String>> {
    let mut heading = [line.cluster.to_string(), line.size.to_string(), line.label];
    let row = move |track: Track| {
        std::mem::take(&mut heading).into_iter().chain([track.name()]).collect()
    };
    line.tracks.into_iter().map(row)
}
