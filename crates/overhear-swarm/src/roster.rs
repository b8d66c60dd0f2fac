//! Who is a member. The same records give the same members, in whatever order they came.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use iroh::SecretKey;
use overhear_overlay::PeerId;

use crate::record::{Card, Claim, Record};

/// The most admissions over a swarm's life.
pub(crate) const MAX_ADMISSIONS: usize = 2048;

#[derive(Clone)]
pub(crate) struct Roster {
    pub founder: PeerId,
    /// Admissions and removals, each after one that admits its signer.
    acts: Vec<Record>,
    signatures: HashSet<[u8; 64]>,
    cards: BTreeMap<PeerId, Record>,
    /// Every key that an act admits, whether or not that still counts.
    known: BTreeSet<PeerId>,
    admissions: usize,
    removed: BTreeSet<PeerId>,
    /// For each key whose admission counts, the place of that in `acts`.
    admitted_by: BTreeMap<PeerId, usize>,
}

impl Roster {
    pub fn founded_by(founder: PeerId) -> Self {
        let (acts, signatures, cards, admissions, removed, admitted_by) = Default::default();
        Self {
            founder,
            acts,
            signatures,
            cards,
            known: [founder].into(),
            admissions,
            removed,
            admitted_by,
        }
    }

    pub fn has(&self, peer: PeerId) -> bool {
        (peer == self.founder || self.admitted_by.contains_key(&peer)) && !self.has_removed(peer)
    }

    pub fn has_removed(&self, peer: PeerId) -> bool {
        self.removed.contains(&peer)
    }

    pub fn members(&self) -> impl Iterator<Item = PeerId> {
        self.known.iter().copied().filter(|peer| self.has(*peer))
    }

    /// The members whose addresses are known.
    pub fn addressed(&self) -> impl Iterator<Item = PeerId> {
        self.cards.keys().copied().filter(|peer| self.has(*peer))
    }

    pub fn card(&self, peer: PeerId) -> Option<&Card> {
        match &self.cards.get(&peer)?.claim {
            Claim::Card(card) => Some(card),
            _ => None,
        }
    }

    pub fn sponsor(&self, peer: PeerId) -> Option<PeerId> {
        Some(self.acts[*self.admitted_by.get(&peer)?].signer)
    }

    /// The admissions that lead from the founder to `peer`, which prove it a member.
    pub fn chain(&self, peer: PeerId) -> Vec<Record> {
        let admission = |peer: &PeerId| self.admitted_by.get(peer).map(|at| &self.acts[*at]);
        let mut chain = Vec::from_iter(
            std::iter::successors(admission(&peer), |act| admission(&act.signer)).cloned(),
        );
        chain.reverse();
        chain
    }

