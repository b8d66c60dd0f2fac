//! One list from the asker's own matches and those of its peers.

use std::collections::HashMap;

use overhear_library::{Details, Library, Match, Query};
use overhear_overlay::{Holder, Malformed, PeerId, Report, Trouble};

use crate::label::sound_of;
use crate::{Label, MAX_MATCHES, Place, decode};

/// A peer's copy of a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    /// Who has it.
    pub peer: PeerId,
    /// What it says of it.
    pub label: Label,
}

/// A match, and the peers that hold the same recording.
#[derive(Clone, Debug)]
pub struct Found {
    /// The asker's own track if it has one, or else that of the first holder.
    pub matched: Match,
    /// Whether the asker has it.
    pub is_local: bool,
    /// Those that allow a download come first.
    pub holders: Vec<Holding>,
}

/// The best `limit` of the `local` matches of `query` and those in `report`. A peer whose answer
/// cannot be read is moved to the report's troubles.
pub fn merge(
    library: &Library,
    query: &Query,
    local: &[Match],
    report: &mut Report,
    limit: usize,
) -> overhear_library::Result<Vec<Found>> {
    // Only a phrase can match one recording in several places.
    let start = |details: &Details| {
        details.start.filter(|_| matches!(query, Query::Phrase(_))).map(f64::to_bits)
    };
    let (mut list, mut known) = (Vec::new(), HashMap::new());
    for matched in local {
        known
            .entry((sound_of(library, &matched.track)?, start(&matched.details)))
            .or_insert(list.len());
        list.push(Found { matched: matched.clone(), is_local: true, holders: Vec::new() });
    }
    for answer in &report.answers {
        let places = parse_places(&answer.finding);
        for Holder { peer, label } in &answer.holders {
            let (Ok(places), Ok(label)) = (&places, Label::parse(label)) else {
                report.replied.remove(peer);
                report.troubles.insert(*peer, Trouble::Malformed);
                report.complete = false;
                continue;
            };
            for Place { score, details } in places.iter().take(limit).cloned() {
                let at = *known.entry((label.sound, start(&details))).or_insert_with(|| {
                    let matched = Match { track: label.track(), score, details };
                    list.push(Found { matched, is_local: false, holders: Vec::new() });
                    list.len() - 1
                });
                list[at].holders.push(Holding { peer: *peer, label: label.clone() });
            }
        }
    }
    // The sort is stable, so the asker's own tracks win ties.
    let distance = |found: &Found| found.matched.details.distance.unwrap_or_default();
    list.sort_by(|a, b| {
        b.matched.score.total_cmp(&a.matched.score).then(distance(a).total_cmp(&distance(b)))
    });
    list.truncate(limit);
    for found in &mut list {
        found.holders.sort_by_key(|holding| holding.label.download.is_none());
        if !found.is_local {
            found.matched.track = found.holders[0].label.track();
        }
    }
    Ok(list)
}

fn parse_places(finding: &[u8]) -> Result<Vec<Place>, Malformed> {
    let places: Vec<Place> = decode(finding)?;
    let is_sound = |Place { score, details }: &Place| {
        let numbers = [details.start, details.tempo, details.pitch, details.distance];
        let numbers = numbers.into_iter().chain([details.query_start, details.query_end]);
        (0.0..=1.0).contains(score) && numbers.flatten().all(f64::is_finite)
    };
    (places.len() <= MAX_MATCHES + 1 && places.iter().all(is_sound))
        .then_some(places)
        .ok_or(Malformed)
}
