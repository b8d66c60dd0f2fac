//! The index of clips: where in a segment each triplet of peaks occurs.
//!
//! Triplets are filed in cells by what tempo and pitch changes leave nearly alone: their two
//! intervals, the ratio of their two gaps, and roughly their length. Within a cell they are in
//! order of pitch, so any range of pitch changes is one run of postings.

use std::io;
use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable, cast_slice};

use super::build::SectionWriter;
use super::layout::{Slot, kind};
use super::peaks::StoredPeaks;
use super::spill::Buckets;
use super::triplets::{Density, MAX_INTERVAL_CENTS, Triplet, for_each_triplet};
use super::{Column, RecordRef, Segment};

/// Centred on semitones, where most music's intervals lie, so most look-ups touch one bin.
const INTERVAL_BIN_CENTS: i32 = 50;
const INTERVAL_BINS: usize = 2 * (MAX_INTERVAL_CENTS / INTERVAL_BIN_CENTS) as usize + 1;
const RATIO_BINS: usize = 7;
const LENGTH_EDGES_TICKS: [i32; 3] = [84, 124, 170];
const LENGTH_BINS: usize = LENGTH_EDGES_TICKS.len() + 1;
const CELLS: usize = INTERVAL_BINS * INTERVAL_BINS * RATIO_BINS * LENGTH_BINS;
const PITCH_STEP_CENTS: i32 = 8;

/// From the top: 10 bits of pitch, 4 for each interval's place in its bin, 7 for each gap, and 32
/// for the anchor's tick on the segment's timeline.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Posting(u64);

impl Posting {
    fn new(triplet: &Triplet, first_tick: u32) -> Self {
        let fine =
            |interval| (shifted(interval) % INTERVAL_BIN_CENTS * 16 / INTERVAL_BIN_CENTS) as u64;
        let shape = ((triplet.cents / PITCH_STEP_CENTS) as u64) << 22
            | fine(triplet.intervals[0]) << 18
            | fine(triplet.intervals[1]) << 14
            | (triplet.gaps[0] as u64 / 2) << 7
            | (triplet.gaps[1] as u64 / 2);
        Self(shape << 32 | u64::from(first_tick.wrapping_add(triplet.tick)))
    }

    #[inline(always)]
    fn field(self, shift: u32, bits: u32) -> i32 {
        (self.0 >> (32 + shift)) as i32 & ((1 << bits) - 1)
    }

    #[inline(always)]
    fn cents(self) -> i32 {
        self.field(22, 10) * PITCH_STEP_CENTS + PITCH_STEP_CENTS / 2
    }

    /// The triplet that it stands for, to the precision that is stored.
    #[inline(always)]
    pub fn triplet(self, cell: Cell) -> Triplet {
        let fine = |shift| (self.field(shift, 4) * 2 + 1) * INTERVAL_BIN_CENTS / 32;
        Triplet {
            tick: self.0 as u32,
            cents: self.cents(),
            intervals: [cell.lowest_intervals[0] + fine(18), cell.lowest_intervals[1] + fine(14)],
            gaps: [self.field(7, 7) * 2, self.field(0, 7) * 2],
        }
    }
}

/// An interval, measured from the bottom of the lowest bin.
#[inline]
fn shifted(interval: i32) -> i32 {
    interval.clamp(-MAX_INTERVAL_CENTS, MAX_INTERVAL_CENTS)
        + MAX_INTERVAL_CENTS
        + INTERVAL_BIN_CENTS / 2
}

/// The extent of a look-up along each axis of the cells.
pub struct Shape {
    /// In cents.
    pub intervals: [RangeInclusive<i32>; 2],
    /// The first gap over the second.
    pub ratio: RangeInclusive<f32>,
    /// The second gap.
    pub length_ticks: RangeInclusive<i32>,
}

/// A bin of the index, for triplets of about one shape.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell {
    number: u32,
    lowest_intervals: [i32; 2],
}

impl Cell {
    #[inline]
    fn new(intervals: [usize; 2], ratio: usize, length: usize) -> Self {
        let number = ((intervals[0] * INTERVAL_BINS + intervals[1]) * RATIO_BINS + ratio)
            * LENGTH_BINS
            + length;
        let lowest_intervals = intervals.map(|bin| bin as i32 * INTERVAL_BIN_CENTS - shifted(0));
        Self { number: number as u32, lowest_intervals }
    }

    /// The cell that a triplet is filed in.
    #[inline]
    pub fn of(triplet: &Triplet) -> Self {
        let [first, second] = triplet.gaps;
        let ratio = ratio_bin(first as f32 / second as f32);
        Self::new(triplet.intervals.map(interval_bin), ratio, length_bin(second))
    }

    /// Visits the cells that a look-up overlaps.
    pub fn for_each_in(shape: &Shape, mut visit: impl FnMut(Self)) {
        fn bins<T: Copy>(range: &RangeInclusive<T>, bin: fn(T) -> usize) -> RangeInclusive<usize> {
            bin(*range.start())..=bin(*range.end())
        }
        for first in bins(&shape.intervals[0], interval_bin) {
            for second in bins(&shape.intervals[1], interval_bin) {
                for ratio in bins(&shape.ratio, ratio_bin) {
                    for length in bins(&shape.length_ticks, length_bin) {
                        visit(Self::new([first, second], ratio, length));
                    }
                }
            }
        }
    }
}

#[inline]
fn interval_bin(interval: i32) -> usize {
    (shifted(interval) / INTERVAL_BIN_CENTS) as usize
}

