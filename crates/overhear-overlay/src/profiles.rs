//! What a peer remembers of its neighbours' answers. It learns from the replies that it relays, so
//! nothing travels for this alone.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::{PeerId, QueryId};

/// How alike two summaries are, from 0 to 1.
pub type Likeness = fn(&[u8], &[u8]) -> f64;

/// The most queries in each list; a route's `memory` cannot ask for more.
const MAX_RECORDS: usize = u8::MAX as usize;
/// The most bytes of summaries that are kept.
const MAX_SUMMARY_BYTES: usize = 8 << 20;

/// The history behind [`Route::Results`](crate::Route) and [`Route::Interests`](crate::Route).
/// Store it to keep what was learnt over a restart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profiles {
    /// The queries that were sent on, newest first.
    recent: VecDeque<Record>,
    /// Those that had results, newest first, with their summaries.
    answered: VecDeque<(Record, serde_bytes::ByteBuf)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Record {
    id: QueryId,
    results: BTreeMap<PeerId, usize>,
}

impl Record {
    fn new(id: QueryId) -> Self {
        Self { id, results: BTreeMap::new() }
    }
}

impl Profiles {
    pub(crate) fn note_query(&mut self, id: QueryId) {
        self.recent.push_front(Record::new(id));
        self.recent.truncate(MAX_RECORDS);
    }

    pub(crate) fn credit(&mut self, id: QueryId, summary: &[u8], peer: PeerId, results: usize) {
        if results == 0 {
            return;
        }
        if !self.answered.iter().any(|(record, _)| record.id == id) {
            self.answered.push_front((Record::new(id), summary.to_vec().into()));
            let mut bytes = 0;
            self.answered.truncate(MAX_RECORDS);
            self.answered.retain(|(_, summary)| {
                bytes += summary.len();
                bytes <= MAX_SUMMARY_BYTES
            });
        }
        let records =
            self.recent.iter_mut().chain(self.answered.iter_mut().map(|pair| &mut pair.0));
        for record in records.filter(|record| record.id == id) {
            *record.results.entry(peer).or_default() += results;
        }
    }

    /// The results from `peer` over the last `memory` queries.
    pub(crate) fn results(&self, peer: PeerId, memory: usize) -> usize {
        self.recent.iter().take(memory).filter_map(|record| record.results.get(&peer)).sum()
    }

    /// For each peer, the weighted results of the last `memory` queries that it answered.
    pub(crate) fn relevance(
        &self,
        peers: &[PeerId],
        memory: usize,
        weight: impl Fn(&[u8]) -> f64,
    ) -> BTreeMap<PeerId, f64> {
        // Neighbours share queries, and a weight is costly.
        let mut weights = vec![None; self.answered.len()];
        let mut rank = |peer: &PeerId| -> f64 {
            let profile = self.answered.iter().zip(&mut weights).filter_map(|(pair, known)| {
                let results = *pair.0.results.get(peer)?;
                Some(*known.get_or_insert_with(|| weight(&pair.1)) * results as f64)
            });
            profile.take(memory).fold(0.0, |sum, term| sum + term)
        };
        peers.iter().map(|peer| (*peer, rank(peer))).collect()
    }
}
