//! `features`: prints the Free Music Archive's 518 features of each file, as CSV or JSON.

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use overhear_control::Control;
use overhear_lab::features::{self, FeatureWriter, track_id};
use rayon::prelude::*;
use serde_json::{Map, json};

use crate::Outcome;
use crate::context::Context;
use crate::output;

/// Files are measured in parallel, in batches of this many per thread. Each batch is then printed
/// in order.
const FILES_PER_THREAD: usize = 16;

#[derive(clap::Args)]
pub struct Features {
    /// Audio files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Features {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut csv = (!context.json).then(|| FeatureWriter::new(io::stdout())).transpose()?;
        let bar = output::progress_bar();
        bar.set_length(self.files.len() as u64);
        bar.set_message(output::count(self.files.len(), "file"));
        let measure = |path: &PathBuf| {
            let features = features::Features::of_file(path, &Control::default());
            bar.inc(1);
            features
        };
        let mut outcome = Outcome::Done;
        for batch in self.files.chunks(FILES_PER_THREAD * rayon::current_num_threads()) {
            let results: Vec<_> = batch.par_iter().map(measure).collect();
            for (path, result) in batch.iter().zip(results) {
                let name = path.to_string_lossy();
                if result.is_err() {
                    outcome = Outcome::Failed;
                }
                bar.suspend(|| {
                    if let Ok(features::Features { damage: Some(damage), .. }) = &result {
                        output::note(format!("warning: {name} {damage}"));
                    }
                    match (result, &mut csv) {
                        (Ok(features), Some(csv)) => csv.row(&track_id(path), &features),
                        (Ok(features), None) => {
                            let values: Map<_, _> =
                                features.named().map(|(k, v)| (k, v.into())).collect();
                            output::json(&json!({ "path": name, "features": values }))
                        }
                        (Err(error), None) => output::json(
                            &json!({ "path": name, "error": format!("{name} {error}"), "code": error.code() }),
                        ),
                        (Err(error), Some(_)) => {
                            output::note(format!("error: {name} {error}"));
                            Ok(())
                        }
                    }
                })?;
            }
        }
        bar.finish_and_clear();
        Ok(outcome)
    }
}
