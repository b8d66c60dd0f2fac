//! Decides which removals count. The result depends on the set of records, not on their order.
//!
//! A removal is void if its signer was removed by a removal that does not uphold it, or if its
//! signer's admission is void. So removals are decided in rounds, each as soon as no undecided
//! removal could void it. Removals that could void each other are left over, and
//! [`Deadlock`] picks the side that loses.

use std::collections::{BTreeMap, BTreeSet};

use overhear_overlay::PeerId;

use super::graph::{Admissions, ByMember, Chains, Removal, reachable};
use crate::record::{Record, RecordId};

/// What a set of admissions and removals comes to.
#[derive(Clone)]
pub(super) struct Verdict {
    /// The keys whose admission counts, whether or not they were removed since.
    pub chains: Chains,
    /// The removals that count.
    pub in_force: BTreeSet<RecordId>,
    /// For each removed key, the signers of its removals that count.
    pub removers: BTreeMap<PeerId, BTreeSet<PeerId>>,
}

impl Verdict {
    pub fn new(founder: PeerId, acts: &[Record]) -> Self {
        let admissions = Admissions::new(founder, acts);
        let removals = Removal::all_in(acts);
        // A signer that loses a deadlock may turn out to be a member after all, because its opponent
        // loses another. Its removals must then count, so the verdict is made again without its loss.
        let mut spared = BTreeSet::new();
        let in_force = loop {
            let in_force = decide_all(&admissions, &removals, &spared);
            let outcome = Round::new(&admissions, &in_force, &[]);
            let is_wronged = |removal: &&Removal<'_>| {
                !outcome.is_void(removal) && in_force.iter().all(|it| it.id != removal.id)
            };
            let spared_count = spared.len();
            spared.extend(removals.iter().filter(is_wronged).map(|removal| removal.signer));
            if spared.len() == spared_count {
                break in_force;
            }
        };
        let mut removers: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for removal in &in_force {
            removers.entry(removal.member).or_default().insert(removal.signer);
        }
        Self {
            chains: admissions.chains(&ByMember::new(in_force.iter().copied())),
            in_force: in_force.iter().map(|removal| removal.id).collect(),
            removers,
        }
    }
}

/// The removals that count. A `spared` signer loses a deadlock only if all its parties are spared.
fn decide_all<'a>(
    admissions: &Admissions,
    removals: &'a [Removal<'a>],
    spared: &BTreeSet<PeerId>,
) -> Vec<&'a Removal<'a>> {
    let mut undecided = Vec::from_iter(removals);
    let mut in_force = Vec::new();
    while !undecided.is_empty() {
        let decisions = Round::new(admissions, &in_force, &undecided).decide(spared);
        in_force.extend(undecided.iter().filter(|it| decisions.get(&it.id) == Some(&true)));
        undecided.retain(|removal| !decisions.contains_key(&removal.id));
    }
    in_force
}

/// For some removals, whether each one counts.
type Decisions = BTreeMap<RecordId, bool>;

/// What is known at one step of the verdict.
struct Round<'a> {
    admissions: &'a Admissions,
    undecided: &'a [&'a Removal<'a>],
    in_force_against: ByMember<'a>,
    undecided_against: ByMember<'a>,
    /// The keys that are admitted if no undecided removal counts.
    maybe_admitted: Chains,
    /// The keys that are admitted even if all of them count.
    surely_admitted: Chains,
}

impl<'a> Round<'a> {
    fn new(
        admissions: &'a Admissions,
        in_force: &[&'a Removal<'a>],
        undecided: &'a [&'a Removal<'a>],
    ) -> Self {
        let in_force_against = ByMember::new(in_force.iter().copied());
        let all = ByMember::new(in_force.iter().chain(undecided).copied());
        Self {
            maybe_admitted: admissions.chains(&in_force_against),
            surely_admitted: admissions.chains(&all),
            undecided_against: ByMember::new(undecided.iter().copied()),
            in_force_against,
            admissions,
            undecided,
        }
    }

    /// Decides at least one removal.
    fn decide(&self, spared: &BTreeSet<PeerId>) -> Decisions {
        let decide = |removal: &&Removal<'_>| {
            if self.is_void(removal) {
                return Some((removal.id, false));
            }
            let is_admitted = self.surely_admitted.contains_key(&removal.signer);
            (is_admitted && self.outlasts_signer(removal)).then_some((removal.id, true))
        };
        let decisions = Decisions::from_iter(self.undecided.iter().filter_map(decide));
        if decisions.is_empty() { Deadlock::new(self).decide(spared) } else { decisions }
    }

    /// Whether it is void, however the undecided removals turn out.
    fn is_void(&self, removal: &Removal<'_>) -> bool {
        let against_signer = self.in_force_against.of(removal.signer);
        if !self.maybe_admitted.contains_key(&removal.signer) {
            return true;
        }
        // A removed member does not get to choose, by leaving, which of its acts stand.
        if removal.is_leaving() {
            return against_signer.iter().any(|other| !other.is_leaving());
        }
        // One that has left is out either way: by that, or by the removal that voids it.
        let has_left = self.undecided_against.of(removal.signer).iter().any(|it| it.is_leaving());
        (has_left || !against_signer.is_empty())
            && !self.in_force_against.uphold(removal)
            && !self.undecided_against.uphold(removal)
    }

    /// Whether it stands whatever becomes of the undecided removals of its signer.
    fn outlasts_signer(&self, removal: &Removal<'_>) -> bool {
        let mut threats = self.undecided_against.of(removal.signer).iter();
        if removal.is_leaving() {
            return threats.all(|other| other.is_leaving());
        }
        match self.in_force_against.of(removal.signer) {
            [] => threats.all(|other| other.upholds.contains(&removal.id)),
            _ => self.in_force_against.uphold(removal),
        }
    }
}

