//! Inviting, joining and removing, and this peer's own card and key.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use iroh::{EndpointAddr, SecretKey, Watcher};
use overhear_overlay::PeerId;

use crate::error::{Error, Result};
use crate::ids::{id_of, random_bytes, short_id};
use crate::problem::Problem;
use crate::record::{Card, Claim, MAX_ADDRESSES};
use crate::roster::Roster;
use crate::state::State;
use crate::status::{Invitation, Removal};
use crate::swarm::Swarm;
use crate::ticket::{OpenTicket, Ticket, unix_time};
use crate::wire::{Hello, Welcome};

impl Swarm {
    fn own_address(&self) -> EndpointAddr {
        let EndpointAddr { id, addrs } = self.endpoint.addr();
        EndpointAddr::from_parts(id, addrs.into_iter().take(MAX_ADDRESSES))
    }

    /// Signs a claim, adds it to the roster and sends it to the linked members.
    fn publish(&self, state: &mut State, claim: Claim) {
        let record = state.roster.sign(self.endpoint.secret_key(), claim);
        state.learn([record], state.me);
    }

    /// Publishes a new card, unless the roster's has this peer's present name and addresses.
    pub(crate) fn renew_card(&self, state: &mut State) {
        let name = self.settings.name.clone();
        let addresses = self.own_address().addrs;
        let old = state.roster.card(state.me);
        if old.is_none_or(|old| old.name != name || old.addresses != addresses) {
            // With the time as its serial, it also outranks cards that a restored backup has lost.
            let next_serial = old.map_or(0, |old| old.serial.saturating_add(1));
            let serial = next_serial.max(unix_time().as_millis() as u64);
            self.publish(state, Claim::Card(Card { serial, name, addresses }));
        }
    }

    /// Renews the card whenever the endpoint's addresses change.
    pub(crate) async fn follow_addresses(self: Arc<Self>) {
        let mut address = self.endpoint.watch_addr();
        loop {
            self.update(|state| self.renew_card(state));
            if address.updated().await.is_err() {
                return;
            }
        }
    }

    pub(crate) fn invite(&self, lifetime: Duration) -> Result<Invitation> {
        self.check_relay()?;
        let ticket = Ticket { sponsor: self.own_address(), secret: random_bytes() };
        let state = &mut *self.state();
        if state.is_removed() {
            return Err(Error::Removed);
        }
        let expires = state.tickets.open(&ticket, lifetime)?;
        self.save(state)?;
        Ok(Invitation { ticket: ticket.to_string(), id: ticket.id(), expires })
    }

    /// Cancels the open ticket with this id, or all for `None`.
    pub(crate) fn cancel_tickets(&self, id: Option<&str>) -> Result<Vec<OpenTicket>> {
        let state = &mut *self.state();
        let cancelled = state.tickets.cancel(id);
        if id.is_some() && cancelled.is_empty() {
            return Err(Error::NoSuchTicket);
        }
        self.save(state)?;
        Ok(cancelled)
    }

    /// Admits the bearer of a ticket. A member is welcomed again, in case the first welcome was lost.
    pub(crate) fn redeem(
        &self,
        state: &mut State,
        guest: PeerId,
        secret: &[u8; 16],
    ) -> Result<Welcome, Problem> {
        if state.roster.is_out(guest) {
            return Err(Problem::Removed);
        }
        if state.is_removed() {
            return Err(Problem::Ticket);
        }
        if !state.roster.is_member(guest) {
            if !state.tickets.redeem(secret) {
                return Err(Problem::Ticket);
            }
            self.publish(state, Claim::Admits(guest));
            if let Err(error) = self.save(state) {
                tracing::warn!("cannot save the admission of a new member: {error}");
                return Err(Problem::Busy);
            }
            if !state.roster.is_member(guest) {
                return Err(Problem::Full);
            }
            tracing::info!(peer = %short_id(guest), "admitted a member");
        }
        let roster = &state.roster;
        let mut records = [roster.chain(state.me), roster.chain(guest)].concat();
        records.extend(roster.card_record(state.me).cloned());
        Ok(Welcome::Joined { founder: roster.founder, records })
    }

