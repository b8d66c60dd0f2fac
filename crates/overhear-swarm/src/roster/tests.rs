//! The rule, case by case. Key 0 is the founder, and a lower number has the lower key.

use std::path::Path;
use std::sync::LazyLock;

use super::*;
use crate::codec::encode;
use crate::home::Home;
use crate::ids::id_of;

static KEYS: LazyLock<Vec<SecretKey>> = LazyLock::new(|| {
    let mut keys = Vec::from_iter((0..12).map(|seed| SecretKey::from_bytes(&[seed; 32])));
    keys.sort_by_key(|key| id_of(key.public()));
    keys
});

pub(super) fn id(number: usize) -> PeerId {
    id_of(KEYS[number].public())
}

pub(super) fn act(roster: &mut Roster, signer: usize, claim: Claim) -> Vec<Record> {
    roster.absorb([roster.sign(&KEYS[signer], claim)])
}

pub(super) fn remove(roster: &mut Roster, signer: usize, member: usize) -> Vec<Record> {
    act(roster, signer, roster.removal(id(signer), id(member)))
}

pub(super) fn members(roster: &Roster) -> Vec<usize> {
    (0..KEYS.len()).filter(|number| roster.is_member(id(*number))).collect()
}

/// From pairs of a sponsor and a guest.
fn swarm(admissions: &[(usize, usize)]) -> Roster {
    let mut roster = Roster::founded_by(id(0));
    for &(sponsor, guest) in admissions {
        act(&mut roster, sponsor, Claim::Admits(id(guest)));
    }
    roster
}

/// Each removal is signed in ignorance of the others.
fn apart(roster: &Roster, removals: &[(usize, usize)]) -> Vec<Record> {
    removals
        .iter()
        .flat_map(|&(signer, member)| remove(&mut roster.clone(), signer, member))
        .collect()
}

/// A removal that only a changed program would sign.
fn keeping(roster: &Roster, signer: usize, member: usize, keeps: &[usize]) -> Record {
    let keeps = keeps.iter().copied().map(id).collect();
    let claim =
        Claim::Removes { member: id(member), keeps, upholds: [].into(), is_retaliation: false };
    roster.sign(&KEYS[signer], claim)
}

/// The members, which must be the same if the records come forwards or backwards, one by one.
#[track_caller]
fn outcome(roster: &Roster, records: &[Record]) -> Vec<usize> {
    let (mut forwards, mut backwards) = (roster.clone(), roster.clone());
    for (first, last) in records.iter().zip(records.iter().rev()) {
        forwards.absorb([first.clone()]);
        backwards.absorb([last.clone()]);
    }
    // A record that came before its signer's admission comes again with the next sync.
    backwards.absorb(records.to_vec());
    assert_eq!(members(&forwards), members(&backwards));
    members(&forwards)
}

#[test]
fn a_removed_member_admits_no_one_and_its_earlier_guests_stay() {
    let mut roster = swarm(&[(0, 1), (1, 2)]);
    remove(&mut roster, 0, 1);
    act(&mut roster, 1, Claim::Admits(id(3)));
    act(&mut roster, 3, Claim::Admits(id(4)));
    act(&mut roster, 2, Claim::Admits(id(1)));
    assert_eq!(members(&roster), [0, 2]);
}

#[test]
fn a_removed_member_removes_no_one_and_its_earlier_removals_stand() {
    let mut roster = swarm(&[(0, 1), (0, 2), (0, 3), (0, 4), (1, 5)]);
    remove(&mut roster, 1, 2);
    let mut late = apart(&roster, &[(1, 3), (4, 1)]);
    late.push(keeping(&roster, 1, 1, &[]));
    assert_eq!(outcome(&roster, &late), [0, 3, 4, 5]);
    // Not even by removing the one whose removal stands.
    roster.absorb(late);
    remove(&mut roster, 2, 1);
    assert_eq!(members(&roster), [0, 3, 4, 5]);
}

#[test]
fn of_two_that_remove_each_other_the_one_nearer_the_founder_stays() {
    let roster = swarm(&[(0, 3), (0, 4), (3, 1)]);
    assert_eq!(outcome(&roster, &apart(&roster, &[(0, 3), (3, 0)])), [0, 1, 4]);
    assert_eq!(outcome(&roster, &apart(&roster, &[(4, 1), (1, 4)])), [0, 3, 4]);
    assert_eq!(outcome(&roster, &apart(&roster, &[(3, 4), (4, 3)])), [0, 1, 3]);
}

