//! One connection to a member, and the two tasks that move its frames.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use iroh::endpoint::{Connection, RecvStream, SendStream};
use tokio::sync::mpsc;

use crate::allowance::Allowance;
use crate::record::{Record, id_of};
use crate::wire::{self, Frame, MAX_FRAME_BYTES, RECORDS_A_FRAME};
use crate::{Problem, Swarm};

/// A peer that lets this much pile up unread is hung up on.
const MAX_UNSENT_BYTES: usize = 32 << 20;
/// How long the other side has to read the last frames.
const FAREWELL: Duration = Duration::from_secs(1);
/// A link may take this much time at a stretch, and this share in the long run. Then it is not read.
const BURST: Duration = Duration::from_secs(2);
const SHARE: f64 = 0.1;
/// A frame is charged the time that it took and these, which allow 1,000 frames or 10 MB a second.
const FRAME_COST: Duration = Duration::from_micros(100);
const BYTE_COST: Duration = Duration::from_nanos(10);

/// A connection whose greetings are over.
pub(crate) struct Streams {
    pub connection: Connection,
    pub send: SendStream,
    pub receive: RecvStream,
}

/// Dropping it closes the connection, once what was sent has been read.
pub(crate) struct Link {
    pub connection: Connection,
    /// Tells a restarted peer from a second connection of the same one.
    pub life: u64,
    /// Whether the other side's records have all come. Only then do queries flow.
    pub is_synced: bool,
    /// Whether a query could suffer from its loss.
    pub has_carried: bool,
    pub is_wanted_here: bool,
    pub is_wanted_there: bool,
    /// When it was last wanted or needed.
    pub used: Instant,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    unsent_bytes: Arc<AtomicUsize>,
}

impl Link {
    pub fn start(
        swarm: &Arc<Swarm>,
        Streams { connection, send, receive }: Streams,
        life: u64,
    ) -> Self {
        let ((outbox, frames), unsent_bytes) =
            (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
        swarm.spawn(write_frames(connection.clone(), send, frames, unsent_bytes.clone()));
        swarm.spawn(read_frames(swarm.clone(), connection.clone(), receive));
        let (is_synced, has_carried, is_wanted_here, is_wanted_there) = Default::default();
        let used = Instant::now();
        Self {
            connection,
            life,
            is_synced,
            has_carried,
            is_wanted_here,
            is_wanted_there,
            used,
            outbox,
            unsent_bytes,
        }
    }

    pub fn is_neighbour(&self) -> bool {
        self.is_synced && (self.is_wanted_here || self.is_wanted_there)
    }

    /// If it cannot be sent, the connection ends, and the reading task reports that.
    pub fn send(&mut self, frame: &Frame) {
        self.has_carried |= matches!(frame, Frame::Overlay(_));
        let bytes = wire::framed(frame);
        if self.unsent_bytes.fetch_add(bytes.len(), Relaxed) > MAX_UNSENT_BYTES {
            return Problem::Busy.close(&self.connection);
        }
        self.outbox.send(bytes).ok();
    }

    pub fn send_records(&mut self, records: &[Record]) {
        records.chunks(RECORDS_A_FRAME).for_each(|some| self.send(&Frame::Records(some.to_vec())));
    }
}

async fn write_frames(
    connection: Connection,
    mut stream: SendStream,
    mut frames: mpsc::UnboundedReceiver<Vec<u8>>,
    unsent_bytes: Arc<AtomicUsize>,
) {
    while let Some(bytes) = frames.recv().await
        && stream.write_all(&bytes).await.is_ok()
    {
        unsent_bytes.fetch_sub(bytes.len(), Relaxed);
    }
    // The other side hangs up when it has read to the end.
    stream.finish().ok();
    tokio::time::timeout(FAREWELL, connection.closed()).await.ok();
    Problem::Done.close(&connection);
}

async fn read_frames(swarm: Arc<Swarm>, connection: Connection, mut stream: RecvStream) {
    let (peer, mut allowance) = (id_of(connection.remote_id()), Allowance::new(BURST, SHARE));
    let problem = loop {
        let bytes = match wire::read(&mut stream, MAX_FRAME_BYTES).await {
            Ok(bytes) => bytes,
            Err(problem) => break problem.or_reason_of(&connection),
        };
        let handled = swarm.update(|state| {
            let began = Instant::now();
            state.on_frame(peer, &connection, wire::decode(&bytes)?).map(|()| began.elapsed())
        });
        let cost = match handled {
            Ok(took) => took + FRAME_COST + BYTE_COST * bytes.len() as u32,
            Err(problem) => break problem,
        };
        match allowance.spend(Instant::now(), cost) {
            Duration::ZERO => {}
            debt => tokio::time::sleep(debt).await,
        }
    };
    problem.close(&connection);
    swarm.update(|state| state.on_closed(peer, &connection, problem));
}
