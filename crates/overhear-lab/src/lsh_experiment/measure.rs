//! The settings that are tried, and what is measured at each.

use std::fmt;

use overhear_lsh::{CodeIndex, Error, HashTables, Rows, TableOptions};

use super::K;
use super::results::Results;
use super::trial::{Score, Trial, ids, order, timed};

const HASH_SIZES: [usize; 11] = [4, 8, 12, 16, 24, 32, 50, 100, 150, 200, 250];
/// The hash size of the paper's figure 5.
const LONG_HASH: usize = 250;
/// The hash sizes whose buckets still hold several rows of a table of FMA's size.
const SHORT_HASHES: [usize; 3] = [8, 12, 16];
const TABLE_COUNTS: [usize; 6] = [1, 2, 4, 8, 16, 32];
const EFFORTS: [usize; 7] = [15, 30, 60, 120, 250, 500, 1000];
const SHOWN_QUERIES: usize = 4;

#[derive(Clone, Copy)]
pub enum Step {
    OneTable { hash_size: usize },
    Tables { hash_size: usize, tables: usize },
    Codes,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OneTable { hash_size } => write!(f, "one table, hash size {hash_size}"),
            Self::Tables { hash_size, tables } => write!(f, "{tables} × hash size {hash_size}"),
            Self::Codes => write!(f, "sign codes"),
        }
    }
}

pub fn steps() -> Vec<Step> {
    let several = |hash_size| TABLE_COUNTS.map(|tables| Step::Tables { hash_size, tables });
    let single = HASH_SIZES.into_iter().map(|hash_size| Step::OneTable { hash_size });
    single.chain(SHORT_HASHES.into_iter().flat_map(several)).chain([Step::Codes]).collect()
}

/// The measurements of one seed.
pub struct Run<'a> {
    pub trial: &'a Trial<'a>,
    pub results: &'a mut Results,
    pub seed: u64,
    /// Only the first run shows single queries.
    pub first: bool,
}

impl<'a> Run<'a> {
    pub fn take(&mut self, step: Step) -> Result<(), Error> {
        match step {
            Step::OneTable { hash_size } => self.one_table(hash_size),
            Step::Tables { hash_size, tables } => self.tables(hash_size, tables),
            Step::Codes => self.codes(),
        }
    }

    fn build(&self, hash_size: usize, tables: usize) -> Result<(HashTables<'a>, f64), Error> {
        let options = TableOptions { hash_size, tables, centre: true, seed: self.seed };
        timed(|| HashTables::build(self.trial.rows, options))
    }

    fn one_table(&mut self, hash_size: usize) -> Result<(), Error> {
        let (trial, rows, x) = (self.trial, self.trial.rows, hash_size as f64);
        let (table, build_milliseconds) = self.build(hash_size, 1)?;
        self.results.build_time.add("one table", x, build_milliseconds);
        let in_bucket = trial.score(|query| table.search(query, K + 1))?;
        self.results.bucket_time.add("one table", x, in_bucket.milliseconds);
        self.results.hash_recall.add("the query's bucket", x, in_bucket.recall);
        self.balance(&table, x);

        let projected = table.project(rows)?;
        let projected = Rows::new(&projected, hash_size)?;
        let nearest = |id| Ok(ids(projected.nearest(projected.row(id), K + 1, |_| true)?));
        let by_projection = trial.distances(nearest)?.0;
        let by_hamming = trial.distances(|id| table.hamming_order(rows.row(id), K + 1))?.0;
        for (label, distances) in
            [("projected distance", &by_projection), ("Hamming distance", &by_hamming)]
        {
            self.results.order.add(label, x, order(distances));
            self.results.hash_recall.add(label, x, trial.recall(distances));
        }
        self.results.order.add("a random order", x, 0.5);

        if hash_size == LONG_HASH {
            self.distances_by_rank(&by_projection);
            for effort in EFFORTS {
                let score = trial.score(|query| table.search_by_hamming(query, K + 1, effort))?;
                let (kind, setting) =
                    (format!("Hamming, hash size {hash_size}"), format!("{effort} candidates"));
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

    fn balance(&mut self, table: &HashTables, hash_size: f64) {
        let sizes = || table.bucket_sizes().map(|size| size as f64);
        let count = self.trial.rows.count() as f64;
        let balance = &mut self.results.balance;
        balance.add("largest bucket", hash_size, sizes().fold(0.0, f64::max));
        balance.add(
            "a row's own, on average",
            hash_size,
            sizes().map(|n| n * n).sum::<f64>() / count,
        );
        balance.add("if all were equal", hash_size, (count / hash_size.exp2()).max(1.0));
    }

    fn distances_by_rank(&mut self, found: &[Vec<f32>]) {
        let figure = &mut self.results.distances;
        for (label, distances) in
            [("mean of all queries", found), ("mean, exact search", &self.trial.truth)]
        {
            for rank in 0..K {
                let sum: f64 = distances.iter().map(|answer| f64::from(answer[rank])).sum();
                figure.add(label, (rank + 1) as f64, sum / distances.len() as f64);
            }
        }
        for (number, answer) in
            found.iter().enumerate().take(if self.first { SHOWN_QUERIES } else { 0 })
        {
            for (rank, &distance) in (1..).zip(answer) {
                figure.add(&format!("query {}", number + 1), f64::from(rank), distance.into());
            }
        }
    }

    fn tables(&mut self, hash_size: usize, count: usize) -> Result<(), Error> {
        let (tables, build_milliseconds) = self.build(hash_size, count)?;
        let score = self.trial.score(|query| tables.search(query, K + 1))?;
        let kind = format!("tables, hash size {hash_size}");
        self.results.query_time.add(&kind, count as f64, score.milliseconds);
        self.results.table_recall.add(&kind, count as f64, score.recall);
        if hash_size == SHORT_HASHES[0] {
            self.results.query_time.add(
                "exact search",
                count as f64,
                self.trial.exact.milliseconds,
            );
        }
        let bytes = tables.size_in_bytes() + self.row_bytes();
        self.record(&kind, format!("{count} of them"), score, build_milliseconds, bytes);
        Ok(())
    }

    fn codes(&mut self) -> Result<(), Error> {
        let (index, build_milliseconds) = timed(|| CodeIndex::build(self.trial.rows, self.seed))?;
        for effort in EFFORTS {
            let score =
                self.trial.score(|query| index.search(query, K + 1, Some(effort), |_| true))?;
            self.record(
                "sign codes",
                format!("effort {effort}"),
                score,
                build_milliseconds,
                index.as_bytes().len(),
            );
        }
        self.record("exact search", String::new(), self.trial.exact, 0.0, self.row_bytes());
        Ok(())
    }

    /// Hash tables need the rows beside them, whereas the sign-code index holds its own.
    fn row_bytes(&self) -> usize {
        size_of_val(self.trial.rows.values())
    }

    fn record(&mut self, kind: &str, setting: String, score: Score, build_ms: f64, bytes: usize) {
        let bytes_a_row = bytes as f64 / self.trial.rows.count() as f64;
        self.results.record(
            kind,
            setting,
            [score.recall, score.milliseconds, build_ms / 1e3, bytes_a_row],
        );
    }
}
