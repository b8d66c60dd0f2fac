//! The settings of a simulation, and their limits. The defaults are the paper's, wherever it gives
//! one.

use std::ops::RangeInclusive;

use overhear_library::search::phrase::{Bound, DEFAULT_REACH, DEFAULT_SAMPLE_SHARE};
use overhear_overlay::Route;
use overhear_warp::range::{MAX_LEN, MAX_REACH};

use super::error::{Result, SimulationError};

/// The largest number of peers.
pub const MAX_PEERS: usize = 100_000;
/// The largest number of measured queries, and also of warm-up queries.
pub const MAX_QUERIES: usize = 100_000;
/// The limit on the number of peers times their mean number of neighbours.
const MAX_LINK_ENDS: usize = 2_000_000;
const MAX_COPIES: usize = 5_000;
const MIN_QUERY_SAMPLES: usize = 100;

/// How queries are cut and compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuerySettings {
    /// The length of a query, in samples at 11,025 Hz.
    pub samples: usize,
    /// The greatest RMS difference per sample that counts as a match, in steps of the 8-bit
    /// waveform.
    pub range: f64,
    /// How many samples apart two matched samples may be.
    pub reach: usize,
    /// The lower bound that peers are sent instead of the query.
    pub bound: Bound,
}

/// How a peer chooses the neighbours to which it forwards a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Routing {
    /// All neighbours: the paper's BFS.
    Flood,
    /// About `fanout` neighbours, chosen at random.
    Random,
    /// The `fanout` neighbours that gave the most results lately: the paper's >RES.
    Results,
    /// The `fanout` neighbours that answered similar queries: the paper's ISM.
    Interests,
}

/// Which peers hold a song.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placement {
    /// Peers chosen at random.
    Random,
    /// Mostly peers that like the song's sound. They also ask for it more often.
    Taste,
}

/// The settings of one simulation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SimulationSettings {
    /// The number of peers.
    pub peers: usize,
    /// The mean number of a peer's neighbours.
    pub neighbours: f64,
    /// The mean number of a song's holders.
    pub copies: usize,
    /// Which peers hold a song.
    pub placement: Placement,
    /// How many hops a query travels, if that is limited.
    pub ttl: Option<u8>,
    /// How a peer chooses the neighbours to which it forwards a query.
    pub routing: Routing,
    /// How many neighbours it chooses, unless it floods.
    pub fanout: u8,
    /// How many past queries a learning route weighs.
    pub memory: u8,
    /// The chance that a peer leaves during a query. It is back for the next.
    pub churn: f64,
    /// How many queries a learning route sees before any is measured.
    pub warm_up: usize,
    /// How many queries are measured.
    pub queries: usize,
    /// How the queries are cut and compared.
    pub query: QuerySettings,
}

impl SimulationSettings {
    /// The paper's setup: flooding with a sampled bound (BFSS), for exact matches. The paper gives
    /// no values for the reach, the fanout and the memory.
    pub const PAPER: Self = Self {
        peers: 100,
        neighbours: 7.0,
        copies: 10,
        placement: Placement::Random,
        ttl: Some(4),
        routing: Routing::Flood,
        fanout: 5,
        memory: 10,
        churn: 0.0,
        warm_up: 100,
        queries: 10,
        query: QuerySettings {
            samples: 100_000,
            range: 0.0,
            reach: DEFAULT_REACH,
            bound: Bound::Sampled(DEFAULT_SAMPLE_SHARE),
        },
    };

    /// Fails if a setting is out of range, or impossible for this number of peers.
    pub fn check(&self) -> Result<()> {
        let check_count = |name, value: usize, allowed: RangeInclusive<usize>, context| {
            check_range(
                name,
                value as f64,
                *allowed.start() as f64..=*allowed.end() as f64,
                context,
            )
        };
        let Self { peers, query, .. } = *self;
        check_count("peers", peers, 2..=MAX_PEERS, "")?;
        let for_peers = &format!(" for {peers} peers");
        // With fewer links than a tree has, the network would fall apart. A tree's mean
        // number of neighbours is rounded up to hundredths, since the error shows it.
        let fewest = (200.0 * (peers - 1) as f64 / peers as f64).ceil() / 100.0;
        let most = (peers - 1).min(MAX_LINK_ENDS / peers);
        check_range("neighbours", self.neighbours, fewest..=most as f64, for_peers)?;
        check_count("copies", self.copies, 1..=peers.min(MAX_COPIES), for_peers)?;
        check_count("ttl", self.ttl.unwrap_or(1).into(), 1..=255, "")?;
        check_count("fanout", self.fanout.into(), 1..=255, "")?;
        check_count("memory", self.memory.into(), 1..=255, "")?;
        check_range("churn", self.churn, 0.0..=1.0, "")?;
        check_count("warm_up", self.warm_up, 0..=MAX_QUERIES, "")?;
        check_count("queries", self.queries, 1..=MAX_QUERIES, "")?;
        check_count("query_samples", query.samples, MIN_QUERY_SAMPLES..=MAX_LEN, "")?;
        check_range("range", query.range, 0.0..=255.0, "")?;
        check_count("reach", query.reach, 0..=MAX_REACH, "")?;
        match query.bound {
            Bound::Sampled(share) | Bound::Uniform(share) => check_range(
                "sample",
                share,
                1.0 / query.samples as f64..=1.0,
                ", as a share of the query",
            ),
            Bound::Outline | Bound::Envelope => Ok(()),
        }
    }

    pub(super) fn route(&self) -> Route {
        let Self { fanout, memory, .. } = *self;
        match self.routing {
            Routing::Flood => Route::Flood,
            Routing::Random => {
                Route::Random { fraction: (f64::from(fanout) / self.neighbours).min(1.0) as f32 }
            }
            Routing::Results => Route::Results { fanout, memory },
            Routing::Interests => Route::Interests { fanout, memory, alpha: 1.0 },
        }
    }

    pub(crate) fn warm_up_queries(&self) -> usize {
        if matches!(self.routing, Routing::Results | Routing::Interests) { self.warm_up } else { 0 }
    }

    /// The numbers of the queries, in the order in which they are asked. Warm-up queries have
    /// numbers of their own, so that they do not change the measured ones.
    pub(crate) fn query_numbers(&self) -> impl Iterator<Item = usize> + use<> {
        (MAX_QUERIES..MAX_QUERIES + self.warm_up_queries()).chain(0..self.queries)
    }
}

fn check_range(
    name: &'static str,
    value: f64,
    allowed: RangeInclusive<f64>,
    context: &str,
) -> Result<()> {
    allowed.contains(&value).then_some(()).ok_or_else(|| {
        let allowed = format!("from {} to {}{context}", allowed.start(), allowed.end());
        SimulationError::Setting { name, value, allowed }
    })
}
