//! `scan`.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use overhear_library::export::{TracklistFormat, tracklist};
use overhear_library::requests::{Caller, Request, ScanOptions, ScanRequest, SearchAnswer, Source};
use overhear_library::{HeldMatch, Library};

use super::live_input::LiveInput;
use super::radio::{Radio, url_of};
use super::search::{Line, Search, is_standard_input, print};
use crate::Outcome;
use crate::context::Context;
use crate::destination::Destination;
use crate::output::{self, clock};

#[derive(clap::Args)]
#[command(mut_arg("queries", |it| it.help("Audio files, ids of tracks, or an HTTP or HTTPS stream; `-` is standard input")))]
pub struct Scan {
    /// How to write the plays [default: by the output's extension, or else a table]
    #[arg(long)]
    format: Option<Format>,
    /// Also list the stretches in which no known track plays, as "ID"
    #[arg(long)]
    unknown: bool,
    /// Add the plays of a live scan to the output file, if it exists
    #[arg(long, requires = "output", conflicts_with = "force")]
    append: bool,
    #[command(flatten)]
    own: ScanOptions,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    search: Search,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Cue,
    /// Audacity's labels
    Labels,
}

impl Format {
    fn of_tracklist(self) -> Option<TracklistFormat> {
        match self {
            Self::Table | Self::Json => None,
            Self::Csv => Some(TracklistFormat::Csv),
            Self::Cue => Some(TracklistFormat::Cue),
            Self::Labels => Some(TracklistFormat::Labels),
        }
    }
}

