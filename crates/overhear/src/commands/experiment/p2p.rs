//! `experiment p2p`: measures the figures of the paper by Karydis and others on simulated peers.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use overhear_lab::p2p_experiment::{self, P2pSettings};
use overhear_lab::simulation::{Music, SimulationSettings};

use super::progress::with_progress;
use super::simulation::{indexed_library, with_advice};
use crate::context::Context;

#[derive(clap::Args)]
pub struct P2p {
    /// The songs to spread over the peers; what is new there is indexed first
    #[arg(long, value_name = "DIR")]
    music: PathBuf,
    /// The folder for the CSV files, the plots and their page
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many queries to measure for each point
    #[arg(long, value_name = "N", default_value = "20")]
    queries: usize,
    /// How many queries the learning routes see before any is measured
    #[arg(long, value_name = "N", default_value_t = SimulationSettings::PAPER.warm_up)]
    warm_up: usize,
    /// The usual length of a query, at 11,025 Hz; the figures go from a twentieth to twice this
    #[arg(long, value_name = "N", default_value_t = SimulationSettings::PAPER.query.samples)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(2_000..=500_000))]
    query_samples: usize,
    /// Leave out the networks that are larger than this
    #[arg(long, value_name = "N", default_value = "10000")]
    most_peers: usize,
    /// How often everything is measured, with other networks and queries
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// The seed of the first run
    #[arg(long, value_name = "S", default_value = "0")]
    seed: u64,
}

impl P2p {
    pub fn run(self, context: &Context) -> Result<PathBuf> {
        let Self { queries, warm_up, query_samples, most_peers, runs, seed, .. } = self;
        let settings = P2pSettings { queries, warm_up, query_samples, most_peers, runs, seed };
        settings.check().map_err(with_advice)?;
        let library = indexed_library(context, &self.music)?;
        let music = Music::new(&library, &self.music).map_err(with_advice)?;
        with_progress(|control| p2p_experiment::run(&music, settings, &self.out, control))
            .map_err(with_advice)
    }
}
