//! A simulated network of peers and the songs that each holds. It runs one query at a time, and
//! counts its traffic and matches.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use overhear_exchange::{content_of, outcome};
use overhear_library::search::phrase::seconds_at;
use overhear_overlay::network::{Churn, Graph, Network, peer_number};
use overhear_overlay::{Job, Outcome, Report, Search};
use rand::RngExt;
use rand::seq::{IndexedRandom, index};
use rand_chacha::ChaCha8Rng;

use super::error::{Result, SimulationError};
use super::judged::JudgedQuery;
use super::music::Music;
use super::random::{RandomStream, random};
use super::results::{QueryCounts, QueryResult};
use super::settings::{Placement, SimulationSettings};

/// How much likelier a peer is to hold a song, or to ask for it, if it is to the peer's taste.
const TASTE_WEIGHT: f64 = 20.0;
/// Peers leave within this time from the start of a query, which is about as long as one takes.
const CHURN_WINDOW: Duration = Duration::from_millis(500);
/// The limit on the size of the messages in flight, which are all held in memory.
const MAX_GIGABYTES_IN_FLIGHT: f64 = 2.0;

pub(crate) struct SimulatedNetwork<'a> {
    music: &'a Music<'a>,
    settings: SimulationSettings,
    seed: u64,
    graph: Graph,
    network: Network,
    tastes: Tastes,
    /// The numbers of each peer's songs.
    held: Vec<BTreeSet<usize>>,
}

/// The group of similar songs that each song belongs to, and the one that each peer likes.
struct Tastes {
    of_songs: Vec<usize>,
    of_peers: Vec<usize>,
}

impl Tastes {
    /// Draws `count` different peers, preferring those that like `song`.
    fn draw(&self, song: usize, count: usize, random: &mut ChaCha8Rng) -> index::IndexVec {
        let weight = |peer: usize| {
            if self.of_peers[peer] == self.of_songs[song] { TASTE_WEIGHT } else { 1.0 }
        };
        index::sample_weighted(random, self.of_peers.len(), weight, count)
            .expect("weights are positive")
    }
}

impl<'a> SimulatedNetwork<'a> {
    pub fn new(music: &'a Music<'a>, settings: &SimulationSettings, seed: u64) -> Result<Self> {
        let SimulationSettings { peers, neighbours, copies, placement, .. } = *settings;
        let of_songs = match placement {
            Placement::Random => vec![0; music.songs.len()],
            Placement::Taste => music.tastes(seed)?,
        };
        let random = &mut random(seed, RandomStream::Copies);
        let of_peers = (0..peers).filter_map(|_| of_songs.choose(random).copied()).collect();
        let tastes = Tastes { of_songs, of_peers };

        let mut held = vec![BTreeSet::new(); peers];
        let leeway = (copies - 1).min(peers - copies);
        for song in 0..music.songs.len() {
            let count = random.random_range(copies - leeway..=copies + leeway);
            for peer in tastes.draw(song, count, random) {
                held[peer].insert(song);
            }
        }
        let graph = Graph::random(peers, neighbours, seed);
        let network = Network::new(&graph, seed, cached_likeness);
        Ok(Self { music, settings: *settings, seed, graph, network, tastes, held })
    }