#[test]
fn the_loser_takes_no_bystander_with_it() {
    let roster = swarm(&[(0, 1), (1, 2), (2, 3), (3, 4)]);
    let removals = apart(&roster, &[(0, 1), (1, 0), (1, 2), (1, 3), (3, 4), (4, 3)]);
    assert_eq!(outcome(&roster, &removals), [0, 2, 3]);
}

#[test]
fn two_members_shut_out_the_founders_stolen_key() {
    let roster = swarm(&[(0, 1), (1, 2), (0, 3)]);
    let mut records = apart(&roster, &[(1, 0), (0, 1), (2, 0)]);
    assert_eq!(outcome(&roster, &records), [1, 2, 3]);

    // The thief removes everyone, and has new keys do the same.
    let mut stolen = roster.clone();
    for puppet in 4..8 {
        records.extend(act(&mut stolen, 0, Claim::Admits(id(puppet))));
        records.extend(apart(&stolen, &[(puppet, 1), (puppet, 2), (puppet, 3)]));
    }
    records.extend(apart(&stolen, &[(0, 2), (0, 3)]));
    assert_eq!(outcome(&roster, &records), [1, 2, 3]);
}

#[test]
fn a_third_member_settles_a_conflict_either_way() {
    let mut roster = swarm(&[(0, 1), (0, 2), (0, 3)]);
    roster.absorb(apart(&roster, &[(1, 0), (0, 1)]));
    let open = Overruled { member: id(0), signer: id(1), is_mutual: true, is_final: false };
    assert_eq!(roster.overruled(), [open]);

    let mut against_the_senior = roster.clone();
    remove(&mut against_the_senior, 2, 0);
    assert_eq!(members(&against_the_senior), [1, 2, 3]);

    remove(&mut roster, 2, 1);
    assert_eq!(roster.overruled(), [Overruled { is_final: true, ..open }]);
    remove(&mut roster, 3, 0);
    assert_eq!(members(&roster), [2, 3]);
}

#[test]
fn the_winner_can_leave_without_letting_the_loser_back() {
    let mut roster = swarm(&[(0, 1), (0, 2)]);
    roster.absorb(apart(&roster, &[(1, 0), (0, 1)]));
    remove(&mut roster, 0, 0);
    assert_eq!(members(&roster), [2]);
}

#[test]
fn keys_that_a_removed_member_admits_are_no_third_member() {
    let roster = swarm(&[(0, 5), (0, 6), (5, 7)]);
    let mut records = apart(&roster, &[(5, 6), (6, 5)]);
    let mut outside = roster.clone();
    for puppet in 1..5 {
        records.extend(act(&mut outside, 6, Claim::Admits(id(puppet))));
        records.extend(apart(&outside, &[(puppet, 5), (puppet, 0), (puppet, 7)]));
    }
    assert_eq!(outcome(&roster, &records), [0, 5, 7]);
}

#[test]
fn members_that_know_they_were_removed_do_not_outvote_their_remover() {
    let mut roster = swarm(&[(0, 1), (0, 2), (0, 3)]);
    remove(&mut roster, 0, 1);
    remove(&mut roster, 0, 2);
    assert_eq!(outcome(&roster, &apart(&roster, &[(1, 0), (2, 0)])), [0, 3]);
}

#[test]
fn a_junior_cannot_win_by_removing_its_removers_sponsor() {
    let roster = swarm(&[(0, 1), (0, 2), (2, 3)]);
    let records = [apart(&roster, &[(1, 3)]), vec![keeping(&roster, 3, 0, &[2])]].concat();
    assert_eq!(outcome(&roster, &records), [0, 1, 2]);
}

#[test]
fn a_stolen_key_cannot_hand_the_swarm_to_its_own_guest() {
    let roster = swarm(&[(0, 2), (0, 3)]);
    let mut records = apart(&roster, &[(2, 0)]);
    records.extend(act(&mut roster.clone(), 0, Claim::Admits(id(1))));
    for signer in [0, 1] {
        let takeover = [records.clone(), vec![keeping(&roster, signer, 0, &[1, 3])]].concat();
        assert_eq!(outcome(&roster, &takeover), [3]);
    }
}

