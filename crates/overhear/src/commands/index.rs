//! `index`.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use overhear_library::{Event, FileReport, FileStatus, IndexOptions, Summary};

use crate::Outcome;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Index {
    /// Music files and folders [default: those indexed before]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Forget the files that are missing, instead of marking them offline
    #[arg(long)]
    prune: bool,
}

impl Index {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (library, started) = (context.library()?, Instant::now());
        if self.paths.is_empty() && library.status()?.roots.is_empty() {
            bail!("no folder is known yet: name one, as in `overhear index ~/Music`");
        }
        let options = IndexOptions { prune: self.prune, ..context.index_options() };
        let mut reporter = Reporter::new(context.json);
        let summary = library.index(&self.paths, &options, &mut |event| reporter.show(event))?;
        reporter.finish()?;
        if summary.files.is_empty() {
            bail!("no music files were found there");
        }
        output::note(describe(&summary, started));
        Ok(if summary.any_usable() { Outcome::Done } else { Outcome::Failed })
    }
}

fn describe(summary: &Summary, started: Instant) -> String {
    let counts =
        summary.files.iter().map(|(status, count)| format!("{count} {status:?}").to_lowercase());
    let mut text = counts.collect::<Vec<_>>().join(", ");
    if summary.seconds > 0.0 {
        let (music, time) = (output::clock(summary.seconds), started.elapsed().as_secs_f64());
        text += &format!(": {music} of music in {time:.1} s");
    }
    text
}

/// Shows a run's progress, and each file as JSON or each file that has a problem as text.
pub struct Reporter {
    json: bool,
    bar: ProgressBar,
    /// Files that need no reading come in thousands, and are printed together.
    lines: Vec<FileReport>,
    printed: io::Result<()>,
}

impl Reporter {
    pub fn new(json: bool) -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {msg}, {eta} left").expect("it is valid");
        Self {
            json,
            bar: ProgressBar::no_length().with_style(style),
            lines: Vec::new(),
            printed: Ok(()),
        }
    }

    pub fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Waiting => {
                output::note("waiting for another overhear that is writing to this database")
            }
            Event::Progress(progress) => {
                self.flush();
                self.bar.set_length(progress.bytes);
                self.bar.set_position(progress.bytes_done);
                self.bar
                    .set_message(format!("{} of {} files", progress.files_done, progress.files));
            }
            Event::File(report) if self.json => self.lines.push(report.clone()),
            Event::File(FileReport { path, status, reason: Some(reason) }) => {
                let label = match status {
                    FileStatus::Partial => "warning",
                    FileStatus::Refused => "refused",
                    // A whole drive of them is told in the summary.
                    _ => return,
                };
                self.bar.suspend(|| output::note(format!("{label}: {} {reason}", path.display())));
            }
            Event::File(_) => {}
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.bar.finish_and_clear();
        self.printed
    }

    fn flush(&mut self) {
        let lines = std::mem::take(&mut self.lines);
        if self.printed.is_ok() && !lines.is_empty() {
            self.printed = self.bar.suspend(|| output::json_lines(lines));
        }
    }
}