impl Scan {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let format = self.format(context)?;
        // A sheet is written whole, and so is a list with the unknown stretches between its plays.
        let is_live = |name: &Path| {
            (is_standard_input(name) || url_of(name).is_some())
                && format != Format::Cue
                && !self.unknown
                && !self.own.repeats
        };
        match self.append {
            false => self.destination.check()?,
            true if is_live(&self.search.queries[0]) => self.destination.check_for_appending()?,
            true => {
                bail!(
                    "--append is for a scan of a stream, without a CUE sheet, --unknown or --repeats"
                )
            }
        }
        let library = context.library()?;
        let caller = self.search.caller(context, &library)?;
        let mut outcome = Outcome::NoMatch;
        for name in &self.search.queries {
            let source = match url_of(name) {
                Some(url) => Source::Stream(Box::new(LiveInput::start(Radio::open(url)?)?)),
                None if is_standard_input(name) => {
                    Source::Stream(Box::new(LiveInput::start(io::stdin())?))
                }
                None => Source::named(&library, name),
            };
            let request =
                ScanRequest { source, options: self.search.options.clone(), own: self.own.clone() };
            let (line, plays) = match is_live(name) {
                true => self.scan_live(request, &library, &caller, name, format)?,
                false => self.scan_whole(request, &library, &caller, name, format)?,
            };
            outcome = match (outcome, line.error, plays) {
                (Outcome::Failed, ..) | (_, Some(_), _) => Outcome::Failed,
                (outcome, _, 0) => outcome,
                _ => Outcome::Done,
            };
        }
        Ok(outcome)
    }

    fn format(&self, context: &Context) -> Result<Format> {
        let extension = self.destination.output.as_deref().map(|path| {
            path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
        });
        let format = match (self.format, extension.as_deref()) {
            (Some(Format::Table), Some(_)) => {
                bail!("a table is for the screen: choose another --format")
            }
            (Some(format), None) if context.json && format != Format::Json => {
                bail!("--json prints JSON alone: give --output for another format")
            }
            (Some(format), _) => format,
            (_, Some("csv")) => Format::Csv,
            (_, Some("cue")) => Format::Cue,
            (_, Some("txt")) => Format::Labels,
            (_, Some("json" | "jsonl")) => Format::Json,
            _ if context.json => Format::Json,
            (_, Some(_)) => bail!("name the output .csv, .cue, .txt or .json, or give --format"),
            (_, None) => Format::Table,
        };
        if self.own.repeats && format.of_tracklist().is_some() {
            bail!("--repeats is listed in a table or in JSON");
        }
        let is_for_one = format.of_tracklist().is_some() || self.destination.output.is_some();
        if is_for_one && self.search.queries.len() > 1 {
            bail!("a tracklist is of one recording: scan them one by one, or print JSON");
        }
        Ok(format)
    }

    /// Writes the plays at the end. Returns the line that was written, and how many there were.
    fn scan_whole(
        &self,
        request: ScanRequest,
        library: &Library,
        caller: &Caller,
        name: &Path,
        format: Format,
    ) -> Result<(Line, usize)> {
        let spinner = ProgressBar::new_spinner();
        let shown = spinner.clone();
        let control = caller.control.clone().with_observer(move |progress| {
            shown.set_message(format!("{} scanned", clock(progress.done as f64)));
        });
        let answer = request.answer(library, &Caller { control, ..caller.clone() });
        spinner.finish_and_clear();
        let mut line = Line::new(name, answer)?;
        if format == Format::Table && !self.unknown {
            line.answer.unknown.clear();
        }
        self.write(&line, format)?;
        let plays = line.answer.matches.len() + line.answer.repeats.iter().flatten().count();
        Ok((line, plays))
    }

    /// Writes each play as it ends. Returns a line without them, and how many there were.
    fn scan_live(
        &self,
        request: ScanRequest,
        library: &Library,
        caller: &Caller,
        name: &Path,
        format: Format,
    ) -> Result<(Line, usize)> {
        let (mut log, is_empty) = self.destination.open_log(self.append)?;
        if let Some(list) = format.of_tracklist().filter(|_| is_empty) {
            log.write_all(list.heading(name).as_bytes())?;
        }
        let mut plays = 0;
        let mut written = Ok(());
        let answer = request.follow(library, caller, &mut |play| {
            plays += 1;
            written = write_live(&mut log, play, format);
            let is_enough = written.is_err() || Some(plays) == self.search.options.limit;
            if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        written?;
        let line = Line::new(name, answer)?;
        let is_on_screen = format.of_tracklist().is_none() && self.destination.output.is_none();
        if line.error.is_some() || (plays == 0 && is_on_screen) {
            print::line(&line, format == Format::Json, false)?;
        } else {
            print::notes(&line.answer);
        }
        Ok((line, plays))
    }

    fn write(&self, line: &Line, format: Format) -> Result<()> {
        let answer = &line.answer;
        let to_file = self.destination.output.is_some();
        let text = match format.of_tracklist() {
            _ if line.error.is_some() => None,
            Some(list) => Some(tracklist(list, answer, self.unknown)),
            None => to_file.then(|| format!("{}\n", overhear_library::to_json(line))),
        };
        match text {
            Some(text) => {
                print::notes(answer);
                self.destination.write(&text)?;
            }
            None => print::line(line, format == Format::Json, self.search.queries.len() > 1)?,
        }
        for (repeat, number) in
            answer.repeats.iter().flatten().zip(1..).filter(|_| format == Format::Table)
        {
            let first = repeat.occurrences[0];
            let starts = Vec::from_iter(repeat.occurrences.iter().map(|it| clock(it.query_start)));
            let (seconds, times) = (first.query_end - first.query_start, starts.len());
            output::line(format!(
                "repeat {number}: {seconds:.0} s, {times} times, at {}",
                starts.join(", ")
            ))?;
        }
        if to_file && line.error.is_none() {
            output::note(output::count(answer.matches.len(), "play"));
        }
        Ok(())
    }
}

/// Each play is written in one piece, so that a reader of the log never sees half of one.
fn write_live(log: &mut dyn Write, play: HeldMatch, format: Format) -> io::Result<()> {
    let text = match format.of_tracklist() {
        Some(list) => list.entry(&play),
        None if format == Format::Table => return print::alone(&play),
        None => {
            let answer =
                SearchAnswer { query: "-".into(), matches: vec![play], ..SearchAnswer::default() };
            format!("{}\n", overhear_library::to_json(&answer))
        }
    };
    log.write_all(text.as_bytes())
}