    pub(crate) async fn join(&self, Ticket { sponsor, secret }: Ticket) -> Result<()> {
        if sponsor.id == self.endpoint.id() {
            return Err(Error::OwnTicket);
        }
        check_alone(&self.state())?;
        let greeting = self.greet(sponsor.clone(), &Hello::Join { secret }).await;
        let (streams, welcome) = greeting.map_err(|problem| self.join_error(problem, &sponsor))?;
        Problem::Done.close(&streams.connection);
        let Welcome::Joined { founder, records } = welcome else {
            return Err(Error::Join(Problem::Malformed));
        };
        let mut roster = Roster::founded_by(founder);
        roster.absorb(records);
        self.update(|state| {
            if !roster.is_member(state.me) || !roster.is_member(id_of(sponsor.id)) {
                return Err(Error::Join(Problem::Malformed));
            }
            check_alone(state)?;
            state.roster = roster;
            state.tickets.cancel(None);
            self.renew_card(state);
            self.unsettle(state);
            self.save(state)
        })?;
        self.settled().await;
        Ok(())
    }

    /// A sponsor that seems offline may only be out of reach for want of a relay.
    fn join_error(&self, problem: Problem, sponsor: &EndpointAddr) -> Error {
        match (problem, self.check_relay(), sponsor.relay_urls().next()) {
            (Problem::Offline, Err(error), _) => error,
            (Problem::Offline, Ok(()), Some(url)) if self.settings.relay().is_none() => {
                Error::NeedsRelay { url: url.to_string() }
            }
            _ => Error::Join(problem),
        }
    }

    /// Removes the peer with this name or id. A peer that was removed may only remove its remover.
    pub(crate) async fn remove(&self, name: &str) -> Result<Removal> {
        self.settled().await;
        let (removal, was_removed) = self.update(|state| {
            let member = state.find_removable(name)?;
            let was_removed = state.is_removed();
            if was_removed {
                let roster = &state.roster;
                if !roster.has_removal(member, state.me) || roster.has_removal(state.me, member) {
                    return Err(Error::Removed);
                }
                self.unsettle(state);
            }
            Ok((self.publish_removal(state, member)?, was_removed))
        })?;
        if !was_removed {
            return Ok(removal);
        }
        // It has no links, so the members hear of this only as it dials them.
        self.settled().await;
        Ok(Removal { told: self.state().links().count(), ..removal })
    }

    /// Tells the members that this peer has left. The caller deletes the key.
    pub(crate) async fn leave(&self) -> Result<Removal> {
        self.settled().await;
        self.update(|state| match state.is_key_shared(state.me) {
            true => Err(Error::SharedKey),
            false => self.publish_removal(state, state.me),
        })
    }

    fn publish_removal(&self, state: &mut State, id: PeerId) -> Result<Removal> {
        let member = state.member(id);
        let members_before = BTreeSet::from_iter(state.roster.members());
        let told = state.links().filter(|(linked, _)| *linked != id).count();
        // The member may hold a spare ticket, with which it could come back under a new key.
        let tickets_cancelled = state.tickets.cancel(None).len();
        let claim = state.roster.removal(state.me, id);
        self.publish(state, claim);
        self.save(state)?;
        let reinstated = state.roster.members().filter(|peer| !members_before.contains(peer));
        Ok(Removal {
            member,
            told,
            in_force: !state.roster.is_member(id),
            needs_second: state.roster.could_return(id),
            reinstated: reinstated.map(|peer| state.member(peer).name).collect(),
            tickets_cancelled,
        })
    }

    /// Admits a new key, under which this database can go on. The present key stays a member, for
    /// the other copy that has it.
    pub(crate) async fn admit_new_key(&self) -> Result<SecretKey> {
        self.settled().await;
        let key = SecretKey::generate();
        self.update(|state| {
            if state.is_removed() {
                return Err(Error::Removed);
            }
            self.publish(state, Claim::Admits(id_of(key.public())));
            if !state.roster.is_member(id_of(key.public())) {
                return Err(Error::Invalid("the swarm has no room for another member"));
            }
            // The tickets name the old key, so only the other copy can redeem them.
            state.tickets.cancel(None);
            self.save(state)
        })?;
        Ok(key)
    }
}

fn check_alone(state: &State) -> Result<()> {
    if state.is_alone() { Ok(()) } else { Err(Error::AlreadyJoined) }
}
