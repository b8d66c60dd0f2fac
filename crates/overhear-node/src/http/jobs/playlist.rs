//! Playlists by sound.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use overhear_library::Track;
use overhear_library::export::{PathStyle, m3u8};
use overhear_library::requests::{PlaylistRequest, Request, parse_options};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::Node;
use crate::http::folders::typed_path;
use crate::http::parameters::{property, schema};
use crate::http::work::at_once;
use crate::http::{ApiError, Reply, json, within};

const MAX_SEEDS: usize = 100;
const MAX_RULES: usize = 100;

#[derive(Deserialize, ToSchema)]
struct Export {
    /// A folder, and what the M3U8 is to have in its place. Nothing gives paths relative to it.
    #[schema(value_type = Option<Vec<String>>, min_items = 2, max_items = 2)]
    prefix: Option<(String, String)>,
}

#[derive(Deserialize, ToSchema)]
#[expect(dead_code, reason = "it only describes a body")]
struct PlaylistBody {
    #[serde(flatten)]
    request: PlaylistRequest,
    #[serde(flatten)]
    export: Export,
}

#[derive(Serialize, ToSchema)]
struct Playlist {
    /// In order of play.
    tracks: Vec<Track>,
    /// The same, as a file for players.
    m3u8: String,
}

/// A playlist around some tracks, or from them to another
#[utoipa::path(
    post, path = "/api/playlist", tag = "jobs", request_body = PlaylistBody,
    responses((status = OK, description = "It is shorter if the library runs out", body = Playlist))
)]
pub(super) async fn playlist(
    State(node): State<Arc<Node>>,
    Json(body): Json<Map<String, Value>>,
) -> Reply {
    let schemas = [&schema::<PlaylistRequest>(), &schema::<Export>()];
    body.keys().try_for_each(|name| property(&schemas, name).map(drop))?;
    let body = body.into();
    let mut request: PlaylistRequest = parse_options(&body)?;
    within("the number of `seeds`", request.seeds.len(), MAX_SEEDS)?;
    let rules = request.folders.len() + request.not_in.len() + request.not_genre.len();
    within("the number of folders and genres", rules, MAX_RULES)?;
    for folder in request.folders.iter_mut().chain(&mut request.not_in) {
        *folder = typed_path(&folder.to_string_lossy())?;
    }
    let style = match parse_options::<Export>(&body)?.prefix {
        Some((folder, prefix)) => PathStyle::Rewritten { folder: typed_path(&folder)?, prefix },
        None => PathStyle::Absolute,
    };
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    at_once(place, move |caller| {
        let tracks = request.answer(&node.library, &caller)?;
        Ok(json(&Playlist { m3u8: m3u8(&tracks, &style), tracks }))
    })
    .await
}
