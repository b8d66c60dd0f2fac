//! Which simulations each figure needs, and how their results become its points. Figures 7 to 10
//! use the paper's settings.
//!
//! The paper calls flooding with the whole envelope BFS, with a sample of it BFSS, and with a
//! uniform sample BFSS-UNI. Its two routes that learn from past queries are >RESS and ISMS.

use std::collections::BTreeMap;

use overhear_library::search::phrase::{Bound, DEFAULT_SAMPLE_SHARE};

use super::plots::Plot;
use super::settings::P2pSettings;
use crate::report::{Figure, Report, WriteError, short_number};
use crate::simulation::{Placement, QuerySettings, Routing, SimulationSettings, SimulationSummary};

pub const BFSS: &str = "BFSS";
pub const UNIFORM: &str = "BFSS-UNI";
const BFS: &str = "BFS";
const OUTLINE: &str = "Outline";
const LEARNING: [(&str, Routing); 2] = [(">RESS", Routing::Results), ("ISMS", Routing::Interests)];

/// Search ranges, as the RMS difference per sample in steps of the 8-bit waveform.
const RANGES: [f64; 5] = [0.0, 0.25, 0.5, 1.0, 2.0];
/// Shares of the envelope that a sampled bound keeps.
const SAMPLE_SHARES: [f64; 7] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0];
/// The hops that a query may travel in the figures of traffic against the sample's size.
const SAMPLE_FIGURE_TTLS: [u8; 2] = [4, 5];
/// The hops and the sample of the figure of traffic, in megabytes, against the range.
const RANGE_FIGURE_TTL: u8 = 5;
const RANGE_FIGURE_SAMPLE_SHARE: f64 = 0.25;
/// Numbers of neighbours to which a peer forwards a query.
const FANOUTS: [u8; 4] = [3, 4, 5, 6];
/// Numbers of peers.
const NETWORK_SIZES: [usize; 3] = [100, 1_000, 10_000];
/// Chances that a peer leaves during a query.
const CHURNS: [f64; 5] = [0.0, 0.02, 0.1, 0.2, 0.4];

/// The query lengths that the figures compare, in samples.
pub fn query_sizes(base: usize) -> [usize; 6] {
    [base / 20, base / 10, base / 4, base / 2, base, base * 2]
}

/// Runs a simulation, or looks up its result.
type Simulate<'a> = dyn FnMut(SimulationSettings) -> SimulationSummary + 'a;

