//! A request's body, as a file that lasts only as long as the request.

use std::io::Write;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use futures_util::{Stream, StreamExt};
use tempfile::NamedTempFile;
use utoipa::ToSchema;

use super::{ApiError, Reply};

/// The longest audio that may be uploaded as a query.
pub(super) const MAX_SECONDS: f64 = 30.0 * 60.0;
pub(super) const MAX_BYTES: u64 = 256_000_000;
/// For `scan`: three hours at the quality of a CD.
pub(super) const MAX_RECORDING_BYTES: u64 = 2_000_000_000;
/// A client that sends nothing for this long loses its place in the queue.
const PATIENCE: Duration = Duration::from_secs(30);
/// A clip is smaller than this, and so reaches the disk in one write, by the thread that reads it.
const HELD_BYTES: usize = 1 << 20;

/// An audio file in any format that `overhear index` reads.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes a body")]
pub(super) struct Audio(Vec<u8>);

/// Many formats can be read only from something that seeks.
#[derive(Default)]
pub(super) struct Upload {
    file: Option<NamedTempFile>,
    held: Vec<u8>,
}

impl Upload {
    pub async fn receive(body: Body) -> Reply<Self> {
        Self::receive_up_to(body, MAX_BYTES).await
    }

    pub async fn receive_up_to(body: Body, most_bytes: u64) -> Reply<Self> {
        check_size(body.size_hint().lower(), most_bytes)?;
        Self::collect(body.into_data_stream(), most_bytes).await
    }

    pub async fn collect<E: ToString>(
        mut chunks: impl Stream<Item = Result<Bytes, E>> + Unpin,
        most_bytes: u64,
    ) -> Reply<Self> {
        let (mut upload, mut bytes) = (Self::default(), 0);
        while let Some(chunk) = patiently(chunks.next()).await? {
            let chunk = chunk.map_err(ApiError::bad_request)?;
            bytes += chunk.len() as u64;
            check_size(bytes, most_bytes)?;
            upload.held.extend_from_slice(&chunk);
            if upload.held.len() >= HELD_BYTES {
                let file = tokio::task::spawn_blocking(|| upload.into_file()).await??;
                upload = Self { file: Some(file), held: Vec::new() };
            }
        }
        Ok(upload)
    }

    /// Blocks.
    pub fn into_file(self) -> std::io::Result<NamedTempFile> {
        let mut file = self.file.map_or_else(NamedTempFile::new, Ok)?;
        file.write_all(&self.held)?;
        Ok(file)
    }
}

pub(super) async fn patiently<T>(arrival: impl Future<Output = T>) -> Reply<T> {
    let stalled = |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the upload stalled");
    tokio::time::timeout(PATIENCE, arrival).await.map_err(stalled)
}

fn check_size(bytes: u64, most_bytes: u64) -> Reply<()> {
    if bytes > most_bytes {
        let reason = format!("the query is larger than the limit of {} MB", most_bytes / 1_000_000);
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, reason));
    }
    Ok(())
}
