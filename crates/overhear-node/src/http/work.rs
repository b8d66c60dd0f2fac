//! Runs a search or a job for a client. The work stops if the client goes.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::stream;
use overhear_library::requests::Caller;
use overhear_library::{Control, to_json};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Reply;
use crate::queue::Place;

const LINE_INTERVAL: Duration = Duration::from_millis(200);

/// For a client that waits for the end.
pub(super) async fn at_once<T: Send + 'static>(
    place: Place,
    job: impl FnOnce(Caller) -> Reply<T> + Send + 'static,
) -> Reply<T> {
    let control = Control::default();
    let _cancel = control.cancel_on_drop();
    place.run(move || job(Caller { control, ..Caller::default() })).await?
}

/// Sends lines of `{"progress": …}` and then one with its result or its error.
pub(super) fn with_progress<T: Serialize>(
    place: Place,
    job: impl FnOnce(Caller) -> Reply<T> + Send + 'static,
) -> Reply {
    let (sender, receiver) = watch::channel(0.0);
    // Progress is a share if the job knows its total, and else the job's own count.
    let control = Control::default().with_observer(move |progress| {
        sender.send_replace(progress.done as f64 / progress.total.unwrap_or(1).max(1) as f64);
    });
    let cancel = control.cancel_on_drop();
    let work = move || job(Caller { control, ..Caller::default() }).map(|result| to_json(&result));
    let running = Box::pin(async move {
        let _cancel = cancel;
        place.run(work).await?
    });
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
