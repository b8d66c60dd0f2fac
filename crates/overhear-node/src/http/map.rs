//! The library by sound.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use overhear_library::Library;
use overhear_library::requests::{Caller, ClustersRequest};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::work::at_once;
use super::{ApiError, Reply, Routes};
use crate::Node;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(map))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Grouping {
    /// How many clusters to make. The default is up to 12, by the library's size.
    #[param(value_type = Option<usize>, minimum = 1, maximum = 256)]
    clusters: Option<NonZeroUsize>,
}

/// A cluster, as `overhear clusters` has it, with a place for each track.
#[derive(Serialize, ToSchema)]
struct Region {
    /// The tags that set it apart. It is empty if none does.
    label: String,
    /// Its tracks, the most typical first.
    ids: Vec<i64>,
    /// Each track's place, from 0 to 65,535. Only nearness has a meaning.
    x: Vec<u16>,
    /// The other half of each place.
    y: Vec<u16>,
}

/// The clusters, and a place on a plane for each track
#[utoipa::path(get, path = "/api/map", tag = "library", params(Grouping), responses((status = OK, description = "The largest first", body = Vec<Region>)))]
async fn map(
    State(node): State<Arc<Node>>,
    Query(Grouping { clusters }): Query<Grouping>,
) -> Reply {
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let draw = move |caller| {
        Ok(node.map.get((node.library.generation()?, clusters), || {
            draw(&node.library, &caller, clusters)
        })?)
    };
    let body = at_once(place, draw).await?;
    Ok(([(CONTENT_TYPE, "application/json")], Bytes::clone(&body)).into_response())
}

fn draw(
    library: &Library,
    caller: &Caller,
    clusters: Option<NonZeroUsize>,
) -> overhear_library::Result<Bytes> {
    let request = ClustersRequest { count: clusters.map(usize::from), limit: None };
    let (clusters, embedding) = request.clusters(library, caller)?;
    let places: HashMap<_, _> =
        embedding.map()?.iter().map(|place| (place.id, place.position)).collect();
    let along = |ids: &[i64], axis: usize| {
        ids.iter().map(|id| (places[id][axis] * f32::from(u16::MAX)) as u16).collect()
    };
    let regions = clusters.into_iter().map(|cluster| Region {
        x: along(&cluster.tracks, 0),
        y: along(&cluster.tracks, 1),
        label: cluster.label,
        ids: cluster.tracks,
    });
    Ok(serde_json::to_vec(&regions.collect::<Vec<_>>()).expect("it is plain data").into())
}
