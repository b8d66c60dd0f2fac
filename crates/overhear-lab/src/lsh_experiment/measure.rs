//! Builds each kind of index at each setting, and adds its time, recall and memory to the figures.

use std::fmt;

use overhear_control::Control;
use overhear_lsh::{CodeIndex, Error, HashTables, Rows, TableOptions};

use super::results::{Costs, Results};
use super::settings::K;
use super::truth::{GroundTruth, Performance, ids, share_in_order, timed};

/// The hash sizes, in bits, at which a single table is measured.
const HASH_SIZES: [usize; 11] = [4, 8, 12, 16, 24, 32, 50, 100, 150, 200, 250];
/// The hash size of the paper's figure 5.
const LONG_HASH: usize = 250;
/// The hash sizes whose buckets still hold several rows of a table of FMA's size.
const SHORT_HASHES: [usize; 3] = [8, 12, 16];
/// The numbers of tables that are measured at each of the short hash sizes.
const TABLE_COUNTS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// The numbers of candidates whose exact distances a search may compute.
const EFFORTS: [usize; 7] = [15, 30, 60, 120, 250, 500, 1000];
/// How many single queries figure 5 shows beside the means.
const SHOWN_QUERIES: usize = 4;

/// One index to build and measure.
#[derive(Clone, Copy)]
pub enum Measurement {
    OneTable { hash_size: usize },
    Tables { hash_size: usize, tables: usize },
    Codes,
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OneTable { hash_size } => write!(f, "one table, hash size {hash_size}"),
            Self::Tables { hash_size, tables } => write!(f, "{tables} × hash size {hash_size}"),
            Self::Codes => write!(f, "sign codes"),
        }
    }
}

/// All the steps of one run, in order.
pub fn measurements() -> Vec<Measurement> {
    let several = |hash_size| TABLE_COUNTS.map(|tables| Measurement::Tables { hash_size, tables });
    let single = HASH_SIZES.into_iter().map(|hash_size| Measurement::OneTable { hash_size });
    single.chain(SHORT_HASHES.into_iter().flat_map(several)).chain([Measurement::Codes]).collect()
}

/// The measurements of one seed.
pub struct Run<'a> {
    pub truth: &'a GroundTruth<'a>,
    pub results: &'a mut Results,
    pub seed: u64,
    pub control: &'a Control,
    /// Whether this is the first run. Only that one plots single queries.
    pub is_first: bool,
}

impl<'a> Run<'a> {
    pub fn measure(&mut self, measurement: Measurement) -> Result<(), Error> {
        match measurement {
            Measurement::OneTable { hash_size } => self.one_table(hash_size),
            Measurement::Tables { hash_size, tables } => self.tables(hash_size, tables),
            Measurement::Codes => self.codes(),
        }
    }

    /// Returns the tables, and the milliseconds that it took to build them.
    fn build(&self, hash_size: usize, tables: usize) -> Result<(HashTables<'a>, f64), Error> {
        let options = TableOptions { hash_size, tables, centre: true, seed: self.seed };
        timed(|| HashTables::build_with_control(self.truth.rows, options, self.control))
    }

    fn one_table(&mut self, hash_size: usize) -> Result<(), Error> {
        let truth = self.truth;
        let rows = self.truth.rows;
        let x = hash_size as f64;
        let (table, build_milliseconds) = self.build(hash_size, 1)?;
        self.results.build_time.add("one table", x, build_milliseconds);
        let in_bucket = truth.score(|query| table.search(query, K + 1))?;
        self.results.bucket_time.add("one table", x, in_bucket.milliseconds);
        self.results.hash_recall.add("the query's bucket", x, in_bucket.recall);
        self.balance(&table, x);

        let projected = table.project(rows)?;
        let projected = Rows::new(&projected, hash_size)?;
        let nearest = |id| Ok(ids(projected.nearest(projected.row(id), K + 1, |_| true)?));
        let by_projection = truth.distances(nearest)?.0;
        let by_hamming = truth.distances(|id| table.hamming_order(rows.row(id), K + 1))?.0;
        for (label, distances) in
            [("projected distance", &by_projection), ("Hamming distance", &by_hamming)]
        {
            self.results.order.add(label, x, share_in_order(distances));
            self.results.hash_recall.add(label, x, truth.recall(distances));
        }
        self.results.order.add("a random order", x, 0.5);

        if hash_size == LONG_HASH {
            self.distances_by_rank(&by_projection);
            for effort in EFFORTS {
                let score = truth.score(|query| table.search_by_hamming(query, K + 1, effort))?;
                let kind = format!("Hamming, hash size {hash_size}");
                let setting = format!("{effort} candidates");
                self.record(
                    &kind,
                    setting,
                    score,
                    build_milliseconds,
                    table.size_in_bytes() + self.row_bytes(),
                );
            }
        }
        Ok(())
    }

