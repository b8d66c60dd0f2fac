//! What is counted of queries.

use serde::Serialize;

/// Counts for one query. A copy is one song at one peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    /// The size of all messages: summaries, their repeats, pulls and replies.
    pub bytes: u64,
    /// Their number.
    pub messages: u64,
    /// The peers that searched all they have.
    pub peers_searched: u64,
    /// The matching copies that the asker learnt of.
    pub matches: u64,
    /// Those, and the ones that it missed at other peers that stayed up.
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
pub struct Asked {
    /// The song that it is cut from, as peers name it.
    pub query: String,
    /// The second at which it is cut.
    pub start: f64,
    /// The number of the peer that asked.
    pub asker: usize,
    /// What it cost and found.
    #[serde(flatten)]
    pub tally: Tally,
}

/// The totals, means and shares of several queries' [`Tally`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the tally describes them")]
pub struct Summary {
    pub queries: usize,
    pub bytes_per_query: f64,
    pub messages_per_query: f64,
    pub peers_per_query: f64,
    pub matches: u64,
    /// Matches over true matches, or 1 if there was nothing to find.
    pub recall: f64,
    /// The same, of different songs.
    pub song_recall: f64,
    pub false_alarms: u64,
}

impl Summary {
    /// Of all these queries.
    pub fn of(asked: &[Asked]) -> Self {
        let sum = |count: fn(&Tally) -> u64| asked.iter().map(|one| count(&one.tally)).sum::<u64>();
        let mean = |count| sum(count) as f64 / asked.len() as f64;
        let share =
            |part, all| if sum(all) == 0 { 1.0 } else { sum(part) as f64 / sum(all) as f64 };
        Self {
            queries: asked.len(),
            bytes_per_query: mean(|tally| tally.bytes),
            messages_per_query: mean(|tally| tally.messages),
            peers_per_query: mean(|tally| tally.peers_searched),
            matches: sum(|tally| tally.matches),
            recall: share(|tally| tally.matches, |tally| tally.true_matches),
            song_recall: share(|tally| tally.songs, |tally| tally.true_songs),
            false_alarms: sum(|tally| tally.false_alarms),
        }
    }
}
