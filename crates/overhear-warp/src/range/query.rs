//! A range query: the series to look for, and how near a window must be to match.

use serde::{Deserialize, Serialize};

use super::parameters::{MAX_LEN, MAX_REACH};
use crate::Error;

/// What counts as a match. A query and each of its summaries carry the same criteria.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Criteria {
    pub len: usize,
    pub reach: usize,
    pub range: f64,
}

impl Criteria {
    pub fn checked(self) -> Result<Self, Error> {
        if !(0.0..=255.0).contains(&self.range) {
            return Err(Error::Setting {
                name: "range",
                value: self.range,
                allowed: "from 0 to 255".into(),
            });
        }
        Error::check_range("reach", self.reach, 0..=MAX_REACH)?;
        Error::check_range("number of samples in the query", self.len, 1..=MAX_LEN)?;
        Ok(self)
    }

    /// The RMS difference that a sum of squared differences stands for.
    pub fn distance(&self, total: u64) -> f64 {
        (total as f64 / self.len as f64).sqrt()
    }

    /// The greatest sum of squared differences whose distance is within range.
    pub fn budget(&self) -> u64 {
        let near = (self.range * self.range * self.len as f64) as u64;
        let totals = near.saturating_sub(1)..=near + 1;
        totals.rev().find(|&total| self.distance(total) <= self.range).unwrap_or(0)
    }
}

/// A range query. Whatever is deserialised is checked as [`Query::new`] checks it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked", into = "Unchecked")]
pub struct Query {
    pub(super) samples: Vec<u8>,
    pub(super) criteria: Criteria,
}

#[derive(Serialize, Deserialize)]
struct Unchecked {
    #[serde(with = "serde_bytes")]
    samples: Vec<u8>,
    range: f64,
    reach: usize,
}

impl TryFrom<Unchecked> for Query {
    type Error = Error;

    fn try_from(query: Unchecked) -> Result<Self, Error> {
        Self::new(query.samples, query.range, query.reach)
    }
}

impl From<Query> for Unchecked {
    fn from(Query { samples, criteria }: Query) -> Self {
        Self { samples, range: criteria.range, reach: criteria.reach }
    }
}

impl Query {
    /// Looks for windows whose DTW distance at `reach`, divided by the root of the query's length,
    /// is at most `range`. The range is thus an RMS difference a sample.
    pub fn new(samples: Vec<u8>, range: f64, reach: usize) -> Result<Self, Error> {
        Ok(Self { criteria: Criteria { len: samples.len(), reach, range }.checked()?, samples })
    }

    /// The series to look for.
    pub fn samples(&self) -> &[u8] {
        &self.samples
    }

    /// The greatest distance of a match.
    pub fn range(&self) -> f64 {
        self.criteria.range
    }

    /// How far apart two matched samples may be.
    pub fn reach(&self) -> usize {
        self.criteria.reach
    }
}
