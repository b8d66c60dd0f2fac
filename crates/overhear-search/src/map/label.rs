//! Names each cluster by the tags that are common in it and rare outside it.

use std::collections::BTreeMap;

use overhear_store::{Snapshot, Track};

use crate::Result;

/// How many of a cluster's tracks are looked at.
const SAMPLE: usize = 64;
const WORDS: usize = 2;
/// A tag's share of the cluster times the cluster's share of the tag must reach this.
const LEAST_FIT: f64 = 0.04;

pub fn labels(snapshot: &Snapshot, groups: &[Vec<u64>]) -> Result<Vec<String>> {
    let estimates: Vec<_> =
        groups.iter().map(|entries| estimate(snapshot, entries)).collect::<Result<_>>()?;
    let mut totals = BTreeMap::<&str, f64>::new();
    for (tag, count) in estimates.iter().flatten() {
        *totals.entry(tag).or_default() += count;
    }
    let all = groups.iter().map(Vec::len).sum::<usize>() as f64;
    let label = |(counts, entries): (&BTreeMap<String, f64>, &Vec<u64>)| {
        let size = entries.len() as f64;
        let mut fits: Vec<_> = counts
            .iter()
            .filter(|(tag, count)| {
                **count > 1.0 && **count / size > 1.2 * totals[tag.as_str()] / all
            })
            .map(|(tag, count)| (count / size * count / totals[tag.as_str()], tag.as_str()))
            .filter(|(fit, _)| *fit >= LEAST_FIT)
            .collect();
        fits.sort_by(|a, b| b.0.total_cmp(&a.0));
        fits.iter().take(WORDS).map(|(_, tag)| *tag).collect::<Vec<_>>().join(", ")
    };
    Ok(estimates.iter().zip(groups).map(label).collect())
}

/// About how many of these tracks have each tag.
fn estimate(snapshot: &Snapshot, entries: &[u64]) -> Result<BTreeMap<String, f64>> {
    let sample: Vec<u64> =
        entries.iter().copied().step_by(entries.len().div_ceil(SAMPLE)).collect();
    let mut counts = BTreeMap::new();
    let tracks = sample.iter().map(|entry| snapshot.track(*entry));
    for tag in tracks.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().flat_map(tags) {
        *counts.entry(tag).or_default() += entries.len() as f64 / sample.len() as f64;
    }
    Ok(counts)
}

/// Its genre, and its artist or else its album or folder, which would mostly say the same again.
fn tags(track: Track) -> impl Iterator<Item = String> {
    let folder = || Some(track.path.parent()?.file_name()?.to_string_lossy().into_owned());
    let source = track.tags.artist.or(track.tags.album).or_else(folder);
    let genre = track.tags.genre.filter(|genre| Some(genre) != source.as_ref());
    genre.into_iter().chain(source)
}
