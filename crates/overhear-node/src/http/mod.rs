//! The web page and the HTTP API.

mod audio;
mod auth;
mod connections;
mod error;
mod folders;
mod jobs;
mod map;
mod openapi;
mod page;
mod parameters;
pub(crate) mod peers;
mod search;
mod tracks;
mod upload;
mod work;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use auth::Gate;
pub use auth::Token;
use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use error::ApiError;
use overhear_swarm::Settings;
use serde::Serialize;
use tokio::net::TcpListener;
use utoipa_axum::router::OpenApiRouter;

use crate::running::Claim;
use crate::{Error, Node, Result, Running};

type Routes = OpenApiRouter<Arc<Node>>;
type Reply<T = Response> = std::result::Result<T, ApiError>;

/// Why a server no longer answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    /// It was told to stop.
    Stopped,
    /// Its database was deleted or moved away, and another is in its place.
    DatabaseReplaced,
}

/// A server that has its port, and can be found by [`Running::find`].
pub struct Server {
    listener: TcpListener,
    router: Router,
    running: Running,
    address: SocketAddr,
    node: Arc<Node>,
    _claim: Claim,
}

impl Server {
    /// Port 0 asks for any free port.
    pub async fn bind(node: Node, address: SocketAddr, token: Token) -> Result<Self> {
        let claim = Claim::new(node.library.folder())?;
        let failed = |cause| Error::Listen { address, cause };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let bound = listener.local_addr().map_err(failed)?;
        let address = reachable(bound);
        let running = Running {
            url: format!("http://{address}"),
            link: format!("http://{address}/?token={}", token.as_str()),
            token: token.as_str().into(),
        };
        claim.announce(&running)?;
        let node = Arc::new(node);
        let router = router(node.clone(), Gate::new(token, address.port()));
        Ok(Self { listener, router, running, address: bound, node, _claim: claim })
    }

    /// The address that it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where it listens, and how to be let in.
    pub fn running(&self) -> &Running {
        &self.running
    }

    /// Remembers `changes`, and goes online if they name an address or the database is in a swarm.
    pub async fn serve_peers(&self, changes: Settings) -> overhear_swarm::Result<()> {
        self.node.peering.serve(changes).await
    }

    /// Answers requests until `stop` ends, or until another database has taken this one's place.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Ended {
        let mut ended = Ended::Stopped;
        let end = async {
            tokio::select! {
                () = stop => {}
                () = self.node.replacement() => ended = Ended::DatabaseReplaced,
            }
            self.node.indexer.stop();
        };
        connections::serve(self.listener, self.router, connections::IDLE_TIMEOUT, end).await;
        self.node.peering.stop().await;
        ended
    }
}

/// "Every interface" is not an address that a browser can open.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}

/// The API's description, as `/api/openapi.json` gives it.
pub fn api_description() -> serde_json::Value {
    let routes = Routes::with_openapi(openapi::outline()).merge(routes());
    openapi::completed(routes.merge(peers::described()).into_openapi())
}

/// All but those of the peers, which have a state of their own.
fn routes() -> Routes {
    Routes::new()
        .merge(search::routes())
        .merge(tracks::routes())
        .merge(audio::routes())
        .merge(folders::routes())
        .merge(map::routes())
        .merge(jobs::routes())
}

fn router(node: Arc<Node>, gate: Gate) -> Router {
    let api: Router<_> = routes().merge(peers::routes(node.peering.clone())).into();
    let gate = Arc::new(gate);
    api.route("/api/openapi.json", get(async || Json(api_description())))
        .route_layer(middleware::from_fn_with_state(gate.clone(), auth::require_token))
        .with_state(node)
        .merge(page::routes(gate))
        .layer(middleware::map_response(error::as_json))
        .layer(middleware::map_response(page::protect))
        .layer(middleware::from_fn(log_request))
}

/// It logs the route's pattern, since the address itself may hold the token or a ticket.
async fn log_request(request: Request, next: Next) -> Response {
    let method = request.method().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = next.run(request).await;
    let route = route.as_ref().map_or("(no route)", MatchedPath::as_str);
    tracing::debug!("{method} {route}: {}", response.status());
    response
}

/// The same JSON as the command line prints.
fn json(value: &impl Serialize) -> Response {
    Json(overhear_library::to_json(value)).into_response()
}

/// For short reads of the catalogue or the disk, which need not wait behind searches.
async fn blocking<T: Send + 'static>(
    node: Arc<Node>,
    work: impl FnOnce(&Node) -> Reply<T> + Send + 'static,
) -> Reply<T> {
    tokio::task::spawn_blocking(move || work(&node)).await?
}

fn within(name: &str, value: usize, most: usize) -> Reply<usize> {
    let too_large = || ApiError::bad_request(format!("{name} is {value}, and the limit is {most}"));
    (value <= most).then_some(value).ok_or_else(too_large)
}
