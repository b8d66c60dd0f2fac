//! Prints results for people and for programs. No escape sequence in a tag or a name reaches a terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use overhear_library::jobs::{Difference, DifferenceKind};
use overhear_library::{name_of, one_line, rounded};
use serde::Serialize;

/// One line on standard output.
pub fn line(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", one_line(&text.to_string()))
}

/// One line on standard error, which may be closed without harm.
pub fn note(text: impl Display) {
    writeln!(io::stderr(), "{}", one_line(&text.to_string())).ok();
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    json_lines([value])
}

pub fn json_lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    values
        .into_iter()
        .try_for_each(|value| writeln!(out, "{}", overhear_library::to_json(&value)))?;
    out.flush()
}

/// An aligned table. A heading that starts with `>` is that of a column of numbers.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Disabled);
    if !headings.is_empty() {
        table.set_header(headings.iter().map(|heading| one_line(heading.trim_start_matches('>'))));
    }
    table.add_rows(
        rows.into_iter().map(|row| Vec::from_iter(row.iter().map(|cell| one_line(cell)))),
    );
    for (number, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if headings.get(number).is_some_and(|heading| heading.starts_with('>')) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    writeln!(io::stdout(), "{}", table.trim_fmt())
}

/// On standard error, if that is a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {msg}, {eta} left").expect("it is valid");
    ProgressBar::no_length().with_style(style)
}

/// A known or shared folder, with a mark if it is missing or empty.
pub fn marked_if_gone(folder: &Path, is_gone: bool) -> String {
    format!("{}{}", folder.display(), if is_gone { " (gone)" } else { "" })
}

/// A ratio of tempi, as in "+2.5%".
pub fn tempo_change(tempo: f64) -> String {
    format!("{:+.1}%", rounded(100.0 * (tempo - 1.0), 1))
}

/// Semitones, as in "-0.4".
pub fn pitch_change(semitones: f64) -> String {
    format!("{:+.1}", rounded(semitones, 1))
}

/// As in "muted 1:02–1:03" or "cut at 2:10 (31.0 s)", by the times of the first recording.
pub fn difference(difference: &Difference) -> String {
    let Difference { kind, a_start, a_end, b_start, b_end } = *difference;
    match kind {
        DifferenceKind::Cut => format!("cut at {} ({:.1} s)", clock(a_start), b_end - b_start),
        _ => format!("{} {}–{}", name_of(&kind), clock(a_start.floor()), clock(a_end.ceil())),
    }
}

/// Seconds as m:ss or h:mm:ss.
pub fn clock(seconds: f64) -> String {
    let (sign, whole) = (if seconds <= -0.5 { "-" } else { "" }, seconds.abs().round() as u64);
    match whole / 3600 {
        0 => format!("{sign}{}:{:02}", whole / 60, whole % 60),
        hours => format!("{sign}{hours}:{:02}:{:02}", whole / 60 % 60, whole % 60),
    }
}

/// "1 track", "2 tracks".
pub fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
