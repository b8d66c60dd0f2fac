//! Carries HTTP requests to the running server, or to a router in this process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::header::{AUTHORIZATION, HOST};
use axum::http::{HeaderValue, Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

use super::error::{Error, Result};
use crate::running::Running;

/// A server that runs answers a probe in far less than this, however much work it has.
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
const PROBE_INTERVAL: Duration = Duration::from_millis(500);

pub(super) enum Transport {
    Server(Server),
    InProcess(Router),
}

pub(super) struct Server {
    /// The database's folder, where a server that was restarted says how to reach it now.
    folder: PathBuf,
    running: Running,
    /// Once it is set, every call fails at once, so that many queries do not each wait in turn.
    is_unresponsive: AtomicBool,
}

impl Transport {
    pub fn to_server(folder: &Path, running: Running) -> Self {
        Self::Server(Server {
            folder: folder.into(),
            running,
            is_unresponsive: AtomicBool::new(false),
        })
    }

    /// Sends a request, and returns the body of a successful response.
    pub async fn send(&self, request: Request<Body>) -> Result<Body> {
        let response = match self {
            Self::Server(server) => server.send(request).await?,
            Self::InProcess(router) => {
                let Ok(response) = router.clone().oneshot(request).await;
                response
            }
        };
        if response.status().is_success() {
            return Ok(response.into_body());
        }
        Err(Error::from_response(&read_all(response.into_body()).await?))
    }

    /// Waits for `call`, but for no longer than `patience` if the server does not run.
    ///
    /// The system accepts connections for a suspended process, so only silence gives it away. A
    /// server that runs may take longer, as when searches queue, and is waited for.
    pub async fn unless_unresponsive<T>(
        &self,
        patience: Duration,
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Self::Server(server) = self else { return call.await };
        if !server.is_unresponsive.load(Ordering::Relaxed) {
            tokio::select! {
                biased;
                result = call => return result,
                () = server.falls_silent(patience) => {}
            }
        }
        server.is_unresponsive.store(true, Ordering::Relaxed);
        Err(Error::Unresponsive { url: server.running.url.clone() })
    }
}

impl Server {
    async fn send(&self, mut request: Request<Body>) -> io::Result<Response<Body>> {
        let latest = Running::find(&self.folder);
        let Running { url, token, .. } = latest.as_ref().unwrap_or(&self.running);
        let host = url.trim_start_matches("http://");
        for (name, value) in [(HOST, host), (AUTHORIZATION, &format!("Bearer {token}"))] {
            let value = HeaderValue::from_str(value).map_err(io::Error::other)?;
            request.headers_mut().insert(name, value);
        }
        let socket = TcpStream::connect(host).await?;
        socket.set_nodelay(true)?;
        let handshake = hyper::client::conn::http1::handshake(TokioIo::new(socket));
        let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
        // A failure of the connection comes back as that of the request or of its body.
        tokio::spawn(connection);
        Ok(sender.send_request(request).await.map_err(io::Error::other)?.map(Body::new))
    }

    /// Ends when a probe goes unanswered, and no sooner than `patience` from now.
    async fn falls_silent(&self, patience: Duration) {
        sleep(patience.saturating_sub(PROBE_TIMEOUT)).await;
        let probe = || {
            let request = Request::head("/").body(Body::empty()).expect("the request is valid");
            timeout(PROBE_TIMEOUT, self.send(request))
        };
        while let Ok(outcome) = probe().await {
            // A server that is gone fails the call itself.
            if let Err(error) = outcome {
                tracing::debug!(%error, "a probe of the server failed");
            }
            sleep(PROBE_INTERVAL).await;
        }
    }
}

pub(super) async fn read_all(body: Body) -> Result<Bytes> {
    Ok(axum::body::to_bytes(body, usize::MAX).await.map_err(io::Error::other)?)
}