/// Undecided removals that could each be voided by another, as when two members remove each other.
struct Deadlock<'a> {
    round: &'a Round<'a>,
    /// For each undecided removal, the keys whose admission it could void.
    cut_off: BTreeMap<RecordId, BTreeSet<PeerId>>,
    /// For each signer, the removals by other signers that could void one of its own.
    threats: BTreeMap<PeerId, Vec<&'a Removal<'a>>>,
}

impl<'a> Deadlock<'a> {
    fn new(round: &'a Round<'a>) -> Self {
        let cut_off = BTreeMap::from_iter(round.undecided.iter().map(|removal| {
            let mut keys = round.admissions.cut_off_by(removal);
            keys.retain(|key| !round.surely_admitted.contains_key(key));
            (removal.id, keys)
        }));
        let exposed = round.undecided.iter().filter(|removal| !round.outlasts_signer(removal));
        let exposed = BTreeSet::from_iter(exposed.map(|removal| removal.signer));
        let signers = BTreeSet::from_iter(round.undecided.iter().map(|removal| removal.signer));
        let threats = BTreeMap::from_iter(signers.into_iter().map(|signer| {
            let is_threat = |other: &&Removal<'_>| {
                let removes_it = other.member == signer && exposed.contains(&signer);
                other.signer != signer && (removes_it || cut_off[&other.id].contains(&signer))
            };
            (signer, round.undecided.iter().copied().filter(is_threat).collect())
        }));
        Self { round, cut_off, threats }
    }

    fn decide(&self, spared: &BTreeSet<PeerId>) -> Decisions {
        let loser = self.loser(spared);
        let own = Vec::from_iter(self.round.undecided.iter().filter(|it| it.signer == loser));
        if self.threats[&loser].is_empty() {
            // Its removals threaten only themselves, as when a member does not keep itself.
            return own.iter().map(|removal| (removal.id, true)).collect();
        }
        // Two sides have removed one member, and each says that the other came too late. Nothing
        // tells the stolen key's guest from the true one, so both removals count.
        let rivals = own.iter().flat_map(|removal| {
            let same_member = self.round.undecided_against.of(removal.member).iter();
            let rivals = same_member
                .filter(|other| other.signer != loser)
                .filter(|other| self.overrules(removal, other) && self.overrules(other, removal));
            rivals.flat_map(|rival| [(removal.id, true), (rival.id, true)])
        });
        let rivals = Decisions::from_iter(rivals);
        if !rivals.is_empty() {
            return rivals;
        }
        // What a remover upholds waits for that remover's fate, unless nothing else is left.
        let is_upheld = |removal: &Removal<'_>| {
            let mut removers = self.round.undecided_against.of(loser).iter();
            removers.any(|other| !other.is_leaving() && other.upholds.contains(&removal.id))
        };
        let all_upheld = own.iter().all(|removal| is_upheld(removal));
        own.iter().filter(|it| all_upheld || !is_upheld(it)).map(|it| (it.id, false)).collect()
    }

    /// Whether `removal` would void `other`, which removes the same member.
    fn overrules(&self, removal: &Removal<'_>, other: &Removal<'_>) -> bool {
        let voids_leaving = other.is_leaving() && !removal.is_leaving();
        voids_leaving || self.cut_off[&removal.id].contains(&other.signer)
    }

    /// The signer with most votes against it, then the farthest from the founder, then the
    /// greatest key.
    fn loser(&self, spared: &BTreeSet<PeerId>) -> PeerId {
        let opponents = |signer: PeerId| self.threats[&signer].iter().map(|threat| threat.signer);
        let depends_on = BTreeMap::from_iter(
            self.threats.keys().map(|signer| (*signer, reachable([*signer], opponents))),
        );
        // A signer that merely waits for the outcome of others' conflict takes no part in it.
        let is_party = |signer: &PeerId| {
            depends_on[signer].iter().all(|other| depends_on[other].contains(signer))
        };
        let parties = self.threats.keys().copied().filter(is_party);
        parties
            .max_by_key(|signer| {
                (!spared.contains(signer), self.votes_against(*signer), self.rank(*signer))
            })
            .expect("every directed graph has a component that depends on no other")
    }

    /// Each opponent has one vote. Those that knew they were removed have one between them.
    fn votes_against(&self, signer: PeerId) -> usize {
        let voters = |is_retaliation: bool| {
            let threats = self.threats[&signer].iter();
            let threats = threats.filter(|threat| threat.is_retaliation == is_retaliation);
            BTreeSet::from_iter(threats.map(|threat| self.voter(threat.signer, signer)))
        };
        let in_good_faith = voters(false);
        in_good_faith.len() + usize::from(!voters(true).is_subset(&in_good_faith))
    }

    /// A removed member can admit any number of new keys. So an opponent whose admission is in
    /// doubt shares the vote of the removed member through which it came.
    fn voter(&self, opponent: PeerId, accused: PeerId) -> PeerId {
        let doubts = self.round.undecided.iter().filter(|removal| {
            let is_credible = removal.signer == accused
                || self.round.surely_admitted.contains_key(&removal.signer);
            is_credible && self.cut_off[&removal.id].contains(&opponent)
        });
        doubts.map(|removal| removal.member).min_by_key(|key| self.rank(*key)).unwrap_or(opponent)
    }

    fn rank(&self, key: PeerId) -> Rank {
        rank(&self.round.maybe_admitted, key)
    }
}

/// The lesser rank wins: the length of a key's chain of admissions, and then the key.
pub(super) type Rank = (usize, PeerId);

pub(super) fn rank(chains: &Chains, key: PeerId) -> Rank {
    (chains.get(&key).map_or(usize::MAX, |chain| chain.length), key)
}
