//! The client, and its requests about members and searches.

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, Request};
use overhear_library::{Library, Merged, PeerSearch};
use overhear_swarm::{
    Invitation, LOCK_RETRY_INTERVAL, LOCK_TIMEOUT, Member, OpenTicket, Peering, Removal, Settings,
    Spread, Status,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use super::error::Result;
use super::transport::{Transport, read_all};
use crate::http::peers::{Invite, Join, Remove, own_router};
use crate::running::Running;

/// How long a call with no timeout of its own waits for a silent server: that of a search.
pub(super) const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);

/// A command's access to its database's peers. It may be shared between threads.
pub struct Client {
    pub(super) transport: Transport,
    pub(super) runtime: Runtime,
    /// The node of its own, if no server is running.
    own_node: Option<Arc<Peering>>,
}

impl Client {
    /// For the database in `folder`. It opens no port until a call needs one.
    pub fn open(folder: &Path, threads: NonZeroUsize) -> Result<Self> {
        let runtime = crate::runtime::runtime()?;
        let started = Instant::now();
        while started.elapsed() < LOCK_TIMEOUT {
            if let Some(running) = Running::find(folder) {
                let transport = Transport::to_server(folder, running);
                return Ok(Self { transport, runtime, own_node: None });
            }
            let mut peering = Peering::new(Arc::new(Library::open(folder)?), threads);
            if peering.try_lock()? {
                let peering = Arc::new(peering);
                let transport = Transport::InProcess(own_router(peering.clone()));
                return Ok(Self { transport, runtime, own_node: Some(peering) });
            }
            std::thread::sleep(LOCK_RETRY_INTERVAL);
        }
        Err(overhear_swarm::Error::InUse.into())
    }

    /// Whether a `serve` is running, so that this peer stays online after the command.
    pub fn is_served(&self) -> bool {
        self.own_node.is_none()
    }

    /// Lets a node of its own look for neighbours while the caller does other work.
    pub fn warm_up(&self) {
        if let Some(peering) = self.own_node.clone() {
            self.runtime.spawn(async move {
                // The call that needs the node fails in the same way, and returns the error.
                if let Err(error) = peering.swarm().await {
                    tracing::debug!(%error, "cannot start the node early");
                }
            });
        }
    }

    /// The members.
    pub fn status(&self) -> Result<Status> {
        self.call(Method::GET, "/api/peers")
    }

    /// Makes a ticket that lasts this many hours, or 24.
    pub fn invite(&self, hours: Option<f64>, settings: Settings) -> Result<Invitation> {
        self.post("/api/peers/invite", &Invite { hours, settings })
    }

    /// The tickets that this peer made, and that can still be used.
    pub fn tickets(&self) -> Result<Vec<OpenTicket>> {
        self.call(Method::GET, "/api/peers/tickets")
    }

    /// Cancels the open ticket with this id.
    pub fn cancel_ticket(&self, id: &str) -> Result<Vec<OpenTicket>> {
        let id = utf8_percent_encode(id, NON_ALPHANUMERIC);
        self.call(Method::DELETE, &format!("/api/peers/tickets/{id}"))
    }

    /// Cancels every open ticket.
    pub fn cancel_all_tickets(&self) -> Result<Vec<OpenTicket>> {
        self.call(Method::DELETE, "/api/peers/tickets")
    }

    /// Redeems a ticket.
    pub fn join(&self, ticket: String, settings: Settings) -> Result<Status> {
        self.post("/api/peers/join", &Join { ticket, settings })
    }

    /// Removes the member with this name or id.
    pub fn remove(&self, member: String) -> Result<Removal> {
        self.post("/api/peers/remove", &Remove { member })
    }

    /// Gives this database a new key in the same swarm.
    pub fn rekey(&self, settings: Settings) -> Result<Status> {
        self.post("/api/peers/rekey", &settings)
    }

    /// Leaves the swarm.
    pub fn leave(&self) -> Result<Removal> {
        self.call(Method::POST, "/api/peers/leave")
    }

    /// Asks the peers, and returns the best of their matches and the local ones.
    pub fn ask(&self, library: &Library, asked: &PeerSearch, spread: &Spread) -> Result<Merged> {
        let search = spread.search_for(asked)?;
        let body = postcard::to_stdvec(&search).map_err(io::Error::other)?;
        let request = Request::post("/api/peers/ask")
            .header(CONTENT_TYPE, "application/octet-stream")
            .body(body.into());
        let reply = self.fetch(request, search.timeout)?;
        let (report, members): (_, Vec<Member>) =
            postcard::from_bytes(&reply).map_err(io::Error::other)?;
        Ok(overhear_swarm::merge(library, asked, report, &members)?)
    }

    /// A request without a body, whose answer is JSON.
    pub(super) fn call<T: DeserializeOwned>(&self, method: Method, path: &str) -> Result<T> {
        let request = Request::builder().method(method).uri(path).body(Body::empty());
        from_json(&self.fetch(request, DEFAULT_PATIENCE)?)
    }

    fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        let body = serde_json::to_vec(body).map_err(io::Error::from)?;
        let request =
            Request::post(path).header(CONTENT_TYPE, "application/json").body(body.into());
        from_json(&self.fetch(request, DEFAULT_PATIENCE)?)
    }

    fn fetch(
        &self,
        request: axum::http::Result<Request<Body>>,
        patience: Duration,
    ) -> Result<Bytes> {
        let request = request.map_err(io::Error::other)?;
        let call = async { read_all(self.transport.send(request).await?).await };
        self.runtime.block_on(self.transport.unless_unresponsive(patience, call))
    }
}

fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(serde_json::from_slice(bytes).map_err(io::Error::from)?)
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(peering) = &self.own_node {
            self.runtime.block_on(peering.stop());
        }
    }
}
