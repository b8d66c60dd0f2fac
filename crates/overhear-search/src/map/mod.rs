//! The library by sound: groups of tracks that sound alike, and a place for each on a plane.
//!
//! `axes` shortens the descriptors, `groups` clusters them, `label` names the clusters by their
//! tags, and `layout` draws them. Each learns from a sample, so time grows in step with the library.

mod axes;
mod groups;
mod label;
mod layout;

use std::num::NonZeroUsize;

use axes::{Axes, Point};
use overhear_store::segment::{Column, sound};
use overhear_store::{Stored, Track};
use rayon::prelude::*;

use crate::{Result, Searcher};

/// The most clusters that may be asked for.
pub const MAX_CLUSTERS: usize = 256;
/// More colours than this are hard to tell apart.
const MAX_DEFAULT_CLUSTERS: usize = 12;

/// Tracks that sound alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// The genres, artists, albums or folders that set it apart. It is empty if none does.
    pub label: String,
    /// Its tracks' ids, the most typical first.
    pub tracks: Vec<i64>,
}

/// A track on the map. Only nearness has a meaning, and the axes have none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// The track's id.
    pub id: i64,
    /// From 0 to 1.
    pub position: [f32; 2],
}

#[derive(Clone, Copy)]
struct TrackKey {
    id: i64,
    entry: u64,
}

/// The sound of every track that has one, which a MIDI file has not.
pub struct Sounds {
    searcher: Searcher,
    /// In a random order that a change to the library disturbs little. So the first are a sample.
    keys: Vec<TrackKey>,
    points: Vec<Point>,
}

impl Searcher {
    /// Gathers what clusters and the map are made from.
    pub fn sounds(&self) -> Result<Sounds> {
        let key = |track: Track| TrackKey { id: track.id, entry: track.entry };
        let mut keys = Vec::from_iter(self.tracks()?.into_iter().map(key));
        keys.sort_by_cached_key(|key| *blake3::hash(&key.id.to_le_bytes()).as_bytes());
        let snapshot = &self.snapshot;
        let vector = |track: Stored<'_>| -> Result<_> {
            Ok(sound::decode(track.checked(Column::Descriptor)?).map(|(own, _)| own.unit_vector()))
        };
        let vector_of = |entry| snapshot.stored(entry).and_then(|track| vector(track).transpose());
        let sample = keys.iter().filter_map(|key| vector_of(key.entry)).take(axes::SAMPLE);
        let axes = Axes::of(sample.collect::<Result<_>>()?);
        let point =
            |key: &TrackKey| Some(vector_of(key.entry)?.map(|vector| (*key, axes.point(&vector))));
        let (keys, points) = keys.par_iter().filter_map(point).collect::<Result<_>>()?;
        Ok(Sounds { searcher: self.clone(), keys, points })
    }
}

impl Sounds {
    /// At most `count` clusters, or as many as suit the library's size, the largest first.
    pub fn clusters(&self, count: Option<NonZeroUsize>) -> Result<Vec<Cluster>> {
        let suitable = (self.keys.len() / 4).isqrt().clamp(1, MAX_DEFAULT_CLUSTERS);
        let count = count.map_or(suitable, |count| count.get().min(MAX_CLUSTERS));
        let groups = groups::find(&self.points, count);
        let entries = |group: &Vec<usize>| group.iter().map(|at| self.keys[*at].entry).collect();
        let labels =
            label::labels(&self.searcher.snapshot, &Vec::from_iter(groups.iter().map(entries)))?;
        let cluster = |(label, group): (String, Vec<usize>)| Cluster {
            label,
            tracks: group.into_iter().map(|at| self.keys[at].id).collect(),
        };
        Ok(labels.into_iter().zip(groups).map(cluster).collect())
    }

    /// A place for each track, near those that sound like it.
    pub fn map(&self) -> Result<Vec<Place>> {
        let place = |(key, position): (&TrackKey, _)| Place { id: key.id, position };
        Ok(self.keys.iter().zip(layout::positions(&self.points)?).map(place).collect())
    }
}

#[cfg(test)]
mod tests {
    use overhear_analysis::descriptor::DIMENSIONS;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    const KINDS: usize = 5;

    /// Point number `n` is of kind `n % KINDS`. Its noise is as strong as its kind.
    fn points(count: usize) -> Vec<Point> {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut noise = || (0..DIMENSIONS).map(|_| random.random_range(-0.05..0.05)).collect();
        let kinds: Vec<Vec<f32>> = (0..KINDS).map(|_| noise()).collect();
        let vector = |n: usize| kinds[n % KINDS].iter().zip(noise()).map(|(a, b)| a + b).collect();
        let vectors: Vec<Vec<f32>> = (0..count).map(vector).collect();
        let axes = Axes::of(vectors[..count.min(200)].to_vec());
        vectors.iter().map(|vector| axes.point(vector)).collect()
    }

    #[test]
    fn each_kind_of_sound_becomes_one_cluster() {
        let groups = groups::find(&points(500), KINDS);
        assert_eq!(groups.iter().map(Vec::len).collect::<Vec<_>>(), [100; KINDS]);
        assert!(groups.iter().all(|group| group.iter().all(|n| n % KINDS == group[0] % KINDS)));
    }

    #[test]
    fn neighbours_on_the_map_are_of_one_kind_also_beyond_the_landmarks() {
        let places = layout::positions_from(&points(900), 300).unwrap();
        assert!(places.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)));
        for (n, [x, y]) in places.iter().enumerate() {
            let distance =
                |other: &usize| (places[*other][0] - x).hypot(places[*other][1] - y).to_bits();
            let nearest = (0..places.len()).filter(|other| *other != n).min_by_key(distance);
            assert_eq!(nearest.unwrap() % KINDS, n % KINDS);
        }
    }

    #[test]
    fn a_few_tracks_or_identical_ones_have_places_and_clusters() {
        for points in [points(0), points(1), points(2), vec![points(3)[0]; 40]] {
            let places = layout::positions(&points).unwrap();
            assert_eq!(places.len(), points.len());
            assert!(places.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)));
            assert_eq!(groups::find(&points, 4).concat().len(), points.len());
        }
    }
}
