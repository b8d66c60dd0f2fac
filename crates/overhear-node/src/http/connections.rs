//! Accepts HTTP connections, and closes those that stay idle.
//!
//! `axum::serve` has no timeout for a request's head, and copies the whole router for each
//! connection. Here all connections share one.

use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tower::ServiceExt;

/// A connection is closed if the head of its next request takes longer. It is hyper's default.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long requests may go on after the server is told to stop. A track that plays would not end.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);
/// The pause after a failure to accept, which mostly means that no file descriptor is free.
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// Answers requests until `stop` ends, and then lets those under way finish.
pub(super) async fn serve(
    listener: TcpListener,
    router: Router,
    idle_timeout: Duration,
    stop: impl Future<Output = ()>,
) {
    // This builds each route's service once. Otherwise every request would.
    let router: Router = router.with_state(());
    let stopping = watch::Sender::new(());
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((socket, _)) => {
                    let stopping = stopping.subscribe();
                    tokio::spawn(serve_connection(socket, router.clone(), idle_timeout, stopping));
                }
                Err(error) => {
                    tracing::warn!("cannot accept an HTTP connection: {error}");
                    tokio::time::sleep(ACCEPT_RETRY_INTERVAL).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    stopping.send_replace(());
    if tokio::time::timeout(SHUTDOWN_TIMEOUT, stopping.closed()).await.is_err() {
        tracing::info!(count = stopping.receiver_count(), "cutting off unfinished requests");
    }
}

async fn serve_connection(
    socket: TcpStream,
    router: Router,
    idle_timeout: Duration,
    mut stopping: watch::Receiver<()>,
) {
    if let Err(error) = socket.set_nodelay(true) {
        tracing::debug!(%error, "cannot set TCP_NODELAY");
    }
    let service = service_fn(move |request| router.clone().oneshot(request));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(idle_timeout)
        .serve_connection(TokioIo::new(socket), service);
    let mut connection = std::pin::pin!(connection);
    let outcome = tokio::select! {
        outcome = connection.as_mut() => outcome,
        _ = stopping.changed() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "an HTTP connection ended");
    }
}

#[cfg(test)]
mod tests {
    use axum::routing::get;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn an_idle_connection_is_closed_and_a_slow_answer_is_not_cut_off() {
        let idle_timeout = Duration::from_millis(500);
        let slow = async move || {
            tokio::time::sleep(2 * idle_timeout).await;
            "the answer"
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let router = Router::new().route("/", get(slow));
        tokio::spawn(serve(listener, router, idle_timeout, std::future::pending()));

        for (sent, expected_end) in
            [("", ""), ("GET / HT", ""), ("GET / HTTP/1.1\r\nhost: a\r\n\r\n", "the answer")]
        {
            let mut socket = TcpStream::connect(address).await.unwrap();
            socket.write_all(sent.as_bytes()).await.unwrap();
            let mut received = String::new();
            let until_closed = socket.read_to_string(&mut received);
            let closed = tokio::time::timeout(Duration::from_secs(120), until_closed).await;
            closed.expect("the server closes the connection").unwrap();
            assert!(received.ends_with(expected_end), "{received}");
        }
    }
}
