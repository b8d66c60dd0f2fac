//! Searches of peers: of audio for the page, and of ready payloads for the command line.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use overhear_library::requests::{PreparedSearch, QueryOptions, SearchAnswer, parse_options};
use overhear_library::{Findings, Merged, to_json};
use overhear_overlay::{MAX_MESSAGE_BYTES, Report};
use overhear_swarm::{Peering, Spread, Swarm};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::PeerRoutes;
use crate::Node;
use crate::http::parameters::{Properties, schema};
use crate::http::search::{KINDS, TrackOption};
use crate::http::upload::{Audio, Upload};
use crate::http::work::at_once;
use crate::http::{ApiError, Reply, Routes, blocking};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(search_peers))
}

pub(super) fn peer_routes() -> PeerRoutes {
    PeerRoutes::new().routes(routes!(ask))
}

/// All that a search with peers has found so far.
#[derive(Serialize, ToSchema)]
struct PeerSearchLine {
    #[serde(flatten)]
    answer: SearchAnswer,
    /// Whether this is the last line.
    done: bool,
}

/// What each line of one search is made from.
struct Lines {
    swarm: Arc<Swarm>,
    search: PreparedSearch,
    local: Findings,
}

impl Lines {
    async fn line(self: Arc<Self>, node: Arc<Node>, report: Report, done: bool) -> Reply<String> {
        blocking(node, move |node| {
            let PreparedSearch { name, query, options } = &self.search;
            let Findings { matches, unverified } = self.local.clone();
            let Merged { matches, peers } = overhear_swarm::merge(
                &node.library,
                (query, &matches, options.limit),
                report,
                &self.swarm.members(),
            )?;
            let answer =
                SearchAnswer { query: name.clone(), matches, unverified, peers: Some(peers) };
            Ok(format!("{}\n", to_json(&PeerSearchLine { answer, done })))
        })
        .await
    }
}

/// Search this library and those of the peers
#[utoipa::path(
    post, path = "/api/peers/search/{kind}", tag = "peers",
    params(("kind" = String, Path, description = "Which search. It also takes that one's own options."), Properties<QueryOptions>, Properties<TrackOption>, Properties<Spread>),
    request_body(content = Option<Audio>, content_type = "application/octet-stream"),
    responses((status = OK, description = "A line for each piece of news, the first with the local matches", body = PeerSearchLine, content_type = "application/x-ndjson"))
)]
async fn search_peers(
    State(node): State<Arc<Node>>,
    Path(kind): Path<String>,
    uri: Uri,
    body: Body,
) -> Reply {
    let kind = KINDS.iter().find(|own| own.name == kind).ok_or_else(|| {
        ApiError::new(StatusCode::NOT_FOUND, format!("there is no search called {kind}"))
    })?;
    let (parsed, options) = kind.parse(&uri, &[&schema::<Spread>()])?;
    let spread: Spread = parse_options(&options)?;
    let swarm = node.peering.swarm().await?;
    spread.checked()?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let (upload, library) = (Upload::receive(body).await?, node.library.clone());
    let (asked, lines) = at_once(place, move |caller| {
        let (request, _file) = parsed.with_body(upload)?;
        let search = request.prepare(&library, &caller)?;
        let for_peers = spread.search_for(&search.query, search.options.limit)?;
        let asked = tokio::runtime::Handle::current().block_on(swarm.ask(for_peers))?;
        let local = library.findings(&search.query, &search.options)?;
        Ok((asked, Arc::new(Lines { swarm, search, local })))
    })
    .await?;
    let first = lines.clone().line(node.clone(), Report::default(), false).await?;
    let rest = stream::unfold(Some(asked), move |asked| {
        let (lines, node) = (lines.clone(), node.clone());
        async move {
            let mut asked = asked?;
            let next: Reply<_> = async {
                let (report, done) = asked.next().await?;
                Ok((lines.line(node, report, done).await?, done))
            }
            .await;
            let (line, done) =
                next.unwrap_or_else(|error| (format!("{}\n", to_json(&error)), true));
            Some((line, (!done).then_some(asked)))
        }
    });
    let body = Body::from_stream(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>));
    Ok(([(CONTENT_TYPE, "application/x-ndjson")], body).into_response())
}

/// Send a summarised query to the peers, as the command line does
#[utoipa::path(
    post, path = "/api/peers/ask", tag = "peers",
    request_body(description = "An `overhear_overlay::Search`, as postcard", content_type = "application/octet-stream"),
    responses((status = OK, description = "Its report and the members, as postcard", content_type = "application/octet-stream"))
)]
async fn ask(State(peering): State<Arc<Peering>>, body: Body) -> Reply<Bytes> {
    let bytes =
        axum::body::to_bytes(body, 2 * MAX_MESSAGE_BYTES).await.map_err(ApiError::bad_request)?;
    let search = postcard::from_bytes(&bytes).map_err(ApiError::bad_request)?;
    let swarm = peering.swarm().await?;
    let report = swarm.ask(search).await?.end().await?;
    Ok(postcard::to_stdvec(&(report, swarm.members())).expect("a report can be encoded").into())
}
