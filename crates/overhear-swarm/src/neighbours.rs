//! Which members to have as neighbours. The keys form a ring. Each member links to the next one on
//! the ring that it can reach, which keeps the swarm connected, and to a few at random, which keeps
//! paths short. With the links that others make to it, it has about log2 N + 1 neighbours.

use overhear_overlay::PeerId;

/// How likely this peer is to get a link to a member.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reachability {
    Linked,
    /// It is being dialled, or could be.
    Likely,
    /// Its last dial failed, or this one is slow.
    Unlikely,
}

/// The other members, in the orders in which they are tried. The rest keep their order when a
/// member joins or leaves, so few links change.
#[derive(Default)]
pub(crate) struct Preference {
    ring: Vec<PeerId>,
    shuffled: Vec<PeerId>,
}

#[derive(Default)]
pub(crate) struct Choice {
    /// Linked or worth dialling, whatever their reachability.
    pub wanted: Vec<PeerId>,
    /// Whether every slot has a linked member.
    pub is_filled: bool,
}

impl Preference {
    pub fn new(me: PeerId, members: impl Iterator<Item = PeerId>) -> Self {
        let mut ring = Vec::from_iter(members.filter(|peer| *peer != me));
        ring.sort_by_key(|peer| (*peer < me, *peer));
        let mut shuffled = ring.clone();
        shuffled.sort_by_cached_key(|peer| *blake3::keyed_hash(&me.0, &peer.0).as_bytes());
        Self { ring, shuffled }
    }

    pub fn choose(&self, reachability: impl Fn(PeerId) -> Reachability) -> Choice {
        let shortcuts = ((self.ring.len() + 1).ilog2() as usize / 2).max(1);
        let mut choice = Choice { wanted: Vec::new(), is_filled: true };
        for (order, mut slots) in [(&self.ring, 1), (&self.shuffled, shortcuts)] {
            // Each unlikely member lets one more be dialled at once, so a swarm that is mostly
            // offline is searched through in a few rounds.
            let mut dials = slots;
            let taken = choice.wanted.clone();
            for &peer in order.iter().filter(|peer| !taken.contains(peer)) {
                if slots == 0 || dials == 0 {
                    break;
                }
                choice.wanted.push(peer);
                match reachability(peer) {
                    Reachability::Linked => (slots, dials) = (slots - 1, dials - 1),
                    Reachability::Likely => dials -= 1,
                    Reachability::Unlikely => dials += 1,
                }
            }
            choice.is_filled &= slots == 0;
        }
        choice.is_filled |=
            self.ring.iter().all(|peer| reachability(*peer) == Reachability::Linked);
        choice
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use overhear_overlay::network::Graph;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn those_online_stay_in_one_piece_with_about_log_n_neighbours() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (count, online_share) in
            [(2, 1.0), (3, 1.0), (10, 0.5), (32, 0.75), (200, 0.1), (200, 1.0)]
        {
            let ids = Vec::from_iter((0..count).map(|_| PeerId(rng.random())));
            let online = BTreeSet::from_iter(
                (0..count).filter(|at| *at == 0 || rng.random_bool(online_share)),
            );
            let place = |peer: PeerId| ids.iter().position(|id| *id == peer).unwrap();
            let reachability = |peer| {
                if online.contains(&place(peer)) {
                    Reachability::Linked
                } else {
                    Reachability::Unlikely
                }
            };
            let mut graph = Graph { neighbours: vec![BTreeSet::new(); count] };
            for &at in &online {
                let wanted =
                    Preference::new(ids[at], ids.iter().copied()).choose(reachability).wanted;
                for other in wanted.into_iter().map(place).filter(|other| online.contains(other)) {
                    graph.neighbours[at].insert(other);
                    graph.neighbours[other].insert(at);
                }
            }
            assert_eq!(graph.within(0, 6, |_| true), online);
            let degree = graph.neighbours.iter().map(BTreeSet::len).sum::<usize>() as f64
                / online.len() as f64;
            assert!(degree <= (count as f64).log2() + 2.0, "{count}: {degree}");
        }
    }
}
