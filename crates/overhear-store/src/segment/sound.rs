//! A segment's descriptors, and the index that finds the nearest of them.

use std::io;

use bytemuck::cast_slice;
use overhear_analysis::descriptor::{Crowding, DIMENSIONS, Descriptor, Measurements};
use overhear_lsh::{CodeIndex, Rows};

use super::build::SectionWriter;
use super::layout::kind;
use super::{Column, RecordRef, Segment};
use crate::Result;

/// From this many tracks on, sign codes are quicker than an exact scan.
const MIN_CODED_TRACKS: usize = 1000;

pub(super) fn encode(measurements: &Measurements) -> Vec<u8> {
    let descriptor = Descriptor::new(measurements);
    let crowding = Crowding::around(&descriptor.unit_vector());
    [bytemuck::bytes_of(&crowding), cast_slice(descriptor.values())].concat()
}

/// A track's descriptor, unless it has none.
pub fn decode(bytes: &[u8]) -> Option<(Descriptor, Crowding)> {
    let (crowding, values) = bytes.split_at_checked(size_of::<Crowding>())?;
    Some((
        cast_slice::<_, i8>(values).to_vec().try_into().ok()?,
        bytemuck::pod_read_unaligned(crowding),
    ))
}

pub(super) fn write_index(
    out: &mut SectionWriter<'_>,
    records: &[RecordRef<'_>],
) -> io::Result<()> {
    let (mut slots, mut values) = (Vec::new(), Vec::new());
    for (slot, record) in (0_u32..).zip(records) {
        if let Some((descriptor, _)) = decode(record.column(Column::Descriptor)) {
            slots.push(slot);
            values.extend(descriptor.unit_vector());
        }
    }
    let version = Column::Descriptor.version();
    out.close(kind::SOUND_SLOTS, version, cast_slice(&slots))?;
    if slots.len() < MIN_CODED_TRACKS {
        return out.close(kind::SOUND_ROWS, version, cast_slice(&values));
    }
    let codes = Rows::new(&values, DIMENSIONS).and_then(|rows| CodeIndex::build(rows, 0));
    out.close(kind::SOUND_CODES, version, codes.map_err(io::Error::other)?.as_bytes())
}

/// The slots of about the `count` allowed tracks that are nearest to a unit vector, nearest first,
/// with their distances.
pub fn nearest(
    segment: &Segment,
    vector: &[f32],
    count: usize,
    allow: impl Fn(usize) -> bool,
) -> Result<Vec<(usize, f32)>> {
    let version = Column::Descriptor.version();
    let slots: &[u32] = segment.section(kind::SOUND_SLOTS, version);
    let slot = |row: u32| slots.get(row as usize).map(|slot| *slot as usize);
    let allow = |row| slot(row).is_some_and(&allow);
    let neighbours = match segment.section::<u8>(kind::SOUND_CODES, version) {
        _ if slots.is_empty() => Ok(Vec::new()),
        [] => Rows::new(segment.section(kind::SOUND_ROWS, version), DIMENSIONS)
            .and_then(|rows| rows.nearest(vector, count, allow)),
        codes => CodeIndex::open(codes).and_then(|index| index.search(vector, count, None, allow)),
    };
    let neighbours = neighbours.map_err(|_| segment.damaged("has a damaged index of sound"))?;
    Ok(neighbours.iter().filter_map(|near| Some((slot(near.id)?, near.distance))).collect())
}
