//! Dynamic time warping of a hum against positions in tunes.
//!
//! The hum gives the rows of the table. The tune, resampled to the position's tempo, gives the
//! columns. Many positions are aligned at once, one in each vector lane.

use fearless_simd::{Level, dispatch, prelude::*};
use overhear_analysis::melody::{HumFrame, LONGEST_HUM_FRAMES, Line, UNITS_PER_SEMITONE};
use overhear_warp::{Band, Begin, Cost, End, Slopes, Sweep, align};

use super::parameters::{
    DRIFT_SHARE, GAP_COST, KEY_POINTS, MAX_DRIFT, MAX_FRAME_ERROR, Resolution, STEP_COST,
};
use super::tune::{Position, Tune};

// The total cost of a path cannot overflow 16 bits.
const _: () = assert!(
    LONGEST_HUM_FRAMES as i16 * (MAX_FRAME_ERROR + GAP_COST + STEP_COST) < i16::UNREACHABLE
);

/// A row of the hum or a column of a tune.
#[derive(Clone, Copy)]
struct ContourPoint<T> {
    pitch: T,
    /// How much this is a break between notes, from 0 to [`GAP_COST`].
    gap: T,
}

/// The cost of a cell, in pitch units. The weight is in sixteenths. It is a macro so that it serves
/// numbers and vectors alike.
macro_rules! cell_cost {
    ($sung:expr, $weight:expr, $written:expr) => {
        ((($written.pitch - $sung.pitch).abs().min(MAX_FRAME_ERROR) * $weight + 8) >> 4)
            + ($written.gap - $sung.gap).abs()
    };
}

/// A path may skip a row or a column, so the tempo can stray from half to double.
fn steps<T: From<i16>>() -> Slopes<T> {
    Slopes { skip_column: STEP_COST.into(), skip_row: STEP_COST.into(), pay_skipped_row: true }
}

/// A hum at one resolution, ready to be aligned with any number of positions.
pub struct HumAligner {
    /// The hum's contour. Each point has a weight, in sixteenths, for how far its pitch is trusted.
    rows: Vec<(ContourPoint<i16>, i16)>,
    frames_per_row: usize,
    reach_rows: usize,
}

impl HumAligner {
    pub fn new(hum: &[HumFrame], Resolution { frames_per_row, reach_rows }: Resolution) -> Self {
        let row = |frames: &[HumFrame]| {
            let heaviest = frames.iter().max_by_key(|frame| frame.weight).unwrap_or(&frames[0]);
            let gap = frames.iter().fold(0, |gap, frame| frame.gap.max(gap));
            let full = i16::from(HumFrame::FULL);
            let gap = (i16::from(gap) * GAP_COST + full / 2) / full;
            (ContourPoint { pitch: heaviest.pitch, gap }, i16::from(heaviest.weight) + 1)
        };
        Self { rows: hum.chunks(frames_per_row).map(row).collect(), frames_per_row, reach_rows }
    }

    /// The number of columns: the hum's length, and its reach on both sides.
    fn width(&self) -> usize {
        self.rows.len() + 2 * self.reach_rows
    }

    fn band(&self) -> Band {
        Band::new(self.rows.len(), self.width(), 0)
    }

    /// The tune's frame that lies under the middle of `column`.
    fn frame_under(&self, position: &Position, column: usize) -> f32 {
        position.start_frame
            + (column as f32 - self.reach_rows as f32 + 0.5)
                * self.frames_per_row as f32
                * position.tempo
    }

    /// The tune around a position, resampled to the hum's tempo.
    #[inline(always)]
    fn columns(
        &self,
        line: &Line<'_>,
        position: &Position,
    ) -> impl Iterator<Item = ContourPoint<i16>> {
        // Frames are counted in 16.16 fixed point, so that a column needs no float.
        let fixed_point = |frames: f32| (frames * 65_536.0) as i64;
        let first = fixed_point(self.frame_under(position, 0));
        let step = fixed_point(self.frames_per_row as f32 * position.tempo);
        (0..self.width() as i64).map(move |column| {
            let frame =
                |shift: i64| line.frame(((first + column * step + shift) >> 16).max(0) as usize);
            // A break between notes is one frame long. Two frames are read, so that none is skipped.
            let gap = frame(-step / 4).is_gap() | frame(step / 4).is_gap();
            ContourPoint { pitch: frame(0).pitch(), gap: i16::from(gap) * GAP_COST }
        })
    }

    /// Estimates the hum's key and drift at a position without warping, from each half of the hum.
    pub fn estimate_key(&self, line: &Line<'_>, position: &Position) -> KeyShift {
        let [early, late] = [0, KEY_POINTS].map(|first| {
            let mut differences: [i16; KEY_POINTS] = std::array::from_fn(|point| {
                let row = (2 * (first + point) + 1) * self.rows.len() / (4 * KEY_POINTS);
                let written =
                    line.frame(self.frame_under(position, row + self.reach_rows) as usize);
                written.pitch() - self.rows[row].0.pitch
            });
            // The mean of the middle third, so that wrong notes do not count.
            differences.sort_unstable();
            f32::from(differences[KEY_POINTS / 3..][..KEY_POINTS / 3].iter().sum::<i16>())
                / (KEY_POINTS / 3) as f32
        });
        // The halves' middles are half the hum apart, so the whole drift is twice their difference.
        let frames = (self.rows.len() * self.frames_per_row) as f32;
        let drift = (2.0 * (late - early) * DRIFT_SHARE).clamp(-MAX_DRIFT, MAX_DRIFT);
        KeyShift { first: (early + late - drift) / 2.0, drift_per_frame: drift / frames }
    }

