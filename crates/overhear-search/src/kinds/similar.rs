//! `similar`: the tracks that sound most like the query.
//!
//! The nearest descriptors by cosine are the shortlist. Mutual proximity ranks them, which keeps a
//! bland track that is near to everything (a hub) out of the results.

use overhear_analysis::Wanted;
use overhear_analysis::descriptor::{Crowding, Descriptor, cosine};
use overhear_control::Control;
use overhear_store::Stored;
use overhear_store::segment::{Column, Segment, sound};

use crate::matches::Hit;
use crate::view::View;
use crate::{Details, Listening, QueryError, Result};

// The parameters. No measurement is on record for them. Those of the descriptor itself are in
// `overhear-analysis`.

/// Mutual proximity reorders the nearest tracks, so the shortlist has this many for each match.
const SHORTLISTED_PER_MATCH: usize = 2;
/// It also has this many more, which matters when few matches are wanted.
const EXTRA_SHORTLISTED: usize = 40;
/// A segment is first asked for this percentage of its share of the shortlist.
const SEGMENT_QUOTA_PERCENT: usize = 150;
/// It is asked for this many tracks on top of that.
const SEGMENT_EXTRA_TRACKS: usize = 4;

pub(crate) fn hear(audio: Listening<'_>) -> Result<Descriptor> {
    let analysis = audio.analyse(Wanted { descriptor: true, ..Wanted::NOTHING })?;
    analysis.measurements.as_ref().map(Descriptor::new).ok_or(QueryError::Silent.into())
}

/// A track's descriptor. A MIDI file and a silent track have none.
pub(crate) fn stored_query(track: Stored<'_>) -> Result<Option<Descriptor>> {
    Ok(sound::decode(track.checked(Column::Descriptor)?).map(|(descriptor, _)| descriptor))
}

/// The shortlist for `limit` matches, with its scores.
pub(crate) fn search(
    view: &View<'_>,
    descriptor: &Descriptor,
    limit: usize,
    control: &Control,
) -> Result<Vec<Hit>> {
    let vector = descriptor.unit_vector();
    let crowding = Crowding::around(&vector);
    let count = limit.saturating_mul(SHORTLISTED_PER_MATCH).saturating_add(EXTRA_SHORTLISTED);
    let is_allowed = |entry| view.allows_entry(entry);
    let mut hits = Vec::new();
    for track in nearest(view.segments(), &vector, count, &is_allowed, control)? {
        control.check()?;
        if let Some((other, other_crowding)) = sound::decode(track.checked(Column::Descriptor)?) {
            let cosine = cosine(&vector, &other.unit_vector());
            let score = crowding.mutual_proximity(other_crowding, cosine);
            hits.push(Hit { entry: track.entry(), score, details: Details::default() });
        }
    }
    Ok(hits)
}

/// A track, and its distance from the vector that was searched for.
type TrackDistance<'a> = (Stored<'a>, f32);

/// The `count` allowed tracks whose descriptors are nearest to a unit vector, nearest first. In a
/// large segment the search is approximate.
pub(crate) fn nearest<'a>(
    segments: &'a [Segment],
    vector: &[f32],
    count: usize,
    is_allowed: &dyn Fn(u64) -> bool,
    control: &Control,
) -> Result<Vec<Stored<'a>>> {
    let search = |segment: &'a Segment, count: usize| -> Result<Vec<TrackDistance<'a>>> {
        control.check()?;
        let slots = segment.slots();
        let is_allowed = |slot: usize| slots.get(slot).is_some_and(|slot| is_allowed(slot.entry));
        let nearest = sound::nearest(segment, vector, count.min(slots.len()), is_allowed)?;
        Ok(nearest
            .into_iter()
            .map(|(slot, distance)| (Stored { segment, slot }, distance))
            .collect())
    };
    let merge = |by_segment: &[Vec<TrackDistance<'a>>]| {
        let mut all = by_segment.concat();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all.truncate(count);
        all
    };

    // Asking every segment for `count` would be slow, so each is first asked for its quota.
    let tracks: usize = segments.iter().map(|segment| segment.slots().len()).sum();
    let quota = |segment: &Segment| {
        let share = count.min(tracks) * segment.slots().len();
        count.min(share * SEGMENT_QUOTA_PERCENT / (100 * tracks) + SEGMENT_EXTRA_TRACKS)
    };
    let by_segment = segments.iter().map(|segment| search(segment, quota(segment)));
    let mut by_segment = by_segment.collect::<Result<Vec<_>>>()?;

    // A segment whose whole quota made the list may have more tracks that belong in it.
    let cutoff = merge(&by_segment).get(count - 1).map_or(f32::INFINITY, |last| last.1);
    for (segment, nearest) in segments.iter().zip(&mut by_segment) {
        let quota = quota(segment);
        if quota < count && nearest.get(quota - 1).is_some_and(|last| last.1 < cutoff) {
            *nearest = search(segment, count)?;
        }
    }
    Ok(merge(&by_segment).into_iter().map(|(track, _)| track).collect())
}
