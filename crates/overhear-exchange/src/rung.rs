//! The payloads of a search, and of its answers.

use overhear_library::search::phrase::{Bound, PhraseQuery, Summary};
use overhear_library::{Details, Query};
use overhear_overlay::{Malformed, Search};
use serde::{Deserialize, Serialize};

use crate::encoding::{decode, encode};
use crate::file_id::FileId;

/// The most matches that a peer gives for one query.
pub const MAX_MATCHES: usize = 1000;
/// The size limit of the second query for a faint clip.
const MAX_CLIP_QUERY_BYTES: usize = 16_000;
/// That of any other query except a phrase. The largest is that of `versions`, at under 3 kB.
const MAX_SMALL_QUERY_BYTES: usize = 4096;

/// One step of a search's ladder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rung {
    /// A lower bound for a phrase. It can rule places out, but it cannot confirm a match.
    Screen {
        /// The bound.
        summary: Summary,
        /// Whether a match must begin where a phrase of the track does.
        at_phrases: bool,
        /// Whether to decode the tracks that pass their stored outlines, and screen their samples.
        decode: bool,
    },
    /// The query itself, which ends every ladder.
    Query {
        /// The query.
        query: Query,
        /// How many matches the asker wants.
        limit: u64,
    },
    /// Asks who offers this file for download.
    File(FileId),
}

impl Rung {
    /// Reads a payload that may come from anyone.
    pub fn parse(payload: &[u8]) -> Result<Self, Malformed> {
        match decode(payload)? {
            rung @ (Self::Screen { .. } | Self::Query { query: Query::Phrase(_), .. }) => Ok(rung),
            rung @ Self::Query { query: Query::Find(_), .. }
                if payload.len() <= MAX_CLIP_QUERY_BYTES =>
            {
                Ok(rung)
            }
            rung if payload.len() <= MAX_SMALL_QUERY_BYTES => Ok(rung),
            _ => Err(Malformed),
        }
    }
}

/// One match within a track. A peer's answer for a track is a list of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occurrence {
    /// From 0 to 1.
    pub score: f64,
    /// Where and how it matches.
    pub details: Details,
}

impl Occurrence {
    /// Reads a list that may come from anyone.
    pub(crate) fn parse_list(bytes: &[u8]) -> Result<Vec<Self>, Malformed> {
        let list: Vec<Self> = decode(bytes)?;
        // A peer that cuts its list short gives one match more than the limit.
        let is_valid = list.len() <= MAX_MATCHES + 1
            && list.iter().all(|it| (0.0..=1.0).contains(&it.score) && it.details.is_finite());
        is_valid.then_some(list).ok_or(Malformed)
    }
}

/// The search of all other peers for `limit` matches of `query`.
pub fn search_for(query: &Query, limit: usize) -> Search {
    let (mut rungs, one_puller) = match query {
        // With the outline bound, only one of a file's holders verifies it. With the paper's bounds
        // each of them does, as in the paper.
        Query::Phrase(phrase) => (screens(phrase), phrase.bound == Bound::Outline),
        _ => (Vec::new(), true),
    };
    rungs.push(Rung::Query { query: query.for_peers(), limit: limit as u64 });
    Search { one_puller, ..Search::new(rungs.iter().map(encode).collect()) }
}

/// A rung for each summary of the phrase, coarsest first.
fn screens(PhraseQuery { range_query, bound, at_phrases }: &PhraseQuery) -> Vec<Rung> {
    let summaries = range_query.ladder(*bound);
    let count = summaries.len();
    // Decoding is costly, so a peer does it only if it would otherwise have to fetch the query.
    let screen = |(summary, number)| Rung::Screen {
        summary,
        at_phrases: *at_phrases,
        decode: number == count,
    };
    summaries.into_iter().zip(1..).map(screen).collect()
}
