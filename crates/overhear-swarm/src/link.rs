//! A lasting connection to a member, and the task that writes its frames.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use iroh::endpoint::{Connection, RecvStream, SendStream};
use tokio::sync::mpsc;

use crate::ids::{id_of, short_id};
use crate::problem::Problem;
use crate::record::Record;
use crate::wire::{self, Frame, RECORDS_PER_FRAME};

/// The link to a peer that leaves this much unread is closed.
const MAX_UNSENT_BYTES: usize = 32 << 20;
/// How long the other side has to read the last frames of a link that is dropped.
pub(crate) const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// A connection and its one stream each way.
pub(crate) struct Streams {
    pub connection: Connection,
    pub send: SendStream,
    pub receive: RecvStream,
}

/// The sending side of a link. Dropping it closes the connection, once what was sent has been read.
pub(crate) struct Link {
    pub connection: Connection,
    /// Tells a restarted peer from a second connection of the same process.
    pub incarnation: u64,
    /// Whether the other side's records have all come. Queries wait for that.
    pub is_synced: bool,
    /// Whether a query has used it, and so could suffer from its loss.
    pub has_carried_queries: bool,
    pub is_wanted_here: bool,
    pub is_wanted_there: bool,
    /// When it was last wanted or needed.
    pub last_used: Instant,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    unsent_bytes: Arc<AtomicUsize>,
}

impl Link {
    /// Returns the link, and the task that the caller must spawn to write its frames.
    pub fn new(
        connection: Connection,
        stream: SendStream,
        incarnation: u64,
    ) -> (Self, impl Future<Output = ()>) {
        let (outbox, frames) = mpsc::unbounded_channel();
        let unsent_bytes = Arc::<AtomicUsize>::default();
        let writer = write_frames(connection.clone(), stream, frames, unsent_bytes.clone());
        let link = Self {
            connection,
            incarnation,
            is_synced: false,
            has_carried_queries: false,
            is_wanted_here: false,
            is_wanted_there: false,
            last_used: Instant::now(),
            outbox,
            unsent_bytes,
        };
        (link, writer)
    }

    pub fn is_neighbour(&self) -> bool {
        self.is_synced && (self.is_wanted_here || self.is_wanted_there)
    }

    pub fn uses(&self, connection: &Connection) -> bool {
        self.connection.stable_id() == connection.stable_id()
    }

    /// Queues a frame. If it cannot be sent, the connection ends, and its reader reports that.
    pub fn send(&mut self, frame: &Frame) {
        self.has_carried_queries |= matches!(frame, Frame::Overlay(_));
        let bytes = wire::framed(frame);
        let peer = || short_id(id_of(self.connection.remote_id()));
        if self.unsent_bytes.fetch_add(bytes.len(), Relaxed) > MAX_UNSENT_BYTES {
            tracing::info!(peer = %peer(), "closing a link whose frames are not read");
            Problem::Busy.close(&self.connection);
        } else if self.outbox.send(bytes).is_err() {
            tracing::debug!(peer = %peer(), "dropped a frame for a link that has ended");
        }
    }

    pub fn send_records(&mut self, records: &[Record]) {
        for chunk in records.chunks(RECORDS_PER_FRAME) {
            self.send(&Frame::Records(chunk.to_vec()));
        }
    }
}

async fn write_frames(
    connection: Connection,
    mut stream: SendStream,
    mut frames: mpsc::UnboundedReceiver<Vec<u8>>,
    unsent_bytes: Arc<AtomicUsize>,
) {
    // A write fails only when the connection has ended, and the reader logs why.
    while let Some(bytes) = frames.recv().await
        && stream.write_all(&bytes).await.is_ok()
    {
        unsent_bytes.fetch_sub(bytes.len(), Relaxed);
    }
    // The other side closes the connection when it has read to the end.
    if stream.finish().is_ok()
        && tokio::time::timeout(FLUSH_TIMEOUT, connection.closed()).await.is_err()
    {
        let peer = short_id(id_of(connection.remote_id()));
        tracing::debug!(%peer, "a link's last frames were not read in time");
    }
    Problem::Done.close(&connection);
}
