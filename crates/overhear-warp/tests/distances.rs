//! Pairs, paths, batches and searches against a table filled by the textbook.

mod common;

use common::{plain_total, walk};
use overhear_control::{Control, Stopped};
use overhear_warp::{Band, Dtw, Error, Real, Scale, euclidean};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Whole numbers, so that both precisions are exact.
fn series<T: Real>(rng: &mut ChaCha8Rng, len: usize) -> Vec<T> {
    walk(rng, len, 6).into_iter().map(T::from).collect()
}

fn every_level(reach: usize) -> impl Iterator<Item = Dtw<'static>> {
    overhear_simd::levels().into_iter().map(move |(_, level)| Dtw::new().reach(reach).level(level))
}

fn pairs<T: Real>() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for case in 0..300 {
        let rows = rng.random_range(1..200);
        let columns = if case % 2 == 0 { rows } else { rng.random_range(1..200) };
        let a = series::<T>(&mut rng, rows);
        let b = series::<T>(&mut rng, columns);
        let reach = [0, 1, rng.random_range(2..90), usize::MAX][case / 2 % 4];
        let total = plain_total(&a, &b, reach);
        for dtw in every_level(reach) {
            assert_eq!(
                dtw.distance(&a, &b),
                Ok(total.sqrt()),
                "{rows} by {columns}, reach {reach}"
            );
            assert_eq!(dtw.limit(total.sqrt()).distance(&a, &b), Ok(total.sqrt()));
            if total > 0.0 {
                assert_eq!(dtw.limit((total - 0.5).sqrt()).distance(&a, &b), Ok(f64::INFINITY));
            }

            let (distance, path) = dtw.path(&a, &b).unwrap();
            let walked: f64 = path.iter().map(|&(i, j)| (a[i] - b[j]).into().powi(2)).sum();
            assert_eq!((distance, walked), (total.sqrt(), total));
            assert_eq!((path[0], path[path.len() - 1]), ((0, 0), (rows - 1, columns - 1)));
            assert!(
                path.is_sorted_by(|a, b| matches!((b.0 - a.0, b.1 - a.1), (1, 0 | 1) | (0, 1)))
            );
            assert!(path.iter().all(|(i, j)| Band::new(rows, columns, reach).row(*i).contains(j)));
        }
        if rows == columns {
            assert_eq!(euclidean(&a, &b), Ok(plain_total(&a, &b, 0).sqrt()));
        }
    }
}

#[test]
fn a_pair_and_its_path_follow_the_textbook() {
    pairs::<f32>();
    pairs::<f64>();
}

fn batches<T: Real>() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for (len, row_len, count, reach) in [
        (1, 1, 70, 0),
        (40, 40, 150, 4),
        (30, 55, 33, 7),
        (55, 30, 2, 99),
        (9, 500, 20, 500),
        (23, 23, 40, 0),
        (22, 23, 40, 1),
        (5, 4100, 20, 0),
    ] {
        let query = series::<T>(&mut rng, len);
        let rows = series::<T>(&mut rng, row_len * count);
        let expected: Vec<_> =
            rows.chunks(row_len).map(|row| plain_total(&query, row, reach).sqrt()).collect();
        let limit = expected[0].min(expected[1]);
        let limited = expected
            .iter()
            .map(|&distance| if distance <= limit { distance } else { f64::INFINITY });
        for dtw in every_level(reach) {
            assert_eq!(dtw.many(&query, &rows, row_len).unwrap(), expected);
            assert!(
                dtw.limit(limit)
                    .many(&query, &rows, row_len)
                    .unwrap()
                    .into_iter()
                    .eq(limited.clone())
            );
        }
    }
}

#[test]
fn one_to_many_equals_the_pairs() {
    batches::<f32>();
    batches::<f64>();
}

fn scaled<T: Real>(window: &[T], scale: Scale) -> Vec<f64> {
    let values = || window.iter().map(|&sample| sample.into());
    let mean = values().sum::<f64>() / window.len() as f64;
    let spread =
        (values().map(|value| (value - mean).powi(2)).sum::<f64>() / window.len() as f64).sqrt();
    match scale {
        Scale::Raw => values().collect(),
        Scale::ZNormalised => {
            values().map(|value| if spread > 0.0 { (value - mean) / spread } else { 0.0 }).collect()
        }
    }
}

fn searches<T: Real>(tolerance: f64) {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for (len, series_len, reach) in
        [(1, 9, 0), (24, 24, 3), (24, 9000, 3), (50, 700, 50), (16, 5000, 0)]
    {
        let query = series::<T>(&mut rng, len);
        let mut long = series::<T>(&mut rng, series_len);
        // A constant stretch, and one far from zero, are what running sums get wrong.
        long[series_len / 8..series_len / 4].fill(T::from(7_u8));
        long[series_len / 2..].iter_mut().for_each(|sample| *sample += T::nearest(1e6));
        for scale in [Scale::Raw, Scale::ZNormalised] {
            let distance =
                |window| plain_total(&scaled(&query, scale), &scaled(window, scale), reach).sqrt();
            let distances: Vec<_> = long.windows(len).map(distance).collect();
            let least = distances.iter().copied().fold(f64::INFINITY, f64::min);
            for dtw in every_level(reach) {
                let found = dtw.search(&query, &long, scale).unwrap().unwrap();
                assert!(
                    (found.distance - least).abs() <= tolerance * least,
                    "{found:?}, not {least}"
                );
                assert!(distances[found.start] - least <= tolerance * least);
                if least > 0.0 {
                    assert_eq!(dtw.limit(0.99 * least).search(&query, &long, scale), Ok(None));
                }
            }
        }
    }
}

#[test]
fn a_search_finds_the_nearest_window() {
    searches::<f32>(1e-4);
    searches::<f64>(1e-9);
}

#[test]
fn bad_input_is_named() {
    let dtw = Dtw::new();
    let good = [1.0_f32, 2.0];
    let message = dtw.distance(&good, &[0.0, f32::NAN]).unwrap_err().to_string();
    assert!(message.starts_with("the candidate holds NaN at index 1"), "{message}");
    assert_eq!(dtw.path(&[], &good), Err(Error::Empty("query")));
    assert_eq!(dtw.many(&good, &[0.0; 5], 2), Err(Error::Ragged(5, 2)));
    assert_eq!(dtw.search(&good, &[0.0], Scale::Raw), Err(Error::QueryLonger(2, 1)));
    assert_eq!(euclidean(&good, &[0.0]), Err(Error::UnequalLengths(2, 1)));
    assert_eq!(dtw.distance(&good, &[1e30]), Err(Error::Overflow));
    assert!(matches!(
        dtw.limit(-1.0).distance(&good, &good),
        Err(Error::Setting { name: "limit", .. })
    ));
    let long = vec![0.0; 1 << 20];
    assert!(matches!(dtw.path(&long, &long), Err(Error::PathTooLarge(_))));
}

#[test]
fn long_calls_can_be_cancelled() {
    let control = Control::default();
    control.cancel();
    let dtw = Dtw::new().control(&control);
    let long = vec![0.0_f32; 50_000];
    assert_eq!(dtw.distance(&long, &long), Err(Stopped::Cancelled.into()));
    assert_eq!(dtw.path(&long, &long), Err(Stopped::Cancelled.into()));
    assert_eq!(dtw.many(&long, &long, 100), Err(Stopped::Cancelled.into()));
    assert_eq!(dtw.search(&[1.0; 5000], &long, Scale::Raw), Err(Stopped::Cancelled.into()));
}
