//! The shortlist, by linear scaling: the hum is stretched evenly to each of many tempi, and compared
//! with every position in every tune's sketch. All costs are bytes, so a vector holds many positions.

use fearless_simd::{Level, dispatch, prelude::*};
use overhear_analysis::melody::{HumFrame, SKETCH_FRAMES, sketch_value};
use overhear_control::{Control, Stopped};
use rayon::prelude::*;

use super::parameters::{
    KEY_PULLS, LOCAL_BEST_RADIUS, MAX_POINT_ERROR, MAX_TEMPO, MIN_TEMPO, POINTS,
    POSITIONS_PER_BEGINNING, SHORTLIST_TEMPO_PENALTY, TEMPI,
};
use super::tune::{Position, Tune};

/// A block has this many vectors of positions, which share the work of loading each point.
const VECTORS: usize = 4;
/// The sketch values that a block can read: an offset of up to 255, from each of up to 64 lanes.
const BLOCK_SPAN: usize = 256 + 64 * VECTORS;
/// One thread gets at least this many tunes.
const MIN_TUNES_PER_TASK: usize = 2048;

/// The hum at one tempo.
struct ScaledHum {
    tempo: f32,
    /// Added to the cost at every position.
    penalty: u8,
    /// Each is an offset from the position, and the hum's pitch there as a sketch value.
    points: [(u8, u8); POINTS],
}

impl ScaledHum {
    fn new(hum: &[HumFrame], tempo: f32) -> Self {
        let hum_frames_per_value = SKETCH_FRAMES as f32 / tempo;
        let point = |number: usize| {
            // The first few points decide the key. In bit-reversed order, starting near the middle,
            // they are spread over the whole hum.
            let slot = ((number.reverse_bits() >> (usize::BITS - POINTS.ilog2())) + 18) % POINTS;
            let middle = (slot as f32 + 0.5) / POINTS as f32 * hum.len() as f32;
            let offset = (middle / hum_frames_per_value).floor();
            let frame = |offset: f32| (offset * hum_frames_per_value).round() as usize;
            let from = frame(offset).min(hum.len() - 1);
            let to = frame(offset + 1.0).clamp(from + 1, hum.len());
            (offset as u8, sketch_value(hum[from..to].iter().map(|frame| frame.pitch)))
        };
        let penalty = (SHORTLIST_TEMPO_PENALTY * tempo.ln().powi(2)).round() as u8;
        Self { tempo, penalty, points: std::array::from_fn(point) }
    }
}

fn at_every_tempo(hum: &[HumFrame]) -> [ScaledHum; TEMPI] {
    let tempo = |step| MIN_TEMPO * (MAX_TEMPO / MIN_TEMPO).powf(step as f32 / (TEMPI - 1) as f32);
    std::array::from_fn(|step| ScaledHum::new(hum, tempo(step)))
}

/// Ordered by cost and then by position, so the shortlist does not depend on the number of threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CostedPosition {
    cost: u8,
    tune: u32,
    /// An index into the tune's sketch.
    at: u32,
    tempo_index: u8,
}

/// Keeps the `count` best, and returns the cost that a later one has to beat.
fn keep_best(positions: &mut Vec<CostedPosition>, count: usize) -> u8 {
    if positions.len() <= count {
        return u8::MAX;
    }
    let first_dropped = positions.select_nth_unstable(count).1.cost;
    positions.truncate(count);
    first_dropped
}

