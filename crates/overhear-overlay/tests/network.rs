//! Seeded random networks, against one plain library that holds what the peers in reach hold.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use overhear_overlay::network::{Churn, Graph, Network, peer_id, peer_number};
use overhear_overlay::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A song is a number. A rung `[modulus, rest]` lets those with that remainder through, and the
/// last rung, with modulus 12, verifies them.
fn evaluate(songs: &[u8], job: &Job) -> Outcome {
    let (modulus, rest) = (job.payload[0], job.payload[1]);
    let answer = |&song: &u8| {
        let content = Content([song; 16]);
        let passes =
            song % modulus == rest && job.only.as_ref().is_none_or(|only| only.contains(&content));
        passes.then(|| {
            Answer::new(content, Vec::from_iter((modulus == 12).then_some(song)), job.peer, vec![])
        })
    };
    Outcome { answers: songs.iter().filter_map(answer).collect(), trouble: None }
}

fn ladder(moduli: &[u8], song: u8) -> Search {
    Search::new(moduli.iter().map(|&modulus| vec![modulus, song % modulus]).collect())
}

fn same(a: &[u8], b: &[u8]) -> f64 {
    f64::from(a == b)
}

/// Pairs of a song and its holder.
fn found(report: &Report) -> BTreeSet<(u8, usize)> {
    let copies = report.answers.iter().flat_map(|answer| {
        answer.holders.iter().map(|holder| (answer.finding[0], peer_number(holder.peer)))
    });
    copies.collect()
}

struct World {
    rng: ChaCha8Rng,
    graph: Graph,
    network: Network,
    songs: Vec<Vec<u8>>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let peers = rng.random_range(2..60);
        let graph = Graph::random(peers, rng.random_range(2.0..7.0), seed);
        let mut network = Network::new(&graph, seed, same);
        // So uneven that a long way is often quicker than a short one.
        network.delay = Duration::from_millis(1)..Duration::from_millis(200);
        let songs = (0..peers).map(|_| (0..4).map(|_| rng.random_range(0..48)).collect()).collect();
        Self { rng, graph, network, songs }
    }

    fn ask(&mut self, search: Search) -> Report {
        let search = Search { timeout: Duration::from_secs(60), ..search };
        let report =
            self.network.search(0, search, &mut |peer, job| evaluate(&self.songs[peer], job));
        assert!((0..self.songs.len()).all(|peer| self.network.overlay(peer).tracked() == 0));
        report
    }

    fn expected(&self, peers: &BTreeSet<usize>, song: u8) -> BTreeSet<(u8, usize)> {
        let copies =
            peers.iter().flat_map(|&peer| self.songs[peer].iter().map(move |&held| (held, peer)));
        copies.filter(|&(held, peer)| peer != 0 && held % 12 == song).collect()
    }
}

#[test]
fn a_flood_finds_exactly_what_is_within_the_ttl_and_knows_its_cost() {
    for seed in 0..300 {
        let mut world = World::new(seed);
        let (ttl, song) =
            (Some(world.rng.random_range(0..7)).filter(|&ttl| ttl < 6), seed as u8 % 12);
        let moduli = &[2, 4, 12][seed as usize % 3..];
        let report = world.ask(Search { ttl, one_puller: seed % 2 == 0, ..ladder(moduli, song) });
        let reach = world.graph.within(0, ttl.map_or(usize::MAX, usize::from), |_| true);
        assert_eq!(found(&report), world.expected(&reach, song), "seed {seed}");
        assert_eq!(report.replied, reach.into_iter().skip(1).map(peer_id).collect());
        assert!(report.complete && report.elapsed < Duration::from_secs(30));
        assert_eq!(report.cost, world.network.traffic());
    }
}

#[test]
fn a_peer_that_dies_costs_only_its_own_answers() {
    let mut troubled = 0;
    for seed in 0..300 {
        let mut world = World::new(seed);
        let peers = world.songs.len();
        let at = Duration::from_millis(world.rng.random_range(0..1200));
        let dead = BTreeSet::from_iter((0..peers / 4).map(|_| world.rng.random_range(1..peers)));
        dead.iter().for_each(|&peer| world.network.schedule(at, peer, Churn::Leave));
        let report = world.ask(ladder(&[2, 12][seed as usize % 2..], 5));
        let (left, all) =
            (world.graph.within(0, peers, |peer| !dead.contains(&peer)), (0..peers).collect());
        assert!(found(&report).is_superset(&world.expected(&left, 5)), "seed {seed}");
        assert!(found(&report).is_subset(&world.expected(&all, 5)));
        assert!(report.elapsed < Duration::from_secs(30), "seed {seed}");
        troubled += usize::from(!report.troubles.is_empty());

        dead.iter().for_each(|&peer| world.network.schedule(Duration::ZERO, peer, Churn::Return));
        world.network.run(&mut |_, _| unreachable!());
        assert_eq!(found(&world.ask(ladder(&[12], 5))), world.expected(&all, 5));
    }
    assert!(troubled > 100);
}

