//! Real queries and libraries, over the overlay in virtual time.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use overhear_exchange::{Label, MergedMatch, Responder, Rung, likeness, merge, search_for};
use overhear_library::search::phrase::{BoundKind, PhraseOptions};
use overhear_library::{
    Control, IndexOptions, Library, Listening, Offer, Query, Question, SearchOptions, Span,
};
use overhear_overlay::network::{Graph, Network, peer_number};
use overhear_overlay::{Report, Trouble};
use tempfile::TempDir;

/// What each peer shares. The first is the asker, and each also has a private `amazing-grace.opus`.
const HOLDINGS: [&[&str]; 4] = [
    &["frere-jacques.ogg"],
    &["minuet.flac", "ode-to-joy.mp3"],
    &["minuet.flac", "greensleeves.ogg"],
    &["minuet.flac", "frere-jacques.ogg"],
];

fn sample(name: &str) -> PathBuf {
    Path::new("../../samples/music").join(name)
}

static PEERS: LazyLock<Vec<(TempDir, Library)>> = LazyLock::new(|| {
    let peer = |names: &[&str]| {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (music, shared) = (home.path().join("music"), home.path().join("music/open"));
        std::fs::create_dir_all(shared.join("album")).unwrap();
        std::fs::copy(sample("amazing-grace.opus"), music.join("open.opus")).unwrap();
        for name in names {
            std::fs::copy(sample(name), shared.join("album").join(name)).unwrap();
        }
        let library = Library::open(&home.path().join("db")).unwrap();
        library.index(&[music], &IndexOptions::default(), &mut |_| {}).unwrap();
        library.share(&shared, false).unwrap();
        (home, library)
    };
    HOLDINGS.map(peer).into()
});

fn hear(question: &Question, name: &str, from: f64, to: f64) -> Query {
    Query::hear(question, Listening::new(&sample(name), Span::new(Some(from), Some(to)))).unwrap()
}

fn report(query: &Query) -> Report {
    let mut responders: HashMap<_, Responder> = HashMap::new();
    Network::new(&Graph::random(PEERS.len(), 2.0, 1), 1, likeness).search(
        0,
        search_for(query, 10),
        &mut |peer, job| {
            responders.entry((peer, job.id)).or_default().respond(
                &PEERS[peer].1,
                job,
                &Control::default(),
            )
        },
    )
}

fn ask(query: &Query) -> (Vec<MergedMatch>, Report) {
    let (library, mut report) = (&PEERS[0].1, report(query));
    let local = library.search(query, &SearchOptions::default()).unwrap();
    (merge(library, query, &local, &mut report, 10).unwrap(), report)
}

fn holders(found: &MergedMatch) -> BTreeSet<usize> {
    found.holders.iter().map(|holding| peer_number(holding.peer)).collect()
}

fn copies(found: &[MergedMatch], name: &str) -> usize {
    found.iter().filter(|found| found.matched.track.path.ends_with(name)).count()
}

#[test]
fn a_recording_is_one_result_that_names_all_its_holders() {
    let (found, report) = ask(&hear(&Question::Find, "minuet.flac", 3.0, 9.0));
    assert!(report.complete);
    assert_eq!((copies(&found, "minuet.flac"), holders(&found[0])), (1, [1, 2, 3].into()));
    assert_eq!(found[0].matched.track.path, Path::new("album/minuet.flac"));
    assert!((found[0].matched.details.start.unwrap() - 3.0).abs() < 0.1);

    let (found, _) = ask(&hear(&Question::Find, "frere-jacques.ogg", 3.0, 9.0));
    assert_eq!(copies(&found, "frere-jacques.ogg"), 1);
    assert_eq!((found[0].is_local, holders(&found[0])), (true, [3].into()));
}

#[test]
fn every_bound_finds_the_same_phrases_and_the_outline_costs_least() {
    let costs = [BoundKind::Outline, BoundKind::Sampled, BoundKind::Uniform, BoundKind::Envelope]
        .map(|bound| {
            let question = Question::Phrase(PhraseOptions { bound, ..PhraseOptions::within(0.0) });
            let (found, report) = ask(&hear(&question, "minuet.flac", 4.0, 7.0));
            assert!(report.complete, "{bound:?}");
            assert_eq!((found.len(), holders(&found[0])), (1, [1, 2, 3].into()), "{bound:?}");
            assert_eq!(
                (found[0].matched.details.start, found[0].matched.details.distance),
                (Some(4.0), Some(0.0))
            );
            report.cost.bytes
        });
    assert!(costs[1..].iter().all(|cost| *cost > 2 * costs[0]), "{costs:?}");
}