/// The bounds that most figures compare, each with the name of its line.
fn bounds(sample_share: f64) -> [(&'static str, Bound); 3] {
    [(BFSS, Bound::Sampled(sample_share)), (OUTLINE, Bound::Outline), (BFS, Bound::Envelope)]
}

fn with_bound(settings: SimulationSettings, bound: Bound) -> SimulationSettings {
    SimulationSettings { query: QuerySettings { bound, ..settings.query }, ..settings }
}

fn with_range(settings: SimulationSettings, range: f64) -> SimulationSettings {
    SimulationSettings { query: QuerySettings { range, ..settings.query }, ..settings }
}

fn with_size(settings: SimulationSettings, samples: usize) -> SimulationSettings {
    SimulationSettings { query: QuerySettings { samples, ..settings.query }, ..settings }
}

fn megabytes(result: SimulationSummary) -> f64 {
    result.bytes_per_query / 1e6
}

/// All that has been measured so far.
#[derive(Default)]
pub struct Figures {
    plots: BTreeMap<Plot, Figure>,
    /// The table behind figure 7a, with a row for each run, range and bound.
    flood_rows: Vec<Vec<String>>,
    runs: usize,
}

impl Figures {
    pub fn add(&mut self, plot: Plot, line: &str, x: f64, y: f64) {
        self.plots.entry(plot).or_insert_with(|| plot.figure()).add(line, x, y);
    }

    /// Adds one run's point to every line.
    pub fn add_run(&mut self, experiment: &P2pSettings, simulate: &mut Simulate<'_>) {
        self.runs += 1;
        self.against_range(experiment.base(), simulate);
        self.against_sizes(experiment.base(), simulate);
        for placement in [Placement::Random, Placement::Taste] {
            self.routes(SimulationSettings { placement, ..experiment.base() }, simulate);
        }
        self.networks(experiment, simulate);
    }

    /// Figures 7a and 9b: traffic and false alarms against the search range.
    fn against_range(&mut self, base: SimulationSettings, simulate: &mut Simulate<'_>) {
        for range in RANGES {
            let settings = with_range(base, range);
            let uniform = (UNIFORM, Bound::Uniform(DEFAULT_SAMPLE_SHARE));
            for (line, bound) in bounds(DEFAULT_SAMPLE_SHARE).into_iter().chain([uniform]) {
                let result = simulate(with_bound(settings, bound));
                let relative = result.bytes_per_query / simulate(settings).bytes_per_query;
                self.add(Plot::RelativeTraffic, line, range, relative);
                let false_alarms = result.false_alarms as f64 / result.queries as f64;
                self.add(Plot::FalseAlarms, line, range, false_alarms);
                let exact = [
                    line.into(),
                    range.to_string(),
                    self.runs.to_string(),
                    result.matches.to_string(),
                ];
                let means =
                    [megabytes(result), result.messages_per_query, false_alarms, 1.0 / relative];
                self.flood_rows.push(exact.into_iter().chain(means.map(short_number)).collect());
            }
            for (line, bound) in bounds(RANGE_FIGURE_SAMPLE_SHARE) {
                let result = simulate(SimulationSettings {
                    ttl: Some(RANGE_FIGURE_TTL),
                    ..with_bound(settings, bound)
                });
                self.add(Plot::Range, line, range, megabytes(result));
            }
        }
    }

    /// Figures 8 and 9a: traffic against the size of the sample and of the query.
    fn against_sizes(&mut self, base: SimulationSettings, simulate: &mut Simulate<'_>) {
        for (ttl, share) in
            SAMPLE_FIGURE_TTLS.into_iter().flat_map(|ttl| SAMPLE_SHARES.map(|share| (ttl, share)))
        {
            for (line, bound) in bounds(share) {
                let result =
                    simulate(SimulationSettings { ttl: Some(ttl), ..with_bound(base, bound) });
                let count = (share * base.query.samples as f64).round();
                self.add(Plot::SampleSize { ttl }, line, count, megabytes(result));
            }
        }
        for samples in query_sizes(base.query.samples) {
            for (line, bound) in bounds(DEFAULT_SAMPLE_SHARE) {
                let result = simulate(with_bound(with_size(base, samples), bound));
                self.add(Plot::QuerySize, line, samples as f64, megabytes(result));
            }
        }
    }

    /// Figure 10: the traffic and recall of each route, relative to flooding.
    fn routes(&mut self, base: SimulationSettings, simulate: &mut Simulate<'_>) {
        let placement = base.placement;
        let mut compare = |plots: [Plot; 2],
                           line,
                           x: f64,
                           settings: SimulationSettings,
                           flood: SimulationSettings| {
            let result = simulate(settings);
            let flood = simulate(flood);
            self.add(plots[0], line, x, result.bytes_per_query / flood.bytes_per_query);
            self.add(plots[1], line, x, result.recall / flood.recall);
        };
        for samples in query_sizes(base.query.samples) {
            let plots = [Plot::RouteTraffic(placement), Plot::RouteRecall(placement)];
            let flood = with_size(base, samples);
            let x = samples as f64;
            compare(plots, BFSS, x, flood, flood);
            compare(plots, OUTLINE, x, with_bound(flood, Bound::Outline), flood);
            for (line, routing) in LEARNING {
                compare(plots, line, x, SimulationSettings { routing, ..flood }, flood);
            }
        }
        for fanout in FANOUTS {
            let plots = [Plot::FanoutTraffic(placement), Plot::FanoutRecall(placement)];
            for (line, routing) in LEARNING.into_iter().chain([("Random", Routing::Random)]) {
                compare(
                    plots,
                    line,
                    fanout.into(),
                    SimulationSettings { routing, fanout, ..base },
                    base,
                );
            }
        }
    }

    /// Traffic and recall in larger networks and under churn.
    fn networks(&mut self, experiment: &P2pSettings, simulate: &mut Simulate<'_>) {
        let base = experiment.base();
        let outline = with_bound(experiment.base(), Bound::Outline);
        let unlimited = SimulationSettings { ttl: None, ..outline };
        for (line, settings) in [(BFSS, base), (OUTLINE, outline), ("Outline, no TTL", unlimited)] {
            for peers in NETWORK_SIZES.into_iter().filter(|&peers| peers <= experiment.most_peers) {
                let result = simulate(SimulationSettings { peers, ..settings });
                self.add(Plot::PeersTraffic, line, peers as f64, megabytes(result));
                self.add(Plot::PeersRecall, line, peers as f64, result.recall);
            }
            for churn in CHURNS {
                let result = simulate(SimulationSettings { churn, ..settings });
                self.add(Plot::ChurnTraffic, line, churn, megabytes(result));
                self.add(Plot::ChurnRecall, line, churn, result.recall);
            }
        }
    }

    pub fn write(&self, report: &mut Report) -> Result<(), WriteError> {
        self.plots.iter().try_for_each(|(plot, figure)| report.figure(figure, plot.caption()))?;
        let headings = [
            "Bound",
            "Range",
            "Run",
            "Matches",
            "MB a query",
            "Messages",
            "False alarms",
            "Saving on BFSS",
        ];
        let caption =
            "The runs of figure 7a. At one range, every bound must find the same matches.";
        report.table("floods", "Flooding with each bound", caption, &headings, &self.flood_rows)
    }
}
