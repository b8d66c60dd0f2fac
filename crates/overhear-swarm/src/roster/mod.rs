//! Who is a member. The same records give the same members, in whatever order they came.
//!
//! Admissions and removals are called acts. This module stores and checks them, and `verdict`
//! decides which of them count.

mod graph;
#[cfg(test)]
mod model;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

use graph::reachable;
use iroh::SecretKey;
use overhear_overlay::PeerId;
use verdict::{Verdict, rank};

use crate::ids::short_id;
use crate::record::{Card, Claim, Record, RecordId};

/// The most admissions over a swarm's life.
const MAX_ADMISSIONS: usize = 2048;
/// The most acts that do not count, and are still taken from a peer that is not a member. Each costs
/// a verdict some time, and such a peer can sign any number.
const MAX_VOID_ACTS: usize = 64;

#[derive(Clone)]
pub(crate) struct Roster {
    pub founder: PeerId,
    /// Each comes after an admission of its signer.
    acts: Vec<Record>,
    act_ids: BTreeSet<RecordId>,
    admission_count: usize,
    /// The signer and the member of every removal, whether or not it counts.
    removals: BTreeSet<(PeerId, PeerId)>,
    /// Those of removed keys too, since a verdict can change.
    cards: BTreeMap<PeerId, Record>,
    /// Every key that an act admits, whether or not that counts.
    known: BTreeSet<PeerId>,
    verdict: Verdict,
}

/// A removal that does not count, because its signer is out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Overruled {
    /// The member that it would have removed.
    pub member: PeerId,
    pub signer: PeerId,
    /// Whether the member removed the signer too.
    pub is_mutual: bool,
    /// Whether the signer would be out even without that.
    pub is_final: bool,
}

impl Roster {
    pub fn founded_by(founder: PeerId) -> Self {
        Self {
            founder,
            acts: Vec::new(),
            act_ids: BTreeSet::new(),
            admission_count: 0,
            removals: BTreeSet::new(),
            cards: BTreeMap::new(),
            known: [founder].into(),
            verdict: Verdict::new(founder, &[]),
        }
    }

    /// A roster from this peer's own disk, whose signatures were checked when they came.
    pub fn restored(founder: PeerId, records: Vec<Record>) -> Self {
        let mut roster = Self::founded_by(founder);
        records.into_iter().for_each(|record| roster.insert(record));
        roster.verdict = Verdict::new(founder, &roster.acts);
        roster
    }

    pub fn is_member(&self, peer: PeerId) -> bool {
        self.verdict.chains.contains_key(&peer) && !self.verdict.removers.contains_key(&peer)
    }

    /// Whether it was admitted and is not a member: it left, was removed, or came in too late
    /// through a removed member.
    pub fn is_out(&self, peer: PeerId) -> bool {
        self.known.contains(&peer) && !self.is_member(peer)
    }

    pub fn members(&self) -> impl Iterator<Item = PeerId> {
        self.known.iter().copied().filter(|peer| self.is_member(*peer))
    }

    /// The members whose addresses are known.
    pub fn dialable(&self) -> impl Iterator<Item = PeerId> {
        self.cards.keys().copied().filter(|peer| self.is_member(*peer))
    }

    /// The keys that another member removed.
    pub fn removed(&self) -> impl Iterator<Item = PeerId> {
        let removers = self.verdict.removers.iter();
        removers.filter(|(key, removers)| !removers.contains(key)).map(|(key, _)| *key)
    }

    /// Whether `signer` has signed a removal of `member`. That need not count.
    pub fn has_removal(&self, signer: PeerId, member: PeerId) -> bool {
        self.removals.contains(&(signer, member))
    }

    /// Whether the removed `peer` would win its place back by removing its remover.
    pub fn could_return(&self, peer: PeerId) -> bool {
        let chains = &self.verdict.chains;
        let removers = Vec::from_iter(self.verdict.removers.get(&peer).into_iter().flatten());
        matches!(removers[..], [only] if rank(chains, peer) < rank(chains, *only))
    }

    pub fn card(&self, peer: PeerId) -> Option<&Card> {
        match &self.card_record(peer)?.claim {
            Claim::Card(card) => Some(card),
            _ => None,
        }
    }

    pub fn card_record(&self, peer: PeerId) -> Option<&Record> {
        self.cards.get(&peer)
    }

    /// Who admitted `peer`.
    pub fn sponsor(&self, peer: PeerId) -> Option<PeerId> {
        Some(self.admission(peer)?.signer)
    }

    /// The admissions that lead from the founder to `peer`, which prove it a member.
    pub fn chain(&self, peer: PeerId) -> Vec<Record> {
        let upwards = std::iter::successors(self.admission(peer), |act| self.admission(act.signer));
        let mut chain = Vec::from_iter(upwards.cloned());
        chain.reverse();
        chain
    }

    fn admission(&self, peer: PeerId) -> Option<&Record> {
        Some(&self.acts[self.verdict.chains.get(&peer)?.last_act?])
    }

