//! Decides which members to dial, and drops the links that are no longer wanted.

use std::time::{Duration, Instant};

use overhear_overlay::PeerId;
use tokio::sync::oneshot;

use crate::neighbours::Reachability;
use crate::state::{Dial, Peer, SLOW_DIAL, State};
use crate::wire::Frame;

/// A neighbour is kept this long after a better one is found, so the swarm has no gap in between.
const HANDOVER_TIME: Duration = Duration::from_secs(5);
/// A link that neither side wants stays this long, in case another query needs it.
const IDLE_LINK_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a starting node waits for more neighbours once it has one.
const SETTLE_TIMEOUT_WITH_NEIGHBOUR: Duration = Duration::from_secs(1);
/// How long it waits for the first.
const SETTLE_TIMEOUT_ALONE: Duration = Duration::from_secs(5);

/// What one round of upkeep asks for.
pub(crate) struct Upkeep {
    /// The members to dial, each with the channel whose closing cancels the dial.
    pub dials: Vec<(PeerId, oneshot::Receiver<()>)>,
    /// Whether the node has the neighbours that it can get, and so their news of removals.
    pub is_settled: bool,
}

fn reachability(peer: Option<&Peer>, now: Instant) -> Reachability {
    let Some(peer) = peer else { return Reachability::Likely };
    let is_slow = |since: Instant| now - since >= SLOW_DIAL;
    if peer.synced_link().is_some() {
        Reachability::Linked
    } else if peer.problem.is_some()
        || peer.dial.as_ref().is_some_and(|dial| is_slow(dial.started))
        || peer.link.as_ref().is_some_and(|link| is_slow(link.last_used))
    {
        Reachability::Unlikely
    } else {
        Reachability::Likely
    }
}

impl State {
    /// `since` is when this node began to look for neighbours.
    pub fn upkeep(&mut self, now: Instant, since: Instant) -> Upkeep {
        self.closing.retain(|connection| connection.close_reason().is_none());
        let choice = self.preference.choose(|id| reachability(self.peers.get(&id), now));
        for id in &choice.wanted {
            self.peers.entry(*id).or_default().last_chosen = Some(now);
        }
        let mut dials = Vec::new();
        for (&id, peer) in &mut self.peers {
            if let Some(link) = &mut peer.link {
                let is_wanted = peer.last_chosen.is_some_and(|then| now - then < HANDOVER_TIME);
                if std::mem::replace(&mut link.is_wanted_here, is_wanted) != is_wanted {
                    link.send(&Frame::Wants(is_wanted));
                }
                self.overlay.set_neighbour(id, link.is_neighbour());
                if link.is_neighbour() || (link.is_synced && self.overlay.needs(id)) {
                    link.last_used = now;
                } else if now - link.last_used > IDLE_LINK_TIMEOUT {
                    peer.link = None;
                }
            } else if (peer.last_chosen == Some(now) || !peer.unsent.is_empty())
                && peer.dial.is_none()
                && peer.retry_at.is_none_or(|retry_at| retry_at <= now)
            {
                let (_cancel_on_drop, cancelled) = oneshot::channel();
                peer.dial = Some(Dial { started: now, _cancel_on_drop });
                dials.push((id, cancelled));
            }
        }
        let timeout = match self.links().any(|(_, link)| link.is_neighbour()) {
            true => SETTLE_TIMEOUT_WITH_NEIGHBOUR,
            false => SETTLE_TIMEOUT_ALONE,
        };
        let is_done = self.notifying == 0 && (choice.is_filled || !self.is_connecting());
        Upkeep { dials, is_settled: is_done || now - since >= timeout }
    }

    pub fn is_connecting(&self) -> bool {
        self.peers.values().any(|peer| {
            peer.synced_link().is_none() && (peer.link.is_some() || peer.dial.is_some())
        })
    }
}