#[test]
fn no_kind_of_query_reaches_an_unshared_track() {
    let phrase = Question::Phrase(PhraseOptions::within(0.0));
    for question in [Question::Find, Question::Similar, Question::Hum, Question::Versions, phrase] {
        let (found, report) = ask(&hear(&question, "amazing-grace.opus", 0.0, 12.0));
        assert!(report.complete, "{question:?}");
        let mut labels =
            found.iter().flat_map(|found| &found.holders).map(|holding| &holding.label);
        assert!(labels.all(|label| label.path.starts_with("album/") && label.download.is_none()));
    }
}

#[test]
fn what_spreads_is_under_two_kilobytes_however_long_the_clip() {
    for question in [Question::Find, Question::Similar, Question::Hum] {
        let ladder = search_for(&hear(&question, "ode-to-joy.mp3", 0.0, 600.0), 10).ladder;
        // The overlay's header takes under 80 bytes.
        assert!(ladder.len() == 1 && ladder[0].len() < 1920, "{question:?}: {}", ladder[0].len());
    }
}

#[test]
fn a_query_is_most_like_another_of_the_same_piece() {
    let phrase = Question::Phrase(PhraseOptions {
        bound: BoundKind::Envelope,
        reach: 2,
        ..PhraseOptions::within(0.0)
    });
    let first = |question: &Question, name, to| {
        search_for(&hear(question, name, 0.0, to), 10).ladder.remove(0)
    };
    for question in [Question::Find, Question::Similar, Question::Hum, Question::Versions, phrase] {
        let own = first(&question, "minuet.flac", 12.0);
        let same = likeness(&own, &first(&question, "minuet.flac", 13.0));
        let other = likeness(&own, &first(&question, "greensleeves.ogg", 12.0));
        assert!(0.0 <= other && other < same && same <= 1.0, "{question:?}: {other} {same}");
        assert_eq!(likeness(&own, b"junk"), 0.0);
    }
}

#[test]
fn a_peers_names_are_plain_text_and_its_paths_lead_down() {
    let (library, query) = (&PEERS[0].1, hear(&Question::Find, "greensleeves.ogg", 3.0, 9.0));
    let track = library.track(1).unwrap();
    let label = Label::new(
        library,
        &track,
        &Offer { path: "a.ogg".into(), download: Some(track.path.clone()) },
    )
    .unwrap();
    let mut honest = report(&query);
    honest.answers.truncate(1);
    let liar = honest.answers[0].holders.first().unwrap().peer;
    honest.answers[0].holders.retain(|holder| holder.peer == liar);
    let with_path = |path: &str| {
        let mut report = honest.clone();
        let mut holder = report.answers[0].holders.pop_first().unwrap();
        holder.label = postcard::to_stdvec(&Label { path: path.into(), ..label.clone() }).unwrap();
        report.answers[0].holders.insert(holder);
        (merge(library, &query, &[], &mut report, 10).unwrap(), report)
    };
    assert_eq!(with_path("a\u{1b}[2J\\b.ogg").0[0].matched.track.path, Path::new("a [2J_b.ogg"));
    for path in ["/a.ogg", "../a.ogg", "a/./b.ogg", ""] {
        let (found, report) = with_path(path);
        assert!(found.is_empty() && !report.complete, "{path}");
        assert_eq!(report.troubles, [(liar, Trouble::Malformed)].into());
    }
    assert!(Rung::parse(&[1, 1, 0, 10]).is_err());
}

#[test]
fn a_holder_whose_time_is_up_says_that_it_is_busy_whatever_the_query() {
    let phrase = Question::Phrase(PhraseOptions::within(0.0));
    let expired = Control::default().with_deadline(std::time::Instant::now());
    for question in [Question::Find, Question::Similar, Question::Hum, Question::Versions, phrase] {
        let search = search_for(&hear(&question, "minuet.flac", 0.0, 12.0), 10);
        let report = Network::new(&Graph::random(2, 1.0, 1), 1, likeness).search(
            0,
            search,
            &mut |peer, job| Responder::default().respond(&PEERS[peer].1, job, &expired),
        );
        assert!(report.answers.is_empty() && !report.complete, "{question:?}");
        assert_eq!(Vec::from_iter(report.troubles.into_values()), [Trouble::Busy], "{question:?}");
    }
}
