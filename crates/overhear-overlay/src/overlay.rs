//! The state machine: `handle_*` puts events in, `poll*` takes actions out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::answer::Harvest;
use crate::asking::Asking;
use crate::message::{Message, Query};
use crate::relay::{Relay, Work};
use crate::{
    Content, Job, Likeness, Malformed, Outcome, Output, PeerId, Profiles, QueryId, Report, Search,
    Trouble,
};

/// The most queries of others that a peer keeps track of.
pub const MAX_QUERIES: usize = 1024;
/// The most unfinished queries that a peer takes from one neighbour.
const MAX_OPEN_PER_NEIGHBOUR: usize = 32;
/// The longest that a search may wait.
pub const MAX_TIMEOUT: Duration = Duration::from_secs(600);
/// Each hop stops waiting earlier by this part of the time, so the asker hears who was slow.
const HOP_MARGIN: u32 = 32;

/// One peer. Times are counted from any moment that the driver likes.
pub struct Overlay {
    me: PeerId,
    rng: ChaCha8Rng,
    likeness: Likeness,
    profiles: Profiles,
    neighbours: BTreeSet<PeerId>,
    relays: BTreeMap<QueryId, Relay>,
    searches: BTreeMap<QueryId, Asking>,
    out: VecDeque<Output>,
}

impl Overlay {
    /// A peer without neighbours.
    pub fn new(me: PeerId, seed: u64, likeness: Likeness, profiles: Profiles) -> Self {
        let rng = ChaCha8Rng::seed_from_u64(seed);
        let (neighbours, relays, searches, out) = Default::default();
        Self { me, rng, likeness, profiles, neighbours, relays, searches, out }
    }

