//! No bound exceeds the distance, and each encoding has the size that the paper gives.

mod common;

use common::{plain_total, walk};
use overhear_warp::{Envelope, Error, Outline, Sample, Sampled, Uniform};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn bounds_hold<T: Sample + From<u8>>() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..1500 {
        let longest = if rng.random() { 6 } else { 200 };
        let len = rng.random_range(1..longest);
        let reach = rng.random_range(0..longest / 2);
        let mut series = || -> Vec<T> {
            let step = rng.random_range(0..60);
            let shift = rng.random_range(0..3) * 40;
            walk(&mut rng, len, step)
                .into_iter()
                .map(|value| value.saturating_sub(shift).into())
                .collect()
        };
        let query = series();
        let candidate = series();
        let distance = plain_total(&query, &candidate, reach).sqrt();

        let envelope = Envelope::new(&query, reach).unwrap();
        for at in 0..len {
            let near =
                query[at.saturating_sub(reach)..len.min(at + reach + 1)].iter().map(|&x| x.into());
            assert_eq!(envelope.lower()[at].into(), near.clone().fold(f64::MAX, f64::min));
            assert_eq!(envelope.upper()[at].into(), near.fold(f64::MIN, f64::max));
        }
        let keogh = envelope.lb_keogh(&candidate).unwrap();
        assert!(keogh <= distance);
        let of_bytes = |series: &[T], reach| {
            Envelope::new(&Vec::from_iter(series.iter().map(|&x| x.into() as u8)), reach).unwrap()
        };
        assert_eq!(of_bytes(&query, reach).gap(&of_bytes(&candidate, 0)), keogh);

        for count in [rng.random_range(1..=len), len] {
            let sampled = Sampled::new(&envelope, count).unwrap().envelope();
            let uniform = Uniform::new(&envelope, count).unwrap().envelope();
            for bound in [sampled, uniform].map(|kept| kept.lb_keogh(&candidate).unwrap()) {
                assert!(if count == len { bound == keogh } else { bound <= keogh });
            }
        }
        for block in [1, rng.random_range(1..40)] {
            let outline = Outline::new(&query, block).unwrap();
            assert!(outline.lower_bound(&candidate, reach).unwrap() <= distance);
            assert!(outline.envelope(reach).lb_keogh(&candidate).unwrap() <= keogh);
        }
    }
}

#[test]
fn every_bound_is_at_most_the_distance() {
    bounds_hold::<u8>();
    bounds_hold::<f32>();
    bounds_hold::<f64>();
}

#[test]
fn sampling_keeps_the_lowest_ceilings_and_the_highest_floors() {
    let envelope = Envelope::new(&[5_u8, 1, 9, 2, 8, 4], 0).unwrap();
    let kept = Sampled::new(&envelope, 2).unwrap().envelope();
    assert_eq!(
        (kept.upper(), kept.lower()),
        (&[255, 1, 255, 2, 255, 255][..], &[0, 0, 9, 0, 8, 0][..])
    );
    assert_eq!(Uniform::new(&envelope, 2).unwrap().envelope().lower(), [0, 0, 9, 0, 0, 4]);
}

#[test]
fn an_outline_rules_out_silence_inside_a_loud_query() {
    let loud = [28_u8, 228].repeat(500);
    let silence = [128; 1000];
    assert_eq!(Envelope::new(&loud, 5).unwrap().lb_keogh(&silence), Ok(0.0));
    let bound = Outline::new(&loud, 100).unwrap().lower_bound(&silence, 5).unwrap();
    assert_eq!(bound, (20.0 * 100.0 * 100.0_f64).sqrt());
}

#[test]
fn encodings_round_trip_at_the_papers_sizes() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for (len, count) in
        [(100_000, 10_000), (100_000, 1000), (3201, 100), (3200, 100), (13, 13), (1, 1)]
    {
        let query = walk(&mut rng, len, 20);
        let envelope = Envelope::new(&query, 100).unwrap();
        let sampled = Sampled::new(&envelope, count).unwrap();
        let uniform = Uniform::new(&envelope, count).unwrap();
        let outline = Outline::new(&query, 200).unwrap();
        assert_eq!(envelope.encode().len(), 2 * len);
        assert_eq!(sampled.encode().len(), 2 * (count + len.div_ceil(8)).min(5 * count));
        assert_eq!(uniform.encode().len(), 2 * count);
        assert_eq!(outline.encode().len(), 2 * len.div_ceil(200));
        assert_eq!(Envelope::decode(&envelope.encode(), len), Ok(envelope));
        assert_eq!(Uniform::decode(&uniform.encode(), len, count), Ok(uniform));
        assert_eq!(Outline::decode(&outline.encode(), len, 200), Ok(outline));

        let mut bytes = sampled.encode();
        assert_eq!(Sampled::decode(&bytes, len, count), Ok(sampled));
        assert!(Sampled::decode(&bytes[1..], len, count).is_err());
        *bytes.last_mut().unwrap() ^= 0x80;
        assert!(matches!(Sampled::decode(&bytes, len, count), Err(Error::Malformed(_))));
    }
}
