//! Whom to have as neighbours. Each member links to the next one round the ring of keys that it can
//! reach, which keeps the swarm in one piece, and to a few at random, which keeps paths short.
//! With the links that others make to it, it has about log2 N + 1.

use overhear_overlay::PeerId;

/// How a member looks from here.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    Linked,
    /// It is being dialled, or could be.
    Hopeful,
    /// It failed lately, or is taking long.
    Doubtful,
}

/// The other members, in the orders in which they are tried. A member who joins or leaves changes
/// no other's place, so few links change.
#[derive(Default)]
pub(crate) struct Preference {
    ring: Vec<PeerId>,
    shuffled: Vec<PeerId>,
}

#[derive(Default)]
pub(crate) struct Choice {
    /// Linked or worth dialling, whatever their standing.
    pub wanted: Vec<PeerId>,
    /// Whether every place has a linked member.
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

    pub fn choose(&self, standing: impl Fn(PeerId) -> Standing) -> Choice {
        let shortcuts = ((self.ring.len() + 1).ilog2() as usize / 2).max(1);
        let mut choice = Choice { wanted: Vec::new(), is_filled: true };
        for (order, mut places) in [(&self.ring, 1), (&self.shuffled, shortcuts)] {
            // Each doubtful member lets one more be dialled at once, so a swarm that is mostly
            // offline is searched through in a few rounds.
            let mut dials = places;
            let taken = choice.wanted.clone();
            for &peer in order.iter().filter(|peer| !taken.contains(peer)) {
                if places == 0 || dials == 0 {
                    break;
                }
                choice.wanted.push(peer);
                match standing(peer) {
                    Standing::Linked => (places, dials) = (places - 1, dials - 1),
                    Standing::Hopeful => dials -= 1,
                    Standing::Doubtful => dials += 1,
                }
            }
            choice.is_filled &= places == 0;
        }
        choice.is_filled |= self.ring.iter().all(|peer| standing(*peer) == Standing::Linked);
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
            let standing = |peer| {
                if online.contains(&place(peer)) { Standing::Linked } else { Standing::Doubtful }
            };
            let mut graph = Graph { neighbours: vec![BTreeSet::new(); count] };
            for &at in &online {
                let wanted = Preference::new(ids[at], ids.iter().copied()).choose(standing).wanted;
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
