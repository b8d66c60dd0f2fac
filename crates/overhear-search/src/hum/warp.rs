//! Time warping of a hum against places in tunes.

use fearless_simd::{Level, dispatch, prelude::*};
use overhear_analysis::melody::{HumFrame, LONGEST_HUM_FRAMES, Line, UNITS_PER_SEMITONE};
use overhear_warp::{Band, Begin, Cost, End, Slopes, Sweep, align};

use super::{Place, Tune};

/// No frame counts as further off than this, so a wrong note costs little more than a bad one.
pub(super) const ERROR_CAP: i16 = 5 * UNITS_PER_SEMITONE / 2;
/// What it costs to set a break against the middle of a note.
const GAP_COST: i16 = 6;
/// What it costs to gain or lose a row on the even tempo.
const STEP_COST: i16 = 8;
/// This share of a difference in key between the hum's halves is taken as drift, up to a limit.
const DRIFT_BELIEVED: f32 = 0.7;
const LARGEST_DRIFT: f32 = 2.0 * UNITS_PER_SEMITONE as f32;

// No total can overflow.
const _: () =
    assert!(LONGEST_HUM_FRAMES as i16 * (ERROR_CAP + GAP_COST + STEP_COST) < i16::UNREACHABLE);

/// A row of the hum or a column of a tune.
#[derive(Clone, Copy)]
struct Moment<T> {
    pitch: T,
    /// From 0 to [`GAP_COST`].
    gap: T,
}

/// The cost of a cell, for numbers and vectors alike. Weights are sixteenths.
macro_rules! cell_cost {
    ($sung:expr, $weight:expr, $written:expr) => {
        ((($written.pitch - $sung.pitch).abs().min(ERROR_CAP) * $weight + 8) >> 4)
            + ($written.gap - $sung.gap).abs()
    };
}

fn steps<T: From<i16>>() -> Slopes<T> {
    Slopes { skip_column: STEP_COST.into(), skip_row: STEP_COST.into(), pay_skipped_row: true }
}

/// A hum at some resolution, with the freedom that it has to depart from an even tempo.
pub(super) struct Warper {
    rows: Vec<(Moment<i16>, i16)>,
    /// The hum's frames to a row.
    stride: usize,
    /// How many rows the hum may be early or late.
    reach: usize,
}

impl Warper {
    pub fn new(hum: &[HumFrame], stride: usize, reach: usize) -> Self {
        let row = |frames: &[HumFrame]| {
            let surest = frames.iter().max_by_key(|frame| frame.weight).unwrap_or(&frames[0]);
            let gap = frames.iter().fold(0, |gap, frame| frame.gap.max(gap));
            let full = i16::from(HumFrame::FULL);
            let gap = (i16::from(gap) * GAP_COST + full / 2) / full;
            (Moment { pitch: surest.pitch, gap }, i16::from(surest.weight) + 1)
        };
        Self { rows: hum.chunks(stride).map(row).collect(), stride, reach }
    }

    fn width(&self) -> usize {
        self.rows.len() + 2 * self.reach
    }

    fn band(&self) -> Band {
        Band::new(self.rows.len(), self.width(), 0)
    }

    /// The line's frame that lies under the middle of `column`.
    fn frame_under(&self, place: &Place, column: usize) -> f32 {
        place.start + (column as f32 - self.reach as f32 + 0.5) * self.stride as f32 * place.tempo
    }

    /// The line around a place, resampled to the hum's tempo.
    #[inline(always)]
    fn columns(&self, line: &Line<'_>, place: &Place) -> impl Iterator<Item = Moment<i16>> {
        let fixed_point = |frames: f32| (frames * 65_536.0) as i64;
        let first = fixed_point(self.frame_under(place, 0));
        let step = fixed_point(self.stride as f32 * place.tempo);
        (0..self.width() as i64).map(move |column| {
            let frame =
                |shift: i64| line.frame(((first + column * step + shift) >> 16).max(0) as usize);
            // A break between notes is one frame long, and should not fall between two columns.
            let gap = frame(-step / 4).is_gap() | frame(step / 4).is_gap();
            Moment { pitch: frame(0).pitch(), gap: i16::from(gap) * GAP_COST }
        })
    }

