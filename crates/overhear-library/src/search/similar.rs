//! What sounds like this: the nearest descriptors, ranked by mutual proximity.

use overhear_analysis::Wanted;
use overhear_analysis::descriptor::{Crowding, Descriptor, cosine};

use super::{Details, Hit, Query};
use crate::snapshot::{Stored, View};
use crate::store::{Column, sound};
use crate::{Listening, QueryError, Result};

/// Mutual proximity reorders the nearest tracks, so this many more than are wanted are ranked.
const SPARE_CANDIDATES: usize = 40;

pub(super) fn hear(audio: Listening<'_>) -> Result<Descriptor, QueryError> {
    let analysis = audio.analyse(Wanted { descriptor: true, ..Wanted::NOTHING })?;
    analysis.measurements.as_ref().map(Descriptor::new).ok_or(QueryError::Silent)
}

pub(super) fn stored_query(track: Stored<'_>) -> Result<Option<Query>> {
    Ok(sound::decode(track.checked(Column::Descriptor)?).map(|(own, _)| Query::Similar(own)))
}

pub(super) fn search(view: &View<'_>, descriptor: &Descriptor, limit: usize) -> Result<Vec<Hit>> {
    let vector = descriptor.unit_vector();
    let crowding = Crowding::around(&vector);
    let mut hits = Vec::new();
    for segment in &view.snapshot.segments {
        let count =
            limit.saturating_mul(2).saturating_add(SPARE_CANDIDATES).min(segment.slots().len());
        for slot in sound::nearest(segment, &vector, count, |slot| view.allows(segment, slot))? {
            let track = Stored { segment, slot };
            if let Some((other, other_crowding)) = sound::decode(track.checked(Column::Descriptor)?)
            {
                let cosine = cosine(&vector, &other.unit_vector());
                let score = crowding.mutual_proximity(other_crowding, cosine);
                hits.push(Hit { entry: track.entry(), score, details: Details::default() });
            }
        }
    }
    Ok(hits)
}