    /// Records how evenly the rows are spread over the buckets.
    fn balance(&mut self, table: &HashTables, hash_size: f64) {
        let sizes = || table.bucket_sizes().map(|size| size as f64);
        let count = self.truth.rows.count() as f64;
        let balance = &mut self.results.balance;
        balance.add("largest bucket", hash_size, sizes().fold(0.0, f64::max));
        balance.add(
            "a row's own, on average",
            hash_size,
            sizes().map(|n| n * n).sum::<f64>() / count,
        );
        balance.add("if all were equal", hash_size, (count / hash_size.exp2()).max(1.0));
    }

    /// Records figure 5: the true distance of the result at each rank.
    fn distances_by_rank(&mut self, found: &[Vec<f32>]) {
        let figure = &mut self.results.distances;
        for (label, distances) in
            [("mean of all queries", found), ("mean, exact search", &self.truth.true_distances)]
        {
            for rank in 0..K {
                let sum: f64 = distances.iter().map(|answer| f64::from(answer[rank])).sum();
                figure.add(label, (rank + 1) as f64, sum / distances.len() as f64);
            }
        }
        for (number, answer) in
            found.iter().enumerate().take(if self.is_first { SHOWN_QUERIES } else { 0 })
        {
            for (rank, &distance) in (1..).zip(answer) {
                figure.add(&format!("query {}", number + 1), f64::from(rank), distance.into());
            }
        }
    }

    fn tables(&mut self, hash_size: usize, count: usize) -> Result<(), Error> {
        let (tables, build_milliseconds) = self.build(hash_size, count)?;
        let score = self.truth.score(|query| tables.search(query, K + 1))?;
        let kind = format!("tables, hash size {hash_size}");
        self.results.query_time.add(&kind, count as f64, score.milliseconds);
        self.results.table_recall.add(&kind, count as f64, score.recall);
        if hash_size == SHORT_HASHES[0] {
            self.results.query_time.add(
                "exact search",
                count as f64,
                self.truth.exact.milliseconds,
            );
        }
        let bytes = tables.size_in_bytes() + self.row_bytes();
        self.record(&kind, format!("{count} of them"), score, build_milliseconds, bytes);
        Ok(())
    }

    fn codes(&mut self) -> Result<(), Error> {
        let (index, build_milliseconds) =
            timed(|| CodeIndex::build_with_control(self.truth.rows, self.seed, self.control))?;
        for effort in EFFORTS {
            let score =
                self.truth.score(|query| index.search(query, K + 1, Some(effort), |_| true))?;
            self.record(
                "sign codes",
                format!("effort {effort}"),
                score,
                build_milliseconds,
                index.as_bytes().len(),
            );
        }
        self.record("exact search", String::new(), self.truth.exact, 0.0, self.row_bytes());
        Ok(())
    }

    /// The size of the rows. It counts for hash tables, which cannot search without them. The
    /// sign-code index holds its own copy.
    fn row_bytes(&self) -> usize {
        size_of_val(self.truth.rows.values())
    }

    fn record(
        &mut self,
        kind: &str,
        setting: String,
        score: Performance,
        build_ms: f64,
        bytes: usize,
    ) {
        let bytes_per_row = bytes as f64 / self.truth.rows.count() as f64;
        self.results.record(
            kind,
            setting,
            Costs {
                recall: score.recall,
                query_milliseconds: score.milliseconds,
                build_seconds: build_ms / 1e3,
                bytes_per_row,
            },
        );
    }
}
