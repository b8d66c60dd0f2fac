//! What a node knows of its swarm, and how records, frames and lost links change that.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use iroh::endpoint::{Connection, Side};
use overhear_overlay::{Overlay, PeerId, Trouble};
use tokio::sync::oneshot;

use crate::error::Error;
use crate::ids::short_id;
use crate::link::Link;
use crate::neighbours::Preference;
use crate::problem::Problem;
use crate::record::Record;
use crate::roster::Roster;
use crate::ticket::OpenTickets;
use crate::wire::{Frame, fit_in_greeting};

/// The backoff before a member is dialled again doubles from the first value to the second.
const MIN_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// When a dial takes longer than this, the next member is tried as well. It is the delay that
/// Happy Eyeballs (RFC 8305) recommends between attempts.
pub(crate) const SLOW_DIAL: Duration = Duration::from_millis(250);
/// Two copies with one key displace each other every second or so. After this long without that,
/// one of them has stopped or has a new key.
const SHARED_KEY_MEMORY: Duration = Duration::from_secs(20);

/// A dial that is under way. Dropping it cancels the dial.
pub(crate) struct Dial {
    pub started: Instant,
    pub _cancel_on_drop: oneshot::Sender<()>,
}

/// This node's connection to one member, or its attempts at one.
#[derive(Default)]
pub(crate) struct Peer {
    pub link: Option<Link>,
    pub dial: Option<Dial>,
    pub backoff: Duration,
    pub retry_at: Option<Instant>,
    /// Why its last connection failed or ended.
    pub problem: Option<Problem>,
    /// The overlay's messages that wait for a link.
    pub unsent: Vec<Vec<u8>>,
    /// When it was last chosen as a neighbour.
    pub last_chosen: Option<Instant>,
    /// The incarnation whose link another took over. If it comes back, two processes have the key.
    displaced: Option<u64>,
}

impl Peer {
    pub fn synced_link(&self) -> Option<&Link> {
        self.link.as_ref().filter(|link| link.is_synced)
    }
}

pub(crate) struct State {
    pub me: PeerId,
    /// The overlay's clock counts from here.
    pub started: Instant,
    pub overlay: Overlay,
    pub roster: Roster,
    pub tickets: OpenTickets,
    pub preference: Preference,
    pub peers: BTreeMap<PeerId, Peer>,
    /// The connections of dropped links whose last frames may still be on their way.
    pub closing: Vec<Connection>,
    /// Peers that were dropped for a removal, and with which evidence is yet to be exchanged.
    pub to_notify: Vec<PeerId>,
    /// How many such exchanges are under way.
    pub notifying: usize,
    /// Whether the roster has changed since it was saved.
    pub has_unsaved_records: bool,
    /// Whether a removal has come that has not been saved or reported yet.
    pub has_new_removal: bool,
    /// Whether the routing profiles may have changed since they were saved.
    pub has_unsaved_profiles: bool,
    /// Whether the neighbours have to be chosen again.
    pub needs_upkeep: bool,
    /// When each key was last seen in use by two processes. This peer's own can be among them.
    shared_keys: BTreeMap<PeerId, Instant>,
}

impl State {
    pub fn new(me: PeerId, overlay: Overlay, roster: Roster, tickets: OpenTickets) -> Self {
        Self {
            me,
            started: Instant::now(),
            preference: Preference::new(me, roster.dialable()),
            overlay,
            roster,
            tickets,
            peers: BTreeMap::new(),
            closing: Vec::new(),
            to_notify: Vec::new(),
            notifying: 0,
            has_unsaved_records: false,
            has_new_removal: false,
            has_unsaved_profiles: false,
            needs_upkeep: true,
            shared_keys: BTreeMap::new(),
        }
    }

    pub fn is_alone(&self) -> bool {
        self.roster.members().all(|member| member == self.me)
    }

    /// Whether this peer knows that it was removed.
    pub fn is_removed(&self) -> bool {
        !self.roster.is_member(self.me)
    }

    /// Searches and files pass only between two members.
    pub fn check_access(&self, peer: PeerId) -> Result<(), Problem> {
        match (self.roster.is_member(peer), self.is_removed()) {
            (false, _) => Err(Problem::Removed),
            (true, true) => Err(Problem::NoLongerMember),
            (true, false) => Ok(()),
        }
    }