    /// The cost of the best path at each position, in semitones a row. `key_shift(index, frame)` is
    /// added to that frame of the hum for the position with that index.
    pub fn mean_errors(
        &self,
        level: Level,
        tunes: &[Tune<'_>],
        positions: &[Position],
        key_shift: impl Fn(usize, usize) -> i16,
    ) -> Vec<f32> {
        dispatch!(level, simd => self.mean_errors_with(simd, tunes, positions, &key_shift))
    }

    #[inline(always)]
    fn mean_errors_with<S: Simd>(
        &self,
        simd: S,
        tunes: &[Tune<'_>],
        positions: &[Position],
        key_shift: &impl Fn(usize, usize) -> i16,
    ) -> Vec<f32> {
        let (band, zero) = (self.band(), S::i16s::splat(simd, 0));
        // Each lane holds one position: its columns, and the shift of key for each row.
        let mut columns = vec![ContourPoint { pitch: zero, gap: zero }; self.width()];
        let mut key_shifts = vec![zero; self.rows.len()];
        let mut sweep = Sweep::<S::i16s, 1>::new(simd);
        let mut costs = Vec::with_capacity(positions.len());
        for batch in positions.chunks(S::i16s::LEN) {
            for (lane, position) in batch.iter().enumerate() {
                for (lanes, column) in
                    columns.iter_mut().zip(self.columns(tunes[position.tune].line, position))
                {
                    lanes.pitch[lane] = column.pitch;
                    lanes.gap[lane] = column.gap;
                }
                for (row, key_shifts) in key_shifts.iter_mut().enumerate() {
                    key_shifts[lane] = key_shift(costs.len() + lane, row * self.frames_per_row);
                }
            }
            sweep.start(Begin::AnyColumn, self.width());
            let mut totals = zero;
            for (row, (&(sung, weight), &key_shifts)) in
                self.rows.iter().zip(&key_shifts).enumerate()
            {
                let sung = ContourPoint { pitch: key_shifts + sung.pitch, gap: zero + sung.gap };
                [totals] = sweep.advance(
                    steps(),
                    band.row(row),
                    #[inline(always)]
                    |column| [cell_cost!(sung, weight, columns[column])],
                );
            }
            costs.extend(
                totals.as_slice()[..batch.len()]
                    .iter()
                    .map(|&total| self.semitones_per_row(total.into())),
            );
        }
        costs
    }

    fn semitones_per_row(&self, total: f32) -> f32 {
        total / (self.rows.len() as f32 * f32::from(UNITS_PER_SEMITONE))
    }

    /// The best path at one position, and its cost as in [`HumAligner::mean_errors`].
    pub fn path(
        &self,
        line: &Line<'_>,
        position: &Position,
        key_shift: impl Fn(usize) -> i16,
    ) -> (Vec<PathStep>, f32) {
        let columns: Vec<_> = self.columns(line, position).collect();
        let mut rows = self.rows.clone();
        for (row, (sung, _)) in rows.iter_mut().enumerate() {
            sung.pitch += key_shift(row * self.frames_per_row);
        }
        let cost = |row: usize, column: usize| {
            f32::from(cell_cost!(rows[row].0, rows[row].1, columns[column]))
        };
        let best = align(self.band(), steps(), Begin::AnyColumn, End::AnyColumn, cost)
            .expect("the band holds its diagonal");
        let step = |&(row, column): &(usize, usize)| PathStep {
            hum_frame: (row as f32 + 0.5) * self.frames_per_row as f32,
            tune_frame: self.frame_under(position, column),
            error: columns[column].pitch - rows[row].0.pitch,
            weight: rows[row].1,
        };
        (best.path.iter().map(step).collect(), self.semitones_per_row(best.total))
    }
}

/// The pitch units that move a hum into a tune's key, for a singer who drifts evenly.
#[derive(Clone, Copy)]
pub struct KeyShift {
    first: f32,
    drift_per_frame: f32,
}

impl KeyShift {
    #[inline(always)]
    pub fn at(self, frame: usize) -> i16 {
        (self.first + self.drift_per_frame * frame as f32) as i16
    }
}

/// A cell on the path of an alignment.
pub struct PathStep {
    pub hum_frame: f32,
    pub tune_frame: f32,
    /// How many pitch units the tune is above the hum, after the shift of key.
    pub error: i16,
    pub weight: i16,
}

#[cfg(test)]
mod tests {
    use super::super::parameters::FINE;
    use super::super::test_melodies::{hum_of, random_melody};
    use super::super::tune::tunes;
    use super::*;

    #[test]
    fn lanes_give_the_cost_of_a_single_alignment_at_every_instruction_set() {
        let (melodies, hum) = ([random_melody(1), random_melody(2)], hum_of(1, 5.0, 1.0, 0.0));
        let tunes = tunes(&melodies);
        let position = |at: u8| Position {
            tune: usize::from(at % 2),
            start_frame: f32::from(at) * 30.0 - 5.0,
            tempo: 0.5 + f32::from(at) / 25.0,
        };
        let positions: Vec<Position> = (0..37).map(position).collect();
        let key = |at: usize, frame: usize| (at + frame / 9) as i16 - 20;
        for resolution in [FINE, Resolution { frames_per_row: 2, reach_rows: 5 }] {
            let aligner = HumAligner::new(hum.frames(), resolution);
            let single = |(at, position): (usize, &Position)| {
                aligner.path(tunes[position.tune].line, position, |frame| key(at, frame)).1
            };
            let singly: Vec<f32> = positions.iter().enumerate().map(single).collect();
            for (name, level) in overhear_simd::levels() {
                assert_eq!(aligner.mean_errors(level, &tunes, &positions, key), singly, "{name}");
            }
        }
    }
}
