//! To which neighbours a query is sent on.

use rand::{Rng, seq::SliceRandom};
use serde::{Deserialize, Serialize};

use crate::{Likeness, PeerId, Profiles};

/// How a query spreads. It travels with the query, so every peer follows the asker's choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Route {
    /// To every neighbour (BFS). It alone misses nothing.
    #[default]
    Flood,
    /// To some of the neighbours, at random (random BFS).
    Random {
        /// Their share, above 0 and at most 1. Their number is rounded up.
        fraction: f32,
    },
    /// To the neighbours that gave most results lately (>RES).
    Results {
        /// How many neighbours: the paper's k.
        fanout: u8,
        /// Over how many queries: the paper's m.
        memory: u8,
    },
    /// To the neighbours that answered similar queries, and to one at random (ISM).
    Interests {
        /// How many neighbours in all: the paper's k.
        fanout: u8,
        /// How many answered queries make a neighbour's profile: the paper's t.
        memory: u8,
        /// The power to which likeness is raised. Higher values favour the nearest queries.
        alpha: f32,
    },
}

impl Route {
    /// Whether each parameter is in its range.
    pub fn is_valid(&self) -> bool {
        match *self {
            Self::Flood => true,
            Self::Random { fraction } => fraction > 0.0 && fraction <= 1.0,
            Self::Results { fanout, memory } => fanout > 0 && memory > 0,
            Self::Interests { fanout, memory, alpha } => {
                fanout > 0 && memory > 0 && (0.0..=100.0).contains(&alpha)
            }
        }
    }

    pub(crate) fn choose(
        self,
        mut peers: Vec<PeerId>,
        summary: &[u8],
        profiles: &Profiles,
        likeness: Likeness,
        rng: &mut impl Rng,
    ) -> Vec<PeerId> {
        // The sorts below are stable, so ties fall at random.
        peers.shuffle(rng);
        let count = match self {
            Self::Flood => peers.len(),
            Self::Random { fraction } => (fraction * peers.len() as f32).ceil() as usize,
            Self::Results { fanout, memory } => {
                peers.sort_by_key(|&peer| std::cmp::Reverse(profiles.results(peer, memory.into())));
                fanout.into()
            }
            Self::Interests { fanout, memory, alpha } => {
                let weight = |past: &[u8]| likeness(summary, past).powf(alpha.into());
                let ranks = profiles.relevance(&peers, memory.into(), weight);
                peers.sort_by(|a, b| ranks[b].total_cmp(&ranks[a]));
                let ranked = usize::from(fanout - 1).max(1).min(peers.len());
                peers[ranked..].shuffle(rng);
                fanout.into()
            }
        };
        peers.truncate(count);
        peers
    }
}
