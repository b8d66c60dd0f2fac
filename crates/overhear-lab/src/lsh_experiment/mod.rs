//! The experiments of Kadriu's "Rapid solution for searching similar audio items", and what that
//! paper left out: recall against exact search, memory and the balance of buckets.

mod measure;
mod results;
mod settings;
mod truth;

use std::path::{Path, PathBuf};

use overhear_control::Control;
use overhear_lsh::Rows;
use results::Results;
pub use settings::{ExperimentError, LshSettings};
use settings::{K, MIN_ROWS};
use truth::GroundTruth;

use crate::report::Report;

/// Writes the figures into `folder`, and returns the path of their page.
pub fn run(
    rows: Rows,
    settings: LshSettings,
    folder: &Path,
    control: &Control,
) -> Result<PathBuf, ExperimentError> {
    if rows.count() < MIN_ROWS {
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
    // Only one thread's CPU time is read, so the indexes must do all their work on that thread.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let results = one_thread.install(|| measure_all(rows, settings, control))?;
    results.write(&mut report)?;
    Ok(report.finish()?)
}

fn measure_all(
    rows: Rows,
    settings: LshSettings,
    control: &Control,
) -> Result<Results, ExperimentError> {
    let measurements = measure::measurements();
    let total = settings.runs.get().saturating_mul(measurements.len());
    control.step("finding the true neighbours", 0, Some(total as u64))?;
    // Each index would report its own build, which is only a part of one step here.
    let quiet = &control.without_observer();
    let truth = GroundTruth::new(rows, settings.queries.get(), settings.seed, quiet)?;
    let mut results = Results::new();
    for done in 0..total {
        let run = done / measurements.len();
        let measurement = measurements[done % measurements.len()];
        control.step(&measurement.to_string(), done as u64, Some(total as u64))?;
        let seed = settings.seed.wrapping_add(run as u64);
        measure::Run {
            truth: &truth,
            results: &mut results,
            seed,
            control: quiet,
            is_first: run == 0,
        }
        .measure(measurement)?;
    }
    Ok(results)
}