    /// What it has learnt of its neighbours.
    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }

    /// The number of queries that it keeps track of.
    pub fn tracked(&self) -> usize {
        self.relays.len()
    }

    /// Says whether new queries may be sent to `peer`.
    pub fn set_neighbour(&mut self, peer: PeerId, is_neighbour: bool) {
        if is_neighbour {
            self.neighbours.insert(peer)
        } else {
            self.neighbours.remove(&peer)
        };
    }

    /// Whether a query in progress needs the link to `peer`.
    pub fn needs(&self, peer: PeerId) -> bool {
        self.relays.values().any(|relay| {
            let pulls = relay.asker == peer && !matches!(relay.work, Work::Done);
            pulls || relay.parent == Some(peer) || relay.awaited.contains_key(&peer)
        })
    }

    /// Whether this peer may get another [`Job`] for a query.
    pub fn is_working_on(&self, id: QueryId) -> bool {
        self.relays.get(&id).is_some_and(|relay| !matches!(relay.work, Work::Done))
    }

    /// Begins to search the other peers.
    ///
    /// # Panics
    /// If the ladder is empty or the route is not valid.
    pub fn search(&mut self, now: Duration, mut search: Search) -> QueryId {
        assert!(!search.ladder.is_empty() && search.route.is_valid());
        search.timeout = search.timeout.min(MAX_TIMEOUT);
        let id = QueryId(self.rng.random());
        self.searches.insert(id, Asking::new(now, search));
        self.attempt(now, id);
        id
    }

    /// What a search that is not over has found so far.
    pub fn report(&self, now: Duration, search: QueryId) -> Option<Report> {
        Some(self.searches.get(&search)?.report(now, false))
    }

    /// The next thing to do.
    pub fn poll(&mut self) -> Option<Output> {
        self.out.pop_front()
    }

    /// When to call [`Self::handle_timeout`].
    pub fn poll_timeout(&self) -> Option<Duration> {
        let relays = self.relays.values().flat_map(|relay| [Some(relay.expires), relay.flush_at]);
        relays.chain(self.searches.values().map(|asking| asking.relieve_at)).flatten().min()
    }

    /// Lets time pass.
    pub fn handle_timeout(&mut self, now: Duration) {
        for id in Vec::from_iter(self.relays.keys().copied()) {
            if let Some(relay) = self.relays.get_mut(&id).filter(|relay| relay.expires <= now) {
                relay.expire(self.me);
            }
            self.advance(now, id);
        }
        self.relays.retain(|_, relay| relay.expires > now);
        let relieved = self.searches.iter_mut().filter_map(|(&search, asking)| {
            asking.relieve_at.take_if(|at| *at <= now)?;
            (asking.keeps_holders_waiting() && asking.prepare_retry()).then_some(search)
        });
        for search in Vec::from_iter(relieved) {
            self.attempt(now, search);
        }
    }

    /// Notes that messages to or from `peer` may be lost. It is no longer a neighbour.
    pub fn handle_loss(&mut self, now: Duration, peer: PeerId, why: Trouble) {
        self.neighbours.remove(&peer);
        for id in Vec::from_iter(self.relays.keys().copied()) {
            let Some(relay) = self.relays.get_mut(&id) else { continue };
            if relay.awaited.remove(&peer).is_some() {
                relay.harvest.troubles.insert(peer, why);
            }
            relay.parent.take_if(|parent| *parent == peer);
            if relay.asker == peer && matches!(relay.work, Work::Pulling { .. }) {
                relay.end_work(self.me, Some(Trouble::Unreachable));
            }
            self.advance(now, id);
        }
    }

    /// Takes the result of a [`Job`].
    pub fn handle_outcome(&mut self, now: Duration, id: QueryId, outcome: Outcome) {
        let Some(relay) = self.relays.get_mut(&id) else { return };
        let Work::Evaluating { rung } = relay.work else { return };
        let (survivors, matches): (Vec<_>, _) =
            outcome.answers.into_iter().partition(|answer| answer.finding.is_empty());
        matches.into_iter().for_each(|answer| relay.harvest.add(answer));
        if survivors.is_empty() || outcome.trouble.is_some() {
            relay.end_work(self.me, outcome.trouble);
        } else {
            let rung = rung.saturating_add(1);
            let contents = BTreeSet::from_iter(survivors.iter().map(|answer| answer.content));
            let bytes = Message::Pull { id, rung, survivors: Vec::from_iter(contents) }.encode();
            self.out.push_back(Output::Send { to: relay.asker, bytes });
            relay.work = Work::Pulling { rung, survivors };
        }
        self.advance(now, id);
    }

    /// Takes a message. After an error, drop the link and call [`Self::handle_loss`].
    pub fn handle_message(
        &mut self,
        now: Duration,
        from: PeerId,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        match Message::decode(bytes)? {
            Message::Query(query) => self.on_query(now, from, query),
            Message::Reply { id, mut harvest, last } => {
                harvest.cost.count(bytes.len());
                self.on_reply(now, from, id, harvest, last);
            }
            Message::Pull { id, rung, survivors } => {
                self.on_pull(from, id, rung, &survivors, bytes.len())
            }
            Message::Rung { id, taken, payload } => self.on_rung(now, from, id, taken, payload),
        }
        Ok(())
    }

    fn attempt(&mut self, now: Duration, search: QueryId) {
        let asking = self.searches.get_mut(&search).expect("the search is in progress");
        let id = QueryId(self.rng.random());
        asking.attempts.push(id);
        self.relays.insert(id, Relay::new(id, self.me, asking.deadline(), Work::Done));
        let Search { ttl: hops, route, .. } = asking.search;
        let summary = &asking.search.ladder[0].clone();
        self.forward(
            now,
            self.me,
            Query { id, asker: self.me, hops, millis_left: 0, route, summary },
        );
        self.advance(now, id);
    }

    fn on_query(&mut self, now: Duration, from: PeerId, query: Query<'_>) {
        let Query { id, asker, .. } = query;
        let mut harvest = Harvest::default();
        if let Some(relay) = self.relays.get_mut(&id) {
            // A later copy with more hops left goes on, or peers within the TTL would be missed.
            if query.reach() > relay.reach && relay.asker != self.me {
                let adopts = relay.parent.is_none();
                relay.parent.get_or_insert(from);
                self.forward(now, from, query);
                if adopts {
                    return self.advance(now, id);
                }
            }
        } else if asker != self.me {
            if self.make_room(from) {
                let expires =
                    now + Duration::from_millis(query.millis_left.into()).min(MAX_TIMEOUT);
                let relay = Relay::new(id, asker, expires, Work::Evaluating { rung: 0 });
                self.relays.insert(id, Relay { parent: Some(from), ..relay });
                self.forward(now, from, query);
                let (peer, payload) = (self.me, query.summary.to_vec());
                let job = Job { id, peer, asker, rung: 0, payload, only: None, deadline: expires };
                return self.out.push_back(Output::Evaluate(job));
            }
            harvest.troubles.insert(self.me, Trouble::Busy);
        }
        let bytes = Message::Reply { id, harvest, last: true }.encode();
        self.out.push_back(Output::Send { to: from, bytes });
    }

    /// Whether one more query from this neighbour can be tracked.
    fn make_room(&mut self, from: PeerId) -> bool {
        if self.relays.len() >= MAX_QUERIES {
            let done = self.relays.values().filter(|relay| relay.is_done());
            if let Some(id) = done.min_by_key(|relay| relay.expires).map(|relay| relay.id) {
                self.relays.remove(&id);
            }
        }
        let open = self.relays.values().filter(|relay| relay.parent == Some(from)).count();
        self.relays.len() < MAX_QUERIES && open < MAX_OPEN_PER_NEIGHBOUR
    }

    fn forward(&mut self, now: Duration, from: PeerId, query: Query<'_>) {
        let Self { profiles, likeness, rng, .. } = self;
        let relay = self.relays.get_mut(&query.id).expect("the query is tracked");
        relay.reach = query.reach();
        if query.hops == Some(0) {
            return;
        }
        let is_onward = |peer: &PeerId| *peer != from && *peer != query.asker;
        let onward = Vec::from_iter(self.neighbours.iter().copied().filter(is_onward));
        let targets = relay.targets.get_or_insert_with(|| {
            let chosen =
                query.route.choose(onward.clone(), query.summary, profiles, *likeness, rng);
            profiles.note_query(query.id);
            chosen
        });
        let left = relay.expires.saturating_sub(now);
        let millis_left = (left - left / HOP_MARGIN).as_millis() as u32;
        let hops = query.hops.map(|hops| hops - 1);
        let bytes = Message::Query(Query { hops, millis_left, ..query }).encode();
        // Other routes keep their first choice, or each later copy would widen them.
        let floods = query.route == crate::Route::Flood;
        for to in onward.into_iter().filter(|peer| floods || targets.contains(peer)) {
            *relay.awaited.entry(to).or_default() += 1;
            relay.harvest.cost.count(bytes.len());
            self.out.push_back(Output::Send { to, bytes: bytes.clone() });
        }
        relay.summary = query.summary.to_vec();
    }

    fn on_reply(&mut self, now: Duration, from: PeerId, id: QueryId, harvest: Harvest, last: bool) {
        let Some(relay) = self.relays.get_mut(&id) else { return };
        let Some(copies) = relay.awaited.get_mut(&from) else { return };
        *copies -= usize::from(last);
        relay.awaited.retain(|_, copies| *copies > 0);
        self.profiles.credit(id, &relay.summary, from, harvest.results());
        relay.gather(harvest, &mut self.out);
        self.advance(now, id);
    }

    fn on_pull(&mut self, to: PeerId, id: QueryId, rung: u8, survivors: &[Content], size: usize) {
        let mut asking = self.searches.values_mut().find(|asking| asking.attempts.contains(&id));
        asking.take_if(|asking| !asking.has_room_for(size));
        let (taken, payload) =
            asking.as_mut().map(|asking| asking.grant(id, to, rung, survivors)).unwrap_or_default();
        let bytes = Message::Rung { id, taken, payload }.encode();
        if let Some(asking) = asking {
            asking.harvest.cost.count(size);
            asking.harvest.cost.count(bytes.len());
        }
        self.out.push_back(Output::Send { to, bytes });
    }

    fn on_rung(
        &mut self,
        now: Duration,
        from: PeerId,
        id: QueryId,
        taken: Vec<Content>,
        payload: &[u8],
    ) {
        let Some(relay) = self.relays.get_mut(&id).filter(|relay| relay.asker == from) else {
            return;
        };
        let Work::Pulling { rung, ref mut survivors } = relay.work else { return };
        let (taken, mut own) = (BTreeSet::from_iter(taken), BTreeSet::new());
        for survivor in survivors.drain(..) {
            if taken.contains(&survivor.content) {
                // It goes back unverified, so that the asker can name this holder too.
                relay.harvest.add(survivor);
            } else {
                own.insert(survivor.content);
            }
        }
        if own.is_empty() || payload.is_empty() {
            relay.end_work(self.me, (!own.is_empty()).then_some(Trouble::Failed));
        } else {
            relay.work = Work::Evaluating { rung };
            let (payload, only, deadline) =
                (payload.to_vec(), Some(Vec::from_iter(own)), relay.expires);
            let job = Job { id, peer: self.me, asker: from, rung, payload, only, deadline };
            self.out.push_back(Output::Evaluate(job));
        }
        self.advance(now, id);
    }

    /// Passes on what a query has gathered: to the parent, or at the asker to its search.
    fn advance(&mut self, now: Duration, id: QueryId) {
        let Some(relay) = self.relays.get_mut(&id) else { return };
        if relay.asker != self.me {
            return relay.reply_if_due(now, &mut self.out);
        }
        let (harvest, is_done) = (std::mem::take(&mut relay.harvest), relay.is_done());
        let Some((&search, asking)) =
            self.searches.iter_mut().find(|(_, asking)| asking.attempts.contains(&id))
        else {
            return;
        };
        let has_news = harvest.has_news();
        asking.absorb(id, harvest);
        if !is_done || asking.attempts.last() != Some(&id) {
            self.out.extend(has_news.then_some(Output::Progress(search)));
        } else if now < asking.deadline() && asking.has_gaps() && asking.prepare_retry() {
            self.attempt(now, search);
        } else {
            let report = asking.report(now, now < asking.deadline());
            self.relays.retain(|id, _| !asking.attempts.contains(id));
            self.searches.remove(&search);
            self.out.push_back(Output::Finished(search, report));
        }
    }
}
