//! The experiments of Kadriu's "Rapid solution for searching similar audio items", and what that
//! paper left out: recall against exact search, memory and the balance of buckets.

mod measure;
mod results;
mod trial;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use overhear_lsh::Rows;
use results::Results;
use trial::Trial;

use crate::Progress;
use crate::report::{Report, WriteError};

/// The neighbours that a query asks for.
const K: usize = 10;
const LEAST_ROWS: usize = 2 * K;

/// How much to measure.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Rows that are drawn as queries. They are the same in every figure.
    pub queries: NonZeroUsize,
    /// How often each index is built, each time with other hyperplanes.
    pub runs: NonZeroUsize,
    /// Chooses the queries, and the hyperplanes of the first run.
    pub seed: u64,
}

/// Why the experiment stopped.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ExperimentError {
    #[error("the table has {0} rows of numbers, but the experiment needs at least {LEAST_ROWS}")]
    FewRows(usize),
    #[error(transparent)]
    Search(#[from] overhear_lsh::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] rayon::ThreadPoolBuildError),
}

/// Writes the figures into `folder`, and returns the path of their page.
pub fn run(
    rows: Rows,
    settings: Settings,
    folder: &Path,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<PathBuf, ExperimentError> {
    if rows.count() < LEAST_ROWS {
        return Err(ExperimentError::FewRows(rows.count()));
    }
    let introduction = format!(
        "{} rows of {} columns. {} of them are queries, and each asks for its {K} nearest other \
         rows. Times are CPU times of one thread. Points are means of {} runs from seed {}, and \
         bars reach from the least to the most.",
        rows.count(),
        rows.dimensions(),
        settings.queries.get().min(rows.count()),
        settings.runs,
        settings.seed,
    );
    let mut report = Report::create(folder, "Similar tracks by hashing", &introduction)?;
    // On a pool of one, the indexes do all their work on the thread whose time is read.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let results = one_thread.install(|| measure_all(rows, settings, progress))?;
    results.write(&mut report)?;
    Ok(report.finish()?)
}

fn measure_all(
    rows: Rows,
    settings: Settings,
    progress: &dyn Fn(Progress),
) -> Result<Results, ExperimentError> {
    let steps = measure::steps();
    let total = settings.runs.get().saturating_mul(steps.len());
    progress(Progress { done: 0, total, doing: "finding the true neighbours" });
    let trial = Trial::new(rows, settings.queries.get(), settings.seed)?;
    let mut results = Results::new();
    for done in 0..total {
        let (run, step) = (done / steps.len(), steps[done % steps.len()]);
        progress(Progress { done, total, doing: &step.to_string() });
        let seed = settings.seed.wrapping_add(run as u64);
        measure::Run { trial: &trial, results: &mut results, seed, first: run == 0 }.take(step)?;
    }
    Ok(results)
}
