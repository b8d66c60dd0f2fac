//! The shortlist: every place in every line, against the hum played evenly at each of many tempi.

use fearless_simd::{Level, dispatch, prelude::*};
use overhear_analysis::melody::{HumFrame, SKETCH_FRAMES, SKETCH_STEPS_PER_SEMITONE, sketch_value};
use rayon::prelude::*;

use super::{OTHERS_PER_BEGINNING, Place, Tune};

/// The hum is compared with a sketch at this many points.
const POINTS: usize = 32;
/// No point counts as further off than this, so wrong notes do not drown right ones. Eight such
/// errors fit in a byte.
const ERROR_CAP: u8 = 3 * SKETCH_STEPS_PER_SEMITONE as u8;
/// The key starts at the first point's, and each further point may pull it by this much. That
/// comes close to their median without sorting.
const KEY_PULLS: [i8; 7] = [30, 18, 12, 9, 7, 6, 5];
/// The tempi are spaced evenly in their logarithm.
const TEMPI: usize = 17;
const SLOWEST: f32 = 0.48;
const FASTEST: f32 = 2.08;
/// A place is kept only if it beats those this many sketch values either side.
const NEIGHBOURS: usize = 2;
/// A probe's cost is raised by this times the squared logarithm of its tempo.
const TEMPO_HANDICAP: f32 = 40.0;
/// So many vectors of places share the work of fetching each point.
const VECTORS: usize = 4;
/// What a block of places can see: any offset that fits a byte, from any lane of 64 to a vector.
const WINDOW: usize = 256 + 64 * VECTORS;
/// One thread's share is at least this many lines.
const LINES_PER_TASK: usize = 2048;

/// The hum at one tempo.
struct Probe {
    tempo: f32,
    /// Added to the cost, as unusual tempi are mostly chance.
    handicap: u8,
    /// Offsets from the place, and the sketch values expected there in the hum's own key.
    points: [(u8, u8); POINTS],
}

impl Probe {
    fn new(hum: &[HumFrame], tempo: f32) -> Self {
        let hum_frames_per_value = SKETCH_FRAMES as f32 / tempo;
        let point = |number: usize| {
            // In bit-reversed order from the middle, so that the key's points span the hum.
            let slot = ((number.reverse_bits() >> (usize::BITS - POINTS.ilog2())) + 18) % POINTS;
            let middle = (slot as f32 + 0.5) / POINTS as f32 * hum.len() as f32;
            let offset = (middle / hum_frames_per_value).floor();
            let frame = |offset: f32| (offset * hum_frames_per_value).round() as usize;
            let from = frame(offset).min(hum.len() - 1);
            let to = frame(offset + 1.0).clamp(from + 1, hum.len());
            (offset as u8, sketch_value(hum[from..to].iter().map(|frame| frame.pitch)))
        };
        let handicap = (TEMPO_HANDICAP * tempo.ln().powi(2)).round() as u8;
        Self { tempo, handicap, points: std::array::from_fn(point) }
    }
}

fn probes(hum: &[HumFrame]) -> [Probe; TEMPI] {
    let tempo = |step| SLOWEST * (FASTEST / SLOWEST).powf(step as f32 / (TEMPI - 1) as f32);
    std::array::from_fn(|step| Probe::new(hum, tempo(step)))
}

/// Ordered by cost and then by place, so the shortlist does not depend on how work is shared out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hit {
    cost: u8,
    tune: u32,
    at: u32,
    probe: u8,
}

/// Leaves the `count` best hits, and returns the cost that a later hit has to beat.
fn keep_best(hits: &mut Vec<Hit>, count: usize) -> u8 {
    if hits.len() <= count {
        return u8::MAX;
    }
    let first_dropped = hits.select_nth_unstable(count).1.cost;
    hits.truncate(count);
    first_dropped
}

