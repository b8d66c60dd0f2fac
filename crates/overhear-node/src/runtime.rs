//! The async runtime of a node, and the signals that end it.

/// The runtime for a node. Its threads only move bytes, so it needs few.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()
}

/// Ends at Ctrl-C or, on Unix, at SIGTERM.
pub async fn interrupted() {
    let ctrl_c = async {
        if let Err(error) = tokio::signal::ctrl_c().await {
            never_arrives("Ctrl-C", error).await;
        }
    };
    tokio::select! {
        () = ctrl_c => {}
        () = terminated() => {}
    }
}

#[cfg(unix)]
async fn terminated() {
    use tokio::signal::unix::{SignalKind, signal};
    match signal(SignalKind::terminate()) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(error) => never_arrives("SIGTERM", error).await,
    }
}

#[cfg(not(unix))]
async fn terminated() {
    std::future::pending().await
}

/// Without a handler the signal still ends the process, only less tidily.
async fn never_arrives(signal: &str, error: std::io::Error) {
    tracing::warn!("cannot handle {signal}: {error}");
    std::future::pending().await
}
