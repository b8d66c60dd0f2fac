//! `experiment lsh`: measures the figures of Kadriu's paper on a table of features.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use overhear_lab::lsh_experiment::{self, LshSettings};

use super::progress::with_progress;
use crate::commands::table;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Lsh {
    /// A table of features: CSV, or a NumPy .npy array
    #[arg(long, value_name = "FILE")]
    table: PathBuf,
    /// The folder for the CSV files, the plots and their page
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave the columns in their own units, as the paper does
    #[arg(long)]
    raw: bool,
    /// How many of the rows are queries
    #[arg(long, value_name = "N", default_value = "100")]
    queries: NonZeroUsize,
    /// How often each index is built, with other hyperplanes
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Chooses the queries and the hyperplanes
    #[arg(long, value_name = "S", default_value = "0")]
    seed: u64,
}

impl Lsh {
    pub fn run(self, context: &Context) -> Result<PathBuf> {
        let table = table::open(context, &self.table, self.raw)?;
        let settings = LshSettings { queries: self.queries, runs: self.runs, seed: self.seed };
        Ok(with_progress(|control| {
            lsh_experiment::run(table.rows(), settings, &self.out, control)
        })?)
    }
}
