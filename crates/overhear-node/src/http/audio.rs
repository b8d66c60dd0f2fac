//! The sound of indexed tracks, with range requests.

use std::io;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::header::{ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, RANGE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use overhear_library::{Control, Track, Wav};
use tokio::sync::mpsc;
use tower_http::services::ServeFile;
use utoipa_axum::routes;

use super::{ApiError, Reply, Routes, blocking};
use crate::Node;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(file)).routes(routes!(wav))
}

async fn present_track(node: Arc<Node>, id: i64) -> Reply<Track> {
    blocking(node, move |node| {
        let track = node.library.located_track(id)?;
        if track.offline {
            let reason = format!("{} is missing: is its drive connected?", track.path.display());
            return Err(ApiError::new(StatusCode::NOT_FOUND, reason).with_code("missing"));
        }
        Ok(track)
    })
    .await
}

/// A track's own file
#[utoipa::path(
    get, path = "/api/tracks/{id}/audio", tag = "tracks",
    responses(
        (status = OK, description = "The file", content_type = "audio/*"),
        (status = PARTIAL_CONTENT, description = "The range that was asked for", content_type = "audio/*")
    )
)]
async fn file(State(node): State<Arc<Node>>, Path(id): Path<i64>, request: Request) -> Reply {
    let track = present_track(node, id).await?;
    let mut response = ServeFile::new(track.path).try_call(request).await?.map(Body::new);
    // The type follows the file's name, which must not make a browser take it for a page.
    let is_media = |kind: &HeaderValue| {
        [b"audio/", b"video/"].iter().any(|media| kind.as_bytes().starts_with(*media))
    };
    if !response.headers().get(CONTENT_TYPE).is_some_and(is_media) {
        response
            .headers_mut()
            .insert(CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
    }
    Ok(response)
}

/// Any track, MIDI included, as mono WAV that every browser plays
#[utoipa::path(
    get, path = "/api/tracks/{id}/wav", tag = "tracks",
    responses(
        (status = OK, description = "The sound", content_type = "audio/wav"),
        (status = PARTIAL_CONTENT, description = "The range that was asked for", content_type = "audio/wav")
    )
)]
async fn wav(State(node): State<Arc<Node>>, Path(id): Path<i64>, headers: HeaderMap) -> Reply {
    let too_many =
        |_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "too many tracks are playing");
    let permit = node.players.clone().try_acquire_owned().map_err(too_many)?;
    let track = present_track(node, id).await?;
    let (path, wav) = (track.path.clone(), Wav::of(track));
    let size = wav.size();
    let Ok(asked) = asked_range(&headers, size) else {
        let all = [(CONTENT_RANGE, format!("bytes */{size}"))];
        return Ok((StatusCode::RANGE_NOT_SATISFIABLE, all).into_response());
    };
    let range = asked.clone().unwrap_or(0..size);
    let length = range.end - range.start;

    // A paused player holds this thread for as long as it likes, so it is none of the searches'.
    let (sender, mut receiver) = mpsc::channel(2);
    let control = Control::default();
    let cancel = control.cancel_on_drop();
    std::thread::spawn(move || {
        let _held = permit;
        let written =
            wav.write(range, &control, &mut |chunk| match sender.blocking_send(Ok(chunk)) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            });
        if let Err(error) = written {
            let reason = format!("{} {error}", path.display());
            tracing::warn!("cannot play a track: {reason}");
            if sender.blocking_send(Err(io::Error::other(reason))).is_err() {
                tracing::debug!("the player has already gone");
            }
        }
    });
    let first = receiver.recv().await.transpose();
    let first = first.map_err(|error| {
        ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, error).with_code("unreadable_audio")
    })?;
    let chunks = stream::iter(first.map(Ok)).chain(stream::poll_fn(move |cx| {
        let _held = &cancel;
        receiver.poll_recv(cx)
    }));

    let status = if asked.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    let part = asked
        .map(|Range { start, end }| [(CONTENT_RANGE, format!("bytes {start}-{}/{size}", end - 1))]);
    let kind = [(CONTENT_TYPE, "audio/wav"), (ACCEPT_RANGES, "bytes")];
    Ok((status, kind, part, [(CONTENT_LENGTH, length)], Body::from_stream(chunks)).into_response())
}

/// A request for several ranges gets the whole, as HTTP allows.
fn asked_range(
    headers: &HeaderMap,
    size: u64,
) -> Result<Option<Range<u64>>, http_range_header::RangeUnsatisfiableError> {
    let Some(text) = headers.get(RANGE).and_then(|value| value.to_str().ok()) else {
        return Ok(None);
    };
    Ok(match &http_range_header::parse_range_header(text)?.validate(size)?[..] {
        [only] => Some(*only.start()..only.end() + 1),
        _ => None,
    })
}
