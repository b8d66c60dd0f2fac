//! The results of a simulation: the traffic, recall and false alarms of each query, and of all
//! together.

use serde::Serialize;

/// What one query cost and found. A "copy" is one song at one peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct QueryCounts {
    /// The size of all messages: summaries, their repeats, pulls and replies.
    pub bytes: u64,
    /// The number of those messages.
    pub messages: u64,
    /// The peers that searched all their songs.
    pub peers_searched: u64,
    /// The matching copies that the asker learnt of.
    pub matches: u64,
    /// All the matching copies at other peers that stayed up, whether they were found or not.
    pub true_matches: u64,
    /// The different songs among the matches.
    pub songs: u64,
    /// The different songs among the true matches.
    pub true_songs: u64,
    /// The copies that were compared with the whole query and did not match.
    pub false_alarms: u64,
}

/// One query's result.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QueryResult {
    /// The song that it is cut from, as peers name it.
    pub query: String,
    /// The second at which it is cut.
    pub start: f64,
    /// The number of the peer that asked.
    pub asker: usize,
    /// What it cost and found.
    #[serde(flatten)]
    pub counts: QueryCounts,
}

/// The totals, means and shares of several queries' [`QueryCounts`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs, reason = "`QueryCounts` describes them")]
pub struct SimulationSummary {
    pub queries: usize,
    pub bytes_per_query: f64,
    pub messages_per_query: f64,
    pub peers_per_query: f64,
    pub matches: u64,
    /// Matches over true matches, or 1 if there was nothing to find.
    pub recall: f64,
    /// The recall of different songs, where one copy of a song is enough.
    pub song_recall: f64,
    pub false_alarms: u64,
}

impl SimulationSummary {
    /// Sums up the results of some queries.
    pub fn of(results: &[QueryResult]) -> Self {
        let sum = |count: fn(&QueryCounts) -> u64| {
            results.iter().map(|one| count(&one.counts)).sum::<u64>()
        };
        let mean = |count| sum(count) as f64 / results.len() as f64;
        let share =
            |part, all| if sum(all) == 0 { 1.0 } else { sum(part) as f64 / sum(all) as f64 };
        Self {
            queries: results.len(),
            bytes_per_query: mean(|counts| counts.bytes),
            messages_per_query: mean(|counts| counts.messages),
            peers_per_query: mean(|counts| counts.peers_searched),
            matches: sum(|counts| counts.matches),
            recall: share(|counts| counts.matches, |counts| counts.true_matches),
            song_recall: share(|counts| counts.songs, |counts| counts.true_songs),
            false_alarms: sum(|counts| counts.false_alarms),
        }
    }
}
