//! A playlist by sound.

use std::path::{Path, PathBuf};

use overhear_search::jobs::{
    self, MAX_PLAYLIST_TRACKS, PlaylistLength, PlaylistPlan, Seed, TrackRules,
};
use overhear_search::{Listening, OptionError, Searcher};
use overhear_store::Track;
use serde::Deserialize;
use utoipa::ToSchema;

use super::parse::{optional_path, parse_seconds, paths};
use super::{Caller, Request};
use crate::{Error, Library, Result, SearchOptions};

const DEFAULT_TRACKS: usize = 20;

/// A playlist around some tracks, or from them to another. Times are in seconds.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, ToSchema)]
#[serde(default)]
pub struct PlaylistRequest {
    /// The tracks to start from: ids, or files that need not be indexed.
    #[arg(required = true, value_name = "SEED")]
    #[serde(deserialize_with = "paths")]
    #[schema(value_type = Vec<i64>)]
    pub seeds: Vec<PathBuf>,
    /// Drift from the seeds to this track, and end with it.
    #[arg(long, value_name = "TRACK")]
    #[serde(deserialize_with = "optional_path")]
    #[schema(value_type = Option<i64>)]
    pub to: Option<PathBuf>,
    /// How many tracks: 20 by default.
    #[arg(long, visible_alias = "limit", value_name = "N")]
    pub count: Option<usize>,
    /// How long to make it, instead of a count.
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    pub length: Option<f64>,
    /// Choose only from this folder.
    #[arg(long = "in", value_name = "FOLDER")]
    #[serde(rename = "in", deserialize_with = "paths")]
    #[schema(value_type = Vec<String>)]
    pub folders: Vec<PathBuf>,
    /// Leave out the tracks under this folder.
    #[arg(long, value_name = "FOLDER")]
    #[serde(deserialize_with = "paths")]
    #[schema(value_type = Vec<String>)]
    pub not_in: Vec<PathBuf>,
    /// Leave out the tracks of this genre.
    #[arg(long, value_name = "GENRE")]
    pub not_genre: Vec<String>,
    /// Leave out the tracks that are shorter.
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    pub min_length: Option<f64>,
    /// Leave out the tracks that are longer.
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    pub max_length: Option<f64>,
}

impl PlaylistRequest {
    fn checked_length(&self) -> Result<PlaylistLength, OptionError> {
        OptionError::unless_within("count", self.count, 1..=MAX_PLAYLIST_TRACKS)?;
        match (self.count, self.length) {
            (count, None) => Ok(PlaylistLength::Tracks(count.unwrap_or(DEFAULT_TRACKS))),
            (None, Some(seconds)) => Ok(PlaylistLength::Seconds(seconds)),
            _ => Err(OptionError::new("length", "cannot be given together with a count")),
        }
    }
}

impl Request for PlaylistRequest {
    /// In order of play. It is shorter than was asked for if the library runs out.
    type Answer = Vec<Track>;

    fn answer(self, library: &Library, caller: &Caller) -> Result<Vec<Track>> {
        let length = self.checked_length()?;
        let options = SearchOptions { leave_out: self.not_in, ..caller.options_for(self.folders) };
        let seed = |name: &PathBuf| seed_named(library, caller, name);
        let plan = PlaylistPlan {
            seeds: self.seeds.iter().map(seed).collect::<Result<_>>()?,
            to: self.to.as_ref().map(seed).transpose()?,
            length,
            rules: TrackRules {
                without_genres: self.not_genre,
                min_seconds: self.min_length,
                max_seconds: self.max_length,
            },
        };
        let job = |searcher: &Searcher| Ok(jobs::playlist(searcher, &plan)?);
        library.without_deleted(&options, job, |tracks| tracks.iter_mut().collect())
    }
}

/// The seed that a user means by a track's id, or by a file that need not be indexed.
fn seed_named(library: &Library, caller: &Caller, name: &Path) -> Result<Seed> {
    let is_id = name.to_str().is_some_and(|text| text.parse::<i64>().is_ok()) && !name.exists();
    match library.track_named(name) {
        Ok(track) => Ok(Seed::of_track(&library.searcher(&SearchOptions::default())?, track)?),
        Err(Error::NoSuchTrack(_)) if !is_id => {
            Ok(Seed::hear(Listening::whole(name).with_control(&caller.control))?)
        }
        Err(error) => Err(error),
    }
}
