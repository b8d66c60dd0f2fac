//! Dials the members that are wanted, and lets go of the links that are not.

use std::time::{Duration, Instant};

use overhear_overlay::PeerId;
use tokio::sync::oneshot;

use crate::neighbours::Standing;
use crate::state::{Dial, Peer, State};
use crate::wire::Frame;

/// A dial that takes longer than this no longer keeps the next member from being tried.
pub(crate) const PROMPT: Duration = Duration::from_millis(250);
/// A neighbour is kept this long after a better one is found, so the swarm has no gap in between.
const HANDOVER: Duration = Duration::from_secs(5);
/// A link that neither side wants stays this long, in case another query needs it.
const IDLE: Duration = Duration::from_secs(30);
/// A node that has started looks for all its neighbours this long if it has one, or else this long.
const SETTLE_WITH_ONE: Duration = Duration::from_secs(1);
const SETTLE_WITH_NONE: Duration = Duration::from_secs(5);

pub(crate) struct Upkeep {
    pub dial: Vec<(PeerId, oneshot::Receiver<()>)>,
    /// Whether it has the neighbours, and so the news, that are to be had.
    pub is_settled: bool,
}

fn standing(peer: Option<&Peer>, now: Instant) -> Standing {
    match peer {
        None => Standing::Hopeful,
        Some(peer) if peer.synced_link().is_some() => Standing::Linked,
        Some(Peer { problem: Some(_), .. }) => Standing::Doubtful,
        Some(Peer { dial: Some(dial), .. }) if now - dial.since >= PROMPT => Standing::Doubtful,
        Some(Peer { link: Some(link), .. }) if now - link.used >= PROMPT => Standing::Doubtful,
        Some(_) => Standing::Hopeful,
    }
}

impl State {
    /// `since` is when this node began to look for neighbours.
    pub fn upkeep(&mut self, now: Instant, since: Instant) -> Upkeep {
        let choice = self.preference.choose(|id| standing(self.peers.get(&id), now));
        for id in &choice.wanted {
            self.peers.entry(*id).or_default().chosen = Some(now);
        }
        let mut dial = Vec::new();
        for (&id, peer) in &mut self.peers {
            if let Some(link) = &mut peer.link {
                let is_wanted = peer.chosen.is_some_and(|chosen| now - chosen < HANDOVER);
                if std::mem::replace(&mut link.is_wanted_here, is_wanted) != is_wanted {
                    link.send(&Frame::Wants(is_wanted));
                }
                self.overlay.set_neighbour(id, link.is_neighbour());
                if link.is_neighbour() || (link.is_synced && self.overlay.needs(id)) {
                    link.used = now;
                } else if now - link.used > IDLE {
                    peer.link = None;
                }
            } else if (peer.chosen == Some(now) || !peer.waiting.is_empty())
                && peer.dial.is_none()
                && peer.paused_until.is_none_or(|until| until <= now)
            {
                let (_wanted, called_off) = oneshot::channel();
                peer.dial = Some(Dial { since: now, _wanted });
                dial.push((id, called_off));
            }
        }
        let has_one = self.links().any(|(_, link)| link.is_neighbour());
        let patience = if has_one { SETTLE_WITH_ONE } else { SETTLE_WITH_NONE };
        Upkeep {
            dial,
            is_settled: choice.is_filled || !self.is_connecting() || now - since >= patience,
        }
    }

    pub fn is_connecting(&self) -> bool {
        self.peers.values().any(|peer| {
            peer.synced_link().is_none() && (peer.link.is_some() || peer.dial.is_some())
        })
    }
}
