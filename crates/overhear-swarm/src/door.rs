//! The greetings that open a connection. Whoever is no member gets no further than this.

use std::sync::Arc;
use std::time::Duration;

use iroh::EndpointAddr;
use iroh::endpoint::{ConnectOptions, ConnectingError, Connection, Incoming};
use overhear_overlay::PeerId;
use tokio::sync::Semaphore;
use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::time::timeout;

use crate::link::{Link, Streams};
use crate::record::{Claim, Record, id_of};
use crate::state::State;
use crate::wire::{self, Hello, MAX_GREETING_BYTES, Purpose, Welcome};
use crate::{PROTOCOL, Problem, Swarm};

const GREETING_TIME: Duration = Duration::from_secs(10);
const MAX_GREETINGS: usize = 128;

impl State {
    /// Nothing that a caller sends is kept unless it proves the caller a member.
    fn recognise(&mut self, caller: PeerId, chain: Vec<Record>) -> Result<(), Problem> {
        if self.roster.has_removed(caller) {
            return Err(Problem::Removed);
        }
        if !self.roster.has(caller) {
            let mut roster = self.roster.clone();
            let admissions =
                chain.into_iter().filter(|record| matches!(record.claim, Claim::Admits(_)));
            let news = roster.absorb(admissions);
            roster.has(caller).then_some(()).ok_or(Problem::Stranger)?;
            self.learn(news, caller);
        }
        Ok(())
    }
}

impl Swarm {
    pub(crate) async fn accept(self: Arc<Self>) {
        let greetings = Arc::new(Semaphore::new(MAX_GREETINGS));
        while let Some(incoming) = self.endpoint.accept().await {
            let Ok(turn) = greetings.clone().try_acquire_owned() else {
                incoming.refuse();
                continue;
            };
            let swarm = self.clone();
            self.spawn(async move {
                let Ok(Some((mut streams, hello))) =
                    timeout(GREETING_TIME, hear_hello(incoming)).await
                else {
                    return;
                };
                drop(turn);
                // The streams outlive a refusal, or their end could reach the caller before its reason.
                match swarm.answer(&mut streams, hello).await {
                    Ok(Some(life)) => {
                        let caller = id_of(streams.connection.remote_id());
                        swarm.update(|state| {
                            state.on_linked(caller, Link::start(&swarm, streams, life))
                        });
                    }
                    Ok(None) => {}
                    Err(problem) => problem.close(&streams.connection),
                }
            });
        }
    }

    /// Gives the caller's life, if the connection is to become a link.
    async fn answer(
        self: &Arc<Self>,
        streams: &mut Streams,
        hello: Hello,
    ) -> Result<Option<u64>, Problem> {
        let caller = id_of(streams.connection.remote_id());
        let purpose = match hello {
            Hello::Member { chain, purpose } => {
                self.update(|state| state.recognise(caller, chain)).map(|()| purpose)?
            }
            Hello::Join { secret } => {
                let welcome = self.update(|state| self.redeem(state, caller, &secret))?;
                wire::write(&mut streams.send, &welcome).await?;
                timeout(GREETING_TIME, streams.connection.closed()).await.ok();
                return Ok(None);
            }
        };
        match purpose {
            Purpose::Link { life } => {
                wire::write(&mut streams.send, &Welcome::Link { life: self.life }).await?;
                Ok(Some(life))
            }
            Purpose::Fetch { hash, offset } => {
                self.upload(streams, hash, offset).await.map(|()| None)
            }
        }
    }

    pub(crate) async fn dial(self: Arc<Self>, peer: PeerId, mut called_off: oneshot::Receiver<()>) {
        let called = tokio::select! {
            called = self.call_member(peer, Purpose::Link { life: self.life }) => called,
            _ = &mut called_off => return,
        };
        self.update(|state| {
            if called_off.try_recv() == Err(TryRecvError::Closed) {
                return;
            }
            state.peers.entry(peer).and_modify(|peer| peer.dial = None);
            match called {
                Ok((streams, Welcome::Link { life })) => {
                    state.on_linked(peer, Link::start(&self, streams, life))
                }
                Ok(_) => state.on_failure(peer, Problem::Malformed),
                Err(problem) => state.on_failure(peer, problem),
            }
        });
    }

    pub(crate) async fn call_member(
        &self,
        peer: PeerId,
        purpose: Purpose,
    ) -> Result<(Streams, Welcome), Problem> {
        let (address, chain) = {
            let state = self.view();
            (
                state.roster.card(peer).and_then(|card| card.address(peer)),
                state.roster.chain(state.me),
            )
        };
        self.call(address.ok_or(Problem::Offline)?, &Hello::Member { chain, purpose }).await
    }

    pub(crate) async fn call(
        &self,
        address: EndpointAddr,
        hello: &Hello,
    ) -> Result<(Streams, Welcome), Problem> {
        let call = async {
            let connecting =
                self.endpoint.connect_with_opts(address, PROTOCOL, ConnectOptions::new()).await;
            let connection =
                connecting.map_err(|_| Problem::Offline)?.await.map_err(|error| match error {
                    ConnectingError::ConnectionError { source, .. } => Problem::of(&source),
                    _ => Problem::Offline,
                })?;
            greet(connection.clone(), hello)
                .await
                .map_err(|problem| problem.or_reason_of(&connection))
        };
        timeout(GREETING_TIME, Box::pin(call)).await.unwrap_or(Err(Problem::Offline))
    }
}

async fn greet(connection: Connection, hello: &Hello) -> Result<(Streams, Welcome), Problem> {
    let (mut send, mut receive) =
        connection.open_bi().await.map_err(|error| Problem::of(&error))?;
    wire::write(&mut send, hello).await?;
    let welcome = wire::decode(&wire::read(&mut receive, MAX_GREETING_BYTES).await?)?;
    Ok((Streams { connection, send, receive }, welcome))
}

async fn hear_hello(incoming: Incoming) -> Option<(Streams, Hello)> {
    let connection = incoming.await.ok()?;
    let (send, mut receive) = connection.accept_bi().await.ok()?;
    let hello =
        wire::read(&mut receive, MAX_GREETING_BYTES).await.and_then(|bytes| wire::decode(&bytes));
    let hello = hello.map_err(|problem| problem.close(&connection)).ok()?;
    Some((Streams { connection, send, receive }, hello))
}
