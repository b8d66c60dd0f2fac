//! The dense stage: slides a window of the clip's evidence map over every track.
//!
//! A place's score is the sum of the map at the track's strongest peaks there. That is linear in the
//! library, so it runs on bytes, for 64 neighbouring places at once: a peak adds one unaligned load.

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{Level, dispatch, i8x64, prelude::*, u32x8};
use overhear_analysis::evidence_map::{BINS, EvidenceMap, FRAME_TICKS, PitchBins};
use overhear_analysis::peaks::STORED_RANKS;
use overhear_control::Control;
use overhear_store::Stored;
use overhear_store::segment::peaks::{CENTS_MASK, RANK_MASK, StoredPeaks, unpack};

use super::mapping::Mapping;
use super::parameters::{
    Band, DENSE_MIN_RANKS, DENSE_PEAKS, DENSE_SPREAD_STEPS, DENSE_STRETCH_FRAMES,
    DENSE_WINDOW_FRAMES, LARGE_DENSE_PEAKS, LARGE_LIBRARY_SIZE,
};
use super::score::library_size;
use super::window::stored_peaks;
use crate::Result;
use crate::parallel::map_chunks;
use crate::view::View;

/// The places that are scored at once.
const LANES: usize = 64;
/// A track's peaks are grouped in buckets of this many frames, to find those near a place at once.
const BUCKET_FRAMES: usize = 32;
/// No window's rows reach beyond this. It is a mask, so that a load needs no check of its bounds.
const MAX_OFFSET: usize = (BINS * (DENSE_WINDOW_FRAMES + LANES - 1)).next_power_of_two() - 1;
/// About 20 hours of music, or 3 ms of work.
const TRACKS_PER_CHUNK: usize = 300;

/// The `count` best places for these frames of the map. A track has one for every few minutes at most.
pub fn best_places<'a>(
    view: &View<'a>,
    map: &EvidenceMap,
    frames: Range<usize>,
    band: Band,
    count: usize,
    control: &Control,
) -> Result<Vec<(Stored<'a>, Mapping)>> {
    let is_large = library_size(view) > LARGE_LIBRARY_SIZE;
    let wanted_peaks = if is_large { LARGE_DENSE_PEAKS } else { DENSE_PEAKS };
    let window = DenseWindow::new(map, frames.clone(), band, wanted_peaks);
    let tracks = Vec::from_iter(view.tracks());
    let mut places = map_chunks(&tracks, TRACKS_PER_CHUNK, control, |tracks| {
        let mut scanner = Scanner::new(overhear_simd::level(), &window);
        let mut places = Vec::new();
        for &track in tracks {
            scanner.scan(stored_peaks(track), |place| places.push((place, track)));
        }
        Ok(places)
    })?;
    // Ties go by entry, so that the result does not depend on how the segments are merged.
    places
        .sort_unstable_by_key(|(place, track)| (Reverse(place.score), track.entry(), place.frame));
    places.truncate(count);

    let query_tick = f64::from(map.first_tick) + (frames.start as f64) * f64::from(FRAME_TICKS);
    let mapping = |place: Place| {
        // A peak's frame was rounded down.
        let track_tick = (f64::from(place.frame) + 0.5) * f64::from(FRAME_TICKS);
        Mapping { query_tick, track_tick, tempo: 1.0, cents: 0.0 }
    };
    Ok(places.into_iter().map(|(place, track)| (track, mapping(place))).collect())
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    score: i8,
    /// The track's frame at the window's start. It is negative if the track starts within the window.
    frame: i32,
}

/// Some frames of a map as bytes, in one row for each bin. Zeros lie between the rows.
struct DenseWindow {
    cells: Box<[i8; MAX_OFFSET + LANES]>,
    /// From one row to the next: the frames that any of [`LANES`] places covers, in whole buckets.
    stride: usize,
    /// Only the peaks whose rank is under this count.
    ranks: u8,
    /// And only those from this pitch up.
    min_cents: u16,
}

