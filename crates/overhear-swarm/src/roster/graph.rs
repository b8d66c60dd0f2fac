//! Admissions as a graph from the founder outwards, and removals as cuts in it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use overhear_overlay::PeerId;

use crate::record::{Claim, Record, RecordId};

/// One removal, in the same form whichever format signed it.
pub(super) struct Removal<'a> {
    pub id: RecordId,
    pub signer: PeerId,
    pub member: PeerId,
    pub keeps: &'a BTreeSet<PeerId>,
    pub upholds: BTreeSet<RecordId>,
    pub is_retaliation: bool,
}

impl<'a> Removal<'a> {
    pub fn all_in(acts: &'a [Record]) -> Vec<Self> {
        let pairs =
            BTreeSet::from_iter(acts.iter().filter_map(|act| Some((act.signer, act.removed()?))));
        // In format 1 every removal counted. So those of that format uphold each other, except
        // where two members removed each other.
        let mut format_1: BTreeMap<PeerId, BTreeSet<RecordId>> = BTreeMap::new();
        for act in acts {
            if let Claim::RemovesInFormat1 { member, .. } = act.claim
                && !pairs.contains(&(member, act.signer))
            {
                format_1.entry(act.signer).or_default().insert(act.id());
            }
        }
        let removal = |act: &'a Record| {
            let (member, keeps, upholds, is_retaliation) = match &act.claim {
                Claim::Removes { member, keeps, upholds, is_retaliation } => {
                    (*member, keeps, upholds.clone(), *is_retaliation)
                }
                Claim::RemovesInFormat1 { member, keeps } => {
                    (*member, keeps, format_1.get(member).cloned().unwrap_or_default(), false)
                }
                Claim::Admits(_) | Claim::Card(_) => return None,
            };
            Some(Self { id: act.id(), signer: act.signer, member, keeps, upholds, is_retaliation })
        };
        acts.iter().filter_map(removal).collect()
    }

    pub fn is_leaving(&self) -> bool {
        self.signer == self.member
    }
}

/// Removals, looked up by the member that they remove.
pub(super) struct ByMember<'a>(BTreeMap<PeerId, Vec<&'a Removal<'a>>>);

impl<'a> ByMember<'a> {
    pub fn new(removals: impl IntoIterator<Item = &'a Removal<'a>>) -> Self {
        let mut by_member: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for removal in removals {
            by_member.entry(removal.member).or_default().push(removal);
        }
        Self(by_member)
    }

    pub fn of(&self, member: PeerId) -> &[&'a Removal<'a>] {
        self.0.get(&member).map_or(&[], Vec::as_slice)
    }

    /// Whether a removal of this removal's signer lets it stand.
    pub fn uphold(&self, removal: &Removal<'_>) -> bool {
        self.of(removal.signer).iter().any(|other| other.upholds.contains(&removal.id))
    }
}

/// A key's shortest chain of admissions from the founder.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    pub length: usize,
    /// The index of its last admission among the acts. The founder has none.
    pub last_act: Option<usize>,
}

pub(super) type Chains = BTreeMap<PeerId, Chain>;

/// Who admitted whom. It is ordered by key, so nothing depends on the order of the records.
pub(super) struct Admissions {
    founder: PeerId,
    /// For each sponsor, its guests and the index of each one's admission.
    guests: BTreeMap<PeerId, BTreeMap<PeerId, usize>>,
}

impl Admissions {
    pub fn new(founder: PeerId, acts: &[Record]) -> Self {
        let mut guests: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (index, act) in acts.iter().enumerate() {
            if let Some(guest) = act.admitted() {
                guests.entry(act.signer).or_default().insert(guest, index);
            }
        }
        Self { founder, guests }
    }

    /// The keys that are admitted if `removals` count. The removed keys themselves are among them.
    pub fn chains(&self, removals: &ByMember<'_>) -> Chains {
        let mut chains = Chains::from([(self.founder, Chain { length: 0, last_act: None })]);
        let mut sponsors = VecDeque::from([self.founder]);
        while let Some(sponsor) = sponsors.pop_front() {
            let length = chains[&sponsor].length + 1;
            for (guest, act) in self.guests_of(sponsor) {
                let is_kept = removals.of(sponsor).iter().all(|it| it.keeps.contains(&guest));
                if is_kept && !chains.contains_key(&guest) {
                    chains.insert(guest, Chain { length, last_act: Some(act) });
                    sponsors.push_back(guest);
                }
            }
        }
        chains
    }

    /// The guests that `removal` does not keep, their guests, and so on.
    pub fn cut_off_by(&self, removal: &Removal<'_>) -> BTreeSet<PeerId> {
        let guests = |sponsor| self.guests_of(sponsor).map(|(guest, _)| guest);
        reachable(guests(removal.member).filter(|guest| !removal.keeps.contains(guest)), guests)
    }

    fn guests_of(&self, sponsor: PeerId) -> impl Iterator<Item = (PeerId, usize)> {
        self.guests.get(&sponsor).into_iter().flatten().map(|(guest, act)| (*guest, *act))
    }
}

/// The keys in `start`, and all that `next` leads to from them.
pub(super) fn reachable<Next: IntoIterator<Item = PeerId>>(
    start: impl IntoIterator<Item = PeerId>,
    next: impl Fn(PeerId) -> Next,
) -> BTreeSet<PeerId> {
    let mut seen = BTreeSet::new();
    let mut to_visit = Vec::from_iter(start);
    while let Some(key) = to_visit.pop() {
        if seen.insert(key) {
            to_visit.extend(next(key));
        }
    }
    seen
}
