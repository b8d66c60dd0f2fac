//! Playlists by sound.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use overhear_library::export::{PathStyle, m3u8};
use overhear_library::jobs::{PlaylistLength, PlaylistRequest, TrackRules};
use overhear_library::{Library, Scope, SearchOptions, Track};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Node;
use crate::http::folders::typed_path;
use crate::http::{ApiError, Reply, json, within};

const MAX_SEEDS: usize = 100;
const MAX_RULES: usize = 100;

/// The options of `overhear playlist`. Times are in seconds.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Wishes {
    /// The ids of the tracks to start from.
    seeds: Vec<i64>,
    /// Drift to this track, and end with it.
    to: Option<i64>,
    /// How many tracks. The default is 20.
    count: Option<usize>,
    /// How long instead.
    length: Option<f64>,
    /// Choose only from these folders.
    #[serde(rename = "in")]
    folders: Vec<String>,
    /// Leave out the tracks under these folders.
    not_in: Vec<String>,
    /// Leave out the tracks of these genres.
    not_genre: Vec<String>,
    /// Leave out the tracks that are shorter.
    min_length: Option<f64>,
    /// Leave out the tracks that are longer.
    max_length: Option<f64>,
    /// A folder, and what the M3U8 is to have in its place. Nothing gives paths relative to it.
    #[schema(value_type = Option<Vec<String>>, min_items = 2, max_items = 2)]
    prefix: Option<(String, String)>,
}

#[derive(Serialize, ToSchema)]
struct Playlist {
    /// In order of play.
    #[schema(value_type = Vec<Object>)]
    tracks: Vec<Track>,
    /// The same, as a file for players.
    m3u8: String,
}

/// A playlist around some tracks, or from them to another
#[utoipa::path(
    post, path = "/api/playlist", tag = "jobs", request_body = Wishes,
    responses((status = OK, description = "It is shorter if the library runs out", body = Playlist))
)]
pub(super) async fn playlist(State(node): State<Arc<Node>>, Json(wishes): Json<Wishes>) -> Reply {
    within("the number of `seeds`", wishes.seeds.len(), MAX_SEEDS)?;
    let rules = wishes.folders.len() + wishes.not_in.len() + wishes.not_genre.len();
    within("the number of folders and genres", rules, MAX_RULES)?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    Ok(json(&place.run(move || make(&node.library, wishes)).await??))
}

fn make(library: &Library, wishes: Wishes) -> Reply<Playlist> {
    let seed = |id| library.seed(Path::new(&library.track(id)?.id.to_string()));
    let paths = |texts: &[String]| {
        texts.iter().map(|text| typed_path(text)).collect::<Reply<Vec<PathBuf>>>()
    };
    let length = match (wishes.count, wishes.length) {
        (count, None) => PlaylistLength::Tracks(count.unwrap_or(20)),
        (None, Some(seconds)) => PlaylistLength::Seconds(seconds),
        _ => return Err(ApiError::bad_request("give a `count` or a `length`, and not both")),
    };
    let style = match wishes.prefix {
        Some((folder, prefix)) => PathStyle::Rewritten { folder: typed_path(&folder)?, prefix },
        None => PathStyle::Absolute,
    };
    let scope = match paths(&wishes.folders)? {
        folders if folders.is_empty() => Scope::Everything,
        folders => Scope::Under(folders),
    };
    let options =
        SearchOptions { scope, leave_out: paths(&wishes.not_in)?, ..SearchOptions::default() };
    let playlist = PlaylistRequest {
        seeds: wishes.seeds.into_iter().map(seed).collect::<Result<_, _>>()?,
        to: wishes.to.map(seed).transpose()?,
        length,
        rules: TrackRules {
            without_genres: wishes.not_genre,
            min_seconds: wishes.min_length,
            max_seconds: wishes.max_length,
        },
    };
    let tracks = library.playlist(&playlist, &options)?;
    Ok(Playlist { m3u8: m3u8(&tracks, &style), tracks })
}
