//! `scan`.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use overhear_library::export::{TracklistFormat, tracklist};
use overhear_library::requests::{Caller, Request, ScanRequest, SearchAnswer};
use overhear_library::{HeldMatch, Library};

use super::peers::note_reach;
use super::search::{Line, Search, is_standard_input, print, source_named};
use crate::Outcome;
use crate::context::Context;
use crate::destination::Destination;
use crate::output::{self, clock};

#[derive(clap::Args)]
pub struct Scan {
    /// How to write the plays [default: by the output's extension, or else a table]
    #[arg(long)]
    format: Option<Format>,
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
        self.destination.check()?;
        let library = context.library()?;
        let caller = self.search.caller(context, &library)?;
        let mut outcome = Outcome::NoMatch;
        for name in &self.search.queries {
            let source = source_named(&library, name);
            let request = ScanRequest { source, options: self.search.options.clone() };
            // A sheet and a file are written whole.
            let is_live = is_standard_input(name)
                && format != Format::Cue
                && self.destination.output.is_none();
            let (line, plays) = match is_live {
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
        let line = Line::new(name, answer)?;
        self.write(&line, format)?;
        let plays = line.answer.matches.len();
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
        if let Some(list) = format.of_tracklist() {
            self.destination.write(&list.heading(name))?;
        }
        let mut plays = 0;
        let mut written = Ok(());
        let peers = request.follow(library, caller, &mut |play| {
            plays += 1;
            written = self.write_live(play, format);
            let is_enough = written.is_err() || Some(plays) == self.search.options.limit;
            if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        written?;
        let line =
            Line::new(name, peers.map(|peers| SearchAnswer { peers, ..SearchAnswer::default() }))?;
        if line.error.is_some() || (plays == 0 && format.of_tracklist().is_none()) {
            self.write(&line, format)?;
        } else {
            line.answer.peers.iter().for_each(note_reach);
        }
        Ok((line, plays))
    }

    fn write_live(&self, play: HeldMatch, format: Format) -> Result<()> {
        match format.of_tracklist() {
            Some(list) => self.destination.write(&list.entries([&play.matched])),
            None if format == Format::Table => Ok(print::alone(&play)?),
            None => {
                let answer = SearchAnswer {
                    query: "-".into(),
                    matches: vec![play],
                    ..SearchAnswer::default()
                };
                self.write(&Line { answer, ..Line::default() }, format)
            }
        }
    }

    fn write(&self, line: &Line, format: Format) -> Result<()> {
        let answer = &line.answer;
        let to_file = self.destination.output.is_some();
        let text = match format.of_tracklist() {
            _ if line.error.is_some() => None,
            Some(list) => Some(tracklist(
                list,
                answer.query.as_ref(),
                answer.matches.iter().map(|play| &play.matched),
            )),
            None => to_file.then(|| format!("{}\n", overhear_library::to_json(line))),
        };
        match text {
            Some(text) => {
                answer.peers.iter().for_each(note_reach);
                self.destination.write(&text)?;
            }
            None => print::line(line, format == Format::Json, self.search.queries.len() > 1)?,
        }
        if to_file && line.error.is_none() {
            output::note(output::count(answer.matches.len(), "play"));
        }
        Ok(())
    }
}
