//! Local alignment of chroma in all twelve keys at once, one key in each vector lane.
//!
//! A frame is four groups of three pitch classes, with 64 patterns of level to a group. For each
//! frame of the query, the cost of every pattern in every key is worked out once, so a cell of the
//! table takes four look-ups and no multiplication.

use std::array;

use fearless_simd::{Level, dispatch, i16x16, prelude::*};
use overhear_analysis::chroma::{Frame, LEVELS, levels, standardised};
use overhear_warp::{Band, Begin, End, Local, Slopes, Sweep, align};

/// The most frames in a query. At [`UNIT`], no total over this many leaves 16 bits.
pub const MAX_FRAMES: usize = 768;
/// The cost of a difference of 1 in correlation.
const UNIT: f32 = 40.0;
/// A pair of frames gains what their correlation has over this.
const CHANCE: f32 = 0.4;
/// The cost of a step at half or double tempo: a correlation of 0.15.
const SKIP: i16 = 6;

/// For each group and pattern, the cost with the track 0 to 11 semitones above the query.
#[repr(align(32))]
struct Costs([[[i16; 16]; 64]; 4]);

/// The best local alignment with one track.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// The sum over the aligned frames of their correlation above chance, less the penalties.
    pub gain: f32,
    /// How many semitones, from 0 to 11, the track is above the query.
    pub key: usize,
    /// The last aligned frames of the query and of the track.
    pub end: (usize, usize),
}

/// A query, ready to be aligned with any number of tracks.
pub struct Aligner {
    rows: Vec<Costs>,
}

fn steps<T: Copy>(skip: T) -> Local<Slopes<T>> {
    Local(Slopes { skip_column: skip, skip_row: skip, pay_skipped_row: false })
}

fn patterns([low, middle, high]: Frame) -> [u8; 4] {
    let bits = u32::from_le_bytes([low, middle, high, 0]);
    array::from_fn(|group| (bits >> (6 * group) & 63) as u8)
}

impl Costs {
    fn new(frame: Frame) -> Self {
        let query = standardised(levels(frame).map(|level| LEVELS[level]));
        let mut costs = [[[0; 16]; 64]; 4];
        for (group, costs) in costs.iter_mut().enumerate() {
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
                    // Truncation rounds correctly only above zero.
                    *cost = (UNIT * (CHANCE / 4.0 - product / 12.0) + 128.5) as i16 - 128;
                }
            }
        }
        Self(costs)
    }

    fn of(&self, frame: Frame, key: usize) -> f32 {
        let groups = self.0.iter().zip(patterns(frame));
        groups.map(|(costs, pattern)| f32::from(costs[usize::from(pattern)][key])).sum()
    }
}

impl Aligner {
    /// Takes the first [`MAX_FRAMES`] of `query`.
    pub fn new(query: &[Frame]) -> Self {
        Self { rows: query.iter().take(MAX_FRAMES).map(|&frame| Costs::new(frame)).collect() }
    }

    /// The fit of each track. A handful at a time share each row's costs while those are in the cache.
    pub fn fits(&self, level: Level, tracks: &[&[Frame]]) -> Vec<Fit> {
        dispatch!(level, simd => self.fits_with(simd, tracks))
    }

    #[inline(always)]
    fn fits_with<S: Simd>(&self, simd: S, tracks: &[&[Frame]]) -> Vec<Fit> {
        let mut tables = Vec::with_capacity(tracks.len());
        for track in tracks {
            let mut sweep = Sweep::<i16x16<S>, 1>::new(simd);
            sweep.start(Begin::Corner, track.len());
            tables.push((sweep, track.iter().copied().map(patterns).collect::<Vec<_>>(), 0));
        }
        let mut fits = vec![Fit::default(); tracks.len()];
        for (row, Costs(costs)) in self.rows.iter().enumerate() {
            for ((sweep, track, best), fit) in tables.iter_mut().zip(&mut fits) {
                let track = &track[..];
                let [least] = sweep.advance(
                    steps(SKIP),
                    0..track.len(),
                    #[inline(always)]
                    |column| {
                        let mut sum = i16x16::splat(simd, 0);
                        for group in 0..4 {
                            sum += i16x16::load_array_ref(
                                simd,
                                &costs[group][usize::from(track[column][group] & 63)],
                            );
                        }
                        [sum]
                    },
                );
                if least.simd_lt(*best).any_true() {
                    *best = least.reduce_min();
                    let key = least.simd_eq(*best).to_bitmask().trailing_zeros() as usize;
                    *fit = Fit {
                        gain: -f32::from(*best) / UNIT,
                        key,
                        end: (row, sweep.best_in_lane(key).1),
                    };
                }
            }
        }
        fits
    }

    /// The first aligned frames of the query and of the track.
    pub fn start(&self, track: &[Frame], fit: Fit) -> (usize, usize) {
        let (rows, end) = (fit.end.0 + 1, fit.end.1 + 1);
        let first = end.saturating_sub(2 * rows);
        let cost = |row: usize, column: usize| self.rows[row].of(track[first + column], fit.key);
        let found = align(
            Band::full(rows, end - first),
            steps(SKIP.into()),
            Begin::Corner,
            End::Corner,
            cost,
        );
        found.map_or(fit.end, |found| (found.path[0].0, first + found.path[0].1))
    }
}

/// The gain of a perfect match with each frame of `query` that has sound.
pub fn perfect_gain(query: &[Frame]) -> f32 {
    let sounding = query.iter().take(MAX_FRAMES).filter(|&&frame| frame != Frame::default());
    sounding.count() as f32 * (1.0 - CHANCE)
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
            let plain = UNIT * (CHANCE - products.sum::<f32>() / 12.0);
            assert!((Costs::new(query).of(track, key) - plain).abs() <= 2.01);
        }
    }

    #[test]
    fn a_slower_transposed_copy_is_found_at_every_level() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let mut frames = |count| -> Vec<Frame> { (0..count).map(|_| rng.random()).collect() };
        let (query, unrelated) = (frames(60), frames(150));
        let slower = (0..90).map(|at| transposed(query[at * 2 / 3], 5));
        let track: Vec<_> = frames(40).into_iter().chain(slower).chain(frames(30)).collect();
        let aligner = Aligner::new(&query);
        let cost = |row: usize, column: usize| aligner.rows[row].of(track[column], 5);
        let plain =
            align(Band::full(60, 160), steps(SKIP.into()), Begin::Corner, End::Anywhere, cost)
                .unwrap();
        for (name, level) in overhear_simd::levels() {
            let [copy, other, empty] = aligner.fits(level, &[&track, &unrelated, &[]])[..] else {
                panic!()
            };
            assert_eq!(
                (copy.key, copy.gain, copy.end),
                (5, -plain.total / UNIT, *plain.path.last().unwrap()),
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
        let frames = [[0xff, 0x0f, 0]; MAX_FRAMES + 50];
        let [fit] = Aligner::new(&frames).fits(overhear_simd::level(), &[&frames])[..] else {
            panic!()
        };
        assert!(fit.gain >= MAX_FRAMES as f32 && fit.end.0 == MAX_FRAMES - 1);
    }
}
