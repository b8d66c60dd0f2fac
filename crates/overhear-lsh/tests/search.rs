//! The three searches, against a plain sort of every distance.

use overhear_control::Control;
use overhear_lsh::{CodeIndex, Error, HashTables, Neighbour, Rows, TableOptions};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

fn noise(count: usize, seed: u64) -> Vec<f32> {
    ChaCha8Rng::seed_from_u64(seed).sample_iter(StandardNormal).take(count).collect()
}

/// Rows scattered with unit spread around 20 centres that have the spread `apart`.
fn clusters(count: usize, dimensions: usize, apart: f32) -> Vec<f32> {
    let centres = noise(20 * dimensions, 1);
    let values = noise(count * dimensions, 2).into_iter().zip(centres.iter().cycle());
    values.map(|(value, centre)| value + apart * centre).collect()
}

fn plain(rows: Rows, query: &[f32], k: usize, allow: impl Fn(u32) -> bool) -> Vec<Neighbour> {
    let neighbour = |id| {
        let gaps = rows.row(id).iter().zip(query).map(|(a, b)| f64::from(a - b).powi(2));
        Neighbour { id, distance: gaps.sum::<f64>().sqrt() as f32 }
    };
    let mut all: Vec<_> = (0..rows.count() as u32).filter(|&id| allow(id)).map(neighbour).collect();
    all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    all.truncate(k);
    all
}

fn ids(found: &[Neighbour]) -> Vec<u32> {
    found.iter().map(|neighbour| neighbour.id).collect()
}

/// The recall at the default effort, with the last 40 rows as queries among the others.
fn recall(values: &[f32], dimensions: usize, k: usize, allow: impl Fn(u32) -> bool) -> f32 {
    let (values, queries) = values.split_at(values.len() - 40 * dimensions);
    let rows = Rows::new(values, dimensions).unwrap();
    let index = CodeIndex::build(rows, 3).unwrap();
    let mut hits = 0;
    let mut total = 0;
    for query in queries.chunks(dimensions) {
        let truth = plain(rows, query, k, &allow);
        let found = index.search(query, k, None, &allow).unwrap();
        assert_eq!(found.len(), truth.len());
        assert!(found.is_sorted_by_key(|neighbour| neighbour.distance));
        assert!(found.iter().all(|neighbour| allow(neighbour.id)));
        for neighbour in &found {
            if let Some(right) = truth.iter().find(|right| right.id == neighbour.id) {
                assert!((neighbour.distance / right.distance - 1.0).abs() < 0.02);
                hits += 1;
            }
        }
        total += truth.len();
    }
    hits as f32 / total as f32
}

#[test]
fn exact_search_agrees_with_a_plain_sort() {
    for dimensions in [1, 7, 32, 75] {
        let values = noise(200 * dimensions, 4);
        let rows = Rows::new(&values, dimensions).unwrap();
        let query = noise(dimensions, 5);
        for k in [0, 1, 10, usize::MAX] {
            let found = rows.nearest(&query, k, |id| id % 3 == 0).unwrap();
            assert_eq!(ids(&found), ids(&plain(rows, &query, k, |id| id % 3 == 0)));
        }
    }
}

#[test]
fn the_default_effort_suits_any_size_and_shape() {
    let shapes = [(41, 5), (47, 300), (297, 64), (3000, 1), (3000, 2), (2000, 70), (700, 400)];
    for (count, dimensions) in shapes {
        for apart in [0.0, 1.0, 300.0] {
            let recall = recall(&clusters(count, dimensions, apart), dimensions, 10, |_| true);
            assert!(recall > 0.92, "{recall} for {count} x {dimensions}, {apart} apart");
        }
    }
}

#[test]
fn the_default_effort_suits_any_k() {
    for k in [1, 100, 5000] {
        let recall = recall(&clusters(2000, 48, 0.7), 48, k, |_| true);
        assert!(recall > 0.92, "{recall} for {k}");
    }
}