/// The `count` positions where the hum most likely begins, and the best tunes' beginnings. They are
/// in the order of `tunes`.
pub fn shortlist(
    hum: &[HumFrame],
    tunes: &[Tune<'_>],
    count: usize,
    control: &Control,
) -> Result<Vec<Position>, Stopped> {
    let scaled = at_every_tempo(hum);
    // At the slowest tempo, the hum must end within the tune.
    let min_values = (hum.len() as f32 * MIN_TEMPO) as usize / SKETCH_FRAMES;
    let per_task = MIN_TUNES_PER_TASK.max(tunes.len().div_ceil(rayon::current_num_threads()));
    let scan = |(task, tunes): (usize, &[Tune<'_>])| {
        let (mut best, mut beginnings) = (Vec::new(), Vec::new());
        let mut costs = TuneCosts::default();
        let mut cost_to_beat = u8::MAX;
        for (number, tune) in (task * per_task..).zip(tunes) {
            control.check()?;
            let positions = tune.line.sketch().len().saturating_sub(min_values).max(1);
            costs.fill(overhear_simd::level(), &scaled, tune.line.sketch(), positions);
            let costed = |at: usize| CostedPosition {
                cost: costs.least[at],
                tune: number as u32,
                at: at as u32,
                tempo_index: costs.tempo_index[at],
            };
            beginnings.push(costed(0));
            for (first, run) in (1..).step_by(16).zip(costs.least[1..].chunks(16)) {
                // Few positions are good enough, and the minimum of 16 bytes is quick to find.
                if run.iter().fold(u8::MAX, |least, &cost| least.min(cost)) < cost_to_beat {
                    let is_good =
                        |&at: &usize| costs.least[at] < cost_to_beat && costs.is_local_best(at);
                    best.extend((first..first + run.len()).filter(is_good).map(costed));
                }
            }
            if best.len() > 2 * count {
                cost_to_beat = keep_best(&mut best, count);
            }
        }
        Ok((best, beginnings))
    };
    let (best, beginnings): (Vec<_>, Vec<_>) =
        tunes.par_chunks(per_task).enumerate().map(scan).collect::<Result<_, Stopped>>()?;
    let (mut best, mut beginnings) = (best.concat(), beginnings.concat());
    keep_best(&mut best, count);
    keep_best(&mut beginnings, count / POSITIONS_PER_BEGINNING);
    best.append(&mut beginnings);
    best.sort_unstable_by_key(|costed| (costed.tune, costed.at));
    let position = |costed: &CostedPosition| Position {
        tune: costed.tune as usize,
        start_frame: (costed.at as usize * SKETCH_FRAMES) as f32,
        tempo: scaled[usize::from(costed.tempo_index)].tempo,
    };
    Ok(best.iter().map(position).collect())
}

/// For each position in one tune, the least cost at any tempo, and which tempo that is.
#[derive(Default)]
struct TuneCosts {
    least: Vec<u8>,
    tempo_index: Vec<u8>,
    /// The sketch, lengthened so that the last block can read past its end.
    padded: Vec<u8>,
}

impl TuneCosts {
    fn fill(&mut self, level: Level, scaled: &[ScaledHum], sketch: &[u8], positions: usize) {
        self.padded.clear();
        self.padded.extend(sketch);
        self.padded.resize(positions + BLOCK_SPAN, sketch.last().copied().unwrap_or_default());
        self.least.clear();
        self.tempo_index.clear();
        dispatch!(level, simd => self.fill_with(simd, scaled, positions));
        self.least.truncate(positions);
    }

    /// Neighbouring positions lie across the lanes, so each point is one unaligned load.
    #[inline(always)]
    fn fill_with<S: Simd>(&mut self, simd: S, scaled: &[ScaledHum], positions: usize) {
        let block = VECTORS * S::u8s::LEN;
        for window in self.padded.array_windows().step_by(block).take(positions.div_ceil(block)) {
            let mut least = [S::u8s::splat(simd, u8::MAX); VECTORS];
            let mut best_tempo = least;
            for (number, hum) in scaled.iter().enumerate() {
                let (number, costs) =
                    (S::u8s::splat(simd, number as u8), block_costs(simd, hum, window));
                for v in 0..VECTORS {
                    best_tempo[v] = costs[v].simd_lt(least[v]).select(number, best_tempo[v]);
                    least[v] = least[v].min(costs[v]);
                }
            }
            for v in 0..VECTORS {
                self.least.extend_from_slice(least[v].as_slice());
                self.tempo_index.extend_from_slice(best_tempo[v].as_slice());
            }
        }
    }

    /// Of equal costs, the earliest counts as the best.
    fn is_local_best(&self, at: usize) -> bool {
        let (before, after) = self.least.split_at(at);
        before.iter().rev().take(LOCAL_BEST_RADIUS).all(|&other| other > after[0])
            && after.iter().take(1 + LOCAL_BEST_RADIUS).all(|&other| other >= after[0])
    }
}

/// How far the hum is above the sketch at each position, at one of its points.
#[inline(always)]
fn differences<S: Simd>(simd: S, window: &[u8; BLOCK_SPAN], point: (u8, u8)) -> [S::i8s; VECTORS] {
    let (offset, expected) = (usize::from(point.0), S::u8s::splat(simd, point.1));
    let mut differences = [S::i8s::splat(simd, 0); VECTORS];
    for (v, difference) in differences.iter_mut().enumerate() {
        let values = &window[offset + v * S::u8s::LEN..][..S::u8s::LEN];
        *difference = (expected - S::u8s::from_slice(simd, values)).bitcast();
    }
    differences
}

/// For each position of a block, the sum of the capped errors in its own key, divided by eight.
#[inline(always)]
fn block_costs<S: Simd>(simd: S, hum: &ScaledHum, window: &[u8; BLOCK_SPAN]) -> [S::u8s; VECTORS] {
    let mut keys = differences(simd, window, hum.points[0]);
    for (&point, pull) in hum.points[1..].iter().zip(KEY_PULLS) {
        let differences = differences(simd, window, point);
        for v in 0..VECTORS {
            keys[v] += (differences[v] - keys[v]).min(pull).max(-pull);
        }
    }
    let mut costs = [S::u8s::splat(simd, hum.penalty); VECTORS];
    for eight in hum.points.as_chunks::<8>().0 {
        let mut sums = [S::u8s::splat(simd, 0); VECTORS];
        for &point in eight {
            let differences = differences(simd, window, point);
            for v in 0..VECTORS {
                let error: S::u8s = (differences[v] - keys[v]).abs().bitcast();
                sums[v] += error.min(MAX_POINT_ERROR);
            }
        }
        for v in 0..VECTORS {
            costs[v] += sums[v] >> 3;
        }
    }
    costs
}

#[cfg(test)]
mod tests {
    use super::super::test_melodies::{hum_of, random_melody};
    use super::*;

    fn plain_cost(hum: &ScaledHum, sketch: &[u8], at: usize) -> u8 {
        let differences = hum.points.map(|(offset, expected)| {
            expected.wrapping_sub(sketch[(at + usize::from(offset)).min(sketch.len() - 1)]) as i8
        });
        let pulls = differences[1..].iter().zip(KEY_PULLS);
        let key = pulls.fold(differences[0], |key, (difference, pull)| {
            key.wrapping_add(difference.wrapping_sub(key).clamp(-pull, pull))
        });
        let errors = differences.map(|it| it.wrapping_sub(key).unsigned_abs().min(MAX_POINT_ERROR));
        hum.penalty + errors.chunks(8).map(|eight| eight.iter().sum::<u8>() / 8).sum::<u8>()
    }

    #[test]
    fn the_scan_equals_a_plain_version_at_every_instruction_set() {
        let (melody, scaled) =
            (random_melody(3), at_every_tempo(hum_of(3, 7.0, 1.1, 14.0).frames()));
        let sketch = melody.lines[0].sketch();
        for (name, level) in overhear_simd::levels() {
            let mut costs = TuneCosts::default();
            costs.fill(level, &scaled, sketch, sketch.len());
            for at in 0..sketch.len() {
                let plain = scaled.iter().map(|hum| plain_cost(hum, sketch, at)).zip(0..).min();
                assert_eq!(Some((costs.least[at], costs.tempo_index[at])), plain, "{name}");
            }
        }
    }
}
