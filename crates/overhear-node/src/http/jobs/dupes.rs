//! The recordings that are stored more than once.

use std::sync::Arc;

use axum::extract::State;
use axum::http::Uri;
use overhear_library::export::dupes_csv;
use overhear_library::requests::{DupesAnswer, DupesRequest, Request, parse_options};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Node;
use crate::http::folders::typed_path;
use crate::http::parameters::{Properties, options, schema};
use crate::http::work::{at_once, with_progress};
use crate::http::{ApiError, Reply, json};

#[derive(Deserialize, ToSchema)]
struct Delivery {
    /// Send lines of `{"progress": share}`, from 0 to 1, before the answer.
    #[serde(default)]
    progress: bool,
    /// Add the answer as `csv`.
    #[serde(default)]
    csv: bool,
}

#[derive(Serialize, ToSchema)]
struct Dupes {
    #[serde(flatten)]
    answer: DupesAnswer,
    /// The same as a table, if that was asked for.
    csv: Option<String>,
}

/// The same recording, stored more than once
#[utoipa::path(
    get, path = "/api/dupes", tag = "jobs", params(Properties<DupesRequest>, Properties<Delivery>),
    responses((status = OK, description = "Nothing is deleted", body = Dupes))
)]
pub(super) async fn dupes(State(node): State<Arc<Node>>, uri: Uri) -> Reply {
    let options = options(&uri, &[&schema::<DupesRequest>(), &schema::<Delivery>()])?;
    let mut request: DupesRequest = parse_options(&options)?;
    let DupesRequest { folders, keep, missing_from, .. } = &mut request;
    for folder in folders.iter_mut().chain(keep).chain(missing_from) {
        *folder = typed_path(&folder.to_string_lossy())?;
    }
    let Delivery { progress, csv } = parse_options(&options)?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let job = move |caller| {
        let answer = request.answer(&node.library, &caller)?;
        Ok(Dupes { csv: csv.then(|| dupes_csv(&answer)), answer })
    };
    if progress { with_progress(place, job) } else { Ok(json(&at_once(place, job).await?)) }
}
