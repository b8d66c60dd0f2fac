//! `features`, `similar --table` and `experiment lsh`, through the real binary.

use crate::common::{Sandbox, json_lines};

#[test]
fn a_table_of_features_is_searched_by_id_and_by_file() {
    let sandbox = Sandbox::new();
    for (name, step) in
        [("low.wav", 0.05), ("=high.wav", 0.9), ("middle.wav", 0.3), ("new.wav", 0.9)]
    {
        let samples: Vec<f32> = (0..30_000).map(|n| 0.5 * (n as f32 * step).sin()).collect();
        sandbox.write_audio(name, &samples);
    }
    let output = sandbox.run("features low.wav missing.wav =high.wav middle.wav");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("missing.wav does not exist"));
    let csv = String::from_utf8(output.stdout).unwrap();
    let rows: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    assert!(rows.iter().all(|row| row.len() == 519));
    let firsts =
        ["feature", "statistics", "number", "track_id", "low.wav", "./=high.wav", "middle.wav"];
    assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), firsts);

    // A subset of the columns, in another order.
    let subset = rows.iter().map(|row| [row[0], row[514], row[300], row[410]].join(",") + "\n");
    sandbox.write("subset.csv", subset.collect::<String>());
    sandbox.write("all.csv", &csv);
    for table in ["all.csv", "subset.csv"] {
        let output = sandbox.run(&format!("similar new.wav low.wav 7 --table {table} --json"));
        let answers = json_lines(&output);
        assert_eq!(answers[0]["matches"][0]["id"], "./=high.wav");
        assert_eq!(answers[0]["matches"][0]["distance"], 0.0);
        assert_eq!(answers[1]["matches"].as_array().unwrap().len(), 2);
        assert_eq!(answers[2]["error"], "7 is neither a track of the table nor a file");
    }
}

#[test]
fn the_experiment_writes_its_figures() {
    let sandbox = Sandbox::new();
    let row = |n: u32| format!("{n},{},{},{}\n", n * 37 % 101, n * 53 % 103, n * 71 % 107);
    sandbox.write("t.csv", "id,a,b,c\n".to_owned() + &(0..300).map(row).collect::<String>());
    let output = sandbox.run("experiment lsh --table t.csv --out out --queries 20 --runs 2 --json");
    assert_eq!(json_lines(&output)[0]["page"], "out/index.html");
    let file = |name: &str| sandbox.read(&format!("out/{name}"));
    assert_eq!(file("index.html").matches("<svg").count(), 9);
    let recall = |start: &str| -> f64 {
        let table = file("indexes.csv");
        table
            .lines()
            .find_map(|line| line.strip_prefix(start)?.split(',').next()?.parse().ok())
            .unwrap()
    };
    assert!(
        recall("\"tables, hash size 16\",1 of them,")
            < recall("\"tables, hash size 16\",32 of them,")
    );
    assert_eq!(recall("sign codes,effort 1000,"), 1.0);

    sandbox.write("t.csv", "id,a,b,c\n".to_owned() + &row(1));
    let output = sandbox.run("experiment lsh --table t.csv --out out");
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs at least 20"));
}
