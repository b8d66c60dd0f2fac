//! `scan`.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use overhear_library::export::{TracklistFormat, tracklist};
use overhear_library::jobs::Recording;
use overhear_library::{Error, Library, Query, SearchOptions};
use overhear_swarm::{AskPeers, HeldMatch, SwarmScan};

use super::peers::{Asker, note_reach};
use super::search::{Answer, Search, print};
use crate::Outcome;
use crate::context::Context;
use crate::destination::Destination;
use crate::output::{self, clock};

#[derive(clap::Args)]
#[command(mut_arg("limit", |limit| limit.help("How many plays to list at most")))]
pub struct Scan {
    #[command(flatten)]
    search: Search,
    /// How to write the plays [default: by the output's extension, or else a table]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    destination: Destination,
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
        let options = self.search.options(context, &library, usize::MAX)?;
        let asker = self.search.peers.start(context)?;
        let mut outcome = Outcome::NoMatch;
        for name in &self.search.queries {
            // A sheet and a file are written whole.
            let is_live = name == Path::new("-")
                && format != Format::Cue
                && self.destination.output.is_none();
            let (mut plays, mut count) = (Vec::new(), 0);
            if let Some(list) = format.of_tracklist().filter(|_| is_live) {
                self.destination.write(&list.heading(name))?;
            }
            let answer = self.listen(&library, asker.as_ref(), name, &options, &mut |play| {
                count += 1;
                match is_live {
                    true => self.write_live(play, format)?,
                    false => plays.push(play),
                }
                let is_enough = is_live && count >= options.limit;
                Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
            plays.sort_by(|a, b| a.in_order_of_play(b));
            plays.truncate(options.limit);
            outcome = match (outcome, &answer.error, count) {
                (Outcome::Failed, ..) | (_, Some(_), _) => Outcome::Failed,
                (outcome, _, 0) => outcome,
                _ => Outcome::Done,
            };
            let has_more =
                answer.error.is_some() || (count == 0 && format.of_tracklist().is_none());
            if !is_live || has_more {
                self.write(&Answer { matches: plays, ..answer }, format)?;
            } else {
                answer.peers.iter().for_each(note_reach);
            }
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

    /// Goes on until `on_play` breaks. The answer has all but the plays.
    fn listen(
        &self,
        library: &Library,
        asker: Option<&Asker>,
        name: &Path,
        options: &SearchOptions,
        on_play: &mut dyn FnMut(HeldMatch) -> Result<ControlFlow<()>>,
    ) -> Result<Answer> {
        let query = name.to_string_lossy().into_owned();
        let (recording, subject, progress) = match query.as_str() {
            "-" => {
                (Recording::Stream(Box::new(io::stdin())), "standard input", ProgressBar::hidden())
            }
            text => (Recording::File(name.into()), text, ProgressBar::new_spinner()),
        };
        let ask = asker.map(|asker| |query: &Query| asker.ask(library, query, &[], 1));
        let spinner = progress.clone();
        let control = options.control.clone().with_observer(move |progress| {
            spinner.set_message(format!("{} scanned", clock(progress.done as f64)));
        });
        let options = SearchOptions { control, ..options.clone() };
        let mut scanner =
            SwarmScan::new(library, &options, ask.as_ref().map(|ask| ask as AskPeers<'_, _>));
        let scanned = scanner.run(recording, self.search.span(), on_play);
        progress.finish_and_clear();
        let error = match scanned.as_ref().map_err(anyhow::Error::downcast_ref) {
            Err(Some(Error::Query(error))) => Some(format!("{subject} {error}")),
            _ => scanned.map(|()| None)?,
        };
        Ok(Answer { query, error, peers: scanner.reach, ..Answer::default() })
    }

    fn write_live(&self, play: HeldMatch, format: Format) -> Result<()> {
        match format.of_tracklist() {
            Some(list) => self.destination.write(&list.entries([&play.matched])),
            None if format == Format::Table => Ok(print::alone(&play)?),
            None => self.write(
                &Answer { query: "-".into(), matches: vec![play], ..Answer::default() },
                format,
            ),
        }
    }

    fn write(&self, answer: &Answer, format: Format) -> Result<()> {
        let to_file = self.destination.output.is_some();
        let text = match format.of_tracklist() {
            _ if answer.error.is_some() => None,
            Some(list) => Some(tracklist(
                list,
                answer.query.as_ref(),
                answer.matches.iter().map(|play| &play.matched),
            )),
            None => to_file.then(|| format!("{}\n", overhear_library::to_json(answer))),
        };
        match text {
            Some(text) => {
                answer.peers.iter().for_each(note_reach);
                self.destination.write(&text)?;
            }
            None => print::answer(answer, format == Format::Json, self.search.queries.len() > 1)?,
        }
        if to_file && answer.error.is_none() {
            output::note(output::count(answer.matches.len(), "play"));
        }
        Ok(())
    }
}
