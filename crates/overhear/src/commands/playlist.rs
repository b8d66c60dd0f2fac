//! `playlist`.

use anyhow::{Result, bail};
use overhear_library::export::{PathStyle, m3u8};
use overhear_library::requests::{PlaylistRequest, Request};

use crate::Outcome;
use crate::context::Context;
use crate::destination::Destination;
use crate::output::{self, clock, count};

#[derive(clap::Args)]
pub struct Playlist {
    #[command(flatten)]
    request: PlaylistRequest,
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
        let caller = super::index::cached(&self.request.folders, context, &library)?;
        let tracks = self.request.answer(&library, &caller)?;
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
