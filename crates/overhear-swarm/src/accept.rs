//! The connections that other peers open. A stranger gets no further than this.

use std::sync::Arc;

use iroh::endpoint::Incoming;
use overhear_overlay::PeerId;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::codec::decode;
use crate::ids::{id_of, short_id};
use crate::link::Streams;
use crate::problem::Problem;
use crate::reader::start_link;
use crate::record::Record;
use crate::state::State;
use crate::swarm::Swarm;
use crate::wire::{self, GREETING_TIMEOUT, Hello, MAX_GREETING_BYTES, Purpose, Welcome};

/// The most connections that may wait at once to say who they are.
const MAX_GREETINGS: usize = 128;

pub(crate) async fn accept_connections(swarm: Arc<Swarm>) {
    let permits = Arc::new(Semaphore::new(MAX_GREETINGS));
    while let Some(incoming) = swarm.endpoint.accept().await {
        match permits.clone().try_acquire_owned() {
            Ok(permit) => swarm.spawn(serve_connection(swarm.clone(), incoming, permit)),
            Err(_) => {
                tracing::debug!("refused a connection, since too many greetings are under way");
                incoming.refuse();
            }
        }
    }
}

async fn serve_connection(swarm: Arc<Swarm>, incoming: Incoming, permit: OwnedSemaphorePermit) {
    let greeting = timeout(GREETING_TIMEOUT, read_hello(incoming)).await;
    drop(permit);
    let (mut streams, hello) = match greeting.unwrap_or(Err(Problem::Offline)) {
        Ok(greeting) => greeting,
        Err(problem) => return tracing::debug!("a peer that began to connect {problem}"),
    };
    // The streams outlive a refusal, or their end could reach the dialler before its reason.
    match answer(&swarm, &mut streams, hello).await {
        Ok(Some(incarnation)) => {
            swarm.update(|state| start_link(&swarm, state, streams, incarnation));
        }
        Ok(None) => {}
        Err(problem) => {
            let peer = short_id(id_of(streams.connection.remote_id()));
            tracing::debug!(%peer, reason = ?problem, "refused a request");
            problem.close(&streams.connection);
        }
    }
}

async fn read_hello(incoming: Incoming) -> Result<(Streams, Hello), Problem> {
    let connection = incoming.await.map_err(|error| {
        tracing::debug!(%error, "a handshake failed");
        Problem::Offline
    })?;
    let (send, mut receive) =
        connection.accept_bi().await.map_err(|error| Problem::from_quic(&error))?;
    let hello = wire::read(&mut receive, MAX_GREETING_BYTES).await.and_then(|bytes| decode(&bytes));
    let hello = hello.inspect_err(|problem| problem.close(&connection))?;
    Ok((Streams { connection, send, receive }, hello))
}

/// Returns the dialler's incarnation, if the connection is to become a link.
async fn answer(
    swarm: &Swarm,
    streams: &mut Streams,
    hello: Hello,
) -> Result<Option<u64>, Problem> {
    let dialler = id_of(streams.connection.remote_id());
    let last_word = match hello {
        Hello::Member { chain, purpose } => {
            swarm.update(|state| authenticate(state, dialler, chain))?;
            return match purpose {
                Purpose::Link { incarnation } => {
                    let welcome = Welcome::Link { incarnation: swarm.incarnation };
                    wire::write(&mut streams.send, &welcome).await?;
                    Ok(Some(incarnation))
                }
                Purpose::Fetch { hash, offset } => {
                    swarm.upload(streams, hash, offset).await.map(|()| None)
                }
            };
        }
        Hello::Join { secret } => swarm.update(|state| swarm.redeem(state, dialler, &secret))?,
        Hello::Evidence(records) => swarm.update(|state| {
            state.weigh_evidence(dialler, records).map(|()| Welcome::Evidence(state.evidence()))
        })?,
    };
    wire::write(&mut streams.send, &last_word).await?;
    // The dialler closes the connection once it has read that.
    timeout(GREETING_TIMEOUT, streams.connection.closed()).await.map_err(|_| Problem::Done)?;
    Ok(None)
}

/// Nothing of `chain` is kept unless it proves the dialler a member.
fn authenticate(state: &mut State, dialler: PeerId, mut chain: Vec<Record>) -> Result<(), Problem> {
    if !state.roster.is_member(dialler) && !state.roster.is_out(dialler) {
        chain.retain(|record| record.admitted().is_some());
        state.weigh_evidence(dialler, chain)?;
    }
    state.check_access(dialler)
}
