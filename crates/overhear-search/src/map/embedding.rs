//! Every track as a point in a space of a few dimensions, from which clusters and the map are made.

use std::num::NonZeroUsize;

use overhear_store::Track;
use rayon::prelude::*;

use super::parameters::{
    LANDMARKS, MAX_CLUSTERS, MAX_DEFAULT_CLUSTERS, PCA_SAMPLE_TRACKS, TRACKS_PER_SQUARED_CLUSTER,
};
use super::pca::{Pca, Point};
use super::{kmeans, label, layout};
use crate::kinds::similar;
use crate::{Result, Searcher};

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
pub struct TrackPosition {
    /// The track's id.
    pub id: i64,
    /// Each from 0 to 1.
    pub position: [f32; 2],
}

#[derive(Clone, Copy)]
struct TrackKey {
    id: i64,
    entry: u64,
}

/// A point for each track that has a descriptor. MIDI files and silent tracks have none.
pub struct Embedding {
    searcher: Searcher,
    /// In order of a hash of their ids. So the first are a random sample, which changes little when
    /// the library does.
    keys: Vec<TrackKey>,
    /// In the same order.
    points: Vec<Point>,
}

impl Embedding {
    /// Embeds the searcher's tracks. Its control also governs the later calls.
    pub fn new(searcher: Searcher) -> Result<Self> {
        let key = |track: Track| TrackKey { id: track.id, entry: track.entry };
        let mut keys: Vec<_> = searcher.tracks()?.into_iter().map(key).collect();
        keys.sort_by_cached_key(|key| *blake3::hash(&key.id.to_le_bytes()).as_bytes());

        let (view, control) = (searcher.view(), searcher.control());
        let vector = |key: &TrackKey| -> Result<Option<Vec<f32>>> {
            control.check()?;
            let descriptor = view.stored(key.entry).map(similar::stored_query).transpose()?;
            Ok(descriptor.flatten().map(|descriptor| descriptor.unit_vector()))
        };
        let sample = keys.iter().filter_map(|key| vector(key).transpose()).take(PCA_SAMPLE_TRACKS);
        let pca = Pca::fit(sample.collect::<Result<_>>()?, control)?;
        let point = |key: &TrackKey| Ok(vector(key)?.map(|vector| (*key, pca.project(&vector))));
        let points = keys.par_iter().map(point).filter_map(Result::transpose);
        let (keys, points) = points.collect::<Result<_>>()?;
        Ok(Self { searcher, keys, points })
    }

    /// At most `count` clusters, or as many as suit the library's size. The largest comes first.
    pub fn clusters(&self, count: Option<NonZeroUsize>) -> Result<Vec<Cluster>> {
        let count = match count {
            Some(count) => count.get().min(MAX_CLUSTERS),
            None => (self.keys.len() / TRACKS_PER_SQUARED_CLUSTER)
                .isqrt()
                .clamp(1, MAX_DEFAULT_CLUSTERS),
        };
        let clusters = kmeans::cluster(&self.points, count, self.searcher.control())?;
        let entries =
            |members: &Vec<usize>| members.iter().map(|at| self.keys[*at].entry).collect();
        let labels = label::labels(&self.searcher, &Vec::from_iter(clusters.iter().map(entries)))?;
        let cluster = |(label, members): (String, Vec<usize>)| Cluster {
            label,
            tracks: members.into_iter().map(|at| self.keys[at].id).collect(),
        };
        Ok(labels.into_iter().zip(clusters).map(cluster).collect())
    }

    /// A position for each track, near those that sound like it.
    pub fn map(&self) -> Result<Vec<TrackPosition>> {
        let positions = layout::lay_out(&self.points, LANDMARKS, self.searcher.control())?;
        let with_id = |(key, position): (&TrackKey, _)| TrackPosition { id: key.id, position };
        Ok(self.keys.iter().zip(positions).map(with_id).collect())
    }
}
