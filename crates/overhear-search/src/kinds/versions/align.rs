//! Local alignment of chroma in all twelve keys at once, one key in each vector lane.
//!
//! The query gives the rows of the table, and the track the columns. A frame has two bits for each of
//! twelve pitch classes, which are read as four groups of six bits. For each frame of the query, the
//! cost of all 64 patterns of each group is worked out once, in every key. So a cell of the table
//! takes four look-ups and no multiplication.

use std::array;

use fearless_simd::{Level, dispatch, i16x16, prelude::*};
use overhear_analysis::chroma::{Frame, LEVELS, levels, standardised};
use overhear_control::{Control, Stopped};
use overhear_warp::{Band, Begin, End, Local, Slopes, Sweep, align};

use super::parameters::{CHANCE_CORRELATION, COST_PER_CORRELATION, MAX_QUERY_FRAMES, SKIP_COST};

/// For one frame of the query, and each group and pattern: the cost with the track 0 to 11 semitones above the query. The last four lanes are unused.
#[repr(align(32))]
struct FrameCosts([[[i16; 16]; 64]; 4]);

/// Where the best local alignment with one track ends, and how good it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BestPath {
    /// The sum over the aligned frames of their correlation above chance, less the penalties.
    pub gain: f32,
    /// How many semitones, from 0 to 11, the track is above the query.
    pub key: usize,
    /// The last aligned frames of the query and of the track.
    pub end: (usize, usize),
}

/// A query, ready to be aligned with any number of tracks.
pub struct ChromaAligner {
    rows: Vec<FrameCosts>,
}

/// A path may begin and end anywhere, and may skip a frame of the query or of the track.
fn steps<T: Copy>(skip: T) -> Local<Slopes<T>> {
    Local(Slopes { skip_column: skip, skip_row: skip, pay_skipped_row: false })
}

/// A frame as its four groups of six bits.
fn patterns([low, middle, high]: Frame) -> [u8; 4] {
    let bits = u32::from_le_bytes([low, middle, high, 0]);
    array::from_fn(|group| (bits >> (6 * group) & 63) as u8)
}

impl FrameCosts {
    fn new(frame: Frame) -> Self {
        let query = standardised(levels(frame).map(|level| LEVELS[level]));
        let mut costs = [[[0; 16]; 64]; 4];
        for (group, costs) in costs.iter_mut().enumerate() {
            // The query's value that meets this pitch class of the track, in each key.
            let facing = |class: usize| -> [f32; 12] {
                array::from_fn(|key| query[(3 * group + class + 12 - key) % 12])
            };
            let classes = [facing(0), facing(1), facing(2)];
            for (pattern, costs) in costs.iter_mut().enumerate() {
                let level = [0, 2, 4].map(|shift| LEVELS[pattern >> shift & 3]);
                for (key, cost) in costs[..12].iter_mut().enumerate() {
                    let product = level[0] * classes[0][key]
                        + level[1] * classes[1][key]
                        + level[2] * classes[2][key];
                    // The cast rounds towards zero, so the value is made positive for it.
                    *cost = (COST_PER_CORRELATION * (CHANCE_CORRELATION / 4.0 - product / 12.0)
                        + 128.5) as i16
                        - 128;
                }
            }
        }
        Self(costs)
    }

    /// The cost against one frame of a track. It is negative if they correlate above chance.
    fn of(&self, frame: Frame, key: usize) -> f32 {
        let groups = self.0.iter().zip(patterns(frame));
        groups.map(|(costs, pattern)| f32::from(costs[usize::from(pattern)][key])).sum()
    }
}

impl ChromaAligner {
    /// Takes the first [`MAX_QUERY_FRAMES`] of `query`.
    pub fn new(query: &[Frame]) -> Self {
        Self {
            rows: query
                .iter()
                .take(MAX_QUERY_FRAMES)
                .map(|&frame| FrameCosts::new(frame))
                .collect(),
        }
    }

    /// The best path through each track. The tracks go row by row together, so that each row's costs
    /// are loaded into the cache once.
    pub fn best_paths(
        &self,
        level: Level,
        tracks: &[&[Frame]],
        control: &Control,
    ) -> Result<Vec<BestPath>, Stopped> {
        dispatch!(level, simd => self.best_paths_with(simd, tracks, control))
    }

    #[inline(always)]
    fn best_paths_with<S: Simd>(
        &self,
        simd: S,
        tracks: &[&[Frame]],
        control: &Control,
    ) -> Result<Vec<BestPath>, Stopped> {
        // For each track: its table, its frames as patterns, and its least total so far.
        let mut tables = Vec::with_capacity(tracks.len());
        for track in tracks {
            let mut sweep = Sweep::<i16x16<S>, 1>::new(simd);
            sweep.start(Begin::Corner, track.len());
            tables.push((sweep, track.iter().copied().map(patterns).collect::<Vec<_>>(), 0));
        }
        let mut paths = vec![BestPath::default(); tracks.len()];
        for (row, costs) in self.rows.iter().enumerate() {
            control.check()?;
            for ((sweep, track, best), path) in tables.iter_mut().zip(&mut paths) {
                let least = advance_row(simd, sweep, costs, track);
                // Costs are negated gains, so the best path has the least total.
                if least.simd_lt(*best).any_true() {
                    *best = least.reduce_min();
                    let key = least.simd_eq(*best).to_bitmask().trailing_zeros() as usize;
                    *path = BestPath {
                        gain: -f32::from(*best) / COST_PER_CORRELATION,
                        key,
                        end: (row, sweep.best_in_lane(key).1),
                    };
                }
            }
        }
        Ok(paths)
    }

