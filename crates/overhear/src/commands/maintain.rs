//! `remove` and `check`.

use std::path::PathBuf;

use anyhow::Result;

use super::index::Reporter;
use crate::Outcome;
use crate::context::Context;
use crate::output::{self, count};

#[derive(clap::Args)]
pub struct Remove {
    /// Indexed files or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Remove {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        let removed = library.remove(&self.paths)?;
        if context.json {
            output::json_lines(&removed)?;
        }
        output::note(format!("forgot {}", count(removed.len(), "track")));
        let still_there =
            |root: &&PathBuf| removed.iter().any(|t| t.path.starts_with(root) && t.path.exists());
        if let Some(root) = library.status()?.roots.iter().find(still_there) {
            output::note(format!(
                "the next scan of {} will add what is still there",
                root.display()
            ));
        }
        Ok(Outcome::Done)
    }
}

#[derive(clap::Args)]
pub struct Check {
    /// Rebuild what is damaged, reading again only the music files that it needs
    #[arg(long)]
    repair: bool,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        let report = if self.repair {
            let mut reporter = Reporter::new(false);
            let report =
                library.repair(&context.index_options(), &mut |event| reporter.show(event))?;
            reporter.finish()?;
            report
        } else {
            library.check()?
        };
        if context.json {
            output::json(&report)?;
        } else {
            for problem in &report.problems {
                output::line(format!("{} {}", problem.path.display(), problem.problem))?;
            }
        }
        output::note(match (report.problems.len(), self.repair) {
            (0, _) => format!("the database is sound: {}", count(report.tracks, "track")),
            (found, false) => format!("{}: run `overhear check --repair`", count(found, "problem")),
            (found, true) => format!(
                "{} left: bring offline files back and run `overhear index`",
                count(found, "problem")
            ),
        });
        Ok(if report.problems.is_empty() { Outcome::Done } else { Outcome::Failed })
    }
}
