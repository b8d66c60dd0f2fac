//! What peers add to an answer. The library does not know how they are reached.

use std::fmt;
use std::ops::Deref;

use overhear_search::jobs::PlayedTrack;
use overhear_search::{Match, Query};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Library, Result};

/// A way to put queries to the peers.
pub trait Peers: Send + Sync {
    /// The best of the peers' matches and the local ones. It blocks.
    fn ask(&self, library: &Library, search: &PeerSearch) -> Result<Merged>;
}

/// One query to the peers. A faint clip may need a second.
#[derive(Clone, Debug)]
pub struct PeerSearch {
    /// What is asked.
    pub query: Query,
    /// This library's own matches.
    pub local: Vec<Match>,
    /// How many matches are wanted.
    pub limit: usize,
    /// How far the first query got, if this is the second.
    pub earlier: Option<Reach>,
}

impl PeerSearch {
    /// The first query.
    pub fn new(query: Query, local: Vec<Match>, limit: usize) -> Self {
        Self { query, local, limit, earlier: None }
    }

    /// Its answers as users see them, with the cost of both queries.
    pub fn shown(&self, Merged { mut matches, peers }: Merged) -> Merged {
        matches.retain(|found| !found.is_guess() || self.query.lists_guesses());
        Merged { matches, peers: peers.after(self.earlier.clone()) }
    }

    /// The second query, if this one's [`shown`](Self::shown) answers call for it.
    pub fn second(&self, shown: &Merged) -> Option<Self> {
        let is_needed = shown.matches.is_empty() && shown.peers.replied > 0;
        let query = is_needed.then(|| self.query.second_for_peers())??;
        Some(Self { query, earlier: Some(shown.peers.clone()), ..self.clone() })
    }

    pub(crate) fn run(&self, library: &Library, peers: &dyn Peers) -> Result<Merged> {
        let shown = self.shown(peers.ask(library, self)?);
        self.second(&shown).map_or(Ok(shown), |second| second.run(library, peers))
    }
}

/// A match, and the peers that hold it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct HeldMatch {
    /// A peer's track has no id, and a path from its shared folder.
    #[serde(flatten)]
    pub matched: Match,
    /// For a play in a live stream, or in a recording whose start is given: when it began, in UTC.
    pub time: Option<String>,
    /// Its first holder, unless this peer has it.
    pub peer: Option<String>,
    /// What to download it by, if a holder allows that.
    pub get: Option<String>,
    /// The other peers that have the same recording.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holders: Vec<Holder>,
}

impl From<Match> for HeldMatch {
    fn from(matched: Match) -> Self {
        Self { matched, time: None, peer: None, get: None, holders: Vec::new() }
    }
}

impl Deref for HeldMatch {
    type Target = Match;

    fn deref(&self) -> &Match {
        &self.matched
    }
}

impl PlayedTrack for HeldMatch {
    fn matched(&self) -> &Match {
        &self.matched
    }

    fn matched_mut(&mut self) -> &mut Match {
        &mut self.matched
    }

    /// Not every holder answers every query, so one in common is enough. The tracks of a CUE sheet
    /// share their path, and are told apart by their lengths.
    fn is_same_track(&self, other: &Self) -> bool {
        self.holders.iter().any(|holder| other.holders.contains(holder))
            && self.track.duration == other.track.duration
    }
}

/// A peer's copy.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Holder {
    /// The peer's name.
    pub peer: String,
    /// Its key.
    pub id: String,
    /// From its shared folder.
    pub path: String,
    /// Whether it may be downloaded.
    pub downloads: bool,
}

/// A member that replied, or did not.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct NamedPeer {
    /// Its name.
    pub peer: String,
    /// Its key.
    pub id: String,
    /// Why it did not, as the rest of a sentence that starts with its name.
    pub reason: Option<String>,
}

/// How far a search got, and what it cost.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Reach {
    /// How many other members there are.
    pub members: usize,
    /// How many of them searched all that they share.
    pub replied: usize,
    /// Whether every peer that the query was sent to did.
    pub complete: bool,
    /// The size of all its messages between any two peers.
    pub bytes: u64,
    /// Their number.
    pub messages: u64,
    /// How long it took.
    pub seconds: f64,
    /// Those that replied.
    pub reached: Vec<NamedPeer>,
    /// The rest.
    pub missing: Vec<NamedPeer>,
}

impl Reach {
    /// The cost of this query and any earlier one together, with the reach of the less complete one.
    pub(crate) fn after(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        let is_better = (self.complete, self.replied) > (earlier.complete, earlier.replied);
        Self {
            bytes: self.bytes + earlier.bytes,
            messages: self.messages + earlier.messages,
            seconds: self.seconds + earlier.seconds,
            ..if is_better { earlier } else { self }
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { members, replied, seconds, .. } = self;
        let (peers, whole) = (
            if *members == 1 { "peer" } else { "peers" },
            if self.complete { "complete" } else { "incomplete" },
        );
        let kilobytes = self.bytes as f64 / 1000.0;
        write!(
            formatter,
            "{replied} of {members} {peers} replied; {whole}; {kilobytes:.1} kB in {seconds:.3} s"
        )
    }
}

/// The matches of this peer and of the others, as one list.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Merged {
    /// Best first.
    pub matches: Vec<HeldMatch>,
    /// How far the search got.
    pub peers: Reach,
}
