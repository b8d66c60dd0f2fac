//! The connections that this peer opens.

use std::sync::Arc;

use iroh::EndpointAddr;
use iroh::endpoint::{ConnectOptions, ConnectingError, Connection};
use overhear_overlay::PeerId;
use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::time::timeout;

use crate::codec::decode;
use crate::ids::short_id;
use crate::link::Streams;
use crate::problem::Problem;
use crate::reader::start_link;
use crate::swarm::Swarm;
use crate::wire::{self, GREETING_TIMEOUT, Hello, MAX_GREETING_BYTES, PROTOCOL, Purpose, Welcome};

/// Tries for a link to a member, until `cancelled` closes.
pub(crate) async fn link_to(swarm: Arc<Swarm>, peer: PeerId, mut cancelled: oneshot::Receiver<()>) {
    let result = tokio::select! {
        result = request_link(&swarm, peer) => result,
        _ = &mut cancelled => return,
    };
    swarm.update(|state| {
        if cancelled.try_recv() == Err(TryRecvError::Closed) {
            return;
        }
        state.peers.entry(peer).and_modify(|peer| peer.dial = None);
        match result {
            Ok((streams, Welcome::Link { incarnation })) => {
                start_link(&swarm, state, streams, incarnation);
            }
            Ok(_) => state.on_failure(peer, Problem::Malformed),
            Err(problem) => state.on_failure(peer, problem),
        }
    });
}

/// Where a removal stands in the way, the two sides first exchange what they know of removals.
async fn request_link(swarm: &Swarm, peer: PeerId) -> Result<(Streams, Welcome), Problem> {
    let request = || swarm.greet_member(peer, Purpose::Link { incarnation: swarm.incarnation });
    if !swarm.state().is_removed() {
        match request().await {
            Err(problem) if problem.is_about_a_removal() => {}
            result => return result,
        }
    }
    exchange_evidence(swarm, peer).await?;
    if swarm.state().is_removed() {
        return Err(Problem::Removed);
    }
    request().await
}

/// Tells a peer that it was removed, and hears any removal by which it answers that.
pub(crate) async fn notify_removed(swarm: Arc<Swarm>, peer: PeerId) {
    if let Err(problem) = exchange_evidence(&swarm, peer).await {
        tracing::debug!("the removed member {} {problem}", short_id(peer));
    }
    swarm.update(|state| {
        state.notifying -= 1;
        state.needs_upkeep = true;
    });
}

async fn exchange_evidence(swarm: &Swarm, peer: PeerId) -> Result<(), Problem> {
    let hello = Hello::Evidence(swarm.state().evidence());
    let (streams, welcome) = swarm.greet(swarm.address_of(peer)?, &hello).await?;
    Problem::Done.close(&streams.connection);
    let Welcome::Evidence(records) = welcome else { return Err(Problem::Malformed) };
    swarm.update(|state| state.weigh_evidence(peer, records))
}

impl Swarm {
    fn address_of(&self, peer: PeerId) -> Result<EndpointAddr, Problem> {
        self.state().roster.card(peer).and_then(|card| card.address(peer)).ok_or(Problem::Offline)
    }

    /// Connects to a member, with the proof that this peer is one too.
    pub(crate) async fn greet_member(
        &self,
        peer: PeerId,
        purpose: Purpose,
    ) -> Result<(Streams, Welcome), Problem> {
        let chain = {
            let state = self.state();
            state.roster.chain(state.me)
        };
        self.greet(self.address_of(peer)?, &Hello::Member { chain, purpose }).await
    }

    /// Connects, sends `hello` and reads the reply.
    pub(crate) async fn greet(
        &self,
        address: EndpointAddr,
        hello: &Hello,
    ) -> Result<(Streams, Welcome), Problem> {
        let greeting = async {
            let connection = self.connect(address).await?;
            let reply = send_hello(connection.clone(), hello).await;
            reply.map_err(|problem| problem.or_close_reason(&connection))
        };
        timeout(GREETING_TIMEOUT, Box::pin(greeting)).await.unwrap_or(Err(Problem::Offline))
    }

    async fn connect(&self, address: EndpointAddr) -> Result<Connection, Problem> {
        let offline = |error: &dyn std::error::Error| {
            tracing::debug!(%error, "cannot connect");
            Problem::Offline
        };
        let connecting = self.endpoint.connect_with_opts(address, PROTOCOL, ConnectOptions::new());
        match connecting.await.map_err(|error| offline(&error))?.await {
            Ok(connection) => Ok(connection),
            Err(ConnectingError::ConnectionError { source, .. }) => {
                Err(Problem::from_quic(&source))
            }
            Err(error) => Err(offline(&error)),
        }
    }
}

async fn send_hello(connection: Connection, hello: &Hello) -> Result<(Streams, Welcome), Problem> {
    let (mut send, mut receive) =
        connection.open_bi().await.map_err(|error| Problem::from_quic(&error))?;
    wire::write(&mut send, hello).await?;
    let welcome = decode(&wire::read(&mut receive, MAX_GREETING_BYTES).await?)?;
    Ok((Streams { connection, send, receive }, welcome))
}