    /// Whether two running processes have this key.
    pub fn is_key_shared(&self, peer: PeerId) -> bool {
        self.shared_keys.get(&peer).is_some_and(|seen| seen.elapsed() < SHARED_KEY_MEMORY)
    }

    pub fn links(&mut self) -> impl Iterator<Item = (PeerId, &mut Link)> {
        self.peers.iter_mut().filter_map(|(id, peer)| Some((*id, peer.link.as_mut()?)))
    }

    /// Adds records to the roster, passes on the new ones, and acts on any removal among them.
    pub fn learn(&mut self, records: impl IntoIterator<Item = Record>, from: PeerId) {
        let added = self.roster.absorb(records);
        if added.is_empty() {
            return;
        }
        let members = BTreeSet::from_iter(self.roster.members());
        for (_, link) in self.links().filter(|(id, _)| *id != from && members.contains(id)) {
            link.send_records(&added);
        }
        added.iter().for_each(|record| self.on_sign_of_life(record.signer));
        let has_removal = added.iter().any(|record| record.removed().is_some());
        // An admission can change the verdict too, by shortening a chain.
        if has_removal || added.iter().any(|record| record.admitted().is_some()) {
            self.drop_peers_without_access();
        }
        if has_removal {
            self.has_new_removal = true;
            for peer in self.peers.values_mut() {
                peer.retry_at.take_if(|_| peer.problem.is_some_and(Problem::is_about_a_removal));
            }
        }
        self.preference = Preference::new(self.me, self.roster.dialable());
        self.has_unsaved_records = true;
        self.needs_upkeep = true;
    }

    /// What this peer knows of removals, for a greeting.
    pub fn evidence(&self) -> Vec<Record> {
        fit_in_greeting(self.roster.evidence(self.me))
    }

    /// Learns what is worth keeping from a peer that need not be a member, but was once admitted.
    pub fn weigh_evidence(&mut self, from: PeerId, evidence: Vec<Record>) -> Result<(), Problem> {
        let records = self.roster.vet(from, evidence).ok_or(Problem::Stranger)?;
        self.learn(records, from);
        Ok(())
    }

    fn drop_peers_without_access(&mut self) {
        if self.is_removed() {
            self.tickets.cancel(None);
        }
        let dropped = self.peers.keys().copied().filter(|id| self.check_access(*id).is_err());
        for id in Vec::from_iter(dropped) {
            let Some(Peer { link, dial, .. }) = self.peers.remove(&id) else { continue };
            // It should know that it is out, and may hold a removal that overrules this one.
            let is_out = !self.roster.is_member(id) && !self.roster.has_removal(id, id);
            if is_out && (link.is_some() || dial.is_some()) {
                self.to_notify.push(id);
            }
            if let Some(mut link) = link {
                if is_out {
                    link.send_records(&self.roster.evidence(self.me));
                }
                self.closing.push(link.connection);
            }
            self.overlay.handle_loss(self.started.elapsed(), id, Trouble::Lost);
        }
    }

    /// A member that seemed offline is worth dialling again.
    pub fn on_sign_of_life(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(&id)
            && peer.problem == Some(Problem::Offline)
        {
            peer.problem = None;
            peer.retry_at = None;
            self.needs_upkeep = true;
        }
    }

    /// Takes a new link to a member, in place of any old one.
    pub fn on_linked(&mut self, id: PeerId, mut link: Link) {
        if let Err(problem) = self.check_access(id) {
            return problem.close(&link.connection);
        }
        // When two members dial each other at once, both keep the connection of the lower key.
        let is_preferred = |link: &Link| (link.connection.side() == Side::Client) == (self.me < id);
        let peer = self.peers.entry(id).or_default();
        let has_returned = peer.displaced.take_if(|old| *old == link.incarnation).is_some();
        match &peer.link {
            Some(old) if old.incarnation != link.incarnation => {
                // After a restart no one hears this. A process that does hear it has a twin.
                Problem::SharedKey.close(&old.connection);
                peer.displaced = Some(old.incarnation);
            }
            Some(old) if is_preferred(old) && !is_preferred(&link) => return,
            _ => {}
        }
        link.send(&Frame::Digest(self.roster.digest()));
        if peer.link.replace(link).is_some_and(|old| old.has_carried_queries) {
            peer.unsent.clear();
            self.overlay.handle_loss(self.started.elapsed(), id, Trouble::Lost);
        }
        if has_returned {
            self.on_shared_key(id);
        }
        tracing::debug!(peer = %short_id(id), "linked");
        self.needs_upkeep = true;
    }

