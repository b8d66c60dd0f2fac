//! The settings of each figure. Those of figures 7 to 10 are the paper's.

use std::collections::BTreeMap;

use overhear_library::search::phrase::{Bound, DEFAULT_SAMPLE_SHARE};

use super::Extent;
use super::plots::Plot;
use crate::report::{Figure, Report, WriteError, short_number};
use crate::simulation::{Phrasing, Placement, Routing, Settings, Summary};

pub const BFSS: &str = "BFSS";
pub const UNIFORM: &str = "BFSS-UNI";
const BFS: &str = "BFS";
const OUTLINE: &str = "Outline";
const LEARNING: [(&str, Routing); 2] = [(">RESS", Routing::Results), ("ISMS", Routing::Interests)];

const RANGES: [f64; 5] = [0.0, 0.25, 0.5, 1.0, 2.0];
const SAMPLE_SHARES: [f64; 7] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0];
const FANOUTS: [u8; 4] = [3, 4, 5, 6];
const NETWORK_SIZES: [usize; 3] = [100, 1_000, 10_000];
const CHURNS: [f64; 5] = [0.0, 0.02, 0.1, 0.2, 0.4];

pub fn query_sizes(usual: usize) -> [usize; 6] {
    [usual / 20, usual / 10, usual / 4, usual / 2, usual, usual * 2]
}

/// Gives the result of a simulation.
type Measure<'a> = dyn FnMut(Settings) -> Summary + 'a;

fn bounds(sample_share: f64) -> [(&'static str, Bound); 4] {
    let (sampled, uniform) = (Bound::Sampled(sample_share), Bound::Uniform(sample_share));
    [(BFSS, sampled), (OUTLINE, Bound::Outline), (BFS, Bound::Envelope), (UNIFORM, uniform)]
}

fn with_bound(settings: Settings, bound: Bound) -> Settings {
    Settings { phrasing: Phrasing { bound, ..settings.phrasing }, ..settings }
}

fn with_range(settings: Settings, range: f64) -> Settings {
    Settings { phrasing: Phrasing { range, ..settings.phrasing }, ..settings }
}

fn with_size(settings: Settings, samples: usize) -> Settings {
    Settings { phrasing: Phrasing { samples, ..settings.phrasing }, ..settings }
}

fn megabytes(result: Summary) -> f64 {
    result.bytes_per_query / 1e6
}

#[derive(Default)]
pub struct Figures {
    plots: BTreeMap<Plot, Figure>,
    /// Each run's row for each range and bound of figure 7a.
    floods: Vec<Vec<String>>,
    runs: usize,
}

impl Figures {
    pub fn add(&mut self, plot: Plot, line: &str, x: f64, y: f64) {
        self.plots.entry(plot).or_insert_with(|| plot.figure()).add(line, x, y);
    }

    /// Adds one run's point to every line.
    pub fn add_run(&mut self, extent: &Extent, measure: &mut Measure<'_>) {
        self.runs += 1;
        self.against_range(extent.usual(), measure);
        self.against_sizes(extent.usual(), measure);
        for placement in [Placement::Random, Placement::Taste] {
            self.routes(Settings { placement, ..extent.usual() }, measure);
        }
        self.networks(extent, measure);
    }

    fn against_range(&mut self, usual: Settings, measure: &mut Measure<'_>) {
        for range in RANGES {
            let settings = with_range(usual, range);
            for (line, bound) in bounds(DEFAULT_SAMPLE_SHARE) {
                let result = measure(with_bound(settings, bound));
                let relative = result.bytes_per_query / measure(settings).bytes_per_query;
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
                self.floods.push(exact.into_iter().chain(means.map(short_number)).collect());
            }
            for (line, bound) in &bounds(0.25)[..3] {
                let result = measure(Settings { ttl: Some(5), ..with_bound(settings, *bound) });
                self.add(Plot::Range, line, range, megabytes(result));
            }
        }
    }

    fn against_sizes(&mut self, usual: Settings, measure: &mut Measure<'_>) {
        for (ttl, share) in
            [4, 5].into_iter().flat_map(|ttl| SAMPLE_SHARES.map(|share| (ttl, share)))
        {
            for (line, bound) in &bounds(share)[..3] {
                let result = measure(Settings { ttl: Some(ttl), ..with_bound(usual, *bound) });
                let count = (share * usual.phrasing.samples as f64).round();
                self.add(Plot::SampleSize { ttl }, line, count, megabytes(result));
            }
        }
        for samples in query_sizes(usual.phrasing.samples) {
            for (line, bound) in &bounds(DEFAULT_SAMPLE_SHARE)[..3] {
                let result = measure(with_bound(with_size(usual, samples), *bound));
                self.add(Plot::QuerySize, line, samples as f64, megabytes(result));
            }
        }
    }

    fn routes(&mut self, usual: Settings, measure: &mut Measure<'_>) {
        let placement = usual.placement;
        let mut compare = |plots: [Plot; 2], line, x: f64, settings: Settings, flood: Settings| {
            let (result, flood) = (measure(settings), measure(flood));
            self.add(plots[0], line, x, result.bytes_per_query / flood.bytes_per_query);
            self.add(plots[1], line, x, result.recall / flood.recall);
        };
        for samples in query_sizes(usual.phrasing.samples) {
            let plots = [Plot::RouteTraffic(placement), Plot::RouteRecall(placement)];
            let (flood, x) = (with_size(usual, samples), samples as f64);
            compare(plots, BFSS, x, flood, flood);
            compare(plots, OUTLINE, x, with_bound(flood, Bound::Outline), flood);
            for (line, routing) in LEARNING {
                compare(plots, line, x, Settings { routing, ..flood }, flood);
            }
        }
        for fanout in FANOUTS {
            let plots = [Plot::FanoutTraffic(placement), Plot::FanoutRecall(placement)];
            for (line, routing) in LEARNING.into_iter().chain([("Random", Routing::Random)]) {
                compare(plots, line, fanout.into(), Settings { routing, fanout, ..usual }, usual);
            }
        }
    }

    fn networks(&mut self, extent: &Extent, measure: &mut Measure<'_>) {
        let (usual, outline) = (extent.usual(), with_bound(extent.usual(), Bound::Outline));
        let unlimited = Settings { ttl: None, ..outline };
        for (line, settings) in [(BFSS, usual), (OUTLINE, outline), ("Outline, no TTL", unlimited)]
        {
            for peers in NETWORK_SIZES.into_iter().filter(|&peers| peers <= extent.most_peers) {
                let result = measure(Settings { peers, ..settings });
                self.add(Plot::PeersTraffic, line, peers as f64, megabytes(result));
                self.add(Plot::PeersRecall, line, peers as f64, result.recall);
            }
            for churn in CHURNS {
                let result = measure(Settings { churn, ..settings });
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
        report.table("floods", "Flooding with each bound", caption, &headings, &self.floods)
    }
}