    /// All records, in an order in which another roster accepts them.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.acts.iter().chain(self.cards.values())
    }

    /// What another peer needs to judge the removals and `me`: the removals, and the admissions
    /// that lead to the keys involved. It holds no name or address, so a removed peer may see it.
    pub fn evidence(&self, me: PeerId) -> Vec<Record> {
        let mut sponsors: BTreeMap<PeerId, Vec<PeerId>> = BTreeMap::new();
        for act in &self.acts {
            if let Some(guest) = act.admitted() {
                sponsors.entry(guest).or_default().push(act.signer);
            }
        }
        let involved = self.removals.iter().flat_map(|(signer, member)| [*signer, *member]);
        let needed = reachable(involved.chain([me]), |key| {
            sponsors.get(&key).into_iter().flatten().copied()
        });
        let is_needed = |act: &&Record| act.admitted().is_none_or(|guest| needed.contains(&guest));
        self.acts.iter().filter(is_needed).cloned().collect()
    }

    /// The removals that a removed key signed against those who are still members.
    pub fn overruled(&self) -> Vec<Overruled> {
        let overruled = self.removals.iter().filter_map(|&(signer, member)| {
            let removers = self.verdict.removers.get(&signer);
            let is_mutual = removers.is_some_and(|removers| removers.contains(&member));
            let is_final = !is_mutual || removers.is_some_and(|removers| removers.len() > 1);
            (self.is_member(member) && self.is_out(signer)).then_some(Overruled {
                member,
                signer,
                is_mutual,
                is_final,
            })
        });
        overruled.collect()
    }

    /// Equal for rosters with the same records.
    pub fn digest(&self) -> [u8; 32] {
        let ids = BTreeSet::from_iter(self.records().map(|record| record.id().0));
        blake3::hash(Vec::from_iter(ids).as_flattened()).into()
    }

    pub fn sign(&self, key: &SecretKey, claim: Claim) -> Record {
        Record::new(self.founder, key, claim)
    }

    /// The claim by which `signer` removes `member`. What `member` has done so far stands, except
    /// its removals of the signer and of anyone who removed it in turn: the signer takes their side.
    pub fn removal(&self, signer: PeerId, member: PeerId) -> Claim {
        let mut opponents = BTreeSet::new();
        if signer != member {
            let open =
                self.overruled().into_iter().filter(|it| it.member == member && !it.is_final);
            opponents.extend(open.map(|overruled| overruled.signer).chain([signer]));
        }
        let own_acts = || self.acts.iter().filter(|act| act.signer == member);
        let keeps = own_acts()
            .filter_map(Record::admitted)
            .filter(|guest| self.verdict.chains.contains_key(guest));
        let upholds = own_acts()
            .filter(|act| act.removed().is_some_and(|removed| !opponents.contains(&removed)))
            .map(Record::id)
            .filter(|id| self.verdict.in_force.contains(id));
        Claim::Removes {
            member,
            keeps: keeps.collect(),
            upholds: upholds.collect(),
            is_retaliation: !self.is_member(signer),
        }
    }

    /// Adds the records that are new and acceptable, and returns them. A false signature ends it.
    pub fn absorb(&mut self, records: impl IntoIterator<Item = Record>) -> Vec<Record> {
        let old_act_count = self.acts.len();
        let mut added = Vec::new();
        for record in records {
            if !self.accepts(&record) {
                continue;
            }
            if !record.is_valid_in(self.founder) {
                tracing::debug!(signer = %short_id(record.signer), "a record's signature is false");
                break;
            }
            self.insert(record.clone());
            added.push(record);
        }
        if self.acts.len() > old_act_count {
            self.verdict = Verdict::new(self.founder, &self.acts);
        }
        added
    }

    /// The part of another peer's [`Self::evidence`] that is worth keeping, or `None` if that
    /// peer was never admitted. An act that does not count now may count once others have come, so
    /// those are kept too, but a peer that is not a member cannot fill the roster with them.
    pub fn vet(&self, sender: PeerId, evidence: Vec<Record>) -> Option<Vec<Record>> {
        let mut new_removals = 0;
        let considered = evidence.into_iter().filter(|record| match record.removed() {
            None => record.admitted().is_some(),
            Some(_) if self.act_ids.contains(&record.id()) => false,
            Some(_) => {
                new_removals += 1;
                new_removals <= MAX_VOID_ACTS
            }
        });
        let mut trial = self.clone();
        let mut records = trial.absorb(considered);
        if !trial.is_member(sender) && trial.void_act_count() > MAX_VOID_ACTS {
            records.retain(|record| trial.counts(record));
        }
        trial.known.contains(&sender).then_some(records)
    }

    fn counts(&self, act: &Record) -> bool {
        match act.admitted() {
            Some(guest) => self.admission(guest).is_some_and(|own| own.id() == act.id()),
            None => self.verdict.in_force.contains(&act.id()),
        }
    }

    fn void_act_count(&self) -> usize {
        self.acts.iter().filter(|act| !self.counts(act)).count()
    }

    fn accepts(&self, record: &Record) -> bool {
        let accepts_removal = |member: &PeerId, list_length: usize| {
            // However full the roster is, a member can still be removed.
            let is_full = self.acts.len() - self.admission_count >= MAX_ADMISSIONS;
            let has_room = !is_full || self.is_member(*member);
            has_room && self.known.contains(member) && list_length <= MAX_ADMISSIONS
        };
        let is_acceptable = match &record.claim {
            Claim::Admits(_) => self.admission_count < MAX_ADMISSIONS,
            Claim::RemovesInFormat1 { member, keeps } => accepts_removal(member, keeps.len()),
            Claim::Removes { member, keeps, upholds, .. } => {
                accepts_removal(member, keeps.len().max(upholds.len()))
            }
            Claim::Card(card) => {
                let is_later = self.card(record.signer).is_none_or(|old| old.serial < card.serial);
                is_later && card.is_within_limits()
            }
        };
        is_acceptable && self.known.contains(&record.signer) && !self.act_ids.contains(&record.id())
    }

    fn insert(&mut self, record: Record) {
        match record.claim {
            Claim::Card(_) => {
                self.cards.insert(record.signer, record);
                return;
            }
            Claim::Admits(guest) => {
                self.known.insert(guest);
                self.admission_count += 1;
            }
            Claim::Removes { member, .. } | Claim::RemovesInFormat1 { member, .. } => {
                self.removals.insert((record.signer, member));
            }
        }
        self.act_ids.insert(record.id());
        self.acts.push(record);
    }
}
