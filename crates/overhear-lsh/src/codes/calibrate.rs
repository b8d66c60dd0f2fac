//! Measures how much work these rows need, by searching for some of them among the others.

use bytemuck::{cast_slice, cast_slice_mut};
use rand::seq::index;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{
    byte_rows,
    layout::{Header, View},
    quantise::Query,
    search::Budget,
};
use crate::{Error, Neighbour, Rows, matrix::centred, nearest::Nearest};

const QUERIES: usize = 256;
const K: usize = 10;
/// A little over 95%, since a sample of queries measures it only to about half a percent.
const RECALL: f32 = 0.96;
/// The recall that too few candidates may lose. Too few estimates lose the rest.
const CANDIDATE_LOSS: f32 = 0.012;
/// The least recall for which rows are kept at a byte a value.
const BYTE_RECALL: f32 = 0.985;
/// A rounded row counts as lost if its squared distance is off by this share.
const BYTE_ERROR: f32 = 0.01;

pub fn default_effort(header: &Header, k: usize) -> usize {
    if header.lists == 0 {
        return header.rows as usize;
    }
    let growth = (k.max(K) as f32 / K as f32).powf(0.8);
    ((header.candidates as f32 * growth) as usize).max(k.saturating_mul(2))
}

/// Splits an effort between the two stages, in about the proportion that the build measured.
pub fn budget(header: &Header, effort: usize) -> Budget {
    let growth = effort as f32 / header.candidates.max(1) as f32;
    let estimates = (header.estimates as f32 * growth) as usize;
    Budget { candidates: effort, estimates: estimates.max(effort).min(header.rows as usize) }
}

/// Sample queries, with their true neighbours.
pub struct Trial<'a> {
    rows: Rows<'a>,
    queries: Vec<(u32, Vec<Neighbour>)>,
    byte_recall: f32,
}

impl<'a> Trial<'a> {
    pub fn new(rows: Rows<'a>, mean: &[f32], random: &mut ChaCha8Rng) -> Result<Self, Error> {
        let ids = index::sample(random, rows.count(), QUERIES.min(rows.count()));
        let ids: Vec<u32> = ids.iter().map(|id| id as u32).collect();
        let groups: Result<Vec<_>, _> = ids.par_chunks(32).map(|ids| truth(rows, ids)).collect();
        let queries = ids.into_iter().zip(groups?.concat()).collect();
        let mut trial = Self { rows, queries, byte_recall: 0.0 };
        trial.byte_recall = trial.recall(|id, near| trial.rank_as_bytes(id, near, mean))?;
        Ok(trial)
    }

    /// Whether rounded rows give nearly the same answers, and save enough to be worth it.
    pub fn bytes_are_enough(&self) -> bool {
        self.rows.dimensions() > 32 && self.byte_recall >= BYTE_RECALL
    }

    fn rank_as_bytes(
        &self,
        id: u32,
        near: &[Neighbour],
        mean: &[f32],
    ) -> Result<Vec<Neighbour>, Error> {
        let (level, size) = (overhear_simd::level(), byte_rows::size(mean.len()));
        let query = Query::new(level, &centred(self.rows.row(id), mean));
        let (mut stored, mut nearest) = (vec![0f32; size / 4], Nearest::new(K));
        for right in near {
            byte_rows::write(centred(self.rows.row(right.id), mean), cast_slice_mut(&mut stored));
            let squared = byte_rows::measure(level, &query, cast_slice(&stored), &[0])[0];
            // A copy of the query is at distance zero, which no share could cover.
            let scale = right.distance.max(near[K - 1].distance / 4.0);
            if (squared - right.distance.powi(2)).abs() <= BYTE_ERROR * scale.powi(2) {
                nearest.offer(right.id, squared);
            }
        }
        Ok(nearest.into_sorted())
    }

    pub fn least_budget(&self, index: &View) -> Result<Budget, Error> {
        let count = self.rows.count();
        let recall = |candidates, estimates| {
            let budget = Budget { candidates, estimates };
            self.recall(|id, _| index.search(self.rows.row(id), K, budget, &|other| other != id))
        };
        let ceiling = if self.bytes_are_enough() { self.byte_recall } else { 1.0 };
        let candidates =
            least(2 * K, count, |n| Ok(recall(n, count)? >= ceiling - CANDIDATE_LOSS))?;
        let estimates = least(candidates, count, |n| Ok(recall(candidates, n)? >= RECALL))?;
        Ok(Budget { candidates, estimates })
    }

    /// The share of answers that are no farther than the `K`th true neighbour.
    fn recall(
        &self,
        search: impl Fn(u32, &[Neighbour]) -> Result<Vec<Neighbour>, Error> + Sync,
    ) -> Result<f32, Error> {
        let hits = |(id, near): &(u32, Vec<Neighbour>)| {
            let found = search(*id, near)?.into_iter().map(|neighbour| neighbour.id);
            let found = self.rows.nearest_among(self.rows.row(*id), K, found)?;
            Ok(found.iter().filter(|found| found.distance <= near[K - 1].distance).count())
        };
        let hits: usize = self.queries.par_iter().map(hits).sum::<Result<_, Error>>()?;
        Ok(hits as f32 / (self.queries.len() * K) as f32)
    }
}

/// The nearest other rows to each of `ids`. Each stretch of rows serves them all while it is cached.
fn truth(rows: Rows, ids: &[u32]) -> Result<Vec<Vec<Neighbour>>, Error> {
    let mut nearest: Vec<_> = ids.iter().map(|_| Nearest::new(3 * K)).collect();
    let (count, stretch) = (rows.count() as u32, (32_768 / rows.dimensions()).max(1));
    for start in (0..count).step_by(stretch) {
        for (&id, nearest) in ids.iter().zip(&mut nearest) {
            let others = (start..count).take(stretch).filter(|&other| other != id);
            rows.measure(rows.row(id), others, nearest)?;
        }
    }
    Ok(nearest.into_iter().map(Nearest::into_sorted).collect())
}

/// About the least number from `first` to `most` that is `enough`, or else `most`.
fn least(
    first: usize,
    most: usize,
    enough: impl Fn(usize) -> Result<bool, Error>,
) -> Result<usize, Error> {
    let (mut low, mut high) = (first, first.min(most));
    while high < most && !enough(high)? {
        (low, high) = (high, most.min(2 * high));
    }
    while high > low + low / 12 + 1 {
        let middle = low.midpoint(high);
        *(if enough(middle)? { &mut high } else { &mut low }) = middle;
    }
    Ok(high)
}
