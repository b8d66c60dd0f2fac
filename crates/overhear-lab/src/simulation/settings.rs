//! What can be chosen of a simulation. The defaults are the paper's, wherever it gives one.

use std::ops::RangeInclusive;

use overhear_library::search::phrase::{Bound, DEFAULT_REACH, DEFAULT_SAMPLE_SHARE};
use overhear_overlay::Route;
use overhear_warp::range::{MAX_LEN, MAX_REACH};

use super::{Result, SimulationError};

/// The most peers.
pub const MAX_PEERS: usize = 100_000;
/// The most measured queries, and the most that warm up.
pub const MAX_QUERIES: usize = 100_000;
/// The most peers times neighbours.
const MAX_LINK_ENDS: usize = 2_000_000;
const MAX_COPIES: usize = 5_000;
const LEAST_QUERY_SAMPLES: usize = 100;

/// How queries are cut and compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phrasing {
    /// The length of a query, at 11,025 Hz.
    pub samples: usize,
    /// The greatest RMS difference a sample of a match.
    pub range: f64,
    /// How many samples apart two matched samples may be.
    pub reach: usize,
    /// What travels in place of the query.
    pub bound: Bound,
}

/// To which neighbours a query goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Routing {
    /// All: BFS.
    Flood,
    /// About `fanout` at random.
    Random,
    /// The `fanout` that gave most results lately: >RES.
    Results,
    /// The `fanout` that answered similar queries: ISM.
    Interests,
}

/// Which peers hold a song.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placement {
    /// Any.
    Random,
    /// Mostly those who like its sound, and they also ask for it.
    Taste,
}

/// One simulation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The size of the network.
    pub peers: usize,
    /// The mean number of a peer's neighbours.
    pub neighbours: f64,
    /// The mean number of a song's holders.
    pub copies: usize,
    /// Who they are.
    pub placement: Placement,
    /// How many hops a query travels, if that is limited.
    pub ttl: Option<u8>,
    /// Where it goes.
    pub routing: Routing,
    /// To how many neighbours, unless it floods.
    pub fanout: u8,
    /// How many past queries a learning route weighs.
    pub memory: u8,
    /// The chance that a peer leaves during a query. It is back for the next.
    pub churn: f64,
    /// The queries that a learning route sees before any is measured.
    pub warm_up: usize,
    /// The queries that are measured.
    pub queries: usize,
    /// What they are.
    pub phrasing: Phrasing,
}

impl Settings {
    /// The paper's BFSS, for exact matches.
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
        phrasing: Phrasing {
            samples: 100_000,
            range: 0.0,
            reach: DEFAULT_REACH,
            bound: Bound::Sampled(DEFAULT_SAMPLE_SHARE),
        },
    };

    /// Refuses an impossible network or query.
    pub fn check(&self) -> Result<()> {
        let whole = |option, value: usize, allowed: RangeInclusive<usize>, why| {
            within(option, value as f64, *allowed.start() as f64..=*allowed.end() as f64, why)
        };
        let Self { peers, phrasing, .. } = *self;
        whole("peers", peers, 2..=MAX_PEERS, "")?;
        let for_peers = &format!(" for {peers} peers");
        // With fewer links than a tree has, the network would fall apart.
        let fewest = (200.0 * (peers - 1) as f64 / peers as f64).ceil() / 100.0;
        let most = (peers - 1).min(MAX_LINK_ENDS / peers);
        within("neighbours", self.neighbours, fewest..=most as f64, for_peers)?;
        whole("copies", self.copies, 1..=peers.min(MAX_COPIES), for_peers)?;
        whole("ttl", self.ttl.unwrap_or(1).into(), 1..=255, "")?;
        whole("fanout", self.fanout.into(), 1..=255, "")?;
        whole("memory", self.memory.into(), 1..=255, "")?;
        within("churn", self.churn, 0.0..=1.0, "")?;
        whole("warm-up", self.warm_up, 0..=MAX_QUERIES, "")?;
        whole("queries", self.queries, 1..=MAX_QUERIES, "")?;
        whole("query-samples", phrasing.samples, LEAST_QUERY_SAMPLES..=MAX_LEN, "")?;
        within("range", phrasing.range, 0.0..=255.0, "")?;
        whole("reach", phrasing.reach, 0..=MAX_REACH, "")?;
        match phrasing.bound {
            Bound::Sampled(share) | Bound::Uniform(share) => within(
                "sample",
                share,
                1.0 / phrasing.samples as f64..=1.0,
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

    /// The queries in the order of asking. Those that are measured are the same with any warm-up.
    pub(crate) fn query_numbers(&self) -> impl Iterator<Item = usize> + use<> {
        (MAX_QUERIES..MAX_QUERIES + self.warm_up_queries()).chain(0..self.queries)
    }
}

fn within(option: &'static str, value: f64, allowed: RangeInclusive<f64>, why: &str) -> Result<()> {
    allowed.contains(&value).then_some(()).ok_or_else(|| {
        let allowed = format!("from {} to {}{why}", allowed.start(), allowed.end());
        SimulationError::Setting { option, value, allowed }
    })
}
