//! Spherical k-means: clusters of unit vectors, by their cosines.

use overhear_analysis::descriptor::cosine;
use overhear_control::{Control, Stopped};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::parameters::{COMPONENTS, KMEANS_RESTARTS, KMEANS_SAMPLE_TRACKS, MAX_KMEANS_ITERATIONS};
use super::pca::{Point, add_scaled};

/// The result of one run.
#[derive(Default)]
struct Centres {
    centres: Vec<Point>,
    /// The sum of the points' cosines with their centres. More is tighter.
    total_cosine: f32,
}

/// The indices of each cluster's points, the most central first. The largest cluster comes first,
/// and none is empty. The points must be in random order, since the first are taken as a sample.
pub fn cluster(
    points: &[Point],
    count: usize,
    control: &Control,
) -> Result<Vec<Vec<usize>>, Stopped> {
    let sample = &points[..points.len().min(KMEANS_SAMPLE_TRACKS)];
    let runs = (0..KMEANS_RESTARTS).into_par_iter().map(|seed| fit(sample, count, seed, control));
    let runs: Vec<Centres> = runs.collect::<Result<_, _>>()?;
    let tightest = runs.into_iter().max_by(|a, b| a.total_cosine.total_cmp(&b.total_cosine));
    let centres = tightest.unwrap_or_default().centres;

    let assign = |point| control.check().map(|()| nearest(&centres, point));
    let assigned: Vec<(usize, f32)> = points.par_iter().map(assign).collect::<Result<_, _>>()?;
    let mut clusters = vec![Vec::new(); centres.len()];
    for (index, (centre, _)) in assigned.iter().enumerate() {
        clusters[*centre].push(index);
    }
    for members in &mut clusters {
        members.sort_by(|a, b| assigned[*b].1.total_cmp(&assigned[*a].1));
    }
    clusters.retain(|members| !members.is_empty());
    clusters.sort_by_key(|members| std::cmp::Reverse(members.len()));
    Ok(clusters)
}

/// Lloyd's iteration, until the clusters get no tighter.
fn fit(points: &[Point], count: usize, seed: u64, control: &Control) -> Result<Centres, Stopped> {
    let centres = initial_centres(points, count, seed);
    let mut best = Centres { centres, total_cosine: f32::NEG_INFINITY };
    for _ in 0..MAX_KMEANS_ITERATIONS {
        control.check()?;
        let mut sums = vec![[0.0; COMPONENTS]; best.centres.len()];
        let mut total_cosine = 0.0;
        for point in points {
            let (centre, cosine) = nearest(&best.centres, point);
            add_scaled(&mut sums[centre], point, 1.0);
            total_cosine += cosine;
        }
        if total_cosine <= best.total_cosine {
            break;
        }
        let normalise = |sum: Point| {
            let length = cosine(&sum, &sum).sqrt().max(1e-6);
            sum.map(|value| value / length)
        };
        best = Centres { centres: sums.into_iter().map(normalise).collect(), total_cosine };
    }
    Ok(best)
}

/// The seeding of k-means++: the further a point is from the centres so far, the likelier it is to
/// be the next. There are fewer than `count` if the points run out.
fn initial_centres(points: &[Point], count: usize, seed: u64) -> Vec<Point> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    // Each point with its cosine distance from the nearest centre, which is at most 2.
    let mut candidates: Vec<_> = points.iter().map(|point| (point, 2.0_f32)).collect();
    let mut centres = Vec::new();
    while centres.len() < count
        && let Ok(&(centre, _)) = candidates.choose_weighted(&mut random, |(_, distance)| *distance)
    {
        for (point, distance) in &mut candidates {
            // Rounding could leave a centre at a small distance from itself.
            *distance = match *point == centre {
                true => 0.0,
                false => distance.min(1.0 - cosine(*point, centre)).max(0.0),
            };
        }
        centres.push(*centre);
    }
    centres
}

/// The index of the nearest centre, and its cosine with the point.
fn nearest(centres: &[Point], point: &Point) -> (usize, f32) {
    let cosines = centres.iter().map(|centre| cosine(centre, point)).enumerate();
    cosines.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
