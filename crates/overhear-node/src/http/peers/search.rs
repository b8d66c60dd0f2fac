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
use overhear_library::{Findings, Merged, PeerSearch, Unverified, to_json};
use overhear_overlay::{MAX_MESSAGE_BYTES, Report};
use overhear_swarm::{Peering, RunningSearch, Spread, Swarm};
use serde::Serialize;
use tokio::runtime::Handle;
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

/// A search that is under way, and what its lines are made from.
struct Lines {
    node: Arc<Node>,
    swarm: Arc<Swarm>,
    spread: Spread,
    prepared: PreparedSearch,
    unverified: Vec<Unverified>,
    asked: Arc<PeerSearch>,
    running: RunningSearch,
}

impl Lines {
    /// Waits for news. Returns its line, and whether that is the last.
    async fn next(&mut self) -> Reply<(String, bool)> {
        let (report, is_over) = self.running.next().await?;
        self.line(report, is_over).await
    }

    async fn line(&mut self, report: Report, is_over: bool) -> Reply<(String, bool)> {
        let (asked, members) = (self.asked.clone(), self.swarm.members());
        let (Merged { matches, peers }, second) = blocking(self.node.clone(), move |node| {
            let shown =
                asked.shown(overhear_swarm::merge(&node.library, &asked, report, &members)?);
            let second = is_over.then(|| asked.second(&shown)).flatten();
            Ok((shown, second))
        })
        .await?;
        let done = is_over && second.is_none();
        if let Some(second) = second {
            self.running = self.swarm.ask(self.spread.search_for(&second)?).await?;
            self.asked = Arc::new(second);
        }
        let answer = self.prepared.answer(matches, self.unverified.clone(), Some(peers));
        Ok((format!("{}\n", to_json(&PeerSearchLine { answer, done })), done))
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
    let upload = Upload::receive(body).await?;
    let mut lines = at_once(place, move |caller| {
        let (request, _file) = parsed.with_body(upload)?;
        let prepared = request.prepare(&node.library, &caller)?;
        // The peers work while this library does.
        let asked = PeerSearch::new(prepared.query.clone(), Vec::new(), prepared.options.limit);
        let running = Handle::current().block_on(swarm.ask(spread.search_for(&asked)?))?;
        let Findings { matches, unverified } =
            node.library.findings(&prepared.query, &prepared.options)?;
        let asked = Arc::new(PeerSearch { local: matches, ..asked });
        Ok(Lines { node, swarm, spread, prepared, unverified, asked, running })
    })
    .await?;
    let (first, _) = lines.line(Report::default(), false).await?;
    let rest = stream::unfold(Some(lines), async |lines| {
        let mut lines = lines?;
        let next = lines.next().await;
        let (line, done) = next.unwrap_or_else(|error| (format!("{}\n", to_json(&error)), true));
        Some((line, (!done).then_some(lines)))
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
