//! `playlist`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use overhear_library::SearchOptions;
use overhear_library::export::{PathStyle, m3u8};
use overhear_library::jobs::{PlaylistLength, PlaylistRequest, TrackRules};

use super::search::seconds;
use crate::Outcome;
use crate::context::Context;
use crate::destination::Destination;
use crate::output::{self, clock, count};

#[derive(clap::Args)]
pub struct Playlist {
    /// The tracks to start from: files, indexed or not, or ids
    #[arg(required = true, value_name = "SEED")]
    seeds: Vec<PathBuf>,
    /// Drift from the seeds to this track, and end with it
    #[arg(long, value_name = "TRACK")]
    to: Option<PathBuf>,
    /// How many tracks
    #[arg(long, visible_alias = "limit", value_name = "N", default_value_t = 20)]
    count: usize,
    /// How long instead, as m:ss or h:mm:ss
    #[arg(long, value_name = "TIME", value_parser = seconds, conflicts_with = "count")]
    length: Option<f64>,
    /// Index what is new in this folder, and choose only from there
    #[arg(long = "in", value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Leave out the tracks under this folder
    #[arg(long, value_name = "FOLDER")]
    not_in: Vec<PathBuf>,
    /// Leave out the tracks of this genre
    #[arg(long, value_name = "GENRE")]
    not_genre: Vec<String>,
    /// Leave out the tracks that are shorter
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    min_length: Option<f64>,
    /// Leave out the tracks that are longer
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    max_length: Option<f64>,
    /// Write the paths from the playlist's own folder
    #[arg(long)]
    relative: bool,
    /// Write NEW for the folder OLD in each path; NEW may be empty, as for MPD
    #[arg(long, value_name = "OLD=NEW", value_parser = rewritten, conflicts_with = "relative")]
    prefix: Option<PathStyle>,
    #[command(flatten)]
    destination: Destination,
}

fn rewritten(text: &str) -> Result<PathStyle, &'static str> {
    let (folder, prefix) = text.split_once('=').ok_or("give OLD=NEW, such as /mnt/music=/music")?;
    Ok(PathStyle::Rewritten { folder: folder.into(), prefix: prefix.into() })
}

impl Playlist {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        self.destination.check()?;
        let library = context.library()?;
        let scope = super::index::scope_of(&self.folders, context, &library)?;
        let options = SearchOptions { scope, leave_out: self.not_in, ..SearchOptions::default() };
        let playlist = PlaylistRequest {
            seeds: self.seeds.iter().map(|seed| library.seed(seed)).collect::<Result<_, _>>()?,
            to: self.to.map(|to| library.seed(&to)).transpose()?,
            length: self.length.map_or(PlaylistLength::Tracks(self.count), PlaylistLength::Seconds),
            rules: TrackRules {
                without_genres: self.not_genre,
                min_seconds: self.min_length,
                max_seconds: self.max_length,
            },
        };
        let tracks = library.playlist(&playlist, &options)?;
        if tracks.is_empty() {
            bail!("no indexed track may be in this playlist");
        }
        let relative =
            self.relative.then(|| PathStyle::RelativeTo(self.destination.folder().into()));
        if context.json {
            output::json_lines(&tracks)?;
        }
        if !context.json || self.destination.output.is_some() {
            self.destination
                .write(&m3u8(&tracks, &self.prefix.or(relative).unwrap_or_default()))?;
        }
        let length = clock(tracks.iter().map(|track| track.duration).sum());
        output::note(format!("{}, {length}", count(tracks.len(), "track")));
        Ok(Outcome::Done)
    }
}
