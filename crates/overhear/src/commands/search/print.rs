//! An answer as JSON, or as a table with the columns that its matches have.

use std::io;

use overhear_library::requests::{RecordingSpan, SearchAnswer};
use overhear_library::{HeldMatch, Unverified};

use super::Line;
use crate::commands::inspect::location;
use crate::commands::peers::note_reach;
use crate::output::{self, clock};

type Column = (&'static str, fn(&HeldMatch) -> Option<String>);

const COLUMNS: &[Column] = &[
    ("time", |m| m.time.clone()),
    (">from", |m| m.details.query_start.map(clock)),
    (">to", |m| m.details.query_end.map(clock)),
    (">score", |m| Some(format!("{:.2}", m.score))),
    (">at", |m| m.details.start.map(clock)),
    (">tempo", |m| m.details.tempo.map(output::tempo_change)),
    (">pitch", |m| m.details.pitch.map(output::pitch_change)),
    (">heard", |m| match m.details.whole? {
        true => Some("whole".into()),
        false => m.details.heard.map(|share| format!("{:.0}%", (100.0 * share).min(99.0))),
    }),
    ("", |m| m.is_guess().then(|| "guess".into())),
    (">key", |m| m.details.transpose.map(|semitones| format!("{semitones:+}"))),
    (">distance", |m| m.details.distance.map(|distance| format!("{distance:.3}"))),
    ("track", |m| Some(m.track.name())),
    ("peers", holders),
    ("get", |m| m.get.clone().filter(|_| m.peer.is_some())),
    ("file", |m| Some(location(&m.track))),
];

/// One match, on a line without headings.
pub fn alone(found: &HeldMatch) -> io::Result<()> {
    output::line(Vec::from_iter(COLUMNS.iter().filter_map(|(_, cell)| cell(found))).join("  "))
}

/// An answer on one line, for a query that is one of a folder's files.
pub fn best_match(Line { answer, error, .. }: &Line) -> io::Result<()> {
    let best = answer.matches.iter().find(|found| !found.is_guess());
    match (error, best) {
        (Some(error), _) => output::line(error),
        (_, None) => output::line(format!("{}: no match", answer.query)),
        (_, Some(best)) => {
            let place = holders(best).unwrap_or_else(|| location(&best.track));
            output::line(format!("{}: {} ({place})", answer.query, best.track.name()))
        }
    }
}

fn holders(found: &HeldMatch) -> Option<String> {
    let mut names = Vec::from_iter(found.holders.iter().map(|holder| holder.peer.as_str()));
    names.sort_unstable();
    names.dedup();
    (!names.is_empty()).then(|| names.join(", "))
}

/// What people should know beside the matches, on standard error.
pub fn notes(answer: &SearchAnswer) {
    for Unverified { track, reason } in &answer.unverified {
        output::note(format!("warning: {} may match, but {reason}", track.path.display()));
    }
    if let Some(warning) = &answer.warning {
        output::note(format!("warning: the recording {warning}"));
    }
    answer.peers.iter().for_each(note_reach);
    if answer.not_one_voice {
        let hint = "sounds like a full recording, not one voice: try `find` or `versions`";
        output::note(format!("{} {hint}", answer.query));
    }
}

pub fn line(line: &Line, json: bool, one_of_several: bool) -> io::Result<()> {
    if json {
        return output::json(line);
    }
    if let Some(error) = &line.error {
        output::note(format!("error: {error}"));
        return Ok(());
    }
    let answer = &line.answer;
    notes(answer);
    if answer.matches.is_empty() {
        let doubt = if answer.too_short { ", but the clip is too short to tell" } else { "" };
        return output::line(format!("{}: no match{doubt}", answer.query));
    }
    if answer.matches.iter().all(|m| m.is_guess()) {
        output::line(format!("{}: nothing fits well, so these are guesses", answer.query))?;
    } else if one_of_several {
        output::line(format!("{}:", answer.query))?;
    }
    let used: Vec<&Column> = COLUMNS
        .iter()
        .filter(|(_, cell)| answer.matches.iter().any(|m| cell(m).is_some()))
        .collect();
    let play_row = |m: &HeldMatch| {
        (m.details.query_start, used.iter().map(|(_, cell)| cell(m).unwrap_or_default()).collect())
    };
    let unknown_row = |stretch: &RecordingSpan| {
        let cell = |(heading, _): &&Column| match *heading {
            ">from" => clock(stretch.query_start),
            ">to" => clock(stretch.query_end),
            "track" => "ID".into(),
            _ => String::new(),
        };
        (Some(stretch.query_start), used.iter().map(cell).collect())
    };
    let mut rows: Vec<(Option<f64>, Vec<String>)> =
        answer.matches.iter().map(play_row).chain(answer.unknown.iter().map(unknown_row)).collect();
    // Only a scan's rows have times. The sort is stable, so the others keep their order.
    rows.sort_by(|a, b| a.0.unwrap_or_default().total_cmp(&b.0.unwrap_or_default()));
    let headings = Vec::from_iter(used.iter().map(|(heading, _)| *heading));
    output::table(&headings, rows.into_iter().map(|(_, row)| row))?;
    if one_of_several { output::line("") } else { Ok(()) }
}