/// The `count` places that are likeliest to be where the hum begins, in the order of `tunes`.
pub(super) fn shortlist(hum: &[HumFrame], tunes: &[Tune<'_>], count: usize) -> Vec<Place> {
    let probes = probes(hum);
    // A hum may run past the end of a line, but not by much.
    let least_span = (hum.len() as f32 * SLOWEST) as usize / SKETCH_FRAMES;
    let share = LINES_PER_TASK.max(tunes.len().div_ceil(rayon::current_num_threads()));
    let scan = |(task, tunes): (usize, &[Tune<'_>])| {
        let (mut hits, mut beginnings) = (Vec::new(), Vec::new());
        let (mut costs, mut to_beat) = (Costs::default(), u8::MAX);
        for (number, tune) in (task * share..).zip(tunes) {
            let places = tune.line.sketch().len().saturating_sub(least_span).max(1);
            costs.fill(overhear_simd::level(), &probes, tune.line.sketch(), places);
            let hit = |at: usize| Hit {
                cost: costs.least[at],
                tune: number as u32,
                at: at as u32,
                probe: costs.probe[at],
            };
            beginnings.push(hit(0));
            for (first, run) in (1..).step_by(16).zip(costs.least[1..].chunks(16)) {
                // Few places are good enough, and this test of a whole run is one instruction.
                if run.iter().fold(u8::MAX, |least, &cost| least.min(cost)) < to_beat {
                    let good = |&at: &usize| costs.least[at] < to_beat && costs.is_local_best(at);
                    hits.extend((first..first + run.len()).filter(good).map(hit));
                }
            }
            if hits.len() > 2 * count {
                to_beat = keep_best(&mut hits, count);
            }
        }
        (hits, beginnings)
    };
    let (hits, beginnings): (Vec<_>, Vec<_>) =
        tunes.par_chunks(share).enumerate().map(scan).unzip();
    let (mut hits, mut beginnings) = (hits.concat(), beginnings.concat());
    keep_best(&mut hits, count);
    keep_best(&mut beginnings, count / OTHERS_PER_BEGINNING);
    hits.append(&mut beginnings);
    hits.sort_unstable_by_key(|hit| (hit.tune, hit.at));
    let place = |hit: &Hit| Place {
        tune: hit.tune as usize,
        start: (hit.at as usize * SKETCH_FRAMES) as f32,
        tempo: probes[usize::from(hit.probe)].tempo,
    };
    hits.iter().map(place).collect()
}

/// For each place in one line, the least cost of any probe, and which probe that is.
#[derive(Default)]
struct Costs {
    least: Vec<u8>,
    probe: Vec<u8>,
    padded: Vec<u8>,
}

impl Costs {
    fn fill(&mut self, level: Level, probes: &[Probe], sketch: &[u8], places: usize) {
        self.padded.clear();
        self.padded.extend(sketch);
        self.padded.resize(places + WINDOW, sketch.last().copied().unwrap_or_default());
        self.least.clear();
        self.probe.clear();
        dispatch!(level, simd => self.fill_with(simd, probes, places));
        self.least.truncate(places);
    }

    /// Neighbouring places lie across the lanes, so each point is one unaligned load.
    #[inline(always)]
    fn fill_with<S: Simd>(&mut self, simd: S, probes: &[Probe], places: usize) {
        let block = VECTORS * S::u8s::LEN;
        for window in self.padded.array_windows().step_by(block).take(places.div_ceil(block)) {
            let mut least = [S::u8s::splat(simd, u8::MAX); VECTORS];
            let mut best = least;
            for (number, probe) in probes.iter().enumerate() {
                let (number, costs) =
                    (S::u8s::splat(simd, number as u8), probe_costs(simd, probe, window));
                for v in 0..VECTORS {
                    best[v] = costs[v].simd_lt(least[v]).select(number, best[v]);
                    least[v] = least[v].min(costs[v]);
                }
            }
            for v in 0..VECTORS {
                self.least.extend_from_slice(least[v].as_slice());
                self.probe.extend_from_slice(best[v].as_slice());
            }
        }
    }

    fn is_local_best(&self, at: usize) -> bool {
        let (before, after) = self.least.split_at(at);
        before.iter().rev().take(NEIGHBOURS).all(|&other| other > after[0])
            && after.iter().take(1 + NEIGHBOURS).all(|&other| other >= after[0])
    }
}

/// How far the hum is above the sketch at each place, going by one point.
#[inline(always)]
fn differences<S: Simd>(simd: S, window: &[u8; WINDOW], point: (u8, u8)) -> [S::i8s; VECTORS] {
    let (offset, expected) = (usize::from(point.0), S::u8s::splat(simd, point.1));
    let mut differences = [S::i8s::splat(simd, 0); VECTORS];
    for (v, difference) in differences.iter_mut().enumerate() {
        let values = &window[offset + v * S::u8s::LEN..][..S::u8s::LEN];
        *difference = (expected - S::u8s::from_slice(simd, values)).bitcast();
    }
    differences
}

#[inline(always)]
fn probe_costs<S: Simd>(simd: S, probe: &Probe, window: &[u8; WINDOW]) -> [S::u8s; VECTORS] {
    let mut keys = differences(simd, window, probe.points[0]);
    for (&point, pull) in probe.points[1..].iter().zip(KEY_PULLS) {
        let differences = differences(simd, window, point);
        for v in 0..VECTORS {
            keys[v] += (differences[v] - keys[v]).min(pull).max(-pull);
        }
    }
    let mut costs = [S::u8s::splat(simd, probe.handicap); VECTORS];
    for eight in probe.points.as_chunks::<8>().0 {
        let mut sums = [S::u8s::splat(simd, 0); VECTORS];
        for &point in eight {
            let differences = differences(simd, window, point);
            for v in 0..VECTORS {
                let error: S::u8s = (differences[v] - keys[v]).abs().bitcast();
                sums[v] += error.min(ERROR_CAP);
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
    use super::super::tests::{hum_of, random_melody};
    use super::*;

    fn plain_cost(probe: &Probe, sketch: &[u8], at: usize) -> u8 {
        let differences = probe.points.map(|(offset, expected)| {
            expected.wrapping_sub(sketch[(at + usize::from(offset)).min(sketch.len() - 1)]) as i8
        });
        let pulls = differences[1..].iter().zip(KEY_PULLS);
        let key = pulls.fold(differences[0], |key, (difference, pull)| {
            key.wrapping_add(difference.wrapping_sub(key).clamp(-pull, pull))
        });
        let errors = differences.map(|it| it.wrapping_sub(key).unsigned_abs().min(ERROR_CAP));
        probe.handicap + errors.chunks(8).map(|eight| eight.iter().sum::<u8>() / 8).sum::<u8>()
    }

    #[test]
    fn the_scan_equals_a_plain_version_at_every_instruction_set() {
        let (melody, probes) = (random_melody(3), probes(hum_of(3, 7.0, 1.1, 14.0).frames()));
        let sketch = melody.lines[0].sketch();
        for (name, level) in overhear_simd::levels() {
            let mut costs = Costs::default();
            costs.fill(level, &probes, sketch, sketch.len());
            for at in 0..sketch.len() {
                let plain = probes.iter().map(|probe| plain_cost(probe, sketch, at)).zip(0..).min();
                assert_eq!(Some((costs.least[at], costs.probe[at])), plain, "{name}");
            }
        }
    }
}
