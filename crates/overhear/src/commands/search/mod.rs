//! What all the searches share: their options, and running many queries in order.

mod print;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use overhear_library::{
    Error, Findings, IndexOptions, Library, Listening, Match, Question, Scope, SearchOptions, Span,
    Unverified,
};
use rayon::prelude::*;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::index::Reporter;
use crate::Outcome;
use crate::context::Context;
use crate::output;

/// Queries run in parallel, and their answers are printed after this many for each thread.
const QUERIES_A_THREAD: usize = 16;

#[derive(clap::Args)]
pub struct Search {
    /// Audio files, indexed or not; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub queries: Vec<PathBuf>,
    /// How many matches to list for each query [default: 10]
    #[arg(long, value_name = "N")]
    pub limit: Option<std::num::NonZeroUsize>,
    /// Use the query from this second, or m:ss
    #[arg(long, value_name = "S", value_parser = seconds)]
    from: Option<f64>,
    /// Use the query up to this second, or m:ss
    #[arg(long, value_name = "S", value_parser = seconds)]
    to: Option<f64>,
    /// Index what is new in this folder, and search only there
    #[arg(long = "in", value_name = "FOLDER")]
    folders: Vec<PathBuf>,
}

/// One query's line of output.
#[derive(Default, Serialize)]
struct Answer {
    query: String,
    matches: Vec<Match>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unverified: Vec<Unverified>,
    error: Option<String>,
}

/// Parses 90, 1:30 or 1:01:30.5.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let part = |part: &str| {
        part.parse().ok().filter(|value: &f64| value.is_finite() && value.is_sign_positive())
    };
    let total = text.splitn(3, ':').try_fold(0.0, |total, next| Some(total * 60.0 + part(next)?));
    total.ok_or("give seconds or m:ss, such as 90 or 1:30")
}

impl Search {
    pub fn run(self, context: &Context, question: &Question) -> Result<Outcome> {
        let library = context.library()?;
        let options = SearchOptions {
            limit: self.limit.map_or(question.default_limit(), usize::from),
            scope: self.index_folders(context, &library)?,
            leave_out: None,
        };
        let answer = |name: &PathBuf| self.answer(&library, question, name, &options);
        let (mut matched, mut failed) = (false, false);
        let mut print = |answer: Result<Answer>| -> Result<()> {
            let answer = answer?;
            matched |= answer.matches.iter().any(|found| !found.is_guess());
            failed |= answer.error.is_some();
            Ok(print::answer(&answer, context.json, self.queries.len() > 1)?)
        };
        if let [only] = &self.queries[..] {
            print(answer(only))?;
        } else {
            for batch in self.queries.chunks(QUERIES_A_THREAD * rayon::current_num_threads()) {
                batch
                    .par_iter()
                    .map(answer)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(&mut print)?;
            }
        }
        if !matched && library.is_empty()? {
            output::note("the library is empty: add music with `overhear index FOLDER`");
        }
        Ok(match (failed, matched) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Done,
            (false, false) => Outcome::NoMatch,
        })
    }

    fn index_folders(&self, context: &Context, library: &Library) -> Result<Scope> {
        if self.folders.is_empty() {
            return Ok(Scope::Everything);
        }
        let mut reporter = Reporter::new(false);
        let options: IndexOptions = context.index_options();
        let summary = library.index(&self.folders, &options, &mut |event| reporter.show(event))?;
        reporter.finish()?;
        if !summary.any_usable()
            && !summary.files.contains_key(&overhear_library::FileStatus::Offline)
        {
            bail!("there is no music to search in {}", self.folders[0].display());
        }
        Ok(Scope::Under(self.folders.clone()))
    }

    /// A fault of the query is part of its answer. A fault of the database ends the run.
    fn answer(
        &self,
        library: &Library,
        question: &Question,
        name: &Path,
        options: &SearchOptions,
    ) -> Result<Answer> {
        let piped = (name == Path::new("-")).then(save_standard_input).transpose()?;
        let path = piped.as_ref().map_or(name, NamedTempFile::path);
        let leave_out = question.leaves_out_query().then(|| path.into());
        let audio = Listening { path, span: Span::new(self.from, self.to) };
        let options = SearchOptions { leave_out, ..options.clone() };
        let query = name.to_string_lossy().into_owned();
        match library.query(question, audio).and_then(|query| library.findings(&query, &options)) {
            Ok(Findings { matches, unverified }) => {
                Ok(Answer { query, matches, unverified, error: None })
            }
            Err(Error::Query(error)) => {
                let subject = if piped.is_some() { "standard input" } else { &query };
                Ok(Answer { error: Some(format!("{subject} {error}")), query, ..Answer::default() })
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Many formats can be read only from something that seeks.
fn save_standard_input() -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    io::copy(&mut io::stdin().lock(), &mut file)?;
    Ok(file)
}
