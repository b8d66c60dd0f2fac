//! The figures and the table of the hashing experiment, with their titles, axes and captions.

use crate::report::{Axis, Figure, Report, WriteError, short_number};

/// What one run measured of one index.
pub struct Costs {
    pub recall: f64,
    pub query_milliseconds: f64,
    pub build_seconds: f64,
    pub bytes_per_row: f64,
}

/// The costs of one index at one setting, in each run.
struct IndexCosts {
    kind: String,
    setting: String,
    runs: Vec<Costs>,
}

/// All that has been measured so far.
pub struct Results {
    pub build_time: Figure,
    pub query_time: Figure,
    pub bucket_time: Figure,
    pub order: Figure,
    pub distances: Figure,
    pub hash_recall: Figure,
    pub table_recall: Figure,
    pub balance: Figure,
    settings: Vec<IndexCosts>,
}

impl Results {
    pub fn new() -> Self {
        let linear = Axis::linear;
        let log = Axis::log;
        let bits = "Hash size (bits)";
        let tables = "Tables";
        let query = "Time a query (ms)";
        let recall = "Recall at 10";
        let figure = Figure::new;
        Self {
            build_time: figure(
                "2-build-time",
                "Figure 2: building one table",
                linear(bits),
                linear("Time (ms)"),
            ),
            query_time: figure(
                "3-query-time",
                "Figure 3: query time against tables",
                log(tables),
                log(query),
            ),
            bucket_time: figure(
                "3b-query-time",
                "Query time against hash size",
                log(bits),
                log(query),
            ),
            order: figure(
                "4-order",
                "Figure 4: the order of the answers",
                linear(bits),
                linear("Share of steps in order"),
            ),
            distances: figure(
                "5-distances",
                "Figure 5: distances by rank",
                linear("Rank"),
                linear("True distance"),
            ),
            hash_recall: figure(
                "recall-by-hash-size",
                "Recall of one table",
                log(bits),
                linear(recall),
            ),
            table_recall: figure(
                "recall-by-tables",
                "Recall of several tables",
                log(tables),
                linear(recall),
            ),
            balance: figure(
                "buckets",
                "The balance of buckets",
                log(bits),
                log("Rows in a bucket"),
            ),
            settings: Vec::new(),
        }
    }

    pub fn record(&mut self, kind: &str, setting: String, costs: Costs) {
        match self.settings.iter_mut().find(|known| known.kind == kind && known.setting == setting)
        {
            Some(known) => known.runs.push(costs),
            None => {
                self.settings.push(IndexCosts { kind: kind.into(), setting, runs: vec![costs] })
            }
        }
    }

    pub fn write(&self, report: &mut Report) -> Result<(), WriteError> {
        let captions = [
            (
                &self.build_time,
                "Checking, centring, projecting and hashing every row, and sorting the rows into buckets.",
            ),
            (
                &self.query_time,
                "Looking up the query's bucket in each table, and measuring the rows there.",
            ),
            (&self.bucket_time, "One table. The time falls until a bucket holds the query alone."),
            (
                &self.order,
                "The paper's accuracy. One table ranks the rows; a step down its first ten is in order if the true distance does not fall.",
            ),
            (
                &self.distances,
                "The true distances of the ten nearest rows in one table's projection of size 250.",
            ),
            (
                &self.hash_recall,
                "The share of the ten true neighbours among the ten best of the query's bucket, or among the first ten in either ranking of figure 4.",
            ),
            (&self.table_recall, "The paper's query, as in figure 3."),
            (
                &self.trade_off(),
                "Every index at every setting, as means of the runs. Lower and to the right is better.",
            ),
            (&self.balance, "One table. A query must measure every row of its own bucket."),
        ];
        captions.into_iter().try_for_each(|(figure, caption)| report.figure(figure, caption))?;

        let headings = [
            "Index",
            "Setting",
            "Recall",
            "Least",
            "Most",
            "Query (ms)",
            "Build (s)",
            "Bytes a row",
        ];
        let caption =
            "Means of the runs, with the least and the most recall. Memory includes the rows.";
        let rows: Vec<_> = self.settings.iter().map(IndexCosts::row).collect();
        report.table("indexes", "Recall, time and memory", caption, &headings, &rows)
    }

    /// Plots the query time of every index and setting against its recall.
    fn trade_off(&self) -> Figure {
        let x = Axis::linear("Recall at 10");
        let y = Axis::log("Time a query (ms)");
        let mut figure = Figure::new("recall-and-time", "What recall costs", x, y);
        for setting in &self.settings {
            let Costs { recall, query_milliseconds, .. } = setting.means();
            figure.add(&setting.kind, recall, query_milliseconds);
        }
        figure
    }
}

impl IndexCosts {
    fn means(&self) -> Costs {
        let mean = |cost: fn(&Costs) -> f64| {
            self.runs.iter().map(cost).sum::<f64>() / self.runs.len() as f64
        };
        Costs {
            recall: mean(|run| run.recall),
            query_milliseconds: mean(|run| run.query_milliseconds),
            build_seconds: mean(|run| run.build_seconds),
            bytes_per_row: mean(|run| run.bytes_per_row),
        }
    }

    fn row(&self) -> Vec<String> {
        let recalls = || self.runs.iter().map(|run| run.recall);
        let least = recalls().fold(1.0, f64::min);
        let most = recalls().fold(0.0, f64::max);
        let Costs { recall, query_milliseconds, build_seconds, bytes_per_row } = self.means();
        let numbers = [recall, least, most, query_milliseconds, build_seconds, bytes_per_row]
            .map(short_number);
        [self.kind.clone(), self.setting.clone()].into_iter().chain(numbers).collect()
    }
}
