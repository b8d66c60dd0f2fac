//! Many overlays in virtual time, with delay and churn. Messages are really encoded and decoded.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    Cost, Job, Likeness, Outcome, Output, Overlay, PeerId, Profiles, QueryId, Report, Search,
    Trouble,
};

/// Who is whose neighbour.
#[derive(Clone, Debug)]
pub struct Graph {
    /// For each peer, its neighbours. Each link is listed at both ends.
    pub neighbours: Vec<BTreeSet<usize>>,
}

impl Graph {
    /// A connected graph: a random tree, and random links until the mean degree is reached.
    pub fn random(peers: usize, mean_degree: f64, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut neighbours = vec![BTreeSet::new(); peers];
        let mut link =
            |a: usize, b: usize| a != b && neighbours[a].insert(b) & neighbours[b].insert(a);
        let mut links = (1..peers).filter(|&peer| link(peer, rng.random_range(0..peer))).count();
        let wanted = (mean_degree * peers as f64 / 2.0).round() as usize;
        while links < wanted.min(peers * peers.saturating_sub(1) / 2) {
            links += usize::from(link(rng.random_range(0..peers), rng.random_range(0..peers)));
        }
        Self { neighbours }
    }

    /// The peers at most `hops` from `start`, itself included, by way of those that are `up`.
    pub fn within(&self, start: usize, hops: usize, up: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let (mut seen, mut edge) = (BTreeSet::from([start]), vec![start]);
        for _ in 0..hops.min(self.neighbours.len()) {
            let next = edge.iter().flat_map(|&peer| &self.neighbours[peer]).copied();
            edge = next.filter(|&peer| up(peer) && seen.insert(peer)).collect();
        }
        seen
    }
}

/// The key of the peer with this number.
pub fn peer_id(peer: usize) -> PeerId {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&(peer as u64).to_be_bytes());
    PeerId(key)
}

/// The inverse of [`peer_id`].
pub fn peer_number(PeerId(key): PeerId) -> usize {
    u64::from_be_bytes(*key.first_chunk().expect("a key has 32 bytes")) as usize
}

/// A change in a peer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Churn {
    /// It dies with all its state but its profiles. Others notice after a delay.
    Leave,
    /// It starts again, with its old neighbours.
    Return,
    /// Its links stay up, but from now on it finishes no job.
    Stall,
}

enum Event {
    Message(usize, Vec<u8>),
    Outcome(QueryId, Outcome),
    Loss(usize),
    Link(usize),
    Timer,
    Churn(Churn),
}

struct Peer {
    overlay: Overlay,
    up: bool,
    stalled: bool,
    /// Counts its deaths. What was meant for an earlier life is not delivered.
    life: u32,
    timer: Option<Duration>,
    /// When the last message to each other peer arrives.
    links: BTreeMap<usize, Duration>,
}

/// The libraries of all peers: searches that of the peer with this number.
pub type Host<'a> = dyn FnMut(usize, &Job) -> Outcome + 'a;

/// A network of overlays. The same seed and calls give the same run.
pub struct Network {
    /// The time that a message or a job takes. Each link keeps its order.
    pub delay: Range<Duration>,
    graph: Graph,
    likeness: Likeness,
    rng: ChaCha8Rng,
    peers: Vec<Peer>,
    now: Duration,
    /// By time and then by order of arrival: for whom, in which life, what.
    events: BTreeMap<(Duration, u64), (usize, u32, Event)>,
    serial: u64,
    traffic: Cost,
    reports: HashMap<QueryId, Report>,
}

