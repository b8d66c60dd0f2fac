//! Makes one list from the asker's own matches and those of its peers.

use std::collections::HashMap;

use overhear_library::{Details, Library, Match, Query};
use overhear_overlay::{Holder, Report, Trouble};

use crate::label::{Holding, Label, short_sound_hash};
use crate::rung::Occurrence;

/// A match, and the peers that hold the same recording.
#[derive(Clone, Debug)]
pub struct MergedMatch {
    /// It has the asker's own track if there is one, or else that of the first holder.
    pub matched: Match,
    /// Whether the asker has the recording.
    pub is_local: bool,
    /// Those that allow a download come first.
    pub holders: Vec<Holding>,
}

/// The best `limit` of the `local` matches of `query` and those in `report`. Copies of one recording
/// become one match. A peer whose answer is malformed is moved to the report's troubles.
pub fn merge(
    library: &Library,
    query: &Query,
    local: &[Match],
    report: &mut Report,
    limit: usize,
) -> overhear_library::Result<Vec<MergedMatch>> {
    // Matches are the same if they have the same sound and, where that matters, the same start.
    let key = |sound: [u8; 8], details: &Details| {
        (sound, details.start.filter(|_| query.lists_every_occurrence()).map(f64::to_bits))
    };
    let mut merged = Vec::new();
    let mut index_by_key = HashMap::new();
    for matched in local {
        let sound = short_sound_hash(library, &matched.track)?;
        index_by_key.entry(key(sound, &matched.details)).or_insert(merged.len());
        merged.push(MergedMatch { matched: matched.clone(), is_local: true, holders: Vec::new() });
    }
    for answer in &report.answers {
        let occurrences = Occurrence::parse_list(&answer.finding);
        for Holder { peer, label } in &answer.holders {
            let (Ok(occurrences), Ok(label)) = (&occurrences, Label::parse(label)) else {
                report.replied.remove(peer);
                report.troubles.insert(*peer, Trouble::Malformed);
                report.complete = false;
                continue;
            };
            for Occurrence { score, details } in occurrences.iter().take(limit).cloned() {
                let index = *index_by_key.entry(key(label.sound, &details)).or_insert_with(|| {
                    let matched = Match { track: label.track(), score, details };
                    merged.push(MergedMatch { matched, is_local: false, holders: Vec::new() });
                    merged.len() - 1
                });
                merged[index].holders.push(Holding { peer: *peer, label: label.clone() });
            }
        }
    }
    // Scores are rounded, so distances break ties. The sort is stable, so local tracks win the rest.
    let distance = |it: &MergedMatch| it.matched.details.distance.unwrap_or_default();
    merged.sort_by(|a, b| {
        b.matched.score.total_cmp(&a.matched.score).then(distance(a).total_cmp(&distance(b)))
    });
    merged.truncate(limit);
    for MergedMatch { matched, is_local, holders } in &mut merged {
        holders.sort_by_key(|holding| holding.label.download.is_none());
        if !*is_local {
            matched.track = holders[0].label.track();
        }
    }
    Ok(merged)
}
