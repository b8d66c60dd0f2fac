//! Members that remove each other, and copies of one database.

use std::fs::File;

use super::*;
use crate::common::copy_folder;
use crate::common::served::answer;

/// The founder ada, and her guests bo and cy. All are running, and cy holds a track.
fn three_members() -> [Peer; 3] {
    let ada = Peer::holding("ada", &[]).started();
    let bo = Peer::holding("bo", &[]).started().joined(&ada);
    let cy = Peer::holding("cy", &[1]).started().joined(&ada);
    [&ada, &bo, &cy].into_iter().for_each(|peer| wait_for_members(peer, "ada bo cy"));
    [ada, bo, cy]
}

fn assert_finds_cys_track(peer: &Peer) {
    let found = peer.search_reaching(1, &format!("find {}", peer.clip(1)));
    assert_eq!(found["matches"][0]["peer"], "cy");
}

fn assert_shut_out(peer: &Peer) {
    peer.api().wait_for("/api/peers", |status| status["removed"] == true);
    peer.refuses(&format!("find {} --peers", peer.clip(1)), "was removed");
    peer.refuses("peer invite", "was removed");
}

#[test]
fn a_member_that_was_offline_sides_with_the_remover_even_if_it_meets_the_other_first() {
    let [mut ada, mut bo, mut cy] = three_members();
    cy.kill();
    // Neither hears of the other's removal.
    ada.kill();
    assert_eq!(bo.json("peer remove ada")["needs_second"], true);
    bo.kill();
    assert_eq!(ada.json("peer remove bo")["needs_second"], false);

    bo.start();
    cy.start();
    wait_for_members(&cy, "bo cy");
    ada.start();
    wait_for_members(&cy, "ada cy");
    assert_finds_cys_track(&ada);
    assert_shut_out(&bo);

    let told = String::from_utf8(cy.run("peer list").stderr).unwrap();
    assert!(told.contains("conflict: ada and bo removed each other; ada stays"), "{told}");
    let conflict = &cy.lines("peer list")[0]["conflicts"][0];
    assert!(conflict["removed"] == "bo" && conflict["open"] == true, "{conflict}");
    cy.lines("peer remove bo");
    ada.api().wait_for("/api/peers", |status| status["conflicts"][0]["open"] == false);
}

#[test]
fn a_removed_member_can_neither_strike_back_nor_remove_a_third() {
    let [ada, bo, cy] = three_members();
    ada.lines("peer remove bo");
    assert_shut_out(&bo);
    bo.refuses("peer remove cy", "was removed");
    assert_eq!(bo.json("peer remove ada")["in_force"], false);

    cy.api().wait_for("/api/peers", |status| status["conflicts"][0]["stays"] == "ada");
    assert_eq!(cy.members(), names("ada cy"));
    assert_finds_cys_track(&ada);
}

#[test]
fn two_members_shut_out_the_founders_stolen_laptop() {
    let [ada, bo, cy] = three_members();
    bo.lines("peer remove ada");
    assert_shut_out(&ada);
    assert_eq!(ada.json("peer remove bo")["in_force"], true);
    wait_for_members(&cy, "ada cy");
    assert_shut_out(&bo);

    assert_eq!(cy.json("peer remove ada")["reinstated"][0], "bo");
    assert_shut_out(&ada);
    bo.api().wait_for("/api/peers", |status| status["removed"] == false);
    assert_finds_cys_track(&bo);
    assert_eq!(ada.json("peer remove cy")["in_force"], false);
    assert_eq!(cy.members(), names("bo cy"));
}

#[test]
fn copies_of_one_database_are_warned_and_one_gets_a_new_key() {
    let ada = Peer::holding("ada", &[1]).started();
    let mut bo = Peer::holding("bo", &[]).joined(&ada);
    let mut laptop = Peer::holding("bo", &[]);
    copy_folder(&bo.path("db"), &laptop.path("db"));
    let mut serve = bo.serve_command();
    serve.stderr(File::create(bo.path("log")).unwrap());
    bo.served = Some(Served::start(serve));
    laptop.start();

    for copy in [&bo, &laptop] {
        copy.api().wait_for("/api/peers", |status| status["shared_key"] == true);
    }
    ada.api().wait_for("/api/peers", |it| it["members"][1]["problem"] == "runs twice with one key");
    assert!(bo.read("log").contains("has the same key: run `overhear peer rekey`"));
    laptop.refuses("peer leave", "overhear peer rekey");

    laptop.lines("peer rekey --name laptop");
    assert_eq!(answer(laptop.api().get("/api/peers"))["shared_key"], false);
    for copy in [&bo, &laptop] {
        wait_for_members(copy, "ada bo laptop");
        let found = copy.search_reaching(2, &format!("find {}", copy.clip(1)));
        assert_eq!(found["matches"][0]["peer"], "ada");
    }
}

#[test]
fn a_restart_is_not_taken_for_a_copy() {
    let ada = Peer::holding("ada", &[1]).started();
    let mut bo = Peer::holding("bo", &[]).joined(&ada);
    for _ in 0..3 {
        bo.start();
        bo.search_reaching(1, &format!("find {}", bo.clip(1)));
        assert_eq!(answer(bo.api().get("/api/peers"))["shared_key"], false);
        assert!(answer(ada.api().get("/api/peers"))["members"][1]["problem"].is_null());
        bo.kill();
    }
}
