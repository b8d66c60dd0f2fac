//! `remove`, `move` and `check`.

use std::path::PathBuf;

use anyhow::Result;
use overhear_library::{CheckReport, Control, Error, Library, Problem, Removal, StoreError};

use super::index::Reporter;
use crate::Outcome;
use crate::context::Context;
use crate::output::{self, count};

#[derive(clap::Args)]
pub struct Remove {
    /// Indexed files or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Forget only the tracks there that are offline
    #[arg(long)]
    offline: bool,
}

impl Remove {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        let removal = if self.offline { Removal::Offline } else { Removal::Everything };
        let removed = library.remove(&self.paths, removal, &Control::default())?;
        if context.json {
            output::json_lines(&removed)?;
        }
        output::note(format!("forgot {}", count(removed.len(), "track")));
        let still_there =
            |root: &&PathBuf| removed.iter().any(|t| t.path.starts_with(root) && t.path.exists());
        if let Some(root) = library.status()?.roots.iter().find(still_there)
            && !self.offline
        {
            output::note(format!(
                "the next scan of {} will add what is still there",
                root.display()
            ));
        }
        Ok(Outcome::Done)
    }
}

#[derive(clap::Args)]
pub struct Move {
    /// Where the folder was
    old: PathBuf,
    /// Where it is now
    new: PathBuf,
}

impl Move {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let relocation = context.library()?.relocate(&self.old, &self.new, &Control::default())?;
        if context.json {
            output::json(&relocation)?;
        }
        output::note(format!("moved {}", count(relocation.moved, "file")));
        if relocation.missing > 0 {
            let missing = count(relocation.missing, "file");
            output::note(format!("not found there, and offline: {missing}"));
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
        let library = match Library::open(&context.database()?) {
            // No repair can bring a catalogue back, so this is the whole report.
            Err(Error::Store(lost @ StoreError::CatalogueLost { .. })) if context.json => {
                let problem = format!("has lost its catalogue: {lost}");
                let problems = vec![Problem { path: context.database()?, problem }];
                output::json(&CheckReport { tracks: 0, problems })?;
                return Ok(Outcome::Failed);
            }
            library => library?,
        };
        let report = if self.repair {
            let mut reporter = Reporter::new(false);
            let report =
                library.repair(&context.index_options(), &mut |event| reporter.show(event))?;
            reporter.finish()?;
            report
        } else {
            library.check(&Control::default())?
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
