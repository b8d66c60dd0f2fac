//! What is indexed, and what a page needs to draw it.

use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use overhear_audio::Cover;
use overhear_library::search::browse;
use overhear_library::search::hum::{self, OverlayPoint};
use overhear_library::{
    self as library, Listening, Question, SearchOptions, Span, Track, TrackFilter,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::upload::{Audio, MAX_SECONDS, Upload};
use super::work::at_once;
use super::{ApiError, Reply, Routes, blocking, json, within};
use crate::Node;

const MAX_PAGE: usize = 1000;
const MAX_TEXT_BYTES: usize = 200;
const MAX_LEVELS: usize = 4000;
const MAX_CONTOURS: usize = 50;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list))
        .routes(routes!(show))
        .routes(routes!(cover))
        .routes(routes!(waveform))
        .routes(routes!(contours))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Listing {
    /// Only tracks whose tags or path hold each of these words.
    text: Option<String>,
    /// Only tracks under this folder.
    #[serde(rename = "in")]
    #[param(value_type = Option<String>)]
    folder: Option<PathBuf>,
    /// How many to pass over.
    skip: Option<usize>,
    /// How many to give at most. The default is 100.
    #[param(maximum = 1000)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Page {
    /// How many tracks there are on all pages.
    total: usize,
    /// As `overhear list` prints them, in order of path.
    tracks: Vec<Track>,
}

/// A page of the indexed tracks
#[utoipa::path(get, path = "/api/tracks", tag = "tracks", params(Listing), responses((status = OK, description = "The page", body = Page)))]
async fn list(State(node): State<Arc<Node>>, Query(listing): Query<Listing>) -> Reply {
    let limit = within("limit", listing.limit.unwrap_or(100), MAX_PAGE)?;
    let text = listing.text.unwrap_or_default();
    within("the length of `text`", text.len(), MAX_TEXT_BYTES)?;
    let filter = TrackFilter { text, under: listing.folder, ..TrackFilter::default() };
    blocking(node, move |Node { library, listing: cache, .. }| {
        // Scrolling asks for many pages of one list, which is searched once.
        let ids =
            cache.get((library.generation()?, filter.clone()), || library.track_ids(&filter))?;
        let rest = ids.get(listing.skip.unwrap_or(0)..).unwrap_or_default();
        let tracks = library.tracks_with_ids(&rest[..rest.len().min(limit)])?;
        Ok(json(&Page { total: ids.len(), tracks }))
    })
    .await
}

/// One track
#[utoipa::path(get, path = "/api/tracks/{id}", tag = "tracks", responses((status = OK, description = "The track", body = Track)))]
async fn show(State(node): State<Arc<Node>>, Path(id): Path<i64>) -> Reply {
    blocking(node, move |node| Ok(json(&node.library.track(id)?))).await
}

/// A track's cover, from its tags or its folder
#[utoipa::path(
    get, path = "/api/tracks/{id}/cover", tag = "tracks",
    responses(
        (status = OK, description = "The picture", content_type = "image/*"),
        (status = NO_CONTENT, description = "It has none")
    )
)]
async fn cover(State(node): State<Arc<Node>>, Path(id): Path<i64>) -> Reply {
    let cover = blocking(node, move |node| Ok(Cover::of(&node.library.track(id)?.path))).await?;
    let kept = [(CACHE_CONTROL, "private, max-age=600")];
    Ok(match cover {
        Some(Cover { media_type, bytes }) => {
            (kept, [(CONTENT_TYPE, media_type)], bytes).into_response()
        }
        None => (kept, StatusCode::NO_CONTENT).into_response(),
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Resolution {
    /// Into how many equal parts to cut the track. The default is 400.
    #[param(maximum = 4000)]
    parts: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Waveform {
    /// Each part's level, from 0 to 255 for full scale.
    #[schema(value_type = Vec<u32>)]
    levels: Vec<u8>,
}

/// How loud a track is over time
#[utoipa::path(get, path = "/api/tracks/{id}/waveform", tag = "tracks", params(Resolution), responses((status = OK, description = "The levels", body = Waveform)))]
async fn waveform(
    State(node): State<Arc<Node>>,
    Path(id): Path<i64>,
    Query(resolution): Query<Resolution>,
) -> Reply {
    let parts = within("parts", resolution.parts.unwrap_or(400), MAX_LEVELS)?;
    blocking(node, move |Node { library, .. }| {
        let levels = browse::levels(
            &library.searcher(&SearchOptions::default())?,
            &library.track(id)?,
            parts,
        )?;
        Ok(json(&Waveform {
            levels: levels.iter().map(|level| (level * 255.0).round() as u8).collect(),
        }))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Tunes {
    /// Up to 50 ids, with commas between.
    tracks: String,
}

#[derive(Serialize, ToSchema)]
struct Contour {
    /// The track.
    id: i64,
    /// The hum, aligned with its tune.
    points: Vec<OverlayPoint>,
}

/// A hum's pitch, laid over the tunes of some tracks
#[utoipa::path(
    post, path = "/api/contours", tag = "search", params(Tunes),
    request_body(content = Audio, content_type = "application/octet-stream"),
    responses((status = OK, description = "One for each track", body = Vec<Contour>))
)]
async fn contours(State(node): State<Arc<Node>>, Query(tunes): Query<Tunes>, body: Body) -> Reply {
    let ids = tunes.tracks.split(',').map(str::parse).collect::<Result<Vec<i64>, _>>();
    let ids = ids.map_err(|_| ApiError::bad_request("`tracks` takes ids, as in tracks=7,12"))?;
    within("the number of `tracks`", ids.len(), MAX_CONTOURS)?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let upload = Upload::receive(body).await?;
    let align = move |caller: library::requests::Caller| {
        let file = upload.into_file()?;
        let audio = Listening::new(file.path(), Span::WHOLE.limited_to(MAX_SECONDS));
        let library::Query::Hum(hum) =
            library::Query::hear(&Question::Hum, audio.with_control(&caller.control))?
        else {
            unreachable!("a query is of its question's kind")
        };
        let searcher = node.library.searcher(&caller.options_for(Vec::new()))?;
        let contour = |track: &Track| {
            Ok(Contour { id: track.id, points: hum::overlay(&searcher, &hum, track)? })
        };
        let tracks = node.library.tracks_with_ids(&ids)?;
        Ok(json(&tracks.iter().map(contour).collect::<Reply<Vec<_>>>()?))
    };
    at_once(place, align).await
}
