//! The answer of `dupes` as CSV.

use overhear_search::jobs::{Duplicate, DuplicateGroup, Missing};
use overhear_store::json::{name_of, rounded};

use super::csv::{number, row, text};
use crate::requests::DupesAnswer;

const COPY_COLUMNS: &str = "group,role,why,spare,duration,codec,bytes,offset,artist,title,path\n";
const MISSING_COLUMNS: &str = "reason,why,offset,path,other_path\n";

/// A row for each track of each group, or for each thing that is missing, under a header.
pub fn dupes_csv(answer: &DupesAnswer) -> String {
    if let Some(missing) = &answer.missing {
        return MISSING_COLUMNS.to_owned() + &String::from_iter(missing.iter().map(missing_row));
    }
    let rows = answer.groups.iter().zip(1..).flat_map(|(group, group_number)| {
        group.tracks.iter().map(move |copy| copy_row(group_number, group, copy))
    });
    COPY_COLUMNS.to_owned() + &String::from_iter(rows)
}

fn copy_row(group_number: usize, group: &DuplicateGroup, copy: &Duplicate) -> String {
    let Duplicate { track, flaw, variant, spare, .. } = copy;
    let (role, why) = match (flaw, variant) {
        (Some(flaw), _) => ("copy", name_of(flaw)),
        (_, Some(variant)) => ("variant", name_of(&variant.kind)),
        _ => ("best", group.why.clone()),
    };
    row([
        group_number.to_string(),
        role.into(),
        why,
        spare.to_string(),
        rounded(track.duration, 3).to_string(),
        text(&track.encoding.codec),
        track.bytes.to_string(),
        number(track.offset.map(|seconds| rounded(seconds, 3))),
        text(track.tags.artist.as_deref().unwrap_or_default()),
        text(&track.title()),
        text(&track.path.to_string_lossy()),
    ])
}

fn missing_row(Missing { path, reason, why, track, other, .. }: &Missing) -> String {
    row([
        name_of(reason),
        text(why),
        number(track.as_ref().and_then(|track| Some(rounded(track.offset?, 3)))),
        text(&path.to_string_lossy()),
        other.as_ref().map(|other| text(&other.path.to_string_lossy())).unwrap_or_default(),
    ])
}
