//! Finds the least effort at which an index reaches its target recall, by using some of its own
//! rows as queries. The default recall is thus the same on any data.

use bytemuck::{cast_slice, cast_slice_mut};
use overhear_control::Control;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{
    byte_rows,
    layout::{Header, View},
    parameters::{
        CALIBRATION_K as K, CALIBRATION_QUERIES, CANDIDATE_RECALL_LOSS, EFFORT_EXPONENT,
        MAX_BYTE_ERROR, MAX_UNROUNDED_DIMENSIONS, MIN_BYTE_RECALL, TARGET_RECALL,
    },
    quantise::Query,
    search::Budget,
};
use crate::{Error, Neighbour, Rows, matrix::centred, nearest::Nearest};

/// The true neighbours that are kept for each query. The extra ones stand in for those that
/// rounding loses.
const KEPT_NEIGHBOURS: usize = 3 * K;
/// The queries whose true neighbours are found together, and the values of the rows that they all
/// read while those are in the cache.
const QUERIES_PER_TASK: usize = 32;
const CACHED_VALUES: usize = 32_768;

/// The number of candidates to measure for `k` neighbours, scaled from the one that was calibrated.
pub fn default_effort(header: &Header, k: usize) -> usize {
    if header.lists == 0 {
        return header.rows as usize;
    }
    let growth = (k.max(K) as f32 / K as f32).powf(EFFORT_EXPONENT);
    ((header.candidates as f32 * growth) as usize).max(k.saturating_mul(2))
}

/// Splits an effort between the two stages, in about the proportion that the build measured.
pub fn budget(header: &Header, effort: usize) -> Budget {
    let growth = effort as f32 / header.candidates.max(1) as f32;
    let estimates = (header.estimates as f32 * growth) as usize;
    Budget { candidates: effort, estimates: estimates.max(effort).min(header.rows as usize) }
}

/// Sample queries, with their true neighbours.
pub struct Calibration<'a> {
    rows: Rows<'a>,
    queries: Vec<(u32, Vec<Neighbour>)>,
    /// The recall of an exhaustive search of the rounded rows.
    byte_recall: f32,
    control: &'a Control,
}

impl<'a> Calibration<'a> {
    pub fn new(
        rows: Rows<'a>,
        mean: &[f32],
        random: &mut ChaCha8Rng,
        control: &'a Control,
    ) -> Result<Self, Error> {
        let ids = index::sample(random, rows.count(), CALIBRATION_QUERIES.min(rows.count()));
        let ids: Vec<u32> = ids.iter().map(|id| id as u32).collect();
        let groups: Result<Vec<_>, _> = ids
            .par_chunks(QUERIES_PER_TASK)
            .map(|ids| true_neighbours(rows, ids, control))
            .collect();
        let queries = ids.into_iter().zip(groups?.concat()).collect();
        let mut calibration = Self { rows, queries, byte_recall: 0.0, control };
        calibration.byte_recall =
            calibration.recall(|id, near| calibration.rank_as_bytes(id, near, mean))?;
        Ok(calibration)
    }

    /// Whether rounded rows give nearly the same answers, and save enough to be worth it.
    pub fn should_round_rows(&self) -> bool {
        self.rows.dimensions() > MAX_UNROUNDED_DIMENSIONS && self.byte_recall >= MIN_BYTE_RECALL
    }

    /// Ranks a query's true neighbours by their rounded rows, and drops those that rounding moves
    /// too far.
    fn rank_as_bytes(
        &self,
        id: u32,
        near: &[Neighbour],
        mean: &[f32],
    ) -> Result<Vec<Neighbour>, Error> {
        let level = overhear_simd::level();
        let size = byte_rows::size(mean.len());
        let query = Query::new(level, &centred(self.rows.row(id), mean));
        let mut stored = vec![0f32; size / 4];
        let mut nearest = Nearest::new(K);
        for exact in near {
            byte_rows::write(centred(self.rows.row(exact.id), mean), cast_slice_mut(&mut stored));
            let squared = byte_rows::measure(level, &query, cast_slice(&stored), &[0])[0];
            // The tolerance has a floor, because a copy of the query is at distance zero.
            let scale = exact.distance.max(near[K - 1].distance / 4.0);
            if (squared - exact.distance.powi(2)).abs() <= MAX_BYTE_ERROR * scale.powi(2) {
                nearest.offer(exact.id, squared);
            }
        }
        Ok(nearest.into_sorted())
    }

    /// Finds the fewest candidates that are enough, and then the fewest estimates.
    pub fn least_budget(&self, index: &View) -> Result<Budget, Error> {
        let count = self.rows.count();
        let recall = |candidates, estimates| {
            let budget = Budget { candidates, estimates };
            self.recall(|id, _| index.search(self.rows.row(id), K, budget, &|other| other != id))
        };
        let ceiling = if self.should_round_rows() { self.byte_recall } else { 1.0 };
        let candidates = smallest_sufficient(2 * K, count, |n| {
            Ok(recall(n, count)? >= ceiling - CANDIDATE_RECALL_LOSS)
        })?;
        let estimates =
            smallest_sufficient(
                candidates,
                count,
                |n| Ok(recall(candidates, n)? >= TARGET_RECALL),
            )?;
        Ok(Budget { candidates, estimates })
    }

    /// The share of answers that are no farther than the `K`th true neighbour.
    fn recall(
        &self,
        search: impl Fn(u32, &[Neighbour]) -> Result<Vec<Neighbour>, Error> + Sync,
    ) -> Result<f32, Error> {
        let hits = |(id, near): &(u32, Vec<Neighbour>)| {
            self.control.check()?;
            let found = search(*id, near)?.into_iter().map(|neighbour| neighbour.id);
            let found = self.rows.nearest_among(self.rows.row(*id), K, found)?;
            Ok(found.iter().filter(|found| found.distance <= near[K - 1].distance).count())
        };
        let hits: usize = self.queries.par_iter().map(hits).sum::<Result<_, Error>>()?;
        Ok(hits as f32 / (self.queries.len() * K) as f32)
    }
}

/// The nearest other rows to each of `ids`, by exact search.
fn true_neighbours(
    rows: Rows,
    ids: &[u32],
    control: &Control,
) -> Result<Vec<Vec<Neighbour>>, Error> {
    let mut nearest: Vec<_> = ids.iter().map(|_| Nearest::new(KEPT_NEIGHBOURS)).collect();
    let count = rows.count() as u32;
    let stretch = (CACHED_VALUES / rows.dimensions()).max(1);
    for start in (0..count).step_by(stretch) {
        control.check()?;
        for (&id, nearest) in ids.iter().zip(&mut nearest) {
            let others = (start..count).take(stretch).filter(|&other| other != id);
            rows.measure(rows.row(id), others, nearest)?;
        }
    }
    Ok(nearest.into_iter().map(Nearest::into_sorted).collect())
}

/// Finds, to within a twelfth, the least number from `first` to `most` that is `enough`. It doubles
/// and then bisects. Returns `most` if none is enough.
fn smallest_sufficient(
    first: usize,
    most: usize,
    enough: impl Fn(usize) -> Result<bool, Error>,
) -> Result<usize, Error> {
    let mut low = first;
    let mut high = first.min(most);
    while high < most && !enough(high)? {
        (low, high) = (high, most.min(2 * high));
    }
    while high > low + low / 12 + 1 {
        let middle = low.midpoint(high);
        if enough(middle)? {
            high = middle;
        } else {
            low = middle;
        }
    }
    Ok(high)
}
