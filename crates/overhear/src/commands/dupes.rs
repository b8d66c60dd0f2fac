//! `dupes`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use indicatif::DecimalBytes;
use overhear_library::export::dupes_csv;
use overhear_library::jobs::{Duplicate, DuplicateGroup, FolderCopy, Missing, Variant};
use overhear_library::requests::{DupesAnswer, DupesRequest, Request};
use overhear_library::{Error, name_of};

use super::inspect::{location, short_path};
use crate::Outcome;
use crate::context::Context;
use crate::output::{self, clock, count};

/// A table names this many of a variant's differences.
const SHOWN_DIFFERENCES: usize = 3;

#[derive(clap::Args)]
pub struct Dupes {
    #[command(flatten)]
    request: DupesRequest,
    /// Write CSV, with a row for each track
    #[arg(long)]
    csv: bool,
    /// Write only the paths of the spare files, each followed by NUL, for `xargs -0`
    #[arg(long, short = '0', conflicts_with_all = ["csv", "missing_from"])]
    print0: bool,
}

impl Dupes {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        self.request.check().map_err(Error::from)?;
        if context.json && (self.csv || self.print0) {
            bail!("--json cannot be used with --csv or --print0");
        }
        let library = context.library()?;
        let mut caller = super::index::cached(&self.request.searched_folders(), context, &library)?;
        let bar = output::progress_bar();
        let shown = bar.clone();
        caller.control = caller.control.with_observer(move |progress| {
            shown.set_message(progress.stage.to_owned());
            shown.set_length(progress.total.unwrap_or_default());
            shown.set_position(progress.done);
        });
        let answer = self.request.answer(&library, &caller)?;
        bar.finish_and_clear();

        match &answer.missing {
            _ if self.csv => io::stdout().write_all(dupes_csv(&answer).as_bytes())?,
            _ if self.print0 => print0(&answer.spare_paths())?,
            Some(missing) if context.json => output::json_lines(missing)?,
            None if context.json => output::json_lines(&answer.groups)?,
            Some(missing) => print_missing(missing)?,
            None => print_groups(&answer)?,
        }
        output::note(summary(&answer));
        let is_empty = answer.groups.is_empty() && answer.missing.iter().all(Vec::is_empty);
        Ok(if is_empty { Outcome::NoMatch } else { Outcome::Done })
    }
}

fn summary(DupesAnswer { groups, missing, other_files, .. }: &DupesAnswer) -> String {
    let Some(missing) = missing else {
        let spare = DecimalBytes(groups.iter().map(|group| group.spare_bytes).sum());
        return match groups.len() {
            0 => "no duplicates".into(),
            number => format!("{} with other copies; {spare} is spare", count(number, "recording")),
        };
    };
    let verdict = match missing.len() {
        0 => "no music is missing".into(),
        number => format!("{} that the other folder does not replace", count(number, "item")),
    };
    match other_files.filter(|number| *number > 0) {
        Some(number) => format!("{verdict}; not compared: {}", count(number, "other file")),
        None => verdict,
    }
}

fn print0(paths: &[&Path]) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    for path in paths {
        out.write_all(path.as_os_str().as_encoded_bytes())?;
        out.write_all(b"\0")?;
    }
    out.flush()
}

fn print_missing(missing: &[Missing]) -> io::Result<()> {
    let row = |Missing { path, why, track, other, variant, .. }: &Missing| {
        let why = variant.as_ref().map_or(why.clone(), |it| format!("{why} ({})", describe(it)));
        let file = track.as_ref().map_or_else(|| short_path(path), location);
        vec![file, why, other.as_ref().map(location).unwrap_or_default()]
    };
    if missing.is_empty() { Ok(()) } else { output::table(&[], missing.iter().map(row)) }
}

/// A folder that is a copy stands for all its tracks.
fn print_groups(DupesAnswer { groups, folders, .. }: &DupesAnswer) -> io::Result<()> {
    let in_folders = HashSet::<&i64>::from_iter(folders.iter().flat_map(|folder| &folder.tracks));
    let group_rows = |group: &DuplicateGroup| {
        let shown = group.tracks.iter().filter(|copy| !in_folders.contains(&copy.track.id));
        let rows = Vec::from_iter(shown.map(|copy| row(copy, group)));
        Some(rows).filter(|rows| rows.len() > 1)
    };
    let findings = folders.iter().map(folder_rows).chain(groups.iter().filter_map(group_rows));
    let rows = findings.flat_map(|rows| rows.into_iter().chain([Vec::new()]));
    let headings = ["", ">length", "codec", ">size", "file", "why"];
    if groups.is_empty() { Ok(()) } else { output::table(&headings, rows) }
}

fn folder_rows(
    FolderCopy { copy, best, tracks, flaw, spare_bytes }: &FolderCopy,
) -> Vec<Vec<String>> {
    let row = |role: &str, size: String, path: &str, why: String| {
        let length = count(tracks.len(), "track");
        vec![role.into(), length, String::new(), size, short_path(Path::new(path)), why]
    };
    vec![
        row("best", String::new(), &best.path, format!("the copy {}", flaw.phrase())),
        row("copy", DecimalBytes(*spare_bytes).to_string(), &copy.path, String::new()),
    ]
}

fn row(
    Duplicate { track, flaw, variant, spare, .. }: &Duplicate,
    group: &DuplicateGroup,
) -> Vec<String> {
    let (role, why) = match (flaw, variant) {
        (Some(flaw), _) => (if *spare { "spare" } else { "copy" }, flaw.phrase().into()),
        (_, Some(variant)) => ("variant", describe(variant)),
        _ => ("best", group.why.clone()),
    };
    let (codec, size) = (track.encoding.codec.clone(), DecimalBytes(track.bytes).to_string());
    vec![role.into(), clock(track.duration), codec, size, location(track), why]
}

/// As in "edit: muted 1:02–1:03, cut at 2:10 (0:31)".
fn describe(Variant { kind, tempo, differences }: &Variant) -> String {
    let shown = differences.iter().take(SHOWN_DIFFERENCES).map(output::difference);
    let more = differences.len().checked_sub(SHOWN_DIFFERENCES).filter(|more| *more > 0);
    let facts = tempo.map(output::tempo_change).into_iter().chain(shown);
    let facts = Vec::from_iter(facts.chain(more.map(|more| format!("and {more} more"))));
    let colon = if facts.is_empty() { "" } else { ": " };
    format!("{}{colon}{}", name_of(kind), facts.join(", "))
}
