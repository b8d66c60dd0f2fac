//! What sounds like this: the nearest descriptors, ranked by mutual proximity.

use overhear_analysis::Wanted;
use overhear_analysis::descriptor::{Crowding, Descriptor, cosine};
use overhear_store::Stored;
use overhear_store::segment::{Column, Segment, sound};

use super::{Details, Hit, Query};
use crate::view::View;
use crate::{Listening, QueryError, Result};

/// Mutual proximity reorders the nearest tracks, so this many more than are wanted are ranked.
const SPARE_CANDIDATES: usize = 40;

pub(super) fn hear(audio: Listening<'_>) -> Result<Descriptor> {
    let analysis = audio.analyse(Wanted { descriptor: true, ..Wanted::NOTHING })?;
    analysis.measurements.as_ref().map(Descriptor::new).ok_or(QueryError::Silent.into())
}

pub(super) fn stored_query(track: Stored<'_>) -> Result<Option<Query>> {
    Ok(sound::decode(track.checked(Column::Descriptor)?).map(|(own, _)| Query::Similar(own)))
}

pub(super) fn search(view: &View<'_>, descriptor: &Descriptor, limit: usize) -> Result<Vec<Hit>> {
    let vector = descriptor.unit_vector();
    let crowding = Crowding::around(&vector);
    let count = limit.saturating_mul(2).saturating_add(SPARE_CANDIDATES);
    let mut hits = Vec::new();
    for track in nearest(view.segments(), &vector, count, |entry| view.allows_entry(entry))? {
        if let Some((other, other_crowding)) = sound::decode(track.checked(Column::Descriptor)?) {
            let cosine = cosine(&vector, &other.unit_vector());
            let score = crowding.mutual_proximity(other_crowding, cosine);
            hits.push(Hit { entry: track.entry(), score, details: Details::default() });
        }
    }
    Ok(hits)
}

/// About the `count` tracks whose entries are allowed and whose sound is nearest to a unit vector.
pub(crate) fn nearest<'a>(
    segments: &'a [Segment],
    vector: &[f32],
    count: usize,
    allow: impl Fn(u64) -> bool,
) -> Result<Vec<Stored<'a>>> {
    let ask = |segment: &'a Segment, count: usize| -> Result<Vec<(Stored<'a>, f32)>> {
        let slots = segment.slots();
        let allow = |slot: usize| slots.get(slot).is_some_and(|slot| allow(slot.entry));
        let found = sound::nearest(segment, vector, count.min(slots.len()), allow)?;
        Ok(found.into_iter().map(|(slot, distance)| (Stored { segment, slot }, distance)).collect())
    };
    let best = |answers: &[Vec<(Stored<'a>, f32)>]| {
        let mut all = answers.concat();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all.truncate(count);
        all
    };
    // Each segment is asked for a little more than its share, and again if that was too few.
    let tracks: usize = segments.iter().map(|segment| segment.slots().len()).sum();
    let share = |segment: &Segment| {
        count.min(count.min(tracks) * segment.slots().len() * 3 / (2 * tracks) + 4)
    };
    let mut answers =
        segments.iter().map(|segment| ask(segment, share(segment))).collect::<Result<Vec<_>>>()?;
    let reach = best(&answers).get(count - 1).map_or(f32::INFINITY, |last| last.1);
    for (segment, answer) in segments.iter().zip(&mut answers) {
        if share(segment) < count
            && answer.get(share(segment) - 1).is_some_and(|last| last.1 < reach)
        {
            *answer = ask(segment, count)?;
        }
    }
    Ok(best(&answers).into_iter().map(|(track, _)| track).collect())
}
