//! Peers invite, remove and leave while the network splits and heals. After each step their rosters
//! must agree with a plain model, which finds the removals that count by trying every subset.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::tests::{act, id, members, remove};
use super::*;

const PEERS: usize = 8;
const SEEDS: u64 = 400;
const STEPS: usize = 40;
/// The model takes time exponential in this.
const MAX_REMOVALS: usize = 6;

struct Removal<'a> {
    id: RecordId,
    signer: PeerId,
    member: PeerId,
    keeps: &'a BTreeSet<PeerId>,
    upholds: &'a BTreeSet<RecordId>,
}

/// The rule as the manual gives it, for peers that are each admitted once.
struct Model<'a> {
    sponsors: BTreeMap<PeerId, PeerId>,
    removals: Vec<Removal<'a>>,
}

impl<'a> Model<'a> {
    fn of(roster: &'a Roster) -> Self {
        let mut model = Self { sponsors: BTreeMap::new(), removals: Vec::new() };
        for record in roster.records() {
            let (id, signer) = (record.id(), record.signer);
            match &record.claim {
                Claim::Admits(guest) => model.sponsors.extend([(*guest, signer)]),
                Claim::Removes { member, keeps, upholds, .. } => {
                    model.removals.push(Removal { id, signer, member: *member, keeps, upholds });
                }
                _ => {}
            }
        }
        model
    }

    fn against(&self, peer: PeerId, counting: &BTreeSet<RecordId>) -> Vec<&Removal<'a>> {
        self.removals.iter().filter(|it| it.member == peer && counting.contains(&it.id)).collect()
    }

    fn is_admitted(&self, peer: PeerId, counting: &BTreeSet<RecordId>) -> bool {
        self.sponsors.get(&peer).map_or(peer == id(0), |&sponsor| {
            let is_kept = self.against(sponsor, counting).iter().all(|it| it.keeps.contains(&peer));
            is_kept && self.is_admitted(sponsor, counting)
        })
    }

    fn depth(&self, peer: PeerId) -> usize {
        self.sponsors.get(&peer).map_or(0, |sponsor| 1 + self.depth(*sponsor))
    }

    fn members(&self, counting: &BTreeSet<RecordId>) -> Vec<usize> {
        let is_member =
            |peer| self.is_admitted(peer, counting) && self.against(peer, counting).is_empty();
        (0..PEERS).filter(|number| is_member(id(*number))).collect()
    }

    fn stands(&self, removal: &Removal<'_>, counting: &BTreeSet<RecordId>) -> bool {
        let against = self.against(removal.signer, counting);
        let outlasts_signer = match removal.signer == removal.member {
            true => against.iter().all(|other| other.signer == removal.signer),
            false => {
                against.is_empty() || against.iter().any(|it| it.upholds.contains(&removal.id))
            }
        };
        outlasts_signer && self.is_admitted(removal.signer, counting)
    }

    /// The sets of removals such that, if they count, exactly they stand.
    fn solutions(&self) -> Vec<BTreeSet<RecordId>> {
        let subset = |bits: usize| {
            let chosen = self.removals.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
            BTreeSet::from_iter(chosen.map(|(_, removal)| removal.id))
        };
        let is_consistent = |counting: &BTreeSet<RecordId>| {
            self.removals.iter().all(|it| self.stands(it, counting) == counting.contains(&it.id))
        };
        (0..1 << self.removals.len()).map(subset).filter(is_consistent).collect()
    }

    /// The senior's removal, if the only choice is between two members that removed each other,
    /// and no third has removed the senior too.
    fn senior_side(&self, solutions: &[BTreeSet<RecordId>]) -> Option<RecordId> {
        let [one, other] = solutions else { return None };
        let disputed =
            self.removals.iter().filter(|it| one.contains(&it.id) != other.contains(&it.id));
        let [a, b] = Vec::from_iter(disputed)[..] else { return None };
        let senior = [a, b].into_iter().min_by_key(|it| (self.depth(it.signer), it.signer))?;
        let has_third =
            self.removals.iter().any(|it| it.member == senior.signer && it.signer != senior.member);
        (a.signer == b.member && b.signer == a.member && !has_third).then_some(senior.id)
    }
}

/// How often each kind of check was made, so that none can pass for want of cases.
#[derive(Debug, Default)]
struct Coverage {
    several_solutions: usize,
    duels: usize,
}

