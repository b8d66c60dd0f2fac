//! The queries, their true neighbours, and how an answer is scored.

use cpu_time::ThreadTime;
use overhear_lsh::{Error, Neighbour, Rows};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::K;

pub struct Trial<'a> {
    pub rows: Rows<'a>,
    pub queries: Vec<u32>,
    /// The distances of each query's nearest other rows.
    pub truth: Vec<Vec<f32>>,
    pub exact: Score,
}

#[derive(Clone, Copy)]
pub struct Score {
    pub milliseconds: f64,
    pub recall: f64,
}

/// What `work` returns, and its CPU time in milliseconds.
pub fn timed<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<(T, f64), Error> {
    let start = ThreadTime::now();
    Ok((work()?, start.elapsed().as_secs_f64() * 1e3))
}

impl<'a> Trial<'a> {
    pub fn new(rows: Rows<'a>, count: usize, seed: u64) -> Result<Self, Error> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let queries = rand::seq::index::sample(&mut random, rows.count(), count.min(rows.count()));
        let queries = queries.iter().map(|id| id as u32).collect();
        let exact = Score { milliseconds: 0.0, recall: 1.0 };
        let mut trial = Self { rows, queries, truth: Vec::new(), exact };
        (trial.truth, trial.exact.milliseconds) =
            trial.distances(|id| Ok(ids(rows.nearest(rows.row(id), K + 1, |_| true)?)))?;
        Ok(trial)
    }

    /// For each query, the true distances of the first `K` other rows that `search` gives, in its
    /// order; and the milliseconds of one search.
    pub fn distances(
        &self,
        search: impl Fn(u32) -> Result<Vec<u32>, Error>,
    ) -> Result<(Vec<Vec<f32>>, f64), Error> {
        let all = || self.queries.iter().map(|&query| search(query)).collect::<Result<Vec<_>, _>>();
        let (answers, milliseconds) = timed(all)?;
        let measure = |(answer, &query): (Vec<u32>, &u32)| {
            let distance =
                |id| Ok(self.rows.nearest_among(self.rows.row(query), 1, [id])?[0].distance);
            answer.into_iter().filter(|&id| id != query).take(K).map(distance).collect()
        };
        let distances = answers.into_iter().zip(&self.queries).map(measure);
        Ok((distances.collect::<Result<_, Error>>()?, milliseconds / self.queries.len() as f64))
    }

    /// Times a search for the `K + 1` nearest rows, of which one is the query itself.
    pub fn score(
        &self,
        search: impl Fn(&[f32]) -> Result<Vec<Neighbour>, Error>,
    ) -> Result<Score, Error> {
        let (distances, milliseconds) = self.distances(|id| Ok(ids(search(self.rows.row(id))?)))?;
        Ok(Score { milliseconds, recall: self.recall(&distances) })
    }

    /// The share of the true neighbours that were found. Rows at equal distances count alike.
    pub fn recall(&self, distances: &[Vec<f32>]) -> f64 {
        let hits = distances.iter().zip(&self.truth).map(|(found, truth)| {
            found.iter().filter(|&&distance| distance <= truth[K - 1]).count()
        });
        hits.sum::<usize>() as f64 / (K * self.truth.len()) as f64
    }
}

pub fn ids(neighbours: Vec<Neighbour>) -> Vec<u32> {
    neighbours.into_iter().map(|neighbour| neighbour.id).collect()
}

/// The paper's accuracy: the share of steps down the answers at which the distance does not fall.
pub fn order(distances: &[Vec<f32>]) -> f64 {
    let steps = || distances.iter().flat_map(|answer| answer.windows(2));
    steps().filter(|step| step[0] <= step[1]).count() as f64 / steps().count() as f64
}

#[cfg(test)]
mod tests {
    #[test]
    fn order_counts_the_steps_that_do_not_fall() {
        assert_eq!(super::order(&[vec![1.0, 2.0, 2.0, 1.5], vec![3.0, 4.0]]), 0.75);
    }
}
