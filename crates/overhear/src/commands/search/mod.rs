//! What all the searches share: their options, and running many queries in order.

pub mod print;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::DecimalBytes;
use overhear_library::{
    Error, Findings, Library, Listening, QueryError, Question, SearchOptions, Span, Unverified,
};
use overhear_swarm::{HeldMatch, Merged, Reach};
use rayon::prelude::*;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::peers::{Asker, Asking};
use crate::context::Context;
use crate::{Outcome, advice, output};

/// Queries run in parallel, and their answers are printed after this many for each thread.
const QUERIES_A_THREAD: usize = 16;
/// An hour and a half at the quality of a CD. A stream that never ends must not fill the disk.
const MAX_PIPED_BYTES: u64 = 1_000_000_000;

#[derive(clap::Args)]
pub struct Search {
    /// Audio files, indexed or not, or ids of tracks; `-` is standard input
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
    #[command(flatten)]
    pub peers: Asking,
    /// What stands for standard input.
    #[arg(skip)]
    pub recording: Option<NamedTempFile>,
}

/// One query's line of output.
#[derive(Default, Serialize)]
pub struct Answer {
    pub query: String,
    pub matches: Vec<HeldMatch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unverified: Vec<Unverified>,
    pub peers: Option<Reach>,
    pub error: Option<String>,
    /// The stable name of `error`.
    pub code: Option<&'static str>,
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
        let options = self.options(context, &library, question.default_limit())?;
        let asker = self.peers.start(context)?;
        let answer =
            |name: &PathBuf| self.answer(&library, asker.as_ref(), question, name, &options);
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
        if !matched && asker.is_none() && library.is_empty()? {
            output::note("the library is empty: add music with `overhear index FOLDER`");
        }
        Ok(match (failed, matched) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Done,
            (false, false) => Outcome::NoMatch,
        })
    }

    /// Indexes what `--in` names first.
    pub fn options(
        &self,
        context: &Context,
        library: &Library,
        usual_limit: usize,
    ) -> Result<SearchOptions> {
        Ok(SearchOptions {
            limit: self.limit.map_or(usual_limit, usize::from),
            scope: super::index::scope_of(&self.folders, context, library)?,
            ..SearchOptions::default()
        })
    }

    pub fn span(&self) -> Span {
        Span::new(self.from, self.to)
    }

    /// A fault of the query is part of its answer. A fault of the database ends the run.
    fn answer(
        &self,
        library: &Library,
        asker: Option<&Asker>,
        question: &Question,
        name: &Path,
        options: &SearchOptions,
    ) -> Result<Answer> {
        let is_piped = name == Path::new("-") && self.recording.is_none();
        let piped = is_piped.then(save_standard_input).transpose()?;
        let path = piped.as_ref().or(self.recording.as_ref()).map_or(name, NamedTempFile::path);
        let by_id = (!path.exists()).then(|| library.track_named(path).ok()).flatten();
        let by_id = by_id.as_ref().filter(|track| Path::new(&track.id.to_string()) == name);
        let whole = by_id.map_or(Listening::whole(path), Listening::of_track);
        let audio = Listening { span: self.span().within(whole.span), ..whole };
        let leave_out = question.leaves_out_query().then(|| audio.path.into());
        let options = SearchOptions { leave_out: Vec::from_iter(leave_out), ..options.clone() };
        let query = name.to_string_lossy().into_owned();
        let search = |summary| Ok((library.findings(&summary, &options)?, summary));
        match library.query(question, audio).and_then(search) {
            Ok((Findings { matches, unverified }, summary)) => {
                let ask = |asker: &Asker| asker.ask(library, &summary, &matches, options.limit);
                let (matches, peers) = match asker.map(ask).transpose()? {
                    Some(Merged { matches, peers }) => (matches, Some(peers)),
                    None => (matches.into_iter().map(HeldMatch::from).collect(), None),
                };
                Ok(Answer { query, matches, unverified, peers, error: None, code: None })
            }
            Err(Error::Query(error)) => {
                let subject = if piped.is_some() { "standard input" } else { &query };
                let code = error.code();
                let error = advice::with_remedy(format!("{subject} {error}"), code);
                Ok(Answer { error: Some(error), code: Some(code), query, ..Answer::default() })
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Many formats can be read only from something that seeks.
fn save_standard_input() -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    let bytes = io::copy(&mut io::stdin().lock().take(MAX_PIPED_BYTES + 1), &mut file)?;
    ensure!(
        bytes <= MAX_PIPED_BYTES,
        "standard input is larger than the limit of {}: name a file, or use `scan` for a stream",
        DecimalBytes(MAX_PIPED_BYTES)
    );
    Ok(file)
}
