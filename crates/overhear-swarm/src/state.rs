//! What a node knows of its swarm, and how frames and lost links change that.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use iroh::endpoint::{Connection, Side};
use overhear_overlay::{Overlay, PeerId, Trouble};
use tokio::sync::oneshot;

use crate::Problem;
use crate::link::Link;
use crate::neighbours::Preference;
use crate::record::Record;
use crate::roster::Roster;
use crate::upkeep::PROMPT;
use crate::wire::Frame;

/// The pause before a member is dialled again doubles from the first to the last.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A call that is under way. Dropping it calls it off.
pub(crate) struct Dial {
    pub since: Instant,
    pub _wanted: oneshot::Sender<()>,
}

/// This node's dealings with one member.
#[derive(Default)]
pub(crate) struct Peer {
    pub link: Option<Link>,
    pub dial: Option<Dial>,
    pub pause: Duration,
    pub paused_until: Option<Instant>,
    /// Why its last connection failed or ended.
    pub problem: Option<Problem>,
    /// The overlay's messages that wait for a link.
    pub waiting: Vec<Vec<u8>>,
    /// When it was last chosen as a neighbour.
    pub chosen: Option<Instant>,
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
    pub preference: Preference,
    pub peers: BTreeMap<PeerId, Peer>,
    /// As in [`Membership`](crate::home::Membership).
    pub tickets: BTreeMap<[u8; 32], u64>,
    pub is_saved: bool,
    /// Whether the profiles may have changed since they were saved.
    pub has_routed: bool,
    /// Whether the choice of neighbours is to be looked at again.
    pub is_stirred: bool,
}

impl State {
    pub fn new(
        me: PeerId,
        overlay: Overlay,
        roster: Roster,
        tickets: BTreeMap<[u8; 32], u64>,
    ) -> Self {
        let (started, preference) = (Instant::now(), Preference::new(me, roster.addressed()));
        Self {
            me,
            started,
            overlay,
            roster,
            preference,
            peers: BTreeMap::new(),
            tickets,
            is_saved: true,
            has_routed: false,
            is_stirred: true,
        }
    }

    pub fn is_alone(&self) -> bool {
        self.roster.members().all(|member| member == self.me)
    }

    pub fn links(&mut self) -> impl Iterator<Item = (PeerId, &mut Link)> {
        self.peers.iter_mut().filter_map(|(id, peer)| Some((*id, peer.link.as_mut()?)))
    }

    /// Takes in records, passes on those that are new, and hangs up on whoever is no member now.
    pub fn learn(&mut self, records: impl IntoIterator<Item = Record>, from: PeerId) {
        let news = self.roster.absorb(records);
        if news.is_empty() {
            return;
        }
        for id in Vec::from_iter(self.peers.keys().copied().filter(|id| !self.roster.has(*id))) {
            if let Some(link) = self.peers.remove(&id).and_then(|peer| peer.link) {
                Problem::Removed.close(&link.connection);
            }
            self.overlay.handle_loss(self.started.elapsed(), id, Trouble::Lost);
        }
        news.iter().for_each(|record| self.on_heard_of(record.signer));
        self.links().filter(|(id, _)| *id != from).for_each(|(_, link)| link.send_records(&news));
        self.preference = Preference::new(self.me, self.roster.addressed());
        (self.is_saved, self.is_stirred) = (false, true);
    }

    /// There is a sign of life from a member, so it is worth dialling again.
    pub fn on_heard_of(&mut self, id: PeerId) {
        if let Some(peer) =
            self.peers.get_mut(&id).filter(|peer| peer.problem == Some(Problem::Offline))
        {
            (peer.problem, peer.paused_until, self.is_stirred) = (None, None, true);
        }
    }

    /// When two members dial each other at once, both keep the connection of the lower key.
    pub fn on_linked(&mut self, id: PeerId, mut link: Link) {
        if !self.roster.has(id) {
            return Problem::Removed.close(&link.connection);
        }
        let is_preferred = |link: &Link| (link.connection.side() == Side::Client) == (self.me < id);
        let peer = self.peers.entry(id).or_default();
        if peer
            .link
            .as_ref()
            .is_some_and(|old| old.life == link.life && is_preferred(old) && !is_preferred(&link))
        {
            return;
        }
        link.send(&Frame::Digest(self.roster.digest()));
        if peer.link.replace(link).is_some_and(|old| old.has_carried) {
            peer.waiting.clear();
            self.overlay.handle_loss(self.started.elapsed(), id, Trouble::Lost);
        }
        self.is_stirred = true;
    }

    pub fn on_frame(
        &mut self,
        id: PeerId,
        connection: &Connection,
        frame: Frame,
    ) -> Result<(), Problem> {
        let Some(peer) = self.peers.get_mut(&id) else { return Ok(()) };
        let Some(link) =
            peer.link.as_mut().filter(|link| link.connection.stable_id() == connection.stable_id())
        else {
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
                (link.is_synced, peer.dial) = (true, None);
                peer.waiting.drain(..).for_each(|bytes| link.send(&Frame::Overlay(bytes)));
                (peer.problem, peer.pause, peer.paused_until) = (None, Duration::ZERO, None);
                self.is_stirred = true;
            }
            Frame::Wants(is_wanted) => {
                link.is_wanted_there = is_wanted;
                self.is_stirred = true;
            }
            Frame::Overlay(bytes) => {
                (link.has_carried, link.used, self.has_routed) = (true, Instant::now(), true);
                let handled = self.overlay.handle_message(self.started.elapsed(), id, &bytes);
                handled.map_err(|_| Problem::Malformed)?;
            }
        }
        Ok(())
    }

    pub fn on_closed(&mut self, id: PeerId, connection: &Connection, problem: Problem) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        let Some(link) =
            peer.link.take_if(|link| link.connection.stable_id() == connection.stable_id())
        else {
            return;
        };
        // An unused link that is closed in good order has made way for another, or was not needed.
        if link.has_carried || problem != Problem::Done || (link.is_synced && peer.dial.is_none()) {
            self.on_failure(id, problem);
        } else {
            peer.paused_until = Some(Instant::now() + FIRST_PAUSE);
            self.overlay.set_neighbour(id, false);
            self.is_stirred = true;
        }
    }

    /// A link is lost, or could not be made.
    pub fn on_failure(&mut self, id: PeerId, problem: Problem) {
        let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.link.is_none()) else { return };
        peer.pause = (2 * peer.pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        (peer.problem, peer.paused_until) = (Some(problem), Some(Instant::now() + peer.pause));
        peer.waiting.clear();
        let trouble =
            if problem == Problem::Malformed { Trouble::Malformed } else { Trouble::Lost };
        self.overlay.handle_loss(self.started.elapsed(), id, trouble);
        self.is_stirred = true;
    }

    /// Sends one of the overlay's messages, now or when there is a link.
    pub fn send(&mut self, to: PeerId, bytes: Vec<u8>) {
        if to == self.me || !self.roster.has(to) {
            return self.overlay.handle_loss(self.started.elapsed(), to, Trouble::Lost);
        }
        let peer = self.peers.entry(to).or_default();
        match peer.link.as_mut().filter(|link| link.is_synced) {
            Some(link) => link.send(&Frame::Overlay(bytes)),
            None => {
                // A dial that began while the peer was offline would be slow to notice its return.
                peer.dial.take_if(|dial| peer.waiting.is_empty() && dial.since.elapsed() > PROMPT);
                peer.waiting.push(bytes);
                (peer.paused_until, self.is_stirred) = (None, true);
            }
        }
    }
}