impl DenseWindow {
    fn new(map: &EvidenceMap, frames: Range<usize>, band: Band, wanted_peaks: f32) -> Self {
        let peaks_per_rank = band.peaks_per_rank_frame * frames.len() as f32;
        let ranks =
            ((wanted_peaks / peaks_per_rank).round() as u8).clamp(DENSE_MIN_RANKS, STORED_RANKS);
        let scale = DENSE_SPREAD_STEPS / (f32::from(ranks) * peaks_per_rank).sqrt();
        let stride = (frames.len() + LANES - 1).next_multiple_of(BUCKET_FRAMES);
        let mut cells = Box::new([0; MAX_OFFSET + LANES]);
        for (number, frame) in map.frames[frames].iter().enumerate() {
            // Adding first makes the cast round to the nearest step.
            let bytes = frame.map(|value| ((scale * value + 128.5) as i32 - 128) as i8);
            for (row, byte) in cells.chunks_exact_mut(stride).zip(bytes) {
                row[LANES - 1 + number] = byte;
            }
        }
        Self { cells, stride, ranks, min_cents: band.min_cents }
    }

    /// The words of the peaks that count. `scratch` only saves allocating.
    #[inline(always)]
    fn select<'s, S: Simd>(&self, simd: S, words: &[u32], scratch: &'s mut Vec<u32>) -> &'s [u32] {
        scratch.resize(scratch.len().max(words.len() + 8), 0);
        let (scratch, (chunks, rest)) = (&mut scratch[..], words.as_chunks::<8>());
        // The last chunk is filled up with a word that has no pitch and never counts.
        let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0));
        let (ranks, least) =
            (u32::from(self.ranks), u32::from(self.min_cents.max(1)) * (RANK_MASK + 1));
        let mut count = 0;
        for chunk in chunks.iter().chain([&last]) {
            let words = u32x8::from_slice(simd, chunk);
            let counts = (words & RANK_MASK).simd_lt(ranks) & (words & CENTS_MASK).simd_ge(least);
            simd.compress_u32x8(words, counts).store_slice(&mut scratch[count..count + 8]);
            count += counts.to_bitmask().count_ones() as usize;
        }
        &scratch[..count]
    }

    /// Writes the offset of each word's peak, and where its bucket ends. `count` peaks came before
    /// them, and it returns the new count. As a function of its own it keeps all in registers.
    #[inline(never)]
    fn locate(
        &self,
        page: usize,
        words: &[u32],
        lead_frames: usize,
        mut count: usize,
        offsets: &mut [u32],
        bucket_starts: &mut [u32],
    ) -> usize {
        let (bins, stride) = (PitchBins::get(), self.stride);
        for (word, offset) in words.iter().zip(offsets) {
            let peak = unpack(page, *word);
            let frame = lead_frames + (peak.tick / FRAME_TICKS) as usize;
            *offset = (bins.of(peak.cents.into()).unwrap_or(BINS - 1) * stride + frame) as u32;
            count += 1;
            // A damaged record may have a peak beyond its end.
            if let Some(start) = bucket_starts.get_mut(frame / BUCKET_FRAMES + 1) {
                *start = count as u32;
            }
        }
        count
    }
}

/// Scans one track after another, and keeps its buffers between them.
struct Scanner<'a> {
    level: Level,
    window: &'a DenseWindow,
    words: Vec<u32>,
    /// For each peak that counts, the start of its bin's row plus its frame.
    offsets: Vec<u32>,
    /// For each bucket, how many of those peaks lie before it.
    bucket_starts: Vec<u32>,
}

impl<'a> Scanner<'a> {
    fn new(level: Level, window: &'a DenseWindow) -> Self {
        let (words, offsets, bucket_starts) = (Vec::new(), Vec::new(), Vec::new());
        Self { level, window, words, offsets, bucket_starts }
    }

    /// Gives `visit` the best place in each stretch of a track.
    fn scan(&mut self, peaks: StoredPeaks<'_>, mut visit: impl FnMut(Place)) {
        // The track is moved this much later, so that a window may start before it.
        let lead_frames = (self.window.stride - LANES).next_multiple_of(LANES);
        let Some(end_frame) = self.unpack(peaks, lead_frames) else { return };
        for first in (0..end_frame).step_by(DENSE_STRETCH_FRAMES) {
            let frames = first..end_frame.min(first + DENSE_STRETCH_FRAMES);
            let best = dispatch!(self.level, simd => self.best_place(simd, frames));
            visit(Place { frame: best.frame - lead_frames as i32, ..best });
        }
    }