impl Network {
    /// All peers are up, and have learnt nothing yet.
    pub fn new(graph: &Graph, seed: u64, likeness: Likeness) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let peer = |(peer, neighbours): (usize, &BTreeSet<usize>)| {
            let mut overlay =
                Overlay::new(peer_id(peer), rng.random(), likeness, Profiles::default());
            neighbours.iter().for_each(|&other| overlay.set_neighbour(peer_id(other), true));
            let links = neighbours.iter().map(|&other| (other, Duration::ZERO)).collect();
            Peer { overlay, up: true, stalled: false, life: 0, timer: None, links }
        };
        let peers = graph.neighbours.iter().enumerate().map(peer).collect();
        let delay = Duration::from_millis(10)..Duration::from_millis(50);
        let (now, events, serial, traffic, reports) = Default::default();
        Self {
            delay,
            graph: graph.clone(),
            likeness,
            rng,
            peers,
            now,
            events,
            serial,
            traffic,
            reports,
        }
    }

    /// Every message that was sent so far.
    pub fn traffic(&self) -> Cost {
        self.traffic
    }

    /// One peer's state.
    pub fn overlay(&self, peer: usize) -> &Overlay {
        &self.peers[peer].overlay
    }

    /// Has something happen to a peer `after` this much of the next run.
    pub fn schedule(&mut self, after: Duration, peer: usize, churn: Churn) {
        self.push(self.now + after, peer, Event::Churn(churn));
    }

    /// Asks, and runs until nothing is left to do. The report is empty if the asker dies.
    pub fn search(&mut self, asker: usize, search: Search, host: &mut Host<'_>) -> Report {
        let id = self.peers[asker].overlay.search(self.now, search);
        self.drain(asker, host);
        self.run(host);
        self.reports.remove(&id).unwrap_or_default()
    }

    /// Runs until nothing is left to do.
    pub fn run(&mut self, host: &mut Host<'_>) {
        while let Some(((now, _), (peer, life, event))) = self.events.pop_first() {
            self.now = now;
            let state = &mut self.peers[peer];
            match event {
                Event::Churn(churn) => self.churn(peer, churn),
                _ if !state.up || state.life != life => {}
                Event::Message(from, bytes) => {
                    let handled = state.overlay.handle_message(now, peer_id(from), &bytes);
                    handled.expect("overlays send valid messages");
                }
                Event::Outcome(id, outcome) => state.overlay.handle_outcome(now, id, outcome),
                Event::Loss(other) => state.overlay.handle_loss(now, peer_id(other), Trouble::Lost),
                Event::Link(other) => state.overlay.set_neighbour(peer_id(other), true),
                Event::Timer => {
                    state.timer.take_if(|at| *at <= now);
                    state.overlay.handle_timeout(now);
                }
            }
            self.drain(peer, host);
        }
    }

    fn churn(&mut self, peer: usize, churn: Churn) {
        let state = &mut self.peers[peer];
        match churn {
            Churn::Leave if state.up => {
                let profiles = state.overlay.profiles().clone();
                state.overlay =
                    Overlay::new(peer_id(peer), self.rng.random(), self.likeness, profiles);
                (state.up, state.stalled, state.timer) = (false, false, None);
                state.life += 1;
                for other in Vec::from_iter(state.links.keys().copied()) {
                    self.deliver(peer, other, Event::Loss(peer));
                }
            }
            Churn::Return if !state.up => {
                state.up = true;
                for other in self.graph.neighbours[peer].clone() {
                    if self.peers[other].up {
                        self.deliver(peer, other, Event::Link(peer));
                        self.deliver(other, peer, Event::Link(other));
                    }
                }
            }
            Churn::Stall => state.stalled = true,
            Churn::Leave | Churn::Return => {}
        }
    }

    fn drain(&mut self, peer: usize, host: &mut Host<'_>) {
        while let Some(output) = self.peers[peer].overlay.poll() {
            match output {
                Output::Send { to, bytes } => {
                    let to = peer_number(to);
                    self.traffic.count(bytes.len());
                    if self.peers[to].up {
                        self.peers[to].links.entry(peer).or_default();
                        self.deliver(peer, to, Event::Message(peer, bytes));
                    } else {
                        self.deliver(to, peer, Event::Loss(to));
                    }
                }
                Output::Evaluate(job) if !self.peers[peer].stalled => {
                    self.deliver(peer, peer, Event::Outcome(job.id, host(peer, &job)));
                }
                Output::Finished(id, report) => drop(self.reports.insert(id, report)),
                Output::Evaluate(_) | Output::Progress(_) => {}
            }
        }
        let state = &mut self.peers[peer];
        if let Some(at) = state.overlay.poll_timeout()
            && state.timer.is_none_or(|set| at < set)
        {
            state.timer = Some(at);
            self.push(at.max(self.now), peer, Event::Timer);
        }
    }

    fn deliver(&mut self, from: usize, to: usize, event: Event) {
        let last = self.peers[from].links.entry(to).or_default();
        *last = (self.now + self.rng.random_range(self.delay.clone())).max(*last);
        let at = *last;
        self.push(at, to, event);
    }

    fn push(&mut self, at: Duration, peer: usize, event: Event) {
        self.serial += 1;
        self.events.insert((at, self.serial), (peer, self.peers[peer].life, event));
    }
}
