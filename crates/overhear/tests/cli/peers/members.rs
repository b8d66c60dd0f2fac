//! Who gets in, and who is kept out.

use super::*;

#[test]
fn a_ticket_lets_one_peer_in_until_it_expires() {
    let mut ada = Peer::holding("ada", &[]);
    // It is made with no `serve` running, and outlasts restarts.
    let ticket = ada.ticket();
    let brief = ada.json("peer invite --hours 0.0001");
    ada.start();
    let (bo, eve) = (Peer::holding("bo", &[]), Peer::holding("eve", &[]));
    assert_eq!(texts(&bo.lines(&bo.joining(&ticket)), "name"), names("ada bo"));
    bo.refuses(&bo.joining(&ada.ticket()), "already in a swarm");
    ada.kill();
    ada.start();

    eve.refuses(&eve.joining(&ticket), "was used or has expired");
    let expires = std::time::UNIX_EPOCH + Duration::from_secs(brief["expires"].as_u64().unwrap());
    eventually(|| expires.elapsed());
    eve.refuses(&eve.joining(brief["ticket"].as_str().unwrap()), "was used or has expired");
    eve.refuses(&eve.joining(&ticket[..ticket.len() - 3]), "not a whole ticket");
    ada.refuses(&ada.joining(&ada.ticket()), "this peer's own");
    ada.refuses("peer invite --hours 721", "720 hours");
    ada.refuses("peer invite --relay nowhere", "a relay is");
    assert!(eve.members().is_empty() && ada.members().len() == 2);
}

#[test]
fn a_removal_reaches_a_member_that_was_offline_after_the_remover_has_gone() {
    let mut ada = Peer::holding("ada", &[]).started();
    let mut eve = Peer::holding("eve", &[]).started().joined(&ada);
    let bo = Peer::holding("bo", &[]).started().joined(&eve);
    let mut cy = Peer::holding("cy", &[1]).started().joined(&ada);
    [&ada, &cy].into_iter().for_each(|peer| wait_for_members(peer, "ada bo cy eve"));
    let search = format!("find {}", eve.clip(1));
    assert_eq!(eve.search_reaching(3, &search)["matches"][0]["peer"], "cy");
    cy.kill();
    let eves_ticket = eve.ticket();

    ada.refuses("peer remove zed", "no member is named zed");
    assert_eq!(ada.json("peer remove eve")["member"]["name"], "eve");
    wait_for_members(&bo, "ada bo cy");
    ada.kill();
    cy.start();
    wait_for_members(&cy, "ada bo cy");

    eve.kill();
    eve.refuses(&format!("{search} --peers"), "was removed");
    // Nor can it come back with a new key, on a ticket of its own.
    eve.start();
    eve.refuses("peer invite", "was removed");
    let guest = Peer::holding("guest", &[]);
    guest.refuses(&guest.joining(&eves_ticket), "was cancelled");

    eve.lines("peer leave");
    assert_eq!(eve.joined(&cy).search_reaching(2, &search)["matches"][0]["peer"], "cy");
}

#[test]
fn the_guest_of_a_member_that_has_not_heard_of_its_removal_gets_nothing() {
    let mut ada = Peer::holding("ada", &[1]).started();
    let mut eve = Peer::holding("eve", &[]).joined(&ada);
    ada.lines("peer remove eve");
    ada.kill();
    eve.start();
    let guest = Peer::holding("guest", &[]).joined(&eve);
    wait_for_members(&guest, "ada eve guest");
    eve.kill();

    ada.start();
    guest.refuses(&format!("find {} --peers", guest.clip(1)), "was removed");
    assert_eq!(ada.members(), names("ada"));
}

#[test]
fn open_tickets_are_listed_and_cancelled_and_a_removal_cancels_them_all() {
    let mut ada = Peer::holding("ada", &[]);
    let [by_id, by_text, used, spare] =
        [(); 4].map(|()| ada.json(&format!("peer invite {LOOPBACK}")));
    let text = |invitation: &Value, field: &str| invitation[field].as_str().unwrap().to_owned();
    let open = |peer: &Peer| texts(&peer.lines("peer tickets"), "id");
    assert_eq!(open(&ada), texts([&by_id, &by_text, &used, &spare], "id"));
    ada.lines(&format!("peer cancel {}", text(&by_id, "id")));
    ada.start();
    assert_eq!(ada.json(&format!("peer cancel {}", text(&by_text, "ticket")))["id"], by_text["id"]);
    ada.refuses(&format!("peer cancel {}", text(&by_id, "id")), "no such open ticket");

    let bo = Peer::holding("bo", &[]);
    bo.refuses(&bo.joining(&text(&by_id, "ticket")), "was cancelled");
    bo.lines(&bo.joining(&text(&used, "ticket")));
    assert_eq!(open(&ada), texts([&spare], "id"));

    assert_eq!(ada.json("peer remove bo")["tickets_cancelled"], 1);
    bo.lines("peer leave");
    bo.refuses(&bo.joining(&text(&spare, "ticket")), "was cancelled");
    ada.ticket();
    assert!(ada.lines("peer cancel --all").len() == 1 && open(&ada).is_empty());
}

#[test]
fn a_member_that_leaves_is_forgotten_and_names_are_told_apart() {
    let ada = Peer::holding("ada", &[]).started();
    let bo = Peer::holding("bo", &[]).joined(&ada);
    let _others = ["bo", "\u{1b}[2Jcy"].map(|name| Peer::holding(name, &[]).joined(&ada));
    let members = ada.members();
    assert!(
        members.iter().filter(|name| name.starts_with("bo#")).count() == 2
            && members.contains("[2Jcy"),
        "{members:?}"
    );
    ada.refuses("peer remove bo", "2 members are named bo");

    assert_eq!(bo.json("peer leave")["told"], 1);
    wait_for_members(&ada, "ada bo [2Jcy");
    bo.refuses("peer leave", "no peers yet");
}

#[cfg(target_os = "linux")]
#[test]
fn no_peer_port_is_open_until_an_invitation_and_the_key_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let ada = Peer::holding("ada", &[1]);
    let served = ada.serve();
    let udp_sockets = || {
        let table = ["udp", "udp6"]
            .map(|name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default())
            .concat();
        let open = std::fs::read_dir(format!("/proc/{}/fd", served.process.id())).unwrap();
        let open =
            BTreeSet::from_iter(open.filter_map(|entry| entry.ok()?.path().read_link().ok()));
        let is_own =
            |row: &Vec<&str>| open.contains(std::path::Path::new(&format!("socket:[{}]", row[9])));
        let rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace())).filter(is_own);
        Vec::from_iter(rows.map(|row| row[1].to_owned()))
    };
    assert!(ada.members().is_empty() && udp_sockets().is_empty());

    ada.ticket();
    assert!(matches!(&udp_sockets()[..], [address] if address.starts_with("0100007F:")));
    for name in ["key", "membership"] {
        assert_eq!(
            ada.path("db/peers").join(name).metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
    ada.lines("peer leave");
    eventually(|| udp_sockets().pop().map_or(Ok(()), Err));
}