#[test]
fn the_scale_of_values_does_not_matter() {
    let values = clusters(1000, 40, 1.0);
    let changes: [fn(usize, f32) -> f32; 5] = [
        |_, x| x * 1e-9,
        |_, x| x * 1e13,
        |_, x| x + 1e4,
        |at, x| if at % 40 == 0 { x * 1e4 } else { x },
        |at, x| if at == 77 { 1e9 } else { x },
    ];
    for (case, change) in changes.into_iter().enumerate() {
        let values: Vec<_> = values.iter().enumerate().map(|(at, &x)| change(at, x)).collect();
        let recall = recall(&values, 40, 10, |_| true);
        assert!(recall > 0.92, "{recall} in case {case}");
    }
}

#[test]
fn a_narrow_filter_still_gives_k_good_rows() {
    let values = clusters(4000, 40, 2.0);
    let filters: [fn(u32) -> bool; 5] =
        [|id| id % 7 == 0, |id| id % 101 == 0, |id| id % 20 == 3, |id| id < 4, |id| id % 20 > 9];
    for (case, allow) in filters.into_iter().enumerate() {
        let recall = recall(&values, 40, 10, allow);
        assert!(recall > 0.9, "{recall} in case {case}");
    }
}

#[test]
fn copies_of_one_row_are_found() {
    for values in [vec![0.0; 40_000], noise(80, 6).repeat(500)] {
        let rows = Rows::new(&values, 40).unwrap();
        let found = CodeIndex::build(rows, 0).unwrap().search(rows.row(1), 10, None, |_| true);
        let found = found.unwrap();
        assert_eq!(found.len(), 10);
        assert!(found.iter().all(|neighbour| rows.row(neighbour.id) == rows.row(1)));
    }
}

#[test]
fn buckets_hold_the_rows_on_the_same_side_of_every_hyperplane() {
    let values = clusters(600, 12, 3.0);
    let rows = Rows::new(&values, 12).unwrap();
    for hash_size in [1, 6, 70] {
        let options = TableOptions { hash_size, tables: 1, ..Default::default() };
        let tables = HashTables::build(rows, options).unwrap();
        let projected = tables.project(rows).unwrap();
        let projected = Rows::new(&projected, hash_size).unwrap();
        let hamming = |id| {
            let pairs = projected.row(id).iter().zip(projected.row(9));
            pairs.filter(|(a, b)| (**a > 0.0) != (**b > 0.0)).count()
        };
        let bucket: Vec<u32> = (0..600).filter(|&id| hamming(id) == 0).collect();
        assert_eq!(tables.candidates(rows.row(9)).unwrap(), bucket);
        assert_eq!(tables.bucket_sizes().sum::<usize>(), 600);
        let found = tables.search(rows.row(9), 5).unwrap();
        assert_eq!(ids(&found), ids(&plain(rows, rows.row(9), 5, |id| hamming(id) == 0)));

        let near = tables.hamming_candidates(rows.row(9), 50).unwrap();
        let farthest = near.iter().map(|&id| hamming(id)).max().unwrap();
        assert!(near.len() >= 50);
        let ordered = tables.hamming_order(rows.row(9), 50).unwrap();
        assert!(ordered.is_sorted_by_key(|&id| hamming(id)) && hamming(ordered[49]) == farthest);
        assert!((0..600).all(|id| near.contains(&id) || hamming(id) >= farthest));
    }
}

#[test]
fn more_tables_add_candidates() {
    let values = noise(600 * 12, 7);
    let rows = Rows::new(&values, 12).unwrap();
    let [few, many] = [2, 8].map(|tables| {
        let options = TableOptions { hash_size: 6, tables, ..Default::default() };
        HashTables::build(rows, options).unwrap().candidates(rows.row(0)).unwrap()
    });
    assert!(few.len() < many.len() && few.iter().all(|id| many.contains(id)));
}