/// Centred on sixths, which hold the halves and thirds of most rhythms.
#[inline]
fn ratio_bin(ratio: f32) -> usize {
    ((ratio * (RATIO_BINS - 1) as f32 + 0.5) as usize).min(RATIO_BINS - 1)
}

#[inline]
fn length_bin(ticks: i32) -> usize {
    LENGTH_EDGES_TICKS.iter().filter(|edge| ticks >= **edge).count()
}

/// A segment's index of clips.
#[derive(Clone, Copy)]
pub struct Postings<'a> {
    cell_starts: &'a [u32],
    /// Every posting, in order of cell.
    pub all: &'a [Posting],
}

impl<'a> Postings<'a> {
    /// It is empty if the segment has peaks of another version.
    pub fn of(segment: &'a Segment) -> Self {
        let version = Column::Peaks.version();
        let cell_starts = segment.section(kind::POSTING_CELLS, version);
        Self { cell_starts, all: segment.section(kind::POSTINGS, version) }
    }

    /// The postings of a cell, in order of pitch.
    #[inline]
    pub fn in_cell(self, cell: Cell) -> &'a [Posting] {
        let bounds = self.cell_starts.get(cell.number as usize..).and_then(<[u32]>::first_chunk);
        bounds
            .and_then(|[start, end]| self.all.get(*start as usize..*end as usize))
            .unwrap_or_default()
    }
}

/// How many cells [`with_pitches`] takes.
pub const SEEKS_AT_ONCE: usize = 16;

/// The postings of each cell whose anchors have a pitch in its range. The binary searches go in
/// step, so that they wait for memory together.
pub fn with_pitches<'a>(
    wanted: impl Iterator<Item = (&'a [Posting], RangeInclusive<i32>)>,
) -> [&'a [Posting]; SEEKS_AT_ONCE] {
    let (mut cells, mut limits) = ([[].as_slice(); SEEKS_AT_ONCE], [[0; 2]; SEEKS_AT_ONCE]);
    for (number, (cell, cents)) in wanted.enumerate() {
        (cells[number], limits[number]) = (cell, [*cents.start(), *cents.end() + 1]);
    }
    // Each end is at one of the `size + 1` places from its `first`.
    let (mut firsts, mut sizes) = ([[0; 2]; SEEKS_AT_ONCE], cells.map(<[_]>::len));
    while sizes.iter().any(|size| *size > 0) {
        for number in (0..SEEKS_AT_ONCE).filter(|number| !cells[*number].is_empty()) {
            let step = sizes[number].div_ceil(2);
            for (first, limit) in firsts[number].iter_mut().zip(limits[number]) {
                let is_lower = cells[number][(*first + step).saturating_sub(1)].cents() < limit;
                *first += std::hint::select_unpredictable(is_lower, step, 0);
            }
            sizes[number] -= step;
        }
    }
    // A damaged cell may be out of order.
    std::array::from_fn(|n| cells[n].get(firsts[n][0]..firsts[n][1]).unwrap_or_default())
}

pub(super) fn write_index(
    out: &mut SectionWriter<'_>,
    slots: &[Slot],
    records: &[RecordRef<'_>],
) -> io::Result<()> {
    // Each goes, with its cell, to the bucket of its first interval.
    const BUCKET_CELLS: usize = CELLS / INTERVAL_BINS;
    let mut buckets = Buckets::<[u32; 3]>::new(INTERVAL_BINS, out.scratch);
    let mut starts = vec![0_u32; CELLS + 1];
    for (slot, record) in slots.iter().zip(records) {
        let peaks = StoredPeaks::new(record.column(Column::Peaks)).all();
        for_each_triplet(peaks, Density::STORED, |triplet, _| {
            let (cell, posting) =
                (Cell::of(&triplet).number, Posting::new(&triplet, slot.first_tick));
            let [low, high] = bytemuck::cast(posting);
            starts[cell as usize + 1] += 1;
            buckets.push(cell as usize / BUCKET_CELLS, [cell, low, high]);
        });
        buckets.spill()?;
    }
    (0..CELLS).for_each(|cell| starts[cell + 1] += starts[cell]);

    let (mut next, mut postings) = (starts.clone(), Vec::new());
    for bucket in 0..INTERVAL_BINS {
        let bounds = &starts[bucket * BUCKET_CELLS..][..=BUCKET_CELLS];
        let place = |start: u32| (start - bounds[0]) as usize;
        postings.resize(place(bounds[BUCKET_CELLS]), Posting(0));
        buckets.drain(bucket, |run| {
            for &[cell, low, high] in run {
                postings[place(next[cell as usize])] = bytemuck::cast([low, high]);
                next[cell as usize] += 1;
            }
        })?;
        bounds.windows(2).for_each(|cell| postings[place(cell[0])..place(cell[1])].sort_unstable());
        out.write(cast_slice(&postings))?;
    }
    out.close(kind::POSTINGS, Column::Peaks.version(), &[])?;
    out.close(kind::POSTING_CELLS, Column::Peaks.version(), cast_slice(&starts))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn searches_in_step_equal_a_filter() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut cell = |size| Vec::from_iter((0..size).map(|_| Posting(rng.random())));
        let mut cells = [0, 1, 2, 3, 4, 7, 8, 100, 1023, 5000].map(&mut cell);
        cells.iter_mut().for_each(|cell| cell.sort_unstable());
        for _ in 0..200 {
            let low = rng.random_range(-300..8400);
            let cents = low..=low + rng.random_range(0..3000);
            let runs = with_pitches(cells.iter().map(|cell| (&cell[..], cents.clone())));
            for (run, cell) in runs.iter().zip(&cells) {
                assert!(run.iter().eq(cell.iter().filter(|p| cents.contains(&p.cents()))));
            }
        }
    }
}