#[test]
fn a_slow_peer_costs_only_its_own_answers_and_is_named() {
    for seed in 0..100 {
        let mut world = World::new(seed);
        let slow = *world.graph.neighbours[0].first().unwrap();
        // On odd seeds it stalls later, which is often after it has claimed its survivors.
        world.network.schedule(Duration::from_millis(seed % 2 * 300), slow, Churn::Stall);
        let report = world.ask(ladder(&[2, 4, 12], world.songs[slow][0] % 12));
        let others = (0..world.songs.len()).filter(|&peer| peer != slow).collect();
        assert!(found(&report).is_superset(&world.expected(&others, world.songs[slow][0] % 12)));
        if !report.replied.contains(&peer_id(slow)) {
            assert_eq!(
                report.troubles,
                BTreeMap::from([(peer_id(slow), Trouble::Slow)]),
                "seed {seed}"
            );
            assert!(!report.complete);
        }
    }
}

#[test]
fn one_holder_of_a_recording_pulls_or_each_does() {
    for (one_puller, pulls) in [(true, 1), (false, 19)] {
        let (mut network, mut verified) = (Network::new(&Graph::random(20, 4.0, 1), 1, same), 0);
        let report =
            network.search(0, Search { one_puller, ..ladder(&[2, 12], 7) }, &mut |_, job| {
                verified += usize::from(job.rung == 1);
                evaluate(&[7], job)
            });
        assert_eq!(
            (verified, report.answers.len(), report.answers[0].holders.len()),
            (pulls, 1, 19)
        );
    }
}

#[test]
fn the_learning_routes_go_where_answers_came_from() {
    // A star whose peer n holds song n, and whose peer 3 holds three more like it.
    let mut neighbours = vec![BTreeSet::from([0]); 10];
    neighbours[0] = (1..10).collect();
    let mut network = Network::new(&Graph { neighbours }, 1, same);
    let mut ask = |route, song| {
        let report =
            network.search(0, Search { route, ..ladder(&[12], song) }, &mut |peer, job| {
                evaluate(
                    if peer == 3 { vec![3, 15, 27, 39] } else { vec![peer as u8] }.as_slice(),
                    job,
                )
            });
        Vec::from_iter(report.replied.into_iter().map(peer_number))
    };
    (1..10).for_each(|song| assert_eq!(ask(Route::Flood, song).len(), 9));
    assert_eq!(ask(Route::Results { fanout: 1, memory: 1 }, 0), [9]);
    assert_eq!(ask(Route::Results { fanout: 1, memory: 20 }, 0), [3]);
    let mut explored = BTreeSet::new();
    for _ in 0..20 {
        let asked = ask(Route::Interests { fanout: 2, memory: 5, alpha: 1.0 }, 6);
        assert!(asked.len() == 2 && asked.contains(&6));
        explored.extend(asked);
    }
    assert!(explored.len() > 4);
    assert_eq!(ask(Route::Random { fraction: 0.5 }, 1).len(), 5);
}

#[test]
fn profiles_stay_bounded() {
    let mut network = Network::new(&Graph::random(2, 1.0, 1), 1, same);
    for _ in 0..400 {
        let summary = [vec![12, 1], vec![0; 50_000]].concat();
        network.search(0, Search::new(vec![summary]), &mut |_, job| evaluate(&[1], job));
    }
    let stored = postcard::to_stdvec(network.overlay(0).profiles()).unwrap();
    assert!((7 << 20..9 << 20).contains(&stored.len()));
    assert_eq!(&postcard::from_bytes::<Profiles>(&stored).unwrap(), network.overlay(0).profiles());
}

#[test]
fn damaged_and_endless_queries_leave_a_peer_bounded() {
    let new = |peer| Overlay::new(peer_id(peer), 1, same, Profiles::default());
    let (mut asker, mut peer, mut rng) = (new(0), new(1), ChaCha8Rng::seed_from_u64(1));
    asker.set_neighbour(peer_id(1), true);
    asker.search(Duration::ZERO, ladder(&[12], 1));
    let Some(Output::Send { bytes: query, .. }) = asker.poll() else { panic!("no query was sent") };
    let mut refused = 0;
    for round in 0..8_000 {
        let mut bytes = query.clone();
        (0..3).for_each(|_| bytes[rng.random_range(0..query.len())] = rng.random());
        refused +=
            usize::from(peer.handle_message(Duration::ZERO, peer_id(round % 50), &bytes).is_err());
        while peer.poll().is_some() {}
    }
    assert!(refused > 0);
    assert_eq!(peer.tracked(), MAX_QUERIES);
    peer.handle_timeout(MAX_TIMEOUT);
    assert_eq!(peer.tracked(), 0);
}