    /// In an order in which another roster takes them all.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.acts.iter().chain(self.cards.values())
    }

    /// Equal for rosters with the same records.
    pub fn digest(&self) -> [u8; 32] {
        let signatures =
            BTreeSet::from_iter(self.records().map(|record| record.signature.to_bytes()));
        blake3::hash(Vec::from_iter(signatures).as_flattened()).into()
    }

    pub fn sign(&self, key: &SecretKey, claim: Claim) -> Record {
        Record::new(self.founder, key, claim)
    }

    /// The claim that removes `member` alone.
    pub fn removal_of(&self, member: PeerId) -> Claim {
        let admitted =
            self.acts.iter().filter(|act| act.signer == member).filter_map(|act| match act.claim {
                Claim::Admits(peer) => Some(peer),
                _ => None,
            });
        Claim::Removes { member, keeps: admitted.collect() }
    }

    /// Takes what is new and has a place, and returns that. It stops at a false signature.
    pub fn absorb(&mut self, records: impl IntoIterator<Item = Record>) -> Vec<Record> {
        let mut news = Vec::new();
        for record in records {
            if self.wants(&record) {
                if !record.is_signed_in(self.founder) {
                    break;
                }
                self.insert(record.clone());
                news.push(record);
            }
        }
        if !news.is_empty() {
            self.settle();
        }
        news
    }

    /// A roster from this peer's own disk, whose signatures were checked when they came.
    pub fn restored(founder: PeerId, records: Vec<Record>) -> Self {
        let mut roster = Self::founded_by(founder);
        records.into_iter().for_each(|record| roster.insert(record));
        roster.settle();
        roster
    }

    fn wants(&self, Record { signer, claim, signature }: &Record) -> bool {
        let has_room = match claim {
            Claim::Admits(_) => self.admissions < MAX_ADMISSIONS,
            // However full the roster is, a member can be removed.
            Claim::Removes { member, keeps } => {
                let is_full = self.acts.len() - self.admissions >= MAX_ADMISSIONS
                    && self.has_removed(*member);
                !is_full && self.known.contains(member) && keeps.len() <= MAX_ADMISSIONS
            }
            Claim::Card(card) => {
                let is_later = self.card(*signer).is_none_or(|old| old.serial < card.serial);
                is_later && !self.has_removed(*signer) && card.is_small()
            }
        };
        has_room && self.known.contains(signer) && !self.signatures.contains(&signature.to_bytes())
    }

    fn insert(&mut self, record: Record) {
        match record.claim {
            Claim::Card(_) => return drop(self.cards.insert(record.signer, record)),
            Claim::Admits(peer) => {
                self.known.insert(peer);
                self.admissions += 1;
            }
            // A removal counts even if its signer is removed too: in doubt, a peer is out.
            Claim::Removes { member, .. } => {
                self.removed.insert(member);
                self.cards.remove(&member);
            }
        }
        self.signatures.insert(record.signature.to_bytes());
        self.acts.push(record);
    }

    /// Follows the admissions that count, outwards from the founder.
    fn settle(&mut self) {
        let mut admissions: BTreeMap<PeerId, Vec<(PeerId, usize)>> = BTreeMap::new();
        let mut removals: BTreeMap<PeerId, Vec<&BTreeSet<PeerId>>> = BTreeMap::new();
        for (at, Record { signer, claim, .. }) in self.acts.iter().enumerate() {
            match claim {
                Claim::Admits(peer) => admissions.entry(*signer).or_default().push((*peer, at)),
                Claim::Removes { member, keeps } => {
                    removals.entry(*member).or_default().push(keeps)
                }
                Claim::Card(_) => {}
            }
        }
        self.admitted_by.clear();
        let mut sponsors = vec![self.founder];
        while let Some(sponsor) = sponsors.pop() {
            for (peer, at) in admissions.remove(&sponsor).unwrap_or_default() {
                let is_kept =
                    removals.get(&sponsor).into_iter().flatten().all(|keeps| keeps.contains(&peer));
                if is_kept && peer != self.founder && !self.admitted_by.contains_key(&peer) {
                    self.admitted_by.insert(peer, at);
                    sponsors.push(peer);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::record::id_of;

    fn key(number: u8) -> SecretKey {
        SecretKey::from_bytes(&[number; 32])
    }

    fn id(number: u8) -> PeerId {
        id_of(key(number).public())
    }

    fn act(roster: &mut Roster, signer: u8, claim: Claim) -> Vec<Record> {
        roster.absorb([roster.sign(&key(signer), claim)])
    }

    #[test]
    fn a_removed_member_admits_no_one_and_its_earlier_guests_stay() {
        let mut roster = Roster::founded_by(id(0));
        act(&mut roster, 0, Claim::Admits(id(1)));
        act(&mut roster, 1, Claim::Admits(id(2)));
        let removal = roster.removal_of(id(1));
        act(&mut roster, 0, removal);
        act(&mut roster, 1, Claim::Admits(id(3)));
        act(&mut roster, 3, Claim::Admits(id(4)));
        act(&mut roster, 2, Claim::Admits(id(1)));
        assert_eq!(BTreeSet::from_iter(roster.members()), [id(0), id(2)].into());
    }

    #[test]
    fn strangers_forgeries_and_other_swarms_records_are_refused() {
        let mut roster = Roster::founded_by(id(0));
        assert!(act(&mut roster, 1, Claim::Admits(id(2))).is_empty());
        let forged = Record { signer: id(0), ..roster.sign(&key(1), Claim::Admits(id(1))) };
        let foreign = Record::new(id(9), &key(0), Claim::Admits(id(1)));
        assert!(roster.absorb([forged]).is_empty() && roster.absorb([foreign]).is_empty());
        assert_eq!(roster.members().count(), 1);
    }

    #[test]
    fn rosters_that_act_apart_agree_once_they_have_met() {
        for seed in 0..10 {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let mut rosters = vec![Roster::founded_by(id(0)); 3];
            let tell = |rosters: &mut [Roster], from: usize, to: usize| {
                let records = Vec::from_iter(rosters[from].records().cloned());
                rosters[to].absorb(records);
            };
            for serial in 0..60 {
                let (at, signer, other) =
                    (rng.random_range(0..3), rng.random_range(0..6), id(rng.random_range(0..8)));
                let claim = match rng.random_range(0..8) {
                    0 => rosters[at].removal_of(other),
                    1 | 2 => Claim::Card(Card { serial, ..Card::default() }),
                    _ => Claim::Admits(other),
                };
                act(&mut rosters[at], if serial < 4 { 0 } else { signer }, claim);
                tell(&mut rosters, at, rng.random_range(0..3));
            }
            [(0, 1), (1, 2), (2, 0), (2, 1)]
                .into_iter()
                .for_each(|(from, to)| tell(&mut rosters, from, to));
            rosters.push(Roster::restored(id(0), rosters[0].records().cloned().collect()));
            let view = |roster: &Roster| (roster.digest(), Vec::from_iter(roster.members()));
            assert!(rosters.iter().all(|roster| view(roster) == view(&rosters[0])), "seed {seed}");
            for member in rosters[0].members() {
                let mut fresh = Roster::founded_by(id(0));
                fresh.absorb(rosters[0].chain(member));
                assert!(fresh.has(member));
            }
        }
    }
}
