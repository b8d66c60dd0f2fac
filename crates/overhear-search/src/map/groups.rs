//! Clusters by k-means on the unit sphere.

use overhear_analysis::descriptor::cosine;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::axes::{AXES, Point, add};

/// How many points the centres are fitted to.
const SAMPLE: usize = 8192;
/// Each attempt starts from other centres, and the tightest is kept.
const ATTEMPTS: u64 = 6;
const MAX_STEPS: usize = 30;

/// The numbers of each group's points, the most central first. The largest group comes first, and
/// none is empty.
pub fn find(points: &[Point], count: usize) -> Vec<Vec<usize>> {
    let sample = &points[..points.len().min(SAMPLE)];
    let attempts: Vec<_> =
        (0..ATTEMPTS).into_par_iter().map(|seed| fit(sample, count, seed)).collect();
    let (_, centres) = attempts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();

    let chosen: Vec<_> = points.par_iter().map(|point| nearest(&centres, point)).collect();
    let mut groups = vec![Vec::new(); centres.len()];
    chosen.iter().enumerate().for_each(|(point, (centre, _))| groups[*centre].push(point));
    groups.iter_mut().for_each(|group| group.sort_by(|a, b| chosen[*b].1.total_cmp(&chosen[*a].1)));
    groups.retain(|group| !group.is_empty());
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

/// The centres, and the sum of the points' cosines with them.
fn fit(points: &[Point], count: usize, seed: u64) -> (f32, Vec<Point>) {
    let (mut centres, mut tightness) = (spread_out(points, count, seed), f32::NEG_INFINITY);
    for _ in 0..MAX_STEPS {
        let (mut sums, mut total) = (vec![[0.0; AXES]; centres.len()], 0.0);
        for point in points {
            let (centre, cosine) = nearest(&centres, point);
            add(&mut sums[centre], point, 1.0);
            total += cosine;
        }
        if total <= tightness {
            break;
        }
        let unit = |sum: Point| {
            let length = cosine(&sum, &sum).sqrt().max(1e-6);
            sum.map(|value| value / length)
        };
        (centres, tightness) = (sums.into_iter().map(unit).collect(), total);
    }
    (tightness, centres)
}

/// The start of k-means++: the further a point is from the centres, the likelier it is the next.
fn spread_out(points: &[Point], count: usize, seed: u64) -> Vec<Point> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut candidates: Vec<_> = points.iter().map(|point| (point, 2.0_f32)).collect();
    let mut centres = Vec::new();
    while centres.len() < count
        && let Ok(&(centre, _)) = candidates.choose_weighted(&mut random, |(_, far)| *far)
    {
        for (point, far) in &mut candidates {
            *far =
                if *point == centre { 0.0 } else { far.min(1.0 - cosine(*point, centre)).max(0.0) };
        }
        centres.push(*centre);
    }
    centres
}

fn nearest(centres: &[Point], point: &Point) -> (usize, f32) {
    let cosines = centres.iter().map(|centre| cosine(centre, point)).enumerate();
    cosines.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
