//! Tracklists, comparisons, duplicates and playlists.

mod compare;
mod dupes;
mod playlist;
mod scan;

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::stream;
use overhear_library::to_json;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use utoipa_axum::routes;

use super::{Reply, Routes};
use crate::queue::Place;

const LINE_INTERVAL: Duration = Duration::from_millis(200);

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(scan::scan))
        .routes(routes!(compare::compare))
        .routes(routes!(dupes::dupes))
        .routes(routes!(playlist::playlist))
}

/// How far a job is, for a client that may have stopped listening.
struct Progress(watch::Sender<f64>);

impl Progress {
    /// Breaks if the client has gone.
    fn set(&self, done: f64) -> ControlFlow<()> {
        self.0.send(done).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    }
}

/// Runs a long job for a client that waits for its end.
async fn at_once<T: Send + 'static>(
    place: Place,
    job: impl FnOnce(&Progress) -> Reply<T> + Send + 'static,
) -> Reply<T> {
    let (sender, _listening) = watch::channel(0.0);
    place.run(move || job(&Progress(sender))).await?
}

/// Runs a long job, and sends lines of `{"progress": …}` and then one with its result or its error.
fn with_progress<T: Serialize>(
    place: Place,
    job: impl FnOnce(&Progress) -> Reply<T> + Send + 'static,
) -> Reply {
    let (sender, receiver) = watch::channel(0.0);
    let work = move || job(&Progress(sender)).map(|result| to_json(&result));
    let running = Box::pin(async { place.run(work).await? });
    let lines = stream::unfold(Some((running, receiver)), async |state| {
        let (mut running, receiver) = state?;
        let (line, state): (Value, _) =
            match tokio::time::timeout(LINE_INTERVAL, &mut running).await {
                Ok(outcome) => (outcome.unwrap_or_else(|error| to_json(&error)), None),
                Err(_) => {
                    let progress = *receiver.borrow();
                    (json!({ "progress": progress }), Some((running, receiver)))
                }
            };
        Some((Ok::<_, Infallible>(format!("{line}\n")), state))
    });
    Ok(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}
