//! The file name, title, axes and caption of each plot of the peer-to-peer experiment.

use crate::report::{Axis, Figure};
use crate::simulation::Placement;

/// The plots, in the order in which the page shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plot {
    RelativeTraffic,
    FalseAlarms,
    Error,
    Tightness,
    SampleSize { ttl: u8 },
    QuerySize,
    Range,
    RouteTraffic(Placement),
    RouteRecall(Placement),
    FanoutTraffic(Placement),
    FanoutRecall(Placement),
    PeersTraffic,
    PeersRecall,
    ChurnTraffic,
    ChurnRecall,
}

impl Plot {
    /// Creates the plot's figure, with no points yet.
    pub fn figure(self) -> Figure {
        let linear = Axis::linear;
        let log = Axis::log;
        let range = linear("Range (RMS a sample)");
        let size = log("Query size (samples)");
        let traffic = log("Traffic a query (MB)");
        let recall = linear("Recall");
        let relative = "Traffic over that of BFSS";
        let kept = linear("Recall over that of BFSS");
        let fanout = linear("Fanout");
        let churn = linear("Share of peers that leave");
        let (name, title, x, y) = match self {
            Self::RelativeTraffic => {
                ("7a-traffic", "Figure 7a: relative traffic", range, log(relative))
            }
            Self::FalseAlarms => {
                ("7a-false-alarms", "False alarms", range, linear("False alarms a query"))
            }
            Self::Error => {
                ("7b-error", "Figure 7b: relative error", size, linear("Error over that of BFSS"))
            }
            Self::Tightness => ("7b-tightness", "Tightness", size, linear("Bound over LB_Keogh")),
            Self::SampleSize { .. } => {
                ("8-sample-size", "Figure 8: sample size", log("Sample size"), traffic)
            }
            Self::QuerySize => ("9a-query-size", "Figure 9a: query size", size, traffic),
            Self::Range => ("9b-range", "Figure 9b: range", range, traffic),
            Self::RouteTraffic(_) => {
                ("10a-traffic", "Figure 10a: traffic of routes", size, linear(relative))
            }
            Self::RouteRecall(_) => ("10b-recall", "Figure 10b: recall of routes", size, kept),
            Self::FanoutTraffic(_) => {
                ("fanout-traffic", "Traffic against fanout", fanout, linear(relative))
            }
            Self::FanoutRecall(_) => ("fanout-recall", "Recall against fanout", fanout, kept),
            Self::PeersTraffic => {
                ("peers-traffic", "Traffic of larger networks", log("Peers"), traffic)
            }
            Self::PeersRecall => {
                ("peers-recall", "Recall of larger networks", log("Peers"), recall)
            }
            Self::ChurnTraffic => ("churn-traffic", "Traffic under churn", churn, traffic),
            Self::ChurnRecall => ("churn-recall", "Recall under churn", churn, recall),
        };
        let (suffix, variant) = match self {
            Self::SampleSize { ttl } => (format!("-ttl-{ttl}"), format!(", TTL {ttl}")),
            Self::RouteTraffic(placement)
            | Self::RouteRecall(placement)
            | Self::FanoutTraffic(placement)
            | Self::FanoutRecall(placement) => match placement {
                Placement::Random => ("-random".into(), ", songs placed at random".into()),
                Placement::Taste => ("-taste".into(), ", songs placed by taste".into()),
            },
            _ => Default::default(),
        };
        Figure::new(&format!("{name}{suffix}"), &format!("{title}{variant}"), x, y)
    }

    pub fn caption(self) -> &'static str {
        match self {
            Self::RelativeTraffic => {
                "BFS floods the whole envelope, BFSS its narrowest tenth, and BFSS-UNI every tenth \
                 value. The outline floods a few bytes, and peers pull finer ones."
            }
            Self::FalseAlarms => "Copies of songs that were compared with the whole query in vain.",
            Self::Error => {
                "How far each bound falls short of LB_Keogh, between queries and unrelated phrases. \
                 Under 0, a bound is the tighter of the two."
            }
            Self::Tightness => "The bounds of figure 7b themselves. Higher rules out more.",
            Self::SampleSize { .. } => "BFS and the outline take no sample.",
            Self::QuerySize => "The sample is a tenth of the query.",
            Self::Range => "The sample is a quarter of the query, and the TTL is 5.",
            Self::RouteTraffic(_) => ">RESS and ISMS send on to 5 neighbours, after a warm-up.",
            Self::RouteRecall(_) => "Matching copies found. The outline floods, as BFSS does.",
            Self::FanoutTraffic(_) => {
                "The random route takes a share of each peer's neighbours: the fanout over 7."
            }
            Self::FanoutRecall(_) => {
                "A route has learnt something if it beats the random one at equal traffic."
            }
            Self::PeersTraffic => {
                "A song still has 10 copies. Without a TTL, a query reaches every peer."
            }
            Self::PeersRecall => "The share of all matching copies in the network that was found.",
            Self::ChurnTraffic => {
                "Peers leave without notice in the first half second of each query. An asker that \
                 hears of a loss asks again, twice at most."
            }
            Self::ChurnRecall => "Of the matching copies at peers that stayed.",
        }
    }
}
