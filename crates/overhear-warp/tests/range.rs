//! The staged range search against warping every window.

mod common;

use common::{plain_total, walk};
use overhear_warp::{
    Error,
    range::{Bound, Hit, Query, STORED_BLOCK, Screen, Starts, Summary},
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const BOUNDS: [Bound; 4] =
    [Bound::Outline, Bound::Sampled(0.1), Bound::Uniform(0.1), Bound::Envelope];

/// Loud, quiet and silent stretches.
fn sound(rng: &mut ChaCha8Rng, len: usize) -> Vec<u8> {
    let mut samples = Vec::new();
    while samples.len() < len {
        let stretch = rng.random_range(100..900);
        let step = [0, 1, 4, 12, 50][rng.random_range(0..5)];
        samples.extend(walk(rng, stretch, step));
    }
    samples.truncate(len);
    samples
}

/// The extremes of each block, each off by up to one step.
fn stored(rng: &mut ChaCha8Rng, series: &[u8]) -> Vec<[u8; 2]> {
    let extremes =
        series.chunks(STORED_BLOCK).map(|block| [block.iter().min(), block.iter().max()]);
    extremes
        .map(|pair| {
            pair.map(|value| value.unwrap().saturating_add_signed(rng.random_range(-1..=1)))
        })
        .collect()
}

fn without_overlaps(mut hits: Vec<Hit>, len: usize) -> Vec<Hit> {
    hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut kept = Vec::<Hit>::new();
    for hit in hits {
        if kept.iter().all(|kept| kept.start.abs_diff(hit.start) >= len) {
            kept.push(hit);
        }
    }
    kept
}

fn travelled(summary: &Summary) -> Screen {
    Screen::new(&postcard::from_bytes(&postcard::to_stdvec(summary).unwrap()).unwrap()).unwrap()
}

#[test]
fn any_bound_gives_what_brute_force_gives() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let shapes =
        [(1, 0), (40, 100), (300, 0), (300, 300), (530, 9), (700, 2), (1100, 20), (2100, 4)];
    for (len, reach) in shapes.into_iter().cycle().take(24) {
        let series = sound(&mut rng, len + if reach < 300 { 2500 } else { 500 });
        let from = rng.random_range(0..=series.len() - len);
        let noise = rng.random_range(0..3);
        let wobbled = |at: usize| {
            let source =
                from + at + (reach.min(9) as f64 * (at as f64 / 90.0).sin().abs()) as usize;
            series[source.min(from + len - 1)]
                .saturating_add_signed(rng.random_range(-noise..=noise))
        };
        let samples: Vec<u8> = (0..len).map(wobbled).collect();
        let distance = |window| (plain_total(&samples, window, reach) / len as f64).sqrt();
        let windows: Vec<_> = series
            .windows(len)
            .enumerate()
            .map(|(start, window)| Hit { start, distance: distance(window) })
            .collect();
        let outline = stored(&mut rng, &series);
        let some = Starts::at((0..40).map(|_| rng.random_range(0..series.len())).chain([from]));

        let chance = windows[rng.random_range(0..windows.len())].distance;
        for range in [0.0, windows[from].distance, 2.0, chance, 200.0] {
            let query = Query::new(samples.clone(), range, reach).unwrap();
            for starts in [&Starts::all(series.len(), len), &some] {
                let holds = |starts: &Starts, hit: &Hit| {
                    starts.runs().iter().any(|run| run.contains(&hit.start))
                };
                let within: Vec<_> = windows
                    .iter()
                    .copied()
                    .filter(|hit| hit.distance <= range && holds(starts, hit))
                    .collect();
                let expected = without_overlaps(within.clone(), len);
                for (bound, (_, level)) in
                    BOUNDS.into_iter().zip(overhear_simd::levels().into_iter().rev().cycle())
                {
                    let mut left = query.screen().stored(&outline, starts);
                    for screen in query.ladder(bound).iter().map(travelled) {
                        left = screen.samples(&series, &screen.stored(&outline, &left));
                    }
                    let case = format!("{len} samples, reach {reach}, range {range}, {bound:?}");
                    assert!(within.iter().all(|hit| holds(&left, hit)), "{case}");
                    assert_eq!(
                        query.verify_at(level, &series, &left, &mut |_| true).unwrap(),
                        expected,
                        "{case}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_hundred_bytes_rule_out_an_unrelated_series_and_keep_the_source() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let source = sound(&mut rng, 200_000);
    let other = sound(&mut rng, 200_000);
    let query = Query::new(source[50_123..150_123].to_vec(), 0.0, 100).unwrap();
    let ladder = query.ladder(Bound::Outline);
    let starts = Starts::all(200_000, 100_000);
    assert!(postcard::to_stdvec(&ladder[0]).unwrap().len() <= 120);
    assert!(travelled(&ladder[0]).stored(&stored(&mut rng, &other), &starts).is_empty());
    assert!(travelled(&ladder[0]).samples(&other, &starts).is_empty());
    for screen in ladder.iter().map(travelled) {
        let left = screen.stored(&stored(&mut rng, &source), &starts);
        assert!(left.count() < 5000 && left.runs().iter().any(|run| run.contains(&50_123)));
    }
}

#[test]
fn bad_terms_are_refused_also_when_they_arrive() {
    for (len, range, reach, name) in [
        (9, -1.0, 0, "the range is -1"),
        (9, f64::NAN, 0, "the range is NaN"),
        (9, 1.0, 5000, "the reach is 5000, but must be from 0 to 4096"),
        (0, 1.0, 0, "the number of samples in the query is 0"),
    ] {
        let message = Query::new(vec![0; len], range, reach).unwrap_err().to_string();
        assert!(message.starts_with(name), "{message}");
        let bytes = postcard::to_stdvec(&(vec![0_u8; len], range, reach)).unwrap();
        assert!(postcard::from_bytes::<Query>(&bytes).is_err());
    }
    let query = Query::new(vec![7; 600], 1.0, 3).unwrap();
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&query).unwrap()), Ok(query.clone()));
    assert_eq!(
        query.verify(&[7; 900], &Starts::all(900, 600), &mut |_| false),
        Err(Error::Stopped(overhear_control::Stopped::Cancelled))
    );
}

#[test]
fn a_damaged_summary_is_refused_or_harmless() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let series = sound(&mut rng, 900);
    let query = Query::new(series[..600].to_vec(), 1.0, 3).unwrap();
    let outline = stored(&mut rng, &series);
    let starts = Starts::all(900, 600);
    let mut refused = 0;
    for bound in BOUNDS.into_iter().cycle().take(800) {
        let mut bytes = postcard::to_stdvec(&query.ladder(bound)[0]).unwrap();
        bytes[rng.random_range(0..20)] = rng.random();
        match postcard::from_bytes(&bytes).ok().and_then(|summary| Screen::new(&summary).ok()) {
            Some(screen) => {
                assert!(screen.samples(&series, &screen.stored(&outline, &starts)).count() <= 301)
            }
            None => refused += 1,
        }
    }
    assert!(refused > 100);
}
