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
pub(crate) mod peers;
mod search;
mod tracks;
mod upload;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use auth::Gate;
pub use auth::Token;
use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use error::ApiError;
use overhear_library::Scope;
use overhear_swarm::{Peering, Settings};
use serde::Serialize;
use tokio::net::TcpListener;
use utoipa_axum::router::OpenApiRouter;

use crate::running::Claim;
use crate::{Error, Node, Result, Running};

type Routes = OpenApiRouter<Arc<Node>>;
type Reply<T = Response> = std::result::Result<T, ApiError>;

/// A server that has its port, and can be found by [`Running::find`].
pub struct Server {
    listener: TcpListener,
    router: Router,
    running: Running,
    peering: Arc<Peering>,
    _claim: Claim,
}

impl Server {
    /// Port 0 asks for any free port.
    pub async fn bind(node: Node, address: SocketAddr, token: Token) -> Result<Self> {
        let claim = Claim::new(node.library.folder())?;
        let failed = |cause| Error::Listen { address, cause };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let address = reachable(listener.local_addr().map_err(failed)?);
        let running = Running {
            url: format!("http://{address}"),
            link: format!("http://{address}/?token={}", token.as_str()),
            token: token.as_str().into(),
        };
        claim.announce(&running)?;
        let peering = node.peering.clone();
        let router = router(Arc::new(node), Gate::new(token, address.port()));
        Ok(Self { listener, router, running, peering, _claim: claim })
    }

    /// Where it listens, and how to be let in.
    pub fn running(&self) -> &Running {
        &self.running
    }

    /// Remembers `changes`, and goes online if they name an address or the database is in a swarm.
    pub async fn serve_peers(&self, changes: Settings) -> overhear_swarm::Result<()> {
        self.peering.serve(changes).await
    }

    /// Answers requests until `stop` ends.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        connections::serve(self.listener, self.router, connections::IDLE_TIMEOUT, stop).await;
        self.peering.stop().await;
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

fn router(node: Arc<Node>, gate: Gate) -> Router {
    let routes = Routes::with_openapi(openapi::outline())
        .merge(search::routes())
        .merge(peers::routes(node.peering.clone()))
        .merge(tracks::routes())
        .merge(audio::routes())
        .merge(folders::routes())
        .merge(map::routes())
        .merge(jobs::routes());
    let (api, mut document) = routes.split_for_parts();
    openapi::add_failures(&mut document);
    let gate = Arc::new(gate);
    api.route("/api/openapi.json", get(Json(document)))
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

fn scope(folder: Option<PathBuf>) -> Scope {
    folder.map_or(Scope::Everything, |folder| Scope::Under(vec![folder]))
}
