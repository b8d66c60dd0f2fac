//! The recordings that are stored more than once.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Query, State};
use overhear_library::SearchOptions;
use overhear_library::jobs::DuplicateGroup;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{at_once, with_progress};
use crate::Node;
use crate::http::{ApiError, Reply, json, scope};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// Count excerpts and edits too.
    partial: Option<bool>,
    /// Look only under this folder.
    #[serde(rename = "in")]
    #[param(value_type = Option<String>)]
    folder: Option<PathBuf>,
    /// Send lines of `{"progress": share}`, from 0 to 1, before the answer.
    progress: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct Duplicates {
    /// The lines of `overhear dupes`, those that waste most space first.
    #[schema(value_type = Vec<Object>)]
    groups: Vec<DuplicateGroup>,
}

/// The same recording, stored more than once
#[utoipa::path(
    get, path = "/api/dupes", tag = "jobs", params(Parameters),
    responses((status = OK, description = "Nothing is deleted", body = Duplicates))
)]
pub(super) async fn dupes(
    State(node): State<Arc<Node>>,
    Query(parameters): Query<Parameters>,
) -> Reply {
    let Parameters { partial, folder, progress } = parameters;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let job = move |control| {
        let options = SearchOptions { scope: scope(folder), control, ..SearchOptions::default() };
        Ok(Duplicates { groups: node.library.dupes(partial.unwrap_or_default(), &options)? })
    };
    match progress {
        Some(true) => with_progress(place, job),
        _ => Ok(json(&at_once(place, job).await?)),
    }
}
