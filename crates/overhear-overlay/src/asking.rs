//! The asker's side of a search: who pulls what, and when to ask again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::answer::Harvest;
use crate::{Answer, Content, Cost, PeerId, QueryId, Route, Trouble};

/// How often a query is sent out at most.
const MAX_ATTEMPTS: usize = 3;
/// The most bytes of replies and pulls that one search takes in.
const MAX_INTAKE_BYTES: usize = 64 << 20;

/// What to ask, and how far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search {
    /// The summary that spreads, then the finer ones that peers may pull in turn. None is empty.
    pub ladder: Vec<Vec<u8>>,
    /// To which neighbours it goes.
    pub route: Route,
    /// How many hops it travels. `None` covers the network, at less cost than a large number: no
    /// later copy can have more hops left, so none is sent on.
    pub ttl: Option<u8>,
    /// When to stop waiting.
    pub timeout: Duration,
    /// Whether only one holder of each content pulls. If not, each does, as in the paper.
    pub one_puller: bool,
}

impl Search {
    /// Floods the whole network, and waits ten seconds at most.
    pub fn new(ladder: Vec<Vec<u8>>) -> Self {
        let timeout = Duration::from_secs(10);
        Self { ladder, route: Route::Flood, ttl: None, timeout, one_puller: true }
    }
}

/// What a search has found so far, or in the end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// One for each content, in their order.
    pub answers: Vec<Answer>,
    /// The peers that searched all they have.
    pub replied: BTreeSet<PeerId>,
    /// The peers that did not, and why.
    pub troubles: BTreeMap<PeerId, Trouble>,
    /// Whether every peer that the query was sent to has replied.
    pub complete: bool,
    /// All traffic that the asker knows of: queries, repeats, pulls and replies.
    pub cost: Cost,
    /// The time since the search began.
    pub elapsed: Duration,
}

/// Who verifies a content.
#[derive(Default)]
struct Claim {
    /// The holder whose turn it is, and the attempt in which it pulled.
    puller: Option<(PeerId, QueryId)>,
    /// The holder that had the last turn and did not finish.
    passed_over: Option<PeerId>,
    /// Whether another holder relies on the verdict.
    awaited: bool,
    settled: bool,
}

pub(crate) struct Asking {
    pub search: Search,
    pub began: Duration,
    /// When to relieve a puller that keeps other holders waiting.
    pub relieve_at: Option<Duration>,
    pub attempts: Vec<QueryId>,
    pub harvest: Harvest,
    lost_a_peer: bool,
    intake_bytes: usize,
    claims: BTreeMap<Content, Claim>,
    pulls: BTreeSet<(QueryId, PeerId, u8)>,
}

impl Asking {
    pub fn new(now: Duration, search: Search) -> Self {
        Self {
            relieve_at: Some(now + search.timeout / 2),
            search,
            began: now,
            attempts: Vec::new(),
            harvest: Harvest::default(),
            lost_a_peer: false,
            intake_bytes: 0,
            claims: BTreeMap::new(),
            pulls: BTreeSet::new(),
        }
    }

    pub fn deadline(&self) -> Duration {
        self.began + self.search.timeout
    }

    pub fn has_room_for(&mut self, bytes: usize) -> bool {
        self.intake_bytes += bytes;
        self.intake_bytes <= MAX_INTAKE_BYTES
    }

    pub fn absorb(&mut self, id: QueryId, harvest: Harvest) {
        if !self.has_room_for(harvest.encoded_len()) {
            return;
        }
        let has_replied = |(peer, attempt)| attempt == id && harvest.replied.contains(&peer);
        for claim in self.claims.values_mut() {
            claim.settled |= claim.puller.is_some_and(has_replied);
        }
        let is_loss = |trouble: &Trouble| matches!(trouble, Trouble::Lost | Trouble::Malformed);
        self.lost_a_peer |= harvest.troubles.values().any(is_loss);
        self.harvest.merge(harvest);
    }

    /// The survivors that are another's to verify, and the rung for the rest.
    pub fn grant(
        &mut self,
        id: QueryId,
        peer: PeerId,
        rung: u8,
        survivors: &[Content],
    ) -> (Vec<Content>, &[u8]) {
        if !self.pulls.insert((id, peer, rung)) {
            return (Vec::new(), &[]);
        }
        let mut is_taken = |content: &Content| {
            let claim = self.claims.entry(*content).or_default();
            let is_free = claim.puller.is_none_or(|(puller, _)| puller == peer);
            let is_own = is_free && !claim.settled && claim.passed_over != Some(peer);
            match is_own {
                true => claim.puller = Some((peer, id)),
                false => claim.awaited = true,
            }
            !is_own
        };
        let one_puller = self.search.one_puller;
        let taken: Vec<_> =
            survivors.iter().copied().filter(|c| one_puller && is_taken(c)).collect();
        let payload =
            self.search.ladder.get(usize::from(rung)).filter(|_| taken.len() < survivors.len());
        (taken, payload.map_or(&[], Vec::as_slice))
    }

    pub fn keeps_holders_waiting(&self) -> bool {
        self.claims.values().any(|claim| !claim.settled && claim.awaited)
    }

    /// Whether a peer's failure may have cost the answers of others.
    pub fn has_gaps(&self) -> bool {
        self.lost_a_peer || self.keeps_holders_waiting()
    }

    /// Frees unverified contents for their other holders, if another attempt is allowed.
    pub fn prepare_retry(&mut self) -> bool {
        if self.attempts.len() >= MAX_ATTEMPTS {
            return false;
        }
        self.lost_a_peer = false;
        for claim in self.claims.values_mut().filter(|claim| !claim.settled) {
            claim.passed_over = claim.puller.take().filter(|_| claim.awaited).map(|(peer, _)| peer);
        }
        true
    }

    pub fn report(&self, now: Duration, all_acknowledged: bool) -> Report {
        let Harvest { replied, troubles, cost, .. } = &self.harvest;
        let mut troubles = troubles.clone();
        troubles.retain(|peer, _| !replied.contains(peer));
        let is_whole = troubles.is_empty() && self.intake_bytes <= MAX_INTAKE_BYTES;
        Report {
            answers: self.harvest.verified(),
            replied: replied.clone(),
            complete: all_acknowledged && is_whole && !self.has_gaps(),
            troubles,
            cost: *cost,
            elapsed: now - self.began,
        }
    }
}
