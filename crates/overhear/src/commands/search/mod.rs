//! The searches: one command for each kind that the library has, and running many queries in order.

mod kinds;
pub mod print;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use kinds::SearchCommand;
use overhear_library::requests::{
    Caller, QueryOptions, Request, SearchAnswer, SearchRequest, Source,
};
use overhear_library::{Control, Error, Library, Question};
use rayon::prelude::*;
use serde::Serialize;

use super::microphone::Recorder;
use super::peers::PeerOptions;
use crate::context::Context;
use crate::{Outcome, advice, output};

/// Queries run in parallel, and their answers are printed after this many for each thread.
const QUERIES_A_THREAD: usize = 16;

/// The arguments of every search, and of a scan.
#[derive(clap::Args)]
pub struct Search {
    /// Audio files, indexed or not, folders of them, or ids of tracks; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub queries: Vec<PathBuf>,
    #[command(flatten)]
    pub options: QueryOptions,
    #[command(flatten)]
    peers: PeerOptions,
}

/// One query's line of output.
#[derive(Default, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub answer: SearchAnswer,
    pub error: Option<String>,
    /// The stable name of `error`.
    pub code: Option<String>,
}

impl Line {
    /// A fault of the query is part of its line. Any other fault ends the run.
    pub fn new(name: &Path, result: Result<SearchAnswer, Error>) -> Result<Self> {
        let query = name.to_string_lossy().into_owned();
        match result {
            Ok(answer) => Ok(Self { answer: SearchAnswer { query, ..answer }, ..Self::default() }),
            Err(Error::Query(error)) => {
                let subject = if is_standard_input(name) { "standard input" } else { &query };
                Ok(Self {
                    error: Some(advice::with_remedy(format!("{subject} {error}"), error.code())),
                    code: Some(error.code().into()),
                    answer: SearchAnswer { query, ..SearchAnswer::default() },
                })
            }
            Err(error) => Err(error.into()),
        }
    }
}

pub fn is_standard_input(name: &Path) -> bool {
    name == Path::new("-")
}

/// The audio that an argument names.
pub fn source_named(library: &Library, name: &Path) -> Source {
    match is_standard_input(name) {
        true => Source::Stream(Box::new(io::stdin())),
        false => Source::named(library, name),
    }
}

/// The arguments, with the files of each folder in its place.
fn query_files(names: &[PathBuf], library: &Library, control: &Control) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for name in names {
        match name.is_dir() {
            true => files.extend(library.files_in(name, control)?),
            false => files.push(name.clone()),
        }
    }
    Ok(files)
}

impl Search {
    /// Analyses what `--in` names, and reaches for the peers if they are wanted.
    pub fn caller(&self, context: &Context, library: &Library) -> Result<Caller> {
        self.options.check().map_err(Error::from)?;
        let caller = super::index::cached(&self.options.folders, context, library)?;
        Ok(Caller { peers: self.peers.start(context)?, ..caller })
    }

    /// With `mic_seconds`, the one query comes from the microphone.
    fn run(
        self,
        context: &Context,
        question: &Question,
        mic_seconds: Option<u32>,
    ) -> Result<Outcome> {
        question.check().map_err(Error::from)?;
        let library = context.library()?;
        let caller = self.caller(context, &library)?;
        let line_of = |name: &Path, source| {
            let request =
                SearchRequest { question: question.clone(), source, options: self.options.clone() };
            Line::new(name, request.answer(&library, &caller))
        };
        let line = |name: &PathBuf| line_of(name, source_named(&library, name));
        let has_folder = self.queries.iter().any(|name| name.is_dir());
        let queries = query_files(&self.queries, &library, &caller.control)?;
        let mut matched = false;
        let mut failed = false;
        let mut print = |line: Result<Line>| -> Result<()> {
            let line = line?;
            matched |= line.answer.matches.iter().any(|found| !found.is_guess());
            failed |= line.error.is_some();
            match has_folder && !context.json {
                true => Ok(print::best_match(&line)?),
                false => Ok(print::line(&line, context.json, queries.len() > 1)?),
            }
        };
        if let Some(seconds) = mic_seconds {
            let line = |file: &Path| line_of(Path::new("-"), Source::File(file.into()));
            print(listen(question, seconds, &line))?;
        } else if let [only] = &queries[..] {
            print(line(only))?;
        } else {
            for batch in queries.chunks(QUERIES_A_THREAD * rayon::current_num_threads()) {
                let lines: Vec<_> = batch.par_iter().map(line).collect();
                lines.into_iter().try_for_each(&mut print)?;
            }
        }
        let is_whole_library = caller.peers.is_none() && self.options.folders.is_empty();
        if !matched && is_whole_library && library.is_empty()? {
            output::note("the library is empty: add music with `overhear index FOLDER`");
        }
        Ok(match (failed, matched) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Done,
            (false, false) => Outcome::NoMatch,
        })
    }
}

/// Searches what the microphone hears. A recording is tried each second, until it is found.
fn listen(
    question: &Question,
    max_seconds: u32,
    search: &dyn Fn(&Path) -> Result<Line>,
) -> Result<Line> {
    let mut recorder = Recorder::start()?;
    output::note(format!("listening for up to {max_seconds} s"));
    let mut seconds = if matches!(question, Question::Find) { 1 } else { max_seconds };
    loop {
        let line = search(recorder.first(seconds)?.path())?;
        if seconds == max_seconds || !line.answer.matches.is_empty() {
            return Ok(line);
        }
        seconds = recorder.seconds().clamp(seconds + 1, max_seconds);
    }
}
