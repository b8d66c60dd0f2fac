//! A command's way to its database's peers: through the running `serve`, or else through a node
//! that lasts as long as the [`Client`]. Both take the same requests. Every call blocks.

mod save;

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use axum::http::{Method, Request};
use hyper_util::rt::TokioIo;
use overhear_library::{Library, Match, Query};
use overhear_swarm::{
    Invitation, LOCK_PAUSE, LOCK_WAIT, Member, Merged, Peering, Removal, Settings, Spread, Status,
};
pub use save::{FileId, Saved};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tower::ServiceExt;

use crate::Running;
use crate::http::peers::{Invite, Join, Remove, own_router};

/// The result of a [`Client`]'s call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a [`Client`]'s call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The node says why.
    #[error("{0}")]
    Refused(String),
    /// The node is gone, or is not of this version.
    #[error("cannot talk to `overhear serve`: {0}")]
    Transport(#[from] io::Error),
    /// The swarm cannot be used.
    #[error(transparent)]
    Swarm(#[from] overhear_swarm::Error),
    /// The database cannot.
    #[error(transparent)]
    Library(#[from] overhear_library::Error),
    /// A download cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong.
        cause: io::Error,
    },
    /// A download ended early.
    #[error("the download broke off after {had} of {bytes} bytes: run the same command to go on")]
    Interrupted {
        /// How much of it is kept.
        had: u64,
        /// The file's size.
        bytes: u64,
    },
    /// What came is not the file.
    #[error("what the peer sent is not the file that it offered, so nothing was saved")]
    Corrupt,
}

enum Way {
    Serve(Running),
    Own(Arc<Peering>, Router),
}

/// It may be shared between threads.
pub struct Client {
    way: Way,
    runtime: Runtime,
}

impl Client {
    /// For the database in `folder`. It opens no port until a call needs one.
    pub fn open(folder: &Path, threads: NonZeroUsize) -> Result<Self> {
        let (runtime, began) = (crate::runtime()?, Instant::now());
        loop {
            if let Some(running) = Running::find(folder) {
                return Ok(Self { way: Way::Serve(running), runtime });
            }
            let mut peering = Peering::new(Arc::new(Library::open(folder)?), threads);
            if peering.try_claim()? {
                let peering = Arc::new(peering);
                return Ok(Self { way: Way::Own(peering.clone(), own_router(peering)), runtime });
            }
            (began.elapsed() < LOCK_WAIT).then_some(()).ok_or(overhear_swarm::Error::InUse)?;
            std::thread::sleep(LOCK_PAUSE);
        }
    }

    /// Whether a `serve` is running, so that this peer stays online after the command.
    pub fn is_served(&self) -> bool {
        matches!(self.way, Way::Serve(_))
    }

    /// Lets a node of its own look for neighbours while the caller does other work.
    pub fn warm_up(&self) {
        if let Way::Own(peering, _) = &self.way {
            let peering = peering.clone();
            self.runtime.spawn(async move { peering.swarm().await.is_ok() });
        }
    }

    /// The members.
    pub fn status(&self) -> Result<Status> {
        self.call(Method::GET, "/api/peers", &())
    }

    /// Makes a ticket that lasts this many hours, or 24.
    pub fn invite(&self, hours: Option<f64>, settings: Settings) -> Result<Invitation> {
        self.call(Method::POST, "/api/peers/invite", &Invite { hours, settings })
    }

    /// Redeems a ticket.
    pub fn join(&self, ticket: String, settings: Settings) -> Result<Status> {
        self.call(Method::POST, "/api/peers/join", &Join { ticket, settings })
    }

    /// Removes the member with this name or id.
    pub fn remove(&self, member: String) -> Result<Removal> {
        self.call(Method::POST, "/api/peers/remove", &Remove { member })
    }

    /// Leaves the swarm.
    pub fn leave(&self) -> Result<Removal> {
        self.call(Method::POST, "/api/peers/leave", &())
    }

    /// Asks the peers, and gives the best `limit` of their matches and the `local` ones.
    pub fn ask(
        &self,
        library: &Library,
        query: &Query,
        local: &[Match],
        limit: usize,
        spread: &Spread,
    ) -> Result<Merged> {
        let search =
            postcard::to_stdvec(&spread.search_for(query, limit)?).map_err(io::Error::other)?;
        let reply = self.runtime.block_on(self.fetch(
            Method::POST,
            "/api/peers/ask",
            ("application/octet-stream", search),
        ))?;
        let (report, members): (_, Vec<Member>) =
            postcard::from_bytes(&reply).map_err(io::Error::other)?;
        Ok(Merged::new(library, (query, local, limit), report, &members)?)
    }

    fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        let body = serde_json::to_vec(body).map_err(io::Error::from)?;
        let reply = self.runtime.block_on(self.fetch(method, path, ("application/json", body)))?;
        Ok(serde_json::from_slice(&reply).map_err(io::Error::from)?)
    }

    async fn fetch(&self, method: Method, path: &str, body: (&str, Vec<u8>)) -> Result<Bytes> {
        whole(self.send(method, path, body).await?).await
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        (kind, body): (&str, Vec<u8>),
    ) -> Result<Body> {
        let body = if method == Method::GET { Body::empty() } else { body.into() };
        let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, kind);
        let response = match &self.way {
            Way::Own(_, router) => {
                let Ok(response) =
                    router.clone().oneshot(request.body(body).map_err(io::Error::other)?).await;
                response
            }
            Way::Serve(Running { url, token, .. }) => {
                let host = url.trim_start_matches("http://");
                let request =
                    request.header(HOST, host).header(AUTHORIZATION, format!("Bearer {token}"));
                let socket = TcpStream::connect(host).await?;
                socket.set_nodelay(true)?;
                let handshake = hyper::client::conn::http1::handshake(TokioIo::new(socket));
                let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
                tokio::spawn(connection);
                let response =
                    sender.send_request(request.body(body).map_err(io::Error::other)?).await;
                response.map_err(io::Error::other)?.map(Body::new)
            }
        };
        if response.status().is_success() {
            return Ok(response.into_body());
        }
        let failure: serde_json::Value =
            serde_json::from_slice(&whole(response.into_body()).await?).map_err(io::Error::from)?;
        Err(Error::Refused(failure["error"].as_str().unwrap_or_default().into()))
    }
}

async fn whole(body: Body) -> Result<Bytes> {
    Ok(axum::body::to_bytes(body, usize::MAX).await.map_err(io::Error::other)?)
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Way::Own(peering, _) = &self.way {
            self.runtime.block_on(peering.stop());
        }
    }
}
