//! A swarm of 32, through deaths and a restart.

use super::*;

const PEERS: usize = 32;
/// Peer N holds the music of seed N modulo this.
const PIECES: usize = 4;

#[test]
fn thirty_two_peers_outlive_a_quarter_of_them_and_the_founder() {
    let mut peers: Vec<Peer> = Vec::new();
    for number in 0..PEERS {
        let peer = Peer::holding(&format!("p{number}"), &[(number % PIECES) as u64]).started();
        let peer = if number == 0 { peer } else { peer.joined(&peers[number / 3]) };
        peers.push(peer);
    }
    let me = peers.pop().unwrap();
    let holding = |peers: &[Peer], piece: usize| -> BTreeSet<String> {
        let holders = peers.iter().skip(piece).step_by(PIECES).filter(|peer| peer.served.is_some());
        holders.map(|peer| peer.name.clone()).collect()
    };
    let (find, phrase) =
        (format!("find {}", me.clip(0)), "phrase whole.wav --from 2 --to 5 --range 0");
    me.write_audio("whole.wav", &music(0, TRACK_SECONDS));
    let found = me.search_reaching(PEERS - 1, &find);
    assert_eq!(holders(&found["matches"][0]), holding(&peers, 0));
    assert!(found["peers"]["seconds"].as_f64().unwrap() < 60.0, "it waited for its timeout");
    eventually(|| {
        let neighbours = |peer: &Peer| {
            peer.lines("peer list").iter().filter(|member| member["state"] == "neighbour").count()
        };
        let mean = peers.iter().step_by(4).map(neighbours).sum::<usize>() as f64 / 8.0;
        if (3.0..=9.0).contains(&mean) { Ok(()) } else { Err(mean) }
    });
    let near = me.json(&format!("{find} --peers --ttl 1"))["peers"]["replied"].as_u64().unwrap();
    assert!((1..20).contains(&near), "{near}");

    let during = std::thread::scope(|scope| {
        let searches = [find.as_str(), phrase].map(|search| {
            let me = &me;
            scope
                .spawn(move || [(); 3].map(|()| me.json(&format!("{search} --peers --timeout 60"))))
        });
        for number in [0, 1, 4, 6, 11, 16, 21, 26] {
            std::thread::sleep(Duration::from_millis(30));
            peers[number].kill();
        }
        searches.map(|search| search.join().unwrap())
    });
    for found in during.as_flattened() {
        // Whoever replied is named if it holds the piece, and the rest are accounted for.
        let (reached, missing) = (&found["peers"]["reached"], &found["peers"]["missing"]);
        let reached = texts(reached.as_array().unwrap(), "peer");
        assert!(
            holders(&found["matches"][0]).is_superset(&(&holding(&peers, 0) & &reached)),
            "{found}"
        );
        assert_eq!(reached.len() + missing.as_array().unwrap().len(), PEERS - 1);
        assert!(found["peers"]["seconds"].as_f64().unwrap() < 60.0, "it waited for its timeout");
    }
    for search in [find.as_str(), phrase] {
        assert_eq!(
            holders(&me.search_reaching(PEERS - 9, search)["matches"][0]),
            holding(&peers, 0)
        );
    }

    peers[4].start();
    assert!(holders(&me.search_reaching(PEERS - 8, &find)["matches"][0]).contains("p4"));
}
