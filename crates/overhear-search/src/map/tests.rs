//! Clusters and layouts of points whose true groups are known.

use overhear_analysis::descriptor::DIMENSIONS;
use overhear_control::Control;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::pca::{Pca, Point};
use super::{kmeans, layout};

const KINDS: usize = 5;

/// Point number `n` is of kind `n % KINDS`. Its noise is as strong as its kind.
fn points(count: usize) -> Vec<Point> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut noise = || (0..DIMENSIONS).map(|_| random.random_range(-0.05..0.05)).collect();
    let kinds: Vec<Vec<f32>> = (0..KINDS).map(|_| noise()).collect();
    let vector = |n: usize| kinds[n % KINDS].iter().zip(noise()).map(|(a, b)| a + b).collect();
    let vectors: Vec<Vec<f32>> = (0..count).map(vector).collect();
    let pca = Pca::fit(vectors[..count.min(200)].to_vec(), &Control::default()).unwrap();
    vectors.iter().map(|vector| pca.project(vector)).collect()
}

#[test]
fn each_kind_of_sound_becomes_one_cluster() {
    let groups = kmeans::cluster(&points(500), KINDS, &Control::default()).unwrap();
    assert_eq!(groups.iter().map(Vec::len).collect::<Vec<_>>(), [100; KINDS]);
    assert!(groups.iter().all(|group| group.iter().all(|n| n % KINDS == group[0] % KINDS)));
}

#[test]
fn neighbours_on_the_map_are_of_one_kind_also_beyond_the_landmarks() {
    let positions = layout::lay_out(&points(900), 300, &Control::default()).unwrap();
    assert!(positions.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)));
    for (n, [x, y]) in positions.iter().enumerate() {
        let distance =
            |other: &usize| (positions[*other][0] - x).hypot(positions[*other][1] - y).to_bits();
        let nearest = (0..positions.len()).filter(|other| *other != n).min_by_key(distance);
        assert_eq!(nearest.unwrap() % KINDS, n % KINDS);
    }
}

#[test]
fn a_few_tracks_or_identical_ones_have_places_and_clusters() {
    for points in [points(0), points(1), points(2), vec![points(3)[0]; 40]] {
        let positions = layout::lay_out(&points, 300, &Control::default()).unwrap();
        assert_eq!(positions.len(), points.len());
        assert!(positions.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)));
        assert_eq!(
            kmeans::cluster(&points, 4, &Control::default()).unwrap().concat().len(),
            points.len()
        );
    }
}
