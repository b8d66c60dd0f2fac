//! Turns a connection into a link, and reads its frames within the other side's allowance.

use std::sync::Arc;
use std::time::{Duration, Instant};

use iroh::endpoint::{Connection, RecvStream};

use crate::allowance::Allowance;
use crate::codec::decode;
use crate::ids::id_of;
use crate::link::{Link, Streams};
use crate::state::State;
use crate::swarm::Swarm;
use crate::wire::{self, MAX_FRAME_BYTES};

/// A link's frames may take this much time in a burst, and this share of the time in the long run.
/// Beyond that, the link is read more slowly.
const BURST: Duration = Duration::from_secs(2);
const SHARE: f64 = 0.1;
/// A frame is charged the time that it took and these, which allow 1,000 frames or 10 MB a second.
const FRAME_COST: Duration = Duration::from_micros(100);
const BYTE_COST: Duration = Duration::from_nanos(10);

/// Starts the two tasks of a connection whose greetings are over, and gives `state` the link.
pub(crate) fn start_link(
    swarm: &Arc<Swarm>,
    state: &mut State,
    streams: Streams,
    incarnation: u64,
) {
    let Streams { connection, send, receive } = streams;
    let peer = id_of(connection.remote_id());
    let (link, writer) = Link::new(connection.clone(), send, incarnation);
    swarm.spawn(writer);
    swarm.spawn(read_frames(swarm.clone(), connection, receive));
    state.on_linked(peer, link);
}

async fn read_frames(swarm: Arc<Swarm>, connection: Connection, mut stream: RecvStream) {
    let peer = id_of(connection.remote_id());
    let mut allowance = Allowance::new(BURST, SHARE);
    let problem = loop {
        let bytes = match wire::read(&mut stream, MAX_FRAME_BYTES).await {
            Ok(bytes) => bytes,
            Err(problem) => break problem.or_close_reason(&connection),
        };
        let handled = swarm.update(|state| {
            let started = Instant::now();
            state.on_frame(peer, &connection, decode(&bytes)?).map(|()| started.elapsed())
        });
        let cost = match handled {
            Ok(took) => took + FRAME_COST + BYTE_COST * bytes.len() as u32,
            Err(problem) => break problem,
        };
        match allowance.spend(Instant::now(), cost) {
            Duration::ZERO => {}
            delay => tokio::time::sleep(delay).await,
        }
    };
    problem.close(&connection);
    swarm.update(|state| state.on_closed(peer, &connection, problem));
}