#[test]
fn bad_input_is_named() {
    assert!(matches!(Rows::new(&[], 3), Err(Error::Empty)));
    assert!(matches!(Rows::new(&[1.0; 4], 3), Err(Error::Shape { .. })));
    assert!(matches!(Rows::new(&[1.0; 4], 0), Err(Error::Shape { .. })));
    let good = Rows::new(&[1.0; 4], 2).unwrap();
    let index = CodeIndex::build(good, 0).unwrap();
    let search = |query: &[f32]| index.search(query, 1, None, |_| true);
    assert!(matches!(search(&[1.0]), Err(Error::QueryLength { expected: 2, found: 1 })));
    for value in [f32::NAN, f32::INFINITY, 1e30] {
        let values = [0.0, 0.0, 0.0, value];
        let bad = Rows::new(&values, 2).unwrap();
        let errors = [
            CodeIndex::build(bad, 0).err(),
            HashTables::build(bad, TableOptions::default()).err(),
            bad.nearest(&[0.0; 2], 1, |_| true).err(),
        ];
        assert!(
            errors.iter().all(|e| matches!(e, Some(Error::RowValue { row: 1, column: 1, .. })))
        );
        assert!(matches!(search(&[0.0, value]), Err(Error::QueryValue { column: 1, .. })));
    }
    let options = TableOptions { hash_size: 0, ..Default::default() };
    assert!(matches!(HashTables::build(good, options), Err(Error::Parameter { .. })));
}

#[test]
fn saved_bytes_are_the_index() {
    let values = clusters(500, 40, 1.0);
    let rows = Rows::new(&values, 40).unwrap();
    let built = CodeIndex::build(rows, 1).unwrap();
    let bytes = built.as_bytes();
    assert_eq!(bytes, CodeIndex::build(rows, 1).unwrap().as_bytes());
    assert_ne!(bytes, CodeIndex::build(rows, 2).unwrap().as_bytes());
    let shifted = [&[0], bytes].concat();
    let loaded = CodeIndex::load(&shifted[1..]).unwrap();
    assert_eq!(
        loaded.search(rows.row(3), 5, None, |_| true).unwrap(),
        CodeIndex::open(bytes).unwrap().search(rows.row(3), 5, None, |_| true).unwrap()
    );
    assert!(matches!(CodeIndex::open(&shifted[1..]), Err(Error::Misaligned)));
    for length in [0, 20, 64, bytes.len() - 64] {
        assert!(matches!(CodeIndex::open(&bytes[..length]), Err(Error::Corrupt(_))));
    }
}

#[test]
fn damaged_bytes_are_harmless_and_fail_verification() {
    let mut random = ChaCha8Rng::seed_from_u64(8);
    for (count, dimensions) in [(20, 4), (300, 4), (300, 40)] {
        let values = noise(count * dimensions, 9);
        let built = CodeIndex::build(Rows::new(&values, dimensions).unwrap(), 0).unwrap();
        let mut copy = memmap2::MmapMut::map_anon(built.as_bytes().len()).unwrap();
        for round in 0..1500 {
            copy.copy_from_slice(built.as_bytes());
            let at = random.random_range(0..if round % 4 == 0 { 64 } else { copy.len() });
            let length = 1 << random.random_range(0..11);
            let fill = [None, Some(0), Some(0x7f), Some(0xff)][random.random_range(0..4)];
            for byte in copy[at..].iter_mut().take(length) {
                *byte = fill.unwrap_or_else(|| random.random());
            }
            let Ok(index) = CodeIndex::open(&copy[..]) else { continue };
            assert_eq!(index.verify().is_ok(), index.as_bytes() == built.as_bytes());
            let effort = [None, Some(10)][round % 2];
            let listed = vec![true; count];
            let allow = |id| listed[id as usize];
            let found = index.search(&values[..dimensions], 5, effort, allow).unwrap_or_default();
            assert!(found.iter().all(|neighbour| (neighbour.id as usize) < count));
        }
    }
}

#[test]
fn a_build_stops_at_whichever_step_it_is_cancelled() {
    let values = clusters(600, 8, 3.0);
    let rows = Rows::new(&values, 8).unwrap();
    for step in 0..5 {
        let control = Control::default();
        let caller = control.clone();
        let control = control.with_observer(move |progress| {
            assert!(progress.done <= step);
            if progress.done == step {
                caller.cancel();
            }
        });
        let codes = CodeIndex::build_with_control(rows, 0, &control);
        assert_eq!(codes.err().map(|error| error.code()), Some("cancelled"), "{step}");
        let tables = HashTables::build_with_control(rows, TableOptions::default(), &control);
        assert_eq!(tables.err().map(|error| error.code()), Some("cancelled"));
    }
}
