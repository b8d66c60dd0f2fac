//! Names each cluster by the tags that are common in it and rare outside it.

use std::collections::BTreeMap;

use overhear_store::Track;

use super::parameters::{LABEL_SAMPLE_TRACKS, MAX_LABEL_TAGS, MIN_TAG_LIFT, MIN_TAG_RELEVANCE};
use crate::{Result, Searcher};

/// About how many tracks have each tag.
type TagCounts = BTreeMap<String, f64>;

/// A label for each cluster, given the entries of its tracks.
pub fn labels(searcher: &Searcher, clusters: &[Vec<u64>]) -> Result<Vec<String>> {
    let by_cluster = clusters.iter().map(|entries| count_tags(searcher, entries));
    let by_cluster: Vec<TagCounts> = by_cluster.collect::<Result<_>>()?;
    let mut in_library = BTreeMap::<&str, f64>::new();
    for (tag, count) in by_cluster.iter().flatten() {
        *in_library.entry(tag).or_default() += count;
    }
    let library_size = clusters.iter().map(Vec::len).sum::<usize>() as f64;

    let label = |(counts, entries): (&TagCounts, &Vec<u64>)| {
        let mut tags = Vec::new();
        for (tag, &count) in counts {
            let total = in_library[tag.as_str()];
            let share = count / entries.len() as f64;
            let relevance = share * count / total;
            let stands_out = share > MIN_TAG_LIFT * total / library_size;
            if count > 1.0 && stands_out && relevance >= MIN_TAG_RELEVANCE {
                tags.push((relevance, tag.as_str()));
            }
        }
        tags.sort_by(|a, b| b.0.total_cmp(&a.0));
        tags.iter().take(MAX_LABEL_TAGS).map(|(_, tag)| *tag).collect::<Vec<_>>().join(", ")
    };
    Ok(by_cluster.iter().zip(clusters).map(label).collect())
}

/// Estimates the counts from an evenly spaced sample.
fn count_tags(searcher: &Searcher, entries: &[u64]) -> Result<TagCounts> {
    let sample = entries.iter().step_by(entries.len().div_ceil(LABEL_SAMPLE_TRACKS));
    let tracks_per_sampled = entries.len() as f64 / sample.len() as f64;
    let mut counts = TagCounts::new();
    for &entry in sample {
        for tag in searcher.track(entry)?.into_iter().flat_map(tags) {
            *counts.entry(tag).or_default() += tracks_per_sampled;
        }
    }
    Ok(counts)
}

/// A track's genre, and the first that it has of artist, album and folder. Those three mostly say the
/// same thing.
fn tags(track: Track) -> impl Iterator<Item = String> {
    let folder = || Some(track.path.parent()?.file_name()?.to_string_lossy().into_owned());
    let source = track.tags.artist.or(track.tags.album).or_else(folder);
    let genre = track.tags.genre.filter(|genre| Some(genre) != source.as_ref());
    genre.into_iter().chain(source)
}
