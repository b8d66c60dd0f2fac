//! What peers may search and download.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use overhear_library::Share;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::Node;
use crate::http::{ApiError, Reply, Routes, blocking, json};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(shares, share, change, unshare))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ShareRequest {
    /// An indexed folder or file.
    #[schema(value_type = String)]
    path: PathBuf,
    /// Whether peers may also download its files.
    #[serde(default)]
    downloads: bool,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Unshare {
    /// Everything at or under this path is closed to peers.
    #[param(value_type = String)]
    path: PathBuf,
}

fn all(node: &Node) -> Reply {
    Ok(json(&node.library.shares()?))
}

/// The shared folders
#[utoipa::path(get, path = "/api/shares", tag = "peers", responses((status = OK, description = "By path", body = Vec<Share>)))]
async fn shares(State(node): State<Arc<Node>>) -> Reply {
    blocking(node, all).await
}

/// Share a folder, whether or not it is shared already
#[utoipa::path(put, path = "/api/shares", tag = "peers", request_body = ShareRequest, responses((status = OK, description = "All shares", body = Vec<Share>)))]
async fn share(
    State(node): State<Arc<Node>>,
    Json(ShareRequest { path, downloads }): Json<ShareRequest>,
) -> Reply {
    if !path.is_absolute() {
        return Err(ApiError::bad_request("give the folder's whole path"));
    }
    blocking(node, move |node| node.library.share(&path, downloads).map(|_| all(node))?).await
}

/// Change whether a share allows downloads; a share that has been closed stays closed
#[utoipa::path(patch, path = "/api/shares", tag = "peers", request_body = ShareRequest, responses((status = OK, description = "All shares", body = Vec<Share>)))]
async fn change(
    State(node): State<Arc<Node>>,
    Json(ShareRequest { path, downloads }): Json<ShareRequest>,
) -> Reply {
    blocking(node, move |node| node.library.set_downloads(&path, downloads).map(|()| all(node))?)
        .await
}

/// Stop sharing a folder
#[utoipa::path(delete, path = "/api/shares", tag = "peers", params(Unshare), responses((status = OK, description = "All shares", body = Vec<Share>)))]
async fn unshare(State(node): State<Arc<Node>>, Query(Unshare { path }): Query<Unshare>) -> Reply {
    blocking(node, move |node| node.library.unshare(&[path]).map(|()| all(node))?).await
}
