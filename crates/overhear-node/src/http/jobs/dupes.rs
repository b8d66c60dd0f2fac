//! The recordings that are stored more than once.

use std::sync::Arc;

use axum::extract::State;
use axum::http::Uri;
use overhear_library::requests::{DupesAnswer, DupesRequest, Request, parse_options};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::Node;
use crate::http::parameters::{Properties, options, schema};
use crate::http::work::{at_once, with_progress};
use crate::http::{ApiError, Reply, json};

#[derive(Deserialize, ToSchema)]
struct Delivery {
    /// Send lines of `{"progress": share}`, from 0 to 1, before the answer.
    #[serde(default)]
    progress: bool,
}

/// The same recording, stored more than once
#[utoipa::path(
    get, path = "/api/dupes", tag = "jobs", params(Properties<DupesRequest>, Properties<Delivery>),
    responses((status = OK, description = "Nothing is deleted", body = DupesAnswer))
)]
pub(super) async fn dupes(State(node): State<Arc<Node>>, uri: Uri) -> Reply {
    let options = options(&uri, &[&schema::<DupesRequest>(), &schema::<Delivery>()])?;
    let request: DupesRequest = parse_options(&options)?;
    let Delivery { progress } = parse_options(&options)?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let job = move |caller| Ok(request.answer(&node.library, &caller)?);
    if progress { with_progress(place, job) } else { Ok(json(&at_once(place, job).await?)) }
}
