//! Searches of peers: of audio for the page, and of ready payloads for the command line.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{self, Path, State};
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use overhear_library::{Findings, Unverified, to_json};
use overhear_overlay::{MAX_MESSAGE_BYTES, Report};
use overhear_swarm::{Merged, Peering, Spread, Swarm};
use serde::Serialize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::PeerRoutes;
use crate::Node;
use crate::http::search::{Heard, Kind, Parameters, hear};
use crate::http::upload::{Audio, Upload};
use crate::http::{ApiError, Reply, Routes, blocking};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(search_peers))
}

pub(super) fn peer_routes() -> PeerRoutes {
    PeerRoutes::new().routes(routes!(ask))
}

/// All that a search with peers has found so far.
#[derive(Serialize, ToSchema)]
struct Progress<'a> {
    /// The path of the track that was the query, or `-` for a body.
    query: &'a str,
    /// Whether this is the last line.
    done: bool,
    #[serde(flatten)]
    merged: Merged,
    /// This peer's tracks that may hold a phrase, but whose files could not be read.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Option<Vec<Object>>)]
    unverified: &'a [Unverified],
}

/// What each line of one search is made from.
struct Lines {
    swarm: Arc<Swarm>,
    heard: Heard,
    local: Findings,
}

impl Lines {
    async fn line(self: Arc<Self>, node: Arc<Node>, report: Report, done: bool) -> Reply<String> {
        blocking(node, move |node| {
            let (Heard { name, query, options, .. }, local) = (&self.heard, &self.local);
            let merged = Merged::new(
                &node.library,
                (query, &local.matches, options.limit),
                report,
                &self.swarm.members(),
            )?;
            Ok(format!(
                "{}\n",
                to_json(&Progress { query: name, done, merged, unverified: &local.unverified })
            ))
        })
        .await
    }
}

/// The parameters whose names are, or are not, those of a [`Spread`].
fn parameters<T: DeserializeOwned>(uri: &Uri, of_spread: bool) -> Reply<T> {
    let is_wanted = |pair: &&str| {
        Spread::FIELDS.contains(&pair.split('=').next().unwrap_or_default()) == of_spread
    };
    let pairs = Vec::from_iter(uri.query().unwrap_or_default().split('&').filter(is_wanted));
    let uri = format!("/?{}", pairs.join("&")).parse().map_err(ApiError::bad_request)?;
    Ok(extract::Query::try_from_uri(&uri).map_err(ApiError::bad_request)?.0)
}

/// Search this library and those of the peers
#[utoipa::path(
    post, path = "/api/peers/search/{kind}", tag = "peers",
    params(("kind" = inline(Kind), Path, description = "Which search"), Parameters, Spread),
    request_body(content = Option<Audio>, content_type = "application/octet-stream"),
    responses((status = OK, description = "A line for each piece of news, the first with the local matches", body = Progress, content_type = "application/x-ndjson"))
)]
async fn search_peers(
    State(node): State<Arc<Node>>,
    Path(kind): Path<Kind>,
    uri: Uri,
    body: Body,
) -> Reply {
    let (parameters, spread): (Parameters, Spread) =
        (parameters(&uri, false)?, parameters(&uri, true)?);
    let (question, swarm) = (parameters.question(kind)?, node.peering.swarm().await?);
    spread.checked()?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let (upload, library) = (Upload::receive(body).await?, node.library.clone());
    let begin = move || -> Reply<_> {
        let heard = hear(&library, &question, &parameters, upload)?;
        let search = spread.search_for(&heard.query, heard.options.limit)?;
        let asked = tokio::runtime::Handle::current().block_on(swarm.ask(search))?;
        let local = library.findings(&heard.query, &heard.options)?;
        Ok((asked, Arc::new(Lines { swarm, heard, local })))
    };
    let (asked, lines) = place.run(begin).await??;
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
