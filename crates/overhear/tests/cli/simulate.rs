//! `simulate` and `experiment p2p`.

use serde_json::Value;

use crate::common::{Sandbox, music};

const SMALL: &str = "simulate --music music --query-samples 20000 --queries 6";

/// Eight songs at several levels, since the paper's bounds cannot tell a quiet song from a loud query.
fn songs() -> Sandbox {
    let sandbox = Sandbox::new();
    for seed in 0..8 {
        let level = if seed % 2 == 0 { 1.0 } else { 0.02 };
        let samples = Vec::from_iter(music(seed, 8.0).iter().map(|sample| sample * level));
        sandbox.write_audio(&format!("music/{seed}.wav"), &samples);
    }
    sandbox
}

fn number(line: &Value, field: &str) -> f64 {
    line[field].as_f64().unwrap()
}

fn summary(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.lines(&format!("{SMALL} {options}")).pop().unwrap()
}

#[test]
fn every_bound_finds_the_same_and_the_outline_costs_least() {
    let sandbox = songs();
    for range in [0.0, 0.5] {
        let [outline, others @ ..] = ["outline", "sampled", "uniform", "envelope"].map(|bound| {
            sandbox.lines(&format!("{SMALL} --ttl 0 --range {range} --bound {bound}"))
        });
        let answers = |lines: &[Value]| {
            let fields = ["query", "start", "asker", "matches", "songs", "recall"];
            Vec::from_iter(lines.iter().map(|line| fields.map(|field| line[field].clone())))
        };
        let ours = &outline[6];
        assert!(
            ours["recall"] == 1.0
                && ours["peers_per_query"] == 99.0
                && number(ours, "matches") > 6.0
        );
        for other in others {
            assert_eq!(answers(&other), answers(&outline));
            assert!(5.0 * number(ours, "bytes_per_query") < number(&other[6], "bytes_per_query"));
        }
    }
}

#[test]
fn traffic_is_what_the_messages_must_weigh() {
    let sandbox = songs();
    // The one other peer holds every song. It gets the envelope, pulls the query, and replies.
    let two = "--peers 2 --neighbours 1 --copies 2 --bound envelope";
    let pair = summary(&sandbox, two);
    assert!((60_000.0..62_000.0).contains(&number(&pair, "bytes_per_query")), "{pair}");
    assert_eq!((number(&pair, "messages_per_query"), number(&pair, "matches")), (4.0, 6.0));
    // Each song that survives so wide a range is a match or a false alarm.
    let wide = sandbox.lines(&format!("{SMALL} {two} --range 3"));
    assert!(number(&wide[6], "false_alarms") > 0.0);
    assert!(
        wide[..6].iter().all(|line| number(line, "matches") + number(line, "false_alarms") <= 8.0)
    );
}

#[test]
fn a_seed_fixes_the_run_and_narrower_routes_trade_recall_for_traffic() {
    let sandbox = songs();
    let flood = sandbox.lines(SMALL);
    assert_eq!(flood, sandbox.lines(&format!("{SMALL} --threads 1")));
    assert_ne!(flood, sandbox.lines(&format!("{SMALL} --seed 1")));
    for route in ["random", "results", "interests", "flood --ttl 2"] {
        let lines = sandbox.lines(&format!("{SMALL} --fanout 2 --warm-up 8 --route {route}"));
        for field in ["query", "asker", "true_matches"] {
            assert!(lines.iter().zip(&flood).all(|(ours, flood)| ours[field] == flood[field]));
        }
        for field in ["bytes_per_query", "recall"] {
            assert!(number(&lines[6], field) < number(&flood[6], field), "{route}: {field}");
        }
    }
}

#[test]
fn churn_costs_traffic_and_few_answers() {
    let sandbox = songs();
    let [calm, churning] = [0.0, 0.1]
        .map(|churn| summary(&sandbox, &format!("--bound outline --by-taste --churn {churn}")));
    assert!(number(&churning, "messages_per_query") > number(&calm, "messages_per_query"));
    assert!(number(&churning, "peers_per_query") < number(&calm, "peers_per_query"));
    assert!(number(&churning, "recall") > 0.9);
}

#[test]
fn impossible_settings_are_refused_by_name() {
    let sandbox = songs();
    for (options, cause) in [
        ("--peers 1", "--peers is 1, but must be from 2"),
        ("--peers 5", "--neighbours is 7, but must be from 1.6 to 4 for 5 peers"),
        ("--neighbours 1", "--neighbours"),
        ("--copies 101", "--copies"),
        ("--sample 10", "--sample is 10"),
        ("--churn NaN", "--churn"),
        ("--range -1", "--range"),
        ("--queries 0", "--queries"),
        ("--query-samples 1000000", "a smaller --query-samples"),
        ("--query-samples 50000 --peers 10000 --ttl 0 --bound envelope", "over the limit of 2 GB"),
    ] {
        sandbox.refuses(&format!("simulate --music music {options}"), cause);
    }
    sandbox.refuses("simulate --music nowhere", "--music must be a folder");
    sandbox.write_audio("one/song.wav", &music(9, 3.0));
    sandbox.refuses("experiment p2p --music one --out out", "at least 2 different recordings");
}

#[test]
fn the_experiment_writes_every_figure_from_the_same_simulation() {
    let sandbox = songs();
    let extent = "--query-samples 4000 --queries 2";
    sandbox.json(&format!(
        "experiment p2p --music music --out out {extent} --warm-up 2 --runs 1 --most-peers 1000"
    ));
    let page = sandbox.read("out/index.html");
    for figure in ["7a", "7b", "8", "9a", "9b", "10a", "10b"] {
        assert!(page.contains(&format!("<h2>Figure {figure}:")), "{figure}");
    }
    assert!(sandbox.read("out/10b-recall-taste.svg").contains("ISMS"));

    let alone =
        sandbox.lines(&format!("simulate --music music {extent} --peers 1000")).pop().unwrap();
    let row = format!("BFSS,1000,{},", (number(&alone, "bytes_per_query") / 1e6) as f32);
    assert!(sandbox.read("out/peers-traffic.csv").contains(&row), "{row}");
}
