//! The settings of the peer-to-peer experiment.

use std::num::NonZeroUsize;

use crate::simulation::{QuerySettings, SimulationSettings};

/// The size of the peer-to-peer experiment.
#[derive(Clone, Copy, Debug)]
pub struct P2pSettings {
    /// How many queries each simulation measures.
    pub queries: usize,
    /// How many queries a learning route sees before any is measured.
    pub warm_up: usize,
    /// The base length of a query, in samples. The figures go from a twentieth of it to twice it.
    pub query_samples: usize,
    /// The size of the largest network.
    pub most_peers: usize,
    /// How often everything is measured, each time with another network and other queries.
    pub runs: NonZeroUsize,
    /// The seed of the first run.
    pub seed: u64,
}

impl P2pSettings {
    /// The simulation that each figure starts from, before it varies one setting.
    pub(super) fn base(&self) -> SimulationSettings {
        let query =
            QuerySettings { samples: self.query_samples, ..SimulationSettings::PAPER.query };
        SimulationSettings {
            queries: self.queries,
            warm_up: self.warm_up,
            query,
            ..SimulationSettings::PAPER
        }
    }
}
