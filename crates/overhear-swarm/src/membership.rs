//! Inviting, joining and removing, and this peer's own card.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use iroh::endpoint::RelayStatus;
use iroh::{EndpointAddr, Watcher};
use overhear_overlay::PeerId;

use crate::driver::random;
use crate::record::{Card, Claim, MAX_ADDRESSES, id_of};
use crate::roster::Roster;
use crate::state::State;
use crate::wire::{Hello, Welcome};
use crate::{Error, Invitation, Problem, Removal, Result, Swarm, Ticket};

const MAX_TICKET_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_OPEN_TICKETS: usize = 1000;

fn unix_time() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub(crate) fn check_ticket_life(life: Duration) -> Result<()> {
    let is_valid = !life.is_zero() && life <= MAX_TICKET_LIFE;
    is_valid.then_some(()).ok_or(Error::Invalid("a ticket lasts more than 0 and at most 720 hours"))
}

impl Swarm {
    fn address(&self) -> EndpointAddr {
        let EndpointAddr { id, addrs } = self.endpoint.addr();
        EndpointAddr::from_parts(id, addrs.into_iter().take(MAX_ADDRESSES))
    }

    /// Whether the relay is connected, if there is one.
    pub(crate) fn check_relay(&self) -> Result<()> {
        let is_connected =
            self.endpoint.home_relay_status().get().iter().any(RelayStatus::is_connected);
        self.settings
            .relay()
            .filter(|_| !is_connected)
            .map_or(Ok(()), |relay| Err(Error::Relay(relay.into())))
    }

    fn sign(&self, state: &mut State, claim: Claim) {
        let record = state.roster.sign(self.endpoint.secret_key(), claim);
        state.learn([record], state.me);
    }

    /// Tells the others, if this peer's name or addresses have changed.
    pub(crate) fn renew_card(&self, state: &mut State) {
        let (old, name, addresses) =
            (state.roster.card(state.me), self.settings.name.clone(), self.address().addrs);
        if old.is_none_or(|old| old.name != name || old.addresses != addresses) {
            // The time keeps a card from an old backup from outranking this one.
            let serial = old
                .map_or(0, |old| old.serial.saturating_add(1))
                .max(unix_time().as_millis() as u64);
            self.sign(state, Claim::Card(Card { serial, name, addresses }));
        }
    }

    pub(crate) async fn follow_addresses(self: Arc<Self>) {
        let mut address = self.endpoint.watch_addr();
        loop {
            self.update(|state| self.renew_card(state));
            if address.updated().await.is_err() {
                return;
            }
        }
    }

    pub(crate) fn invite(&self, life: Duration) -> Result<Invitation> {
        self.check_relay()?;
        let (ticket, now) = (Ticket { sponsor: self.address(), secret: random() }, unix_time());
        let (state, expires) = (&mut *self.view(), (now + life).as_secs_f64().ceil() as u64);
        state.tickets.retain(|_, expires| *expires > now.as_secs());
        if state.tickets.len() >= MAX_OPEN_TICKETS {
            return Err(Error::Invalid(
                "1,000 tickets are open: wait until some are used or expire",
            ));
        }
        state.tickets.insert(blake3::hash(&ticket.secret).into(), expires);
        self.save(state)?;
        Ok(Invitation { ticket: ticket.to_string(), expires })
    }

    /// A caller that this peer has admitted is welcomed again, in case the first welcome was lost.
    pub(crate) fn redeem(
        &self,
        state: &mut State,
        caller: PeerId,
        secret: &[u8; 16],
    ) -> Result<Welcome, Problem> {
        if state.roster.has_removed(caller) {
            return Err(Problem::Removed);
        }
        if !state.roster.has(caller) {
            let expires = state.tickets.remove(blake3::hash(secret).as_bytes());
            expires.filter(|expires| *expires > unix_time().as_secs()).ok_or(Problem::Ticket)?;
            self.sign(state, Claim::Admits(caller));
            self.save(state).map_err(|_| Problem::Busy)?;
            state.roster.has(caller).then_some(()).ok_or(Problem::Full)?;
        }
        let (roster, me) = (&state.roster, state.me);
        let card = roster
            .records()
            .filter(|record| record.signer == me && matches!(record.claim, Claim::Card(_)));
        let records = [roster.chain(me), roster.chain(caller), card.cloned().collect()].concat();
        Ok(Welcome::Joined { founder: roster.founder, records })
    }

    pub(crate) async fn join(self: &Arc<Self>, Ticket { sponsor, secret }: Ticket) -> Result<()> {
        if sponsor.id == self.endpoint.id() {
            return Err(Error::OwnTicket);
        }
        self.view().is_alone().then_some(()).ok_or(Error::AlreadyJoined)?;
        let failed = |problem| match self.check_relay() {
            Err(error) if problem == Problem::Offline => error,
            _ => Error::Join { problem, advice: self.advice(problem, &sponsor) },
        };
        let (streams, welcome) =
            self.call(sponsor.clone(), &Hello::Join { secret }).await.map_err(failed)?;
        Problem::Done.close(&streams.connection);
        let Welcome::Joined { founder, records } = welcome else {
            return Err(failed(Problem::Malformed));
        };
        let mut roster = Roster::founded_by(founder);
        roster.absorb(records);
        self.update(|state| {
            if !roster.has(state.me) || !roster.has(id_of(sponsor.id)) {
                return Err(failed(Problem::Malformed));
            }
            state.is_alone().then_some(()).ok_or(Error::AlreadyJoined)?;
            state.roster = roster;
            state.tickets.clear();
            self.renew_card(state);
            self.unsettle(state);
            self.save(state)
        })?;
        self.settled().await;
        Ok(())
    }

    fn advice(&self, problem: Problem, sponsor: &EndpointAddr) -> String {
        match (problem, sponsor.relay_urls().next().filter(|_| self.settings.relay().is_none())) {
            (Problem::Offline, Some(relay)) => {
                format!(", or cannot be reached without `--relay {relay}`")
            }
            (Problem::Offline, None) => {
                ": it must run `overhear serve`, and on another network you both need --relay"
                    .into()
            }
            (Problem::Ticket, _) => ": ask for a new one".into(),
            (Problem::Removed, _) => ": run `overhear peer leave` for a new key".into(),
            _ => String::new(),
        }
    }

    /// `name` is a member's name, its id, or the start of that. `None` is this peer.
    pub(crate) async fn remove(self: &Arc<Self>, name: Option<&str>) -> Result<Removal> {
        self.settled().await;
        self.update(|state| {
            let (id, member) = state.member_named(name)?;
            if name.is_some() && id == state.me {
                return Err(Error::Invalid("that is this peer: use `overhear peer leave`"));
            }
            let removal = state.roster.removal_of(id);
            self.sign(state, removal);
            self.save(state)?;
            Ok(Removal { member, told: state.links().count() })
        })
    }
}