fn check(roster: &Roster, rng: &mut ChaCha8Rng, coverage: &mut Coverage, seed: u64) {
    let model = Model::of(roster);
    let in_force = &roster.verdict.in_force;
    let solutions = model.solutions();
    // Three members that remove each other in a ring have no solution.
    assert!(solutions.is_empty() || solutions.contains(in_force), "seed {seed}");
    assert_eq!(members(roster), model.members(in_force), "seed {seed}");
    coverage.several_solutions += usize::from(solutions.len() > 1);
    if let Some(senior_side) = model.senior_side(&solutions) {
        assert!(in_force.contains(&senior_side), "seed {seed}");
        coverage.duels += 1;
    }
    let mut shuffled = Vec::from_iter(roster.records().cloned());
    shuffled.shuffle(rng);
    assert_eq!(&Roster::restored(id(0), shuffled).verdict.in_force, in_force, "seed {seed}");
}

/// The roster of each peer that has joined.
struct Peers(Vec<Roster>);

impl Peers {
    fn can_link(&self, a: usize, b: usize) -> bool {
        [a, b].iter().all(|&side| self.0[side].is_member(id(a)) && self.0[side].is_member(id(b)))
    }

    /// As over a connection: evidence alone, unless each then takes both for members.
    fn meet(&mut self, a: usize, b: usize) {
        for (from, to) in [(a, b), (b, a)] {
            let vetted = self.0[to].vet(id(from), self.0[from].evidence(id(from)));
            self.0[to].absorb(vetted.expect("every peer here was admitted"));
        }
        if self.can_link(a, b) {
            for (from, to) in [(a, b), (b, a)] {
                let records = Vec::from_iter(self.0[from].records().cloned());
                self.0[to].absorb(records);
            }
        }
    }

    fn invite(&mut self, sponsor: usize) {
        let guest = self.0.len();
        act(&mut self.0[sponsor], sponsor, Claim::Admits(id(guest)));
        self.0.push(self.0[sponsor].clone());
    }

    fn heal(&mut self) {
        let digests = |peers: &Self| Vec::from_iter(peers.0.iter().map(Roster::digest));
        loop {
            let before = digests(self);
            for a in 0..self.0.len() {
                (0..a).for_each(|b| self.meet(a, b));
            }
            if digests(self) == before {
                return;
            }
        }
    }
}

#[test]
fn rosters_follow_the_model_under_partitions_and_agree_when_they_heal() {
    let mut coverage = Coverage::default();
    for seed in 0..SEEDS {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut peers = Peers(vec![Roster::founded_by(id(0))]);
        let mut sides = [false; PEERS];
        let mut removals = Vec::new();
        for step in 0..STEPS {
            let actor = rng.random_range(0..peers.0.len());
            let other = rng.random_range(0..peers.0.len());
            let is_member = peers.0[actor].is_member(id(actor));
            match if step < 4 { 0 } else { rng.random_range(0..10) } {
                0 if is_member && peers.0.len() < PEERS => peers.invite(actor),
                1 => sides = rng.random(),
                2 | 3 if removals.len() < MAX_REMOVALS => {
                    // Half of the time, someone who was removed strikes back, knowingly or not.
                    let earlier = removals.choose(&mut rng).filter(|_| rng.random_bool(0.5));
                    let (signer, member) = earlier.map_or((actor, other), |&(a, b)| (b, a));
                    let roster = &mut peers.0[signer];
                    let is_allowed =
                        roster.is_member(id(signer)) || roster.has_removal(id(member), id(signer));
                    if is_allowed && !roster.has_removal(id(signer), id(member)) {
                        remove(roster, signer, member);
                        removals.push((signer, member));
                        check(roster, &mut rng, &mut coverage, seed);
                    }
                }
                _ if actor != other && sides[actor] == sides[other] => {
                    peers.meet(actor, other);
                    check(&peers.0[actor], &mut rng, &mut coverage, seed);
                    check(&peers.0[other], &mut rng, &mut coverage, seed);
                }
                _ => {}
            }
        }

        peers.heal();
        let believers = (0..peers.0.len()).filter(|&peer| peers.0[peer].is_member(id(peer)));
        let believers = Vec::from_iter(believers);
        for &peer in &believers {
            let roster = &peers.0[peer];
            check(roster, &mut rng, &mut coverage, seed);
            assert_eq!(members(roster), believers, "seed {seed}: peer {peer} after {removals:?}");
            assert_eq!(roster.digest(), peers.0[believers[0]].digest(), "seed {seed}");
            let mut stranger = Roster::founded_by(id(0));
            stranger.absorb(roster.chain(id(peer)));
            assert!(stranger.is_member(id(peer)), "seed {seed}");
        }
    }
    assert!(coverage.duels > 100 && coverage.several_solutions > coverage.duels, "{coverage:?}");
}