    /// The first aligned frames of the query and of the track. They are found by aligning again, in
    /// one key, over the columns that a path at half tempo can span.
    pub fn start(&self, track: &[Frame], path: BestPath) -> (usize, usize) {
        let (rows, end) = (path.end.0 + 1, path.end.1 + 1);
        let first = end.saturating_sub(2 * rows);
        let cost = |row: usize, column: usize| self.rows[row].of(track[first + column], path.key);
        let alignment = align(
            Band::full(rows, end - first),
            steps(SKIP_COST.into()),
            Begin::Corner,
            End::Corner,
            cost,
        );
        alignment.map_or(path.end, |it| (it.path[0].0, first + it.path[0].1))
    }
}

/// Fills the next row of one table, and returns its least total in each key. If it is inlined, the
/// compiler keeps that running least in memory, which makes a search half as slow again.
#[inline(never)]
fn advance_row<S: Simd>(
    simd: S,
    sweep: &mut Sweep<i16x16<S>, 1>,
    FrameCosts(costs): &FrameCosts,
    track: &[[u8; 4]],
) -> i16x16<S> {
    let [least] = simd.vectorize(
        #[inline(always)]
        || {
            sweep.advance(
                steps(SKIP_COST),
                0..track.len(),
                #[inline(always)]
                |column| {
                    let mut sum = i16x16::splat(simd, 0);
                    for group in 0..4 {
                        let pattern = usize::from(track[column][group] & 63);
                        sum += i16x16::load_array_ref(simd, &costs[group][pattern]);
                    }
                    [sum]
                },
            )
        },
    );
    least
}

/// The gain of a perfect match with each frame of `query` that has sound.
pub fn perfect_gain(query: &[Frame]) -> f32 {
    let audible = query.iter().take(MAX_QUERY_FRAMES).filter(|&&frame| frame != Frame::default());
    audible.count() as f32 * (1.0 - CHANCE_CORRELATION)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn transposed([low, middle, high]: Frame, key: usize) -> Frame {
        let bits = u64::from(u32::from_le_bytes([low, middle, high, 0])) << (2 * key);
        let [low, middle, high, ..] = (bits | bits >> 24).to_le_bytes();
        [low, middle, high]
    }

    #[test]
    fn a_cost_is_the_shortfall_of_the_correlation() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for key in (0..12).cycle().take(120) {
            let (query, track): (Frame, Frame) = (rng.random(), rng.random());
            let shifted = standardised(levels(transposed(query, key)).map(|level| LEVELS[level]));
            let products =
                shifted.iter().zip(levels(track)).map(|(value, level)| value * LEVELS[level]);
            let plain = COST_PER_CORRELATION * (CHANCE_CORRELATION - products.sum::<f32>() / 12.0);
            assert!((FrameCosts::new(query).of(track, key) - plain).abs() <= 2.01);
        }
    }

    #[test]
    fn a_slower_transposed_copy_is_found_at_every_level() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let mut frames = |count| -> Vec<Frame> { (0..count).map(|_| rng.random()).collect() };
        let (query, unrelated) = (frames(60), frames(150));
        let slower = (0..90).map(|at| transposed(query[at * 2 / 3], 5));
        let track: Vec<_> = frames(40).into_iter().chain(slower).chain(frames(30)).collect();
        let aligner = ChromaAligner::new(&query);
        let cost = |row: usize, column: usize| aligner.rows[row].of(track[column], 5);
        let plain =
            align(Band::full(60, 160), steps(SKIP_COST.into()), Begin::Corner, End::Anywhere, cost)
                .unwrap();
        for (name, level) in overhear_simd::levels() {
            let [copy, other, empty] = aligner
                .best_paths(level, &[&track, &unrelated, &[]], &Control::default())
                .unwrap()[..]
            else {
                panic!()
            };
            assert_eq!(
                (copy.key, copy.gain, copy.end),
                (5, -plain.total / COST_PER_CORRELATION, *plain.path.last().unwrap()),
                "{name}"
            );
            assert!(
                copy.gain > 0.8 * perfect_gain(&query) && other.gain < 5.0 && empty.gain == 0.0
            );
            assert!(matches!(aligner.start(&track, copy), (0, 40 | 41)));
        }
    }

    #[test]
    fn the_longest_and_strongest_match_fits_in_sixteen_bits() {
        let frames = [[0xff, 0x0f, 0]; MAX_QUERY_FRAMES + 50];
        let [path] = ChromaAligner::new(&frames)
            .best_paths(overhear_simd::level(), &[&frames], &Control::default())
            .unwrap()[..]
        else {
            panic!()
        };
        assert!(path.gain >= MAX_QUERY_FRAMES as f32 && path.end.0 == MAX_QUERY_FRAMES - 1);
    }
}
