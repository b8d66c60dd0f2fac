//! `index`.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use overhear_library::requests::Caller;
use overhear_library::{Event, FileReport, FileStatus, IndexOptions, Library, PassedOver, Summary};

use crate::Outcome;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Index {
    /// Music files and folders [default: those indexed before]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Forget deleted files now, and not after 30 days; files on a drive that is away are kept
    #[arg(long)]
    prune: bool,
    /// Analyse the files again, whatever their sizes and times say
    #[arg(long, requires = "paths", conflicts_with = "watch")]
    reread: bool,
    /// Keep out these names or paths, now and in later scans; replaces the folders' earlier patterns
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Drop the folders' stored patterns
    #[arg(long, conflicts_with = "exclude")]
    no_exclude: bool,
    /// Keep running, and index whatever changes in the known folders
    #[arg(long, conflicts_with = "prune")]
    watch: bool,
    /// Give up on a file that gives no audio for this long
    #[arg(long, value_name = "SECONDS", default_value_t = IndexOptions::default().stall_limit.as_secs())]
    patience: u64,
}

impl Index {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (library, started) = (context.library()?, Instant::now());
        if self.paths.is_empty() && library.status()?.roots.is_empty() {
            bail!("no folder is known yet: name one, as in `overhear index ~/Music`");
        }
        let options = IndexOptions {
            prune: self.prune,
            reread: self.reread,
            exclude: Some(self.exclude).filter(|patterns| self.no_exclude || !patterns.is_empty()),
            stall_limit: Duration::from_secs(self.patience.max(1)),
            ..context.index_options()
        };
        let mut reporter = Reporter::new(context.json);
        if self.watch {
            output::note("watching for changes; Ctrl-C ends that");
            library.watch(&self.paths, &options, &mut |event| reporter.show(event))?;
            return Ok(Outcome::Done);
        }
        let summary = library.index(&self.paths, &options, &mut |event| reporter.show(event))?;
        reporter.finish()?;
        if summary.files.is_empty() {
            bail!("no music files were found there that are not excluded");
        }
        note_passed_over(&summary, self.prune);
        output::note(format!("{} in {:.1} s", describe(&summary), started.elapsed().as_secs_f64()));
        Ok(if summary.any_usable() { Outcome::Done } else { Outcome::Failed })
    }
}

/// A caller who may search the folders that `--in` names, once what is new there is analysed.
pub fn cached(folders: &[PathBuf], context: &Context, library: &Library) -> Result<Caller> {
    if !folders.is_empty() {
        let mut reporter = Reporter::new(false);
        let summary =
            library.cache(folders, &context.index_options(), &mut |event| reporter.show(event));
        reporter.finish()?;
        summary?;
    }
    Ok(Caller { has_cached: true, ..Caller::default() })
}

/// A drive that is away is named once, and not for each of its files.
fn note_passed_over(summary: &Summary, is_pruning: bool) {
    for PassedOver { path, cause, files } in &summary.passed_over {
        let label = if is_pruning { "not pruned" } else { "offline" };
        output::note(format!(
            "{label}: {} in {}, which {cause}",
            output::count(*files, "file"),
            path.display()
        ));
    }
    if is_pruning && !summary.passed_over.is_empty() {
        output::note("to forget them, run `overhear remove --offline FOLDER`");
    }
}

fn describe(summary: &Summary) -> String {
    let counts =
        summary.files.iter().map(|(status, count)| format!("{count} {status:?}").to_lowercase());
    let mut text = counts.collect::<Vec<_>>().join(", ");
    if summary.seconds > 0.0 {
        text += &format!(": {} of music", output::clock(summary.seconds));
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
        Self { json, bar: output::progress_bar(), lines: Vec::new(), printed: Ok(()) }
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
            Event::Finished(summary) => {
                self.flush();
                std::mem::replace(&mut self.bar, output::progress_bar()).finish_and_clear();
                if !summary.files.is_empty() {
                    output::note(describe(summary));
                }
            }
            Event::Unwatched { root, cause } => output::note(format!(
                "warning: cannot watch {} ({cause}), so it is scanned every ten minutes",
                root.display()
            )),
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
