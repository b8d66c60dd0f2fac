//! The ground truth of the experiment: its queries and their exact nearest neighbours. Each index
//! is scored against it.

use cpu_time::ThreadTime;
use overhear_control::Control;
use overhear_lsh::{Error, Neighbour, Rows};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::settings::K;

/// The queries, and what exact search finds for them.
pub struct GroundTruth<'a> {
    pub rows: Rows<'a>,
    /// The ids of the rows that serve as queries.
    pub queries: Vec<u32>,
    /// The distances of each query's nearest other rows.
    pub true_distances: Vec<Vec<f32>>,
    /// The cost of exact search.
    pub exact: Performance,
    control: &'a Control,
}

/// The mean CPU time of one query, and the share of the true neighbours that were found.
#[derive(Clone, Copy)]
pub struct Performance {
    pub milliseconds: f64,
    pub recall: f64,
}

/// Runs `work`, and returns its result with its CPU time in milliseconds.
pub fn timed<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<(T, f64), Error> {
    let start = ThreadTime::now();
    Ok((work()?, start.elapsed().as_secs_f64() * 1e3))
}

impl<'a> GroundTruth<'a> {
    pub fn new(
        rows: Rows<'a>,
        count: usize,
        seed: u64,
        control: &'a Control,
    ) -> Result<Self, Error> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let queries = rand::seq::index::sample(&mut random, rows.count(), count.min(rows.count()));
        let queries = queries.iter().map(|id| id as u32).collect();
        let exact = Performance { milliseconds: 0.0, recall: 1.0 };
        let mut truth = Self { rows, queries, true_distances: Vec::new(), exact, control };
        (truth.true_distances, truth.exact.milliseconds) =
            truth.distances(|id| Ok(ids(rows.nearest(rows.row(id), K + 1, |_| true)?)))?;
        Ok(truth)
    }

    /// Runs `search` for every query. Returns the true distances of the first `K` other rows of
    /// each answer, in the answer's order, and the mean milliseconds of one search.
    pub fn distances(
        &self,
        search: impl Fn(u32) -> Result<Vec<u32>, Error>,
    ) -> Result<(Vec<Vec<f32>>, f64), Error> {
        let checked_search = |&query: &u32| {
            self.control.check()?;
            search(query)
        };
        let all = || self.queries.iter().map(checked_search).collect::<Result<Vec<_>, _>>();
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
    ) -> Result<Performance, Error> {
        let (distances, milliseconds) = self.distances(|id| Ok(ids(search(self.rows.row(id))?)))?;
        Ok(Performance { milliseconds, recall: self.recall(&distances) })
    }

    /// The share of the true neighbours that were found. Rows at equal distances count alike.
    pub fn recall(&self, distances: &[Vec<f32>]) -> f64 {
        let hits = distances.iter().zip(&self.true_distances).map(|(found, true_distances)| {
            found.iter().filter(|&&distance| distance <= true_distances[K - 1]).count()
        });
        hits.sum::<usize>() as f64 / (K * self.true_distances.len()) as f64
    }
}

pub fn ids(neighbours: Vec<Neighbour>) -> Vec<u32> {
    neighbours.into_iter().map(|neighbour| neighbour.id).collect()
}

/// The paper's "accuracy": the share of consecutive results whose true distances are in order.
pub fn share_in_order(distances: &[Vec<f32>]) -> f64 {
    let pairs = || distances.iter().flat_map(|answer| answer.windows(2));
    pairs().filter(|pair| pair[0] <= pair[1]).count() as f64 / pairs().count() as f64
}

#[cfg(test)]
mod tests {
    #[test]
    fn order_counts_the_steps_that_do_not_fall() {
        assert_eq!(super::share_in_order(&[vec![1.0, 2.0, 2.0, 1.5], vec![3.0, 4.0]]), 0.75);
    }
}