    /// The key that suits a place if the tempo is even.
    pub fn even_key(&self, line: &Line<'_>, place: &Place) -> Key {
        const POINTS: usize = 12;
        let [early, late] = [0, POINTS].map(|first| {
            let mut differences: [i16; POINTS] = std::array::from_fn(|point| {
                let row = (2 * (first + point) + 1) * self.rows.len() / (4 * POINTS);
                let written = line.frame(self.frame_under(place, row + self.reach) as usize);
                written.pitch() - self.rows[row].0.pitch
            });
            // The mean of the middle third.
            differences.sort_unstable();
            f32::from(differences[POINTS / 3..][..POINTS / 3].iter().sum::<i16>())
                / (POINTS / 3) as f32
        });
        // The halves' middles are half the hum apart.
        let frames = (self.rows.len() * self.stride) as f32;
        let drift = (2.0 * (late - early) * DRIFT_BELIEVED).clamp(-LARGEST_DRIFT, LARGEST_DRIFT);
        Key { first: (early + late - drift) / 2.0, drift_per_frame: drift / frames }
    }

    /// The cost of the best path at each place, in semitones a row. `key(place, frame)` is added to
    /// the pitch of that frame of the hum.
    pub fn costs(
        &self,
        level: Level,
        tunes: &[Tune<'_>],
        places: &[Place],
        key: impl Fn(usize, usize) -> i16,
    ) -> Vec<f32> {
        dispatch!(level, simd => self.costs_with(simd, tunes, places, &key))
    }

    #[inline(always)]
    fn costs_with<S: Simd>(
        &self,
        simd: S,
        tunes: &[Tune<'_>],
        places: &[Place],
        key: &impl Fn(usize, usize) -> i16,
    ) -> Vec<f32> {
        let (band, zero) = (self.band(), S::i16s::splat(simd, 0));
        let mut columns = vec![Moment { pitch: zero, gap: zero }; self.width()];
        let mut keys = vec![zero; self.rows.len()];
        let mut sweep = Sweep::<S::i16s, 1>::new(simd);
        let mut costs = Vec::with_capacity(places.len());
        for batch in places.chunks(S::i16s::LEN) {
            for (lane, place) in batch.iter().enumerate() {
                for (all, one) in
                    columns.iter_mut().zip(self.columns(tunes[place.tune].line, place))
                {
                    (all.pitch[lane], all.gap[lane]) = (one.pitch, one.gap);
                }
                for (row, keys) in keys.iter_mut().enumerate() {
                    keys[lane] = key(costs.len() + lane, row * self.stride);
                }
            }
            sweep.start(Begin::AnyColumn, self.width());
            let mut totals = zero;
            for (row, (&(sung, weight), &keys)) in self.rows.iter().zip(&keys).enumerate() {
                let sung = Moment { pitch: keys + sung.pitch, gap: zero + sung.gap };
                [totals] = sweep.advance(
                    steps(),
                    band.row(row),
                    #[inline(always)]
                    |column| [cell_cost!(sung, weight, columns[column])],
                );
            }
            costs.extend(
                totals.as_slice()[..batch.len()].iter().map(|&total| self.mean(total.into())),
            );
        }
        costs
    }

    fn mean(&self, total: f32) -> f32 {
        total / (self.rows.len() as f32 * f32::from(UNITS_PER_SEMITONE))
    }

    /// The best path at one place, and its cost as in [`Warper::costs`].
    pub fn path(
        &self,
        line: &Line<'_>,
        place: &Place,
        key: impl Fn(usize) -> i16,
    ) -> (Vec<Step>, f32) {
        let columns: Vec<_> = self.columns(line, place).collect();
        let mut rows = self.rows.clone();
        for (row, (sung, _)) in rows.iter_mut().enumerate() {
            sung.pitch += key(row * self.stride);
        }
        let cost = |row: usize, column: usize| {
            f32::from(cell_cost!(rows[row].0, rows[row].1, columns[column]))
        };
        let best = align(self.band(), steps(), Begin::AnyColumn, End::AnyColumn, cost)
            .expect("the band holds its diagonal");
        let step = |&(row, column): &(usize, usize)| Step {
            hum_frame: (row as f32 + 0.5) * self.stride as f32,
            line_frame: self.frame_under(place, column),
            error: columns[column].pitch - rows[row].0.pitch,
            weight: rows[row].1,
        };
        (best.path.iter().map(step).collect(), self.mean(best.total))
    }
}

/// What must be added to the hum's pitch, for a singer who drifts evenly.
#[derive(Clone, Copy)]
pub(super) struct Key {
    first: f32,
    drift_per_frame: f32,
}

impl Key {
    #[inline(always)]
    pub fn at(self, frame: usize) -> i16 {
        (self.first + self.drift_per_frame * frame as f32) as i16
    }
}

/// A cell of a path.
pub(super) struct Step {
    pub hum_frame: f32,
    pub line_frame: f32,
    /// How far the line is above the hum, once the key is added.
    pub error: i16,
    pub weight: i16,
}
