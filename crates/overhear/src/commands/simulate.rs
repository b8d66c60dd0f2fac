//! `simulate`: runs phrase searches on a simulated network of peers, and prints their traffic and
//! recall.

use std::path::PathBuf;

use anyhow::Result;
use indicatif::DecimalBytes;
use overhear_lab::simulation::{
    self, Music, Placement, QuerySettings, Routing, SimulationSettings, SimulationSummary,
};
use overhear_library::search::phrase::{BoundKind, DEFAULT_SAMPLE_SHARE};

use super::experiment::progress::with_progress;
use super::experiment::simulation::{indexed_library, with_advice};
use crate::Outcome;
use crate::context::Context;
use crate::output;

const PAPER: SimulationSettings = SimulationSettings::PAPER;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Simulate {
    /// The songs to spread over the peers; what is new there is indexed first
    #[arg(long, value_name = "DIR")]
    music: PathBuf,
    /// To which neighbours a query goes on
    #[arg(long, value_enum, default_value = "flood")]
    route: Route,
    /// What travels in place of the query
    #[arg(long, value_enum, default_value = "sampled")]
    bound: BoundKind,
    /// The greatest RMS difference a sample of a match, in steps of the 8-bit waveform
    #[arg(long, value_name = "X", default_value_t = PAPER.query.range)]
    range: f64,
    /// How many queries to measure
    #[arg(long, value_name = "N", default_value_t = PAPER.queries)]
    queries: usize,
    /// Chooses the network and the queries, which are the same for every route and bound
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How many peers there are
    #[arg(long, value_name = "N", default_value_t = PAPER.peers)]
    peers: usize,
    /// A peer's mean number of neighbours
    #[arg(long, value_name = "N", default_value_t = PAPER.neighbours)]
    neighbours: f64,
    /// A song's mean number of holders
    #[arg(long, value_name = "N", default_value_t = PAPER.copies)]
    copies: usize,
    /// Place songs mostly with the peers who like their sound, not at random
    #[arg(long)]
    by_taste: bool,
    /// How many hops a query travels; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = PAPER.ttl.unwrap_or(0))]
    ttl: u8,
    /// The length of a query, in samples at 11,025 Hz
    #[arg(long, value_name = "N", default_value_t = PAPER.query.samples)]
    query_samples: usize,
    /// The share of the envelope that the sampled and uniform bounds keep
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_SAMPLE_SHARE)]
    sample: f64,
    /// How far the timing may stray, in samples
    #[arg(long, value_name = "N", default_value_t = PAPER.query.reach)]
    reach: usize,
    /// The chance that a peer leaves during a query
    #[arg(long, value_name = "SHARE", default_value_t = PAPER.churn)]
    churn: f64,
    /// To how many neighbours the routes that do not flood send a query on
    #[arg(long, value_name = "K", default_value_t = PAPER.fanout)]
    fanout: u8,
    /// How many past queries the learning routes weigh
    #[arg(long, value_name = "M", default_value_t = PAPER.memory)]
    memory: u8,
    /// How many queries the learning routes see before any is measured
    #[arg(long, value_name = "N", default_value_t = PAPER.warm_up)]
    warm_up: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Route {
    /// Every neighbour (BFS)
    Flood,
    /// Some at random
    Random,
    /// Those that gave most results lately (>RES)
    Results,
    /// Those that answered similar queries (ISM)
    Interests,
}

impl Simulate {
    fn settings(&self) -> SimulationSettings {
        let Self { peers, neighbours, copies, fanout, memory, churn, warm_up, queries, .. } = *self;
        let routing = match self.route {
            Route::Flood => Routing::Flood,
            Route::Random => Routing::Random,
            Route::Results => Routing::Results,
            Route::Interests => Routing::Interests,
        };
        let bound = self.bound.keeping(self.sample);
        SimulationSettings {
            placement: if self.by_taste { Placement::Taste } else { Placement::Random },
            ttl: Some(self.ttl).filter(|&hops| hops > 0),
            query: QuerySettings {
                samples: self.query_samples,
                range: self.range,
                reach: self.reach,
                bound,
            },
            peers,
            neighbours,
            copies,
            routing,
            fanout,
            memory,
            churn,
            warm_up,
            queries,
        }
    }

    pub fn run(self, context: &Context) -> Result<Outcome> {
        let settings = self.settings();
        settings.check().map_err(with_advice)?;
        let library = indexed_library(context, &self.music)?;
        let music = Music::new(&library, &self.music).map_err(with_advice)?;
        let results =
            with_progress(|control| simulation::run(&music, &settings, self.seed, control))
                .map_err(with_advice)?;
        let summary = SimulationSummary::of(&results);
        if context.json {
            output::json_lines(&results)?;
            output::json(&summary)?;
            return Ok(Outcome::Done);
        }
        let SimulationSummary { bytes_per_query, messages_per_query, peers_per_query, .. } =
            summary;
        let fields = [
            ("queries", summary.queries.to_string()),
            ("traffic a query", DecimalBytes(bytes_per_query as u64).to_string()),
            ("messages a query", format!("{messages_per_query:.0}")),
            ("peers searched a query", format!("{peers_per_query:.0} of {}", self.peers - 1)),
            ("matching copies found", summary.matches.to_string()),
            (
                "recall",
                format!("{:.3} of copies, {:.3} of songs", summary.recall, summary.song_recall),
            ),
            ("false alarms", summary.false_alarms.to_string()),
        ];
        output::table(&[], fields.map(|(name, value)| vec![name.into(), value]))?;
        Ok(Outcome::Done)
    }
}
