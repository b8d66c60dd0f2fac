//! Peers that are strangers, slow, broken or of another version, played by a bare endpoint.

use std::net::SocketAddr;

use iroh::dns::DnsResolver;
use iroh::endpoint::{BindError, ConnectionError, presets};
use iroh::{Endpoint, EndpointAddr, SecretKey};
use overhear_swarm::{PROTOCOL, Problem, is_message};

use super::*;
use crate::common::served::answer;

/// `Welcome::Link` and `Frame::Synced`, each after its length.
const WELCOME: [u8; 11] = [2, 0, 0, 0, 1, 7, 1, 0, 0, 0, 2];

fn key_of(peer: &Peer) -> SecretKey {
    SecretKey::from_bytes(&std::fs::read(peer.path("db/peers/key")).unwrap().try_into().unwrap())
}

fn address_of(peer: &Peer) -> SocketAddr {
    answer(peer.api().get("/api/peers"))["addresses"][0].as_str().unwrap().parse().unwrap()
}

/// It has no relay, no name server and no way to look up addresses.
async fn endpoint(
    key: SecretKey,
    address: SocketAddr,
    protocol: &[u8],
) -> Result<Endpoint, BindError> {
    let builder = Endpoint::builder(presets::Minimal).secret_key(key).alpns(vec![protocol.into()]);
    let builder = builder.dns_resolver(DnsResolver::builder().disable_fallback().build());
    builder.clear_ip_transports().bind_addr(address).unwrap().bind().await
}

fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_le_bytes(), message].concat()
}

#[test]
fn a_stranger_gets_not_one_byte() {
    let ada = Peer::holding("ada", &[1]).started();
    ada.lines("share open --downloads");
    ada.ticket();
    let target = EndpointAddr::new(key_of(&ada).public()).with_ip_addr(address_of(&ada));
    let greetings = [
        (framed(&[1, 0, 0, 7]), Problem::Stranger),
        (framed(&[&[1, 0, 1][..], &[0; 33]].concat()), Problem::Stranger),
        (framed(&[0; 17]), Problem::Ticket),
        (framed(b"hello"), Problem::Malformed),
        (vec![255; 4], Problem::Malformed),
    ];
    overhear_node::runtime().unwrap().block_on(async {
        let stranger = endpoint(SecretKey::generate(), "127.0.0.1:0".parse().unwrap(), PROTOCOL)
            .await
            .unwrap();
        for (greeting, problem) in greetings {
            assert_eq!(is_message(&greeting[4..]), problem != Problem::Malformed);
            let connection = stranger.connect(target.clone(), PROTOCOL).await.unwrap();
            let (mut send, mut receive) = connection.open_bi().await.unwrap();
            send.write_all(&greeting).await.unwrap();
            assert!(receive.read(&mut [0]).await.is_err());
            let ConnectionError::ApplicationClosed(close) = connection.closed().await else {
                panic!("no reason")
            };
            assert_eq!(close.error_code.into_inner(), problem as u64);
        }
    });
    assert_eq!(ada.members(), names("ada"));
}

#[test]
fn a_faulty_member_costs_only_its_own_answers_and_is_named() {
    let mut ada = Peer::holding("ada", &[1]).started();
    let mut odd = Peer::holding("odd", &[]).started().joined(&ada);
    let me = Peer::holding("me", &[]).joined(&ada);
    let (address, search) = (address_of(&odd), format!("find {}", me.clip(1)));
    me.search_reaching(2, &search);
    odd.kill();

    let junk = framed(&[4, 3, 9, 9, 9]);
    let faults: [(&[u8], &[u8], &str); 4] = [
        (b"overhear/0", &[], "speaks another version"),
        (PROTOCOL, &junk, "could not be understood"),
        (PROTOCOL, &[255; 4], "could not be understood"),
        (PROTOCOL, &[], "did not answer in time"),
    ];
    for (protocol, after_welcome, reason) in faults {
        let runtime = overhear_node::runtime().unwrap();
        // A process that another test is starting holds the last socket for a moment.
        let mock = eventually(|| runtime.block_on(endpoint(key_of(&odd), address, protocol)));
        let (script, spawner) = ([&WELCOME, after_welcome].concat(), runtime.handle().clone());
        runtime.spawn(async move {
            while let Some(incoming) = mock.accept().await {
                let script = script.clone();
                spawner.spawn(async move {
                    let connection = incoming.await.ok()?;
                    let (mut send, _receive) = connection.accept_bi().await.ok()?;
                    send.write_all(&script).await.ok()?;
                    Some(connection.closed().await)
                });
            }
        });
        ada.kill();
        ada.start();
        eventually(|| {
            let found = me.json(&format!("{search} --peers --timeout 2"));
            let is_named = found["peers"]["missing"][0]["reason"]
                .as_str()
                .is_some_and(|given| given.contains(reason));
            if is_named && found["matches"][0]["peer"] == "ada" { Ok(()) } else { Err(found) }
        });
    }
}