    fn on_shared_key(&mut self, id: PeerId) {
        match self.is_key_shared(id) {
            true => {}
            false if id == self.me => {
                tracing::warn!(code = Error::SharedKey.code(), "{}", Error::SharedKey);
            }
            false => tracing::warn!(
                "the member {} runs two copies of one database, which have the same key",
                short_id(id)
            ),
        }
        self.shared_keys.insert(id, Instant::now());
    }

    /// A frame from a connection that is no longer the link is ignored.
    pub fn on_frame(
        &mut self,
        id: PeerId,
        connection: &Connection,
        frame: Frame,
    ) -> Result<(), Problem> {
        let Some(peer) = self.peers.get_mut(&id) else { return Ok(()) };
        let Some(link) = peer.link.as_mut().filter(|link| link.uses(connection)) else {
            return Ok(());
        };
        match frame {
            Frame::Digest(digest) => {
                if digest != self.roster.digest() {
                    link.send_records(&Vec::from_iter(self.roster.records().cloned()));
                }
                link.send(&Frame::Synced);
            }
            Frame::Records(records) => self.learn(records, id),
            Frame::Synced => {
                link.is_synced = true;
                peer.unsent.drain(..).for_each(|bytes| link.send(&Frame::Overlay(bytes)));
                peer.dial = None;
                peer.problem = None;
                peer.backoff = Duration::ZERO;
                peer.retry_at = None;
                self.needs_upkeep = true;
            }
            Frame::Wants(is_wanted) => {
                link.is_wanted_there = is_wanted;
                self.needs_upkeep = true;
            }
            Frame::Overlay(bytes) => {
                link.has_carried_queries = true;
                link.last_used = Instant::now();
                self.has_unsaved_profiles = true;
                let handled = self.overlay.handle_message(self.started.elapsed(), id, &bytes);
                handled.map_err(|_| Problem::Malformed)?;
            }
        }
        Ok(())
    }

    pub fn on_closed(&mut self, id: PeerId, connection: &Connection, problem: Problem) {
        if problem == Problem::SharedKey {
            self.on_shared_key(self.me);
        }
        let Some(peer) = self.peers.get_mut(&id) else { return };
        let Some(link) = peer.link.take_if(|link| link.uses(connection)) else { return };
        // An unused link that is closed normally has made way for another, or was not needed.
        let is_harmless = problem == Problem::Done
            && !link.has_carried_queries
            && (!link.is_synced || peer.dial.is_some());
        if is_harmless {
            peer.retry_at = Some(Instant::now() + MIN_BACKOFF);
            self.overlay.set_neighbour(id, false);
            self.needs_upkeep = true;
        } else {
            self.on_failure(id, problem);
        }
    }

    /// A link is lost, or could not be made.
    pub fn on_failure(&mut self, id: PeerId, problem: Problem) {
        tracing::debug!("the member {} {problem}", short_id(id));
        let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.link.is_none()) else { return };
        peer.backoff = (2 * peer.backoff).clamp(MIN_BACKOFF, MAX_BACKOFF);
        peer.retry_at = Some(Instant::now() + peer.backoff);
        peer.problem = Some(problem);
        peer.unsent.clear();
        let trouble =
            if problem == Problem::Malformed { Trouble::Malformed } else { Trouble::Lost };
        self.overlay.handle_loss(self.started.elapsed(), id, trouble);
        self.needs_upkeep = true;
    }

    /// Sends one of the overlay's messages, now or when there is a link.
    pub fn send(&mut self, to: PeerId, bytes: Vec<u8>) {
        if to == self.me || self.check_access(to).is_err() {
            return self.overlay.handle_loss(self.started.elapsed(), to, Trouble::Lost);
        }
        let peer = self.peers.entry(to).or_default();
        match peer.link.as_mut().filter(|link| link.is_synced) {
            Some(link) => link.send(&Frame::Overlay(bytes)),
            None => {
                // A dial that began while the peer was offline would be slow to notice its return.
                peer.dial
                    .take_if(|dial| peer.unsent.is_empty() && dial.started.elapsed() > SLOW_DIAL);
                peer.unsent.push(bytes);
                peer.retry_at = None;
                self.needs_upkeep = true;
            }
        }
    }
}