#[test]
fn an_old_backup_of_a_member_that_left_lets_no_one_in() {
    let mut roster = swarm(&[(0, 1), (1, 2)]);
    let mut backup = roster.clone();
    remove(&mut roster, 1, 1);
    let mut records = act(&mut backup, 1, Claim::Admits(id(3)));
    records.extend(apart(&backup, &[(3, 1), (3, 0), (1, 0)]));
    assert_eq!(outcome(&roster, &records), [0, 2]);
}

#[test]
fn a_removed_peer_changes_nothing_and_cannot_fill_the_roster() {
    let mut roster = swarm(&[(0, 1), (0, 2)]);
    let mut outside = roster.clone();
    remove(&mut roster, 0, 1);
    act(&mut outside, 1, Claim::Admits(id(3)));
    outside.absorb(apart(&outside, &[(1, 0), (1, 2), (3, 2), (1, 1)]));
    // Each of these is another record, since it keeps other keys.
    for bits in 0..2 * MAX_VOID_ACTS {
        let keeps = Vec::from_iter((0..8).filter(|key| bits >> key & 1 == 1));
        outside.absorb([keeping(&outside, 1, 0, &keeps)]);
        if bits % 16 == 0 {
            roster.absorb(roster.vet(id(1), outside.evidence(id(1))).unwrap());
        }
    }
    assert_eq!(members(&roster), [0, 2]);
    assert!((1..=MAX_VOID_ACTS).contains(&roster.void_act_count()));
    assert!(roster.vet(id(4), outside.evidence(id(3))).is_none());
}

#[test]
fn evidence_names_no_bystander_and_holds_no_card() {
    let mut roster = swarm(&[(0, 1), (0, 2), (1, 3)]);
    act(&mut roster, 0, Claim::Card(Card::default()));
    remove(&mut roster, 0, 3);
    let mut outside = Roster::founded_by(id(0));
    outside.absorb(roster.evidence(id(0)));
    assert!(outside.is_out(id(3)) && outside.card(id(0)).is_none());
    assert_eq!(members(&outside), [0, 1]);
}

#[test]
fn strangers_forgeries_and_other_swarms_records_are_refused() {
    let mut roster = swarm(&[]);
    assert!(act(&mut roster, 1, Claim::Admits(id(2))).is_empty());
    let forged = Record { signer: id(0), ..roster.sign(&KEYS[1], Claim::Admits(id(1))) };
    let foreign = Record::new(id(9), &KEYS[0], Claim::Admits(id(1)));
    assert!(roster.absorb([forged]).is_empty() && roster.absorb([foreign]).is_empty());
    assert_eq!(members(&roster), [0]);
}

/// Both files were written by overhear 0.1. In their swarm cy left, and eve removed bo and left.
/// Their guests dee and gil stayed. Then ada and fay removed each other, and gil heard only fay.
#[test]
fn rosters_of_format_1_open_whole_and_agree_once_they_meet() {
    let open = |name: &str| {
        let database = Path::new("tests/format-1").join(name);
        let membership = Home::of(&database).membership().unwrap().unwrap();
        assert_eq!(encode(&membership), std::fs::read(database.join("peers/membership")).unwrap());
        // Unlike a restart, this checks every signature.
        let mut roster = Roster::founded_by(membership.founder);
        assert_eq!(roster.absorb(membership.records.clone()), membership.records);
        roster
    };
    let names = |roster: &Roster| {
        let name = |member| roster.card(member).and_then(|card| card.name.clone());
        let names = BTreeSet::from_iter(roster.members().map(|it| name(it).unwrap_or("?".into())));
        Vec::from_iter(names).join(" ")
    };
    let (ada, mut gil) = (open("ada"), open("gil"));
    assert_eq!((names(&ada), names(&gil)), ("ada dee gil".into(), "dee fay gil".into()));

    gil.absorb(gil.vet(ada.founder, ada.evidence(ada.founder)).unwrap());
    assert!(gil.members().eq(ada.members()));
    assert!(matches!(gil.overruled()[..], [Overruled { is_mutual: true, .. }]));
}
