//! Which folders are indexed, and how the indexing goes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use overhear_library::{Control, Refusal, Relocation, Removal, Status};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{ApiError, Reply, Routes, blocking, json, within};
use crate::Node;
use crate::indexer::{Activity, Job};

const MAX_LISTED: usize = 1000;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(status))
        .routes(routes!(activity, index, stop))
        .routes(routes!(remove))
        .routes(routes!(relocate))
        .routes(routes!(refusals))
        .routes(routes!(folders))
}

/// The library's totals and folders
#[utoipa::path(get, path = "/api/status", tag = "library", responses((status = OK, description = "What `overhear status` prints", body = Status)))]
async fn status(State(node): State<Arc<Node>>) -> Reply {
    blocking(node, |node| Ok(json(&node.library.status()?))).await
}

#[derive(Serialize, ToSchema)]
struct Indexing {
    /// Rises with every change to the library, whichever process makes it.
    generation: i64,
    #[serde(flatten)]
    activity: Activity,
}

/// How the indexing goes
#[utoipa::path(get, path = "/api/index", tag = "library", responses((status = OK, description = "It is cheap to ask often", body = Indexing)))]
async fn activity(State(node): State<Arc<Node>>) -> Reply {
    blocking(node, |node| {
        // In this order, the generation includes all that a finished run has done.
        let activity = node.indexer.activity();
        Ok(json(&Indexing { generation: node.library.generation()?, activity }))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Scan {
    /// Folders or files on the server, absolute or from `~`. None means all that are known.
    #[serde(default)]
    paths: Vec<String>,
    /// Forget deleted files now, and not after 30 days.
    #[serde(default)]
    prune: bool,
}

/// Start to index folders
#[utoipa::path(post, path = "/api/index", tag = "library", request_body = Scan, responses((status = ACCEPTED, description = "The run is under way, or waits for its turn")))]
async fn index(State(node): State<Arc<Node>>, Json(scan): Json<Scan>) -> Reply {
    blocking(node, move |node| {
        let paths = scan.paths.iter().map(|text| existing(text)).collect::<Reply<_>>()?;
        match node.indexer.add(Job { paths, prune: scan.prune }) {
            true => Ok(StatusCode::ACCEPTED.into_response()),
            false => Err(ApiError::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "too many folders wait to be indexed",
            )),
        }
    })
    .await
}

/// Stop indexing, and keep what is done
#[utoipa::path(delete, path = "/api/index", tag = "library", responses((status = NO_CONTENT, description = "It stops within a moment")))]
async fn stop(State(node): State<Arc<Node>>) -> StatusCode {
    node.indexer.stop();
    StatusCode::NO_CONTENT
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RemoveRequest {
    /// Indexed folders or files.
    paths: Vec<String>,
    /// Forget only the tracks that are offline.
    #[serde(default)]
    offline: bool,
}

#[derive(Serialize, ToSchema)]
struct Removed {
    /// How many tracks were forgotten.
    tracks: usize,
}

/// Forget tracks; their files are not touched
#[utoipa::path(post, path = "/api/remove", tag = "library", request_body = RemoveRequest, responses((status = OK, description = "They are forgotten", body = Removed)))]
async fn remove(State(node): State<Arc<Node>>, Json(removal): Json<RemoveRequest>) -> Reply {
    refuse_while_indexing(&node)?;
    blocking(node, move |node| {
        let paths = removal.paths.iter().map(|text| typed_path(text)).collect::<Reply<Vec<_>>>()?;
        let what = if removal.offline { Removal::Offline } else { Removal::Everything };
        Ok(json(&Removed { tracks: node.library.remove(&paths, what, &Control::default())?.len() }))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct MoveRequest {
    /// Where the folder was.
    old: String,
    /// Where it is now.
    new: String,
}

/// Record that a folder now lives elsewhere; no audio is read
#[utoipa::path(post, path = "/api/move", tag = "library", request_body = MoveRequest, responses((status = OK, description = "How many files were found there", body = Relocation)))]
async fn relocate(State(node): State<Arc<Node>>, Json(request): Json<MoveRequest>) -> Reply {
    refuse_while_indexing(&node)?;
    blocking(node, move |node| {
        let (old, new) = (typed_path(&request.old)?, existing(&request.new)?);
        Ok(json(&node.library.relocate(&old, &new, &Control::default())?))
    })
    .await
}

fn refuse_while_indexing(node: &Node) -> Reply<()> {
    let reason = "indexing is under way: stop it, or wait for its end";
    match node.indexer.activity().running {
        Some(_) => Err(ApiError::new(StatusCode::CONFLICT, reason).with_code("indexing")),
        None => Ok(()),
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Part {
    /// How many to pass over.
    skip: Option<usize>,
    /// How many to give at most. The default is 100.
    #[param(maximum = 1000)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Refusals {
    /// How many there are on all pages.
    total: usize,
    /// In order of path.
    refusals: Vec<Refusal>,
}

/// The files that could not be indexed, and why
#[utoipa::path(get, path = "/api/refusals", tag = "library", params(Part), responses((status = OK, description = "A page of them", body = Refusals)))]
async fn refusals(State(node): State<Arc<Node>>, Query(part): Query<Part>) -> Reply {
    let limit = within("limit", part.limit.unwrap_or(100), MAX_LISTED)?;
    let all = blocking(node, |node| Ok(node.library.refusals()?)).await?;
    let total = all.len();
    let refusals = all.into_iter().skip(part.skip.unwrap_or(0)).take(limit).collect();
    Ok(json(&Refusals { total, refusals }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Where {
    /// A folder on the server. The default is the home folder.
    path: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Folder {
    /// Its absolute path.
    path: String,
    /// The folder that holds it.
    parent: Option<String>,
    /// The first thousand folders in it that are not hidden.
    folders: Vec<String>,
}

/// The folders in a folder, for choosing one to index
#[utoipa::path(get, path = "/api/folders", tag = "library", params(Where), responses((status = OK, description = "The folder", body = Folder)))]
async fn folders(State(node): State<Arc<Node>>, Query(place): Query<Where>) -> Reply {
    blocking(node, move |_| {
        let path = existing(place.path.as_deref().unwrap_or("~"))?;
        let entries = path.read_dir().map_err(|error| unusable(&path, &error))?.flatten();
        let mut folders: Vec<String> = entries
            .filter(|entry| {
                !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path().is_dir()
            })
            .filter_map(|entry| entry.path().into_os_string().into_string().ok())
            .collect();
        folders.sort_by_cached_key(|folder| folder.to_lowercase());
        folders.truncate(MAX_LISTED);
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Ok(json(&Folder { path: text(&path), parent: path.parent().map(text), folders }))
    })
    .await
}

/// A path as people type or paste it. A relative one would depend on where the server was started.
pub(super) fn typed_path(text: &str) -> Reply<PathBuf> {
    if Path::new(text).is_absolute() && Path::new(text).exists() {
        return Ok(text.into());
    }
    let text = text.trim();
    let quoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let path = Path::new(quoted('"').or(quoted('\'')).unwrap_or(text));
    let from_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    let path: PathBuf =
        from_home.map_or(path.into(), |(rest, home)| home.join(rest)).components().collect();
    if !path.is_absolute() {
        return Err(ApiError::bad_request(format!(
            "\"{text}\" is not a full path, such as ~/Music"
        )));
    }
    Ok(path)
}

fn existing(text: &str) -> Reply<PathBuf> {
    let path = typed_path(text)?;
    path.metadata().map_err(|error| unusable(&path, &error))?;
    Ok(path)
}

fn unusable(path: &Path, error: &std::io::Error) -> ApiError {
    let cause = match error.kind() {
        std::io::ErrorKind::NotFound => "does not exist on the machine that runs overhear".into(),
        _ => format!("cannot be read: {error}"),
    };
    ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, format!("{} {cause}", path.display()))
        .with_code("bad_path")
}