    /// Lets a random peer ask `query`, and runs the network until no message is left.
    pub fn ask(&mut self, query: &JudgedQuery) -> Result<QueryResult> {
        let (song, start) = query.source;
        let random = &mut random(self.seed, RandomStream::Asker(query.number));
        let asker = self.tastes.draw(song, 1, random).index(0);
        let search =
            Search { route: self.settings.route(), ttl: self.settings.ttl, ..query.search.clone() };
        self.check_traffic(asker, &search)?;
        let leavers: BTreeSet<_> = (0..self.settings.peers)
            .filter(|&peer| random.random_bool(self.settings.churn) && peer != asker)
            .collect();
        for &peer in &leavers {
            self.network.schedule(
                random.random_range(Duration::ZERO..CHURN_WINDOW),
                peer,
                Churn::Leave,
            );
        }

        let before = self.network.traffic();
        let mut false_alarms = 0;
        let songs = &self.music.songs;
        let held = &self.held;
        let report = self.network.search(asker, search, &mut |peer, job: &Job| {
            let verdicts = &query.verdicts[usize::from(job.rung)];
            let is_asked = |song: &&usize| {
                job.only
                    .as_ref()
                    .is_none_or(|only| only.contains(&content_of(&songs[**song].track)))
            };
            let asked = held[peer].iter().filter(is_asked);
            if usize::from(job.rung) + 1 == query.verdicts.len() {
                false_alarms +=
                    asked.clone().filter(|song| !verdicts.contains_key(song)).count() as u64;
            }
            outcome(
                job.peer,
                asked.filter_map(|&song| Some((verdicts.get(&song)?, songs[song].label.clone()))),
            )
        });
        let after = self.network.traffic();
        for &peer in &leavers {
            self.network.schedule(Duration::ZERO, peer, Churn::Return);
        }
        self.network.run(&mut |_, _| Outcome::default());

        let counts = QueryCounts {
            bytes: after.bytes - before.bytes,
            messages: after.messages - before.messages,
            peers_searched: report.replied.len() as u64,
            false_alarms,
            ..self.count_matches(query, &report, |peer| peer != asker && !leavers.contains(&peer))
        };
        Ok(QueryResult {
            query: songs[song].label.path.clone(),
            start: overhear_library::rounded(seconds_at(start), 3),
            asker,
            counts,
        })
    }

    /// Counts the matching copies, found or not, at the peers that `is_counted` accepts.
    fn count_matches(
        &self,
        query: &JudgedQuery,
        report: &Report,
        is_counted: impl Fn(usize) -> bool,
    ) -> QueryCounts {
        let mut counts = QueryCounts::default();
        for (song, verdict) in query.matching() {
            let answer =
                report.answers.iter().find(|answer| answer.content == content_of(verdict.track()));
            let holders = answer.iter().flat_map(|answer| &answer.holders);
            let found =
                holders.filter(|holder| is_counted(peer_number(holder.peer))).count() as u64;
            let holds = |&peer: &usize| is_counted(peer) && self.held[peer].contains(song);
            let all = (0..self.held.len()).filter(holds).count() as u64;
            counts.matches += found;
            counts.true_matches += all;
            counts.songs += found.min(1);
            counts.true_songs += all.min(1);
        }
        counts
    }

    /// Fails if flooding the first summary would exceed [`MAX_GIGABYTES_IN_FLIGHT`].
    fn check_traffic(&self, asker: usize, search: &Search) -> Result<()> {
        let last_hop = search.ttl.map_or(usize::MAX, |ttl| usize::from(ttl) - 1);
        let senders = self.graph.within(asker, last_hop, |_| true);
        let copies: usize = senders.iter().map(|&peer| self.graph.neighbours[peer].len()).sum();
        let gigabytes = (copies * search.ladder[0].len()) as f64 / 1e9;
        if gigabytes > MAX_GIGABYTES_IN_FLIGHT {
            return Err(SimulationError::TooMuchTraffic {
                gigabytes,
                limit: MAX_GIGABYTES_IN_FLIGHT,
            });
        }
        Ok(())
    }
}

/// How alike two queries are, for the route that learns interests. Every relay compares a query
/// with much the same past queries, so the results are cached.
fn cached_likeness(query: &[u8], past: &[u8]) -> f64 {
    type Cache = Vec<(Vec<u8>, f64)>;
    thread_local!(static LATEST: RefCell<(Vec<u8>, Cache)> = RefCell::default());
    LATEST.with_borrow_mut(|(latest, known)| {
        if latest != query {
            (*latest, *known) = (query.into(), Vec::new());
        }
        match known.iter().find(|(summary, _)| summary == past) {
            Some(&(_, likeness)) => likeness,
            None => known.push_mut((past.into(), overhear_exchange::likeness(query, past))).1,
        }
    })
}