    /// Fills `offsets` and `bucket_starts`. Returns the frame after the last peak, if there is one.
    fn unpack(&mut self, peaks: StoredPeaks<'_>, lead_frames: usize) -> Option<usize> {
        let Self { level, window, words, offsets, bucket_starts } = self;
        let end_frame = lead_frames + (peaks.end_tick()? / FRAME_TICKS) as usize + 1;
        bucket_starts.clear();
        bucket_starts.resize((end_frame + window.stride) / BUCKET_FRAMES + 2, 0);
        offsets.resize(offsets.len().max(peaks.len()), 0);
        let mut count = 0;
        for (page, all) in peaks.pages() {
            let counted = dispatch!(*level, simd => window.select(simd, all, words));
            let offsets = offsets.get_mut(count..).unwrap_or_default();
            count = window.locate(page, counted, lead_frames, count, offsets, bucket_starts);
        }
        // An empty bucket ends where the one before it does.
        let mut latest = 0;
        for start in bucket_starts {
            latest = latest.max(*start);
            *start = latest;
        }
        Some(end_frame)
    }

    #[inline(always)]
    fn best_place<S: Simd>(&self, simd: S, frames: Range<usize>) -> Place {
        let DenseWindow { cells, stride, .. } = self.window;
        let mut best = Place { score: i8::MIN, frame: 0 };
        for first in frames.step_by(LANES) {
            let start_of = |frame: usize| self.bucket_starts[frame / BUCKET_FRAMES] as usize;
            // Lane n is the place `LANES - 1 - n` frames after `first`.
            let mut sums = i8x64::splat(simd, 0);
            for offset in &self.offsets[start_of(first)..start_of(first + stride)] {
                let offset = (*offset as usize).wrapping_sub(first) & MAX_OFFSET;
                sums = sums.saturating_add(i8x64::from_slice(simd, &cells[offset..offset + LANES]));
            }
            if sums.simd_gt(best.score).any_true() {
                let score = sums.reduce_max();
                let earliest = sums.simd_eq(score).to_bitmask().leading_zeros();
                best = Place { score, frame: first as i32 + earliest as i32 };
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use overhear_analysis::Analysis;
    use overhear_analysis::peaks::{MAX_CENTS, Peak};
    use overhear_store::SegmentSet;
    use overhear_store::segment::{Column, Record};
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::super::parameters::BANDS;
    use super::*;

    /// Every place in turn, from the definition.
    fn plain_best(map: &EvidenceMap, window: &DenseWindow, peaks: &[Peak]) -> Place {
        let score_at = |place: i32| {
            let counted = peaks
                .iter()
                .filter(|peak| peak.rank < window.ranks && peak.cents >= window.min_cents);
            let cells = counted.filter_map(|peak| {
                let frame = usize::try_from((peak.tick / FRAME_TICKS) as i32 - place).ok()?;
                let row =
                    PitchBins::get().of(peak.cents.into()).unwrap_or(BINS - 1) * window.stride;
                (frame < map.frames.len()).then(|| window.cells[row + LANES - 1 + frame])
            });
            Place { score: cells.fold(0, i8::saturating_add), frame: place }
        };
        let places = (-(map.frames.len() as i32)..2500).map(score_at);
        places.min_by_key(|place| Reverse(place.score)).unwrap()
    }

    #[test]
    fn the_best_place_is_that_of_a_plain_sum_at_every_instruction_set() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (frame_count, band) in [1, 31, 65, 97, 161].into_iter().zip(BANDS.into_iter().cycle()) {
            let mut row = |_| std::array::from_fn(|_| rng.random_range(-2.0..2.0));
            let frames = Vec::from_iter((0..frame_count).map(&mut row));
            let map = EvidenceMap::of_frames(0, frames, 1.0);
            let peak = |_| Peak {
                tick: rng.random_range(0..20_000),
                cents: rng.random_range(1..MAX_CENTS),
                rank: rng.random_range(0..STORED_RANKS),
            };
            let mut peaks = Vec::from_iter((0..1700).map(peak));
            peaks.retain(|peak| !(5000..7000).contains(&peak.tick));
            peaks.sort();
            let record = Record::new(&Analysis { peaks: peaks.clone(), ..Analysis::default() });
            let set = SegmentSet::of_peaks(20_000, record.as_ref().column(Column::Peaks)).unwrap();

            let window = DenseWindow::new(&map, 0..frame_count, band, DENSE_PEAKS);
            for (name, level) in overhear_simd::levels() {
                let mut places = Vec::new();
                let stored = stored_peaks(set.stored(0).unwrap());
                Scanner::new(level, &window).scan(stored, |place| places.push(place));
                assert_eq!(places, [plain_best(&map, &window, &peaks)], "{name}, {frame_count}");
            }
        }
    }
}
