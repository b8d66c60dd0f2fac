//! Joins the tracks that are duplicates into recordings, and finds which of those are variants.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use overhear_store::Track;
use rayon::prelude::*;

use super::candidates::PossibleCopies;
use super::cluster::{Clusters, IndexPair, cluster};
use super::copy::{Measures, TrackCopy};
use super::ranking::{Flaw, rank};
use super::relation::{Relation, Variant, relation};
use crate::kinds::clip::follower::Distortion;
use crate::{Result, Searcher};

/// The copies of one recording.
pub(super) struct Recording {
    /// The index of the best copy.
    pub best: usize,
    /// The index of each other copy and why it is not the best, the least flawed first.
    pub others: Vec<(usize, Flaw)>,
    /// Other recordings by their numbers, each with what this one is as a variant of it.
    pub variant_of: Vec<(usize, Variant)>,
}

impl Recording {
    pub fn members(&self) -> impl Iterator<Item = usize> + Clone {
        [self.best].into_iter().chain(self.others.iter().map(|(index, _)| *index))
    }
}

/// What the searched tracks are to each other. Each answer of `dupes` is made from this.
pub struct Recordings<'a> {
    pub(super) copies: Vec<TrackCopy<'a>>,
    pub(super) recordings: Vec<Recording>,
    /// The searched tracks that are not among the copies.
    pub(super) unique: Vec<Track>,
}

impl<'a> Recordings<'a> {
    /// Compares the possible copies. Those with `kept` entries go before better ones.
    pub fn new(
        searcher: &'a Searcher,
        possible: PossibleCopies,
        kept: &HashSet<u64>,
    ) -> Result<Self> {
        let PossibleCopies { tracks, others: unique, pairs, with_variants } = possible;
        let copies = measured_copies(searcher, tracks, kept)?;
        // Identical files are duplicates without any comparison, MIDI files too. The first stands for all.
        let mut by_content = HashMap::new();
        let twin = |(index, copy): (usize, &TrackCopy<'_>)| {
            *by_content.entry(copy.content()).or_insert(index)
        };
        let twins = Vec::from_iter(copies.iter().enumerate().map(twin));
        let entries = copies.iter().map(|copy| copy.track.entry);
        let indices: HashMap<u64, usize> = entries.zip(twins.iter().copied()).collect();
        let pairs = pairs.iter().filter_map(|(a, b)| Some((*indices.get(a)?, *indices.get(b)?)));

        let distortion = if with_variants { Distortion::Speed } else { Distortion::Codec };
        let compare = |(a, b): IndexPair| relation(searcher, [&copies[a], &copies[b]], distortion);
        let Clusters { leaders, variants } = cluster(copies.len(), pairs.collect(), compare)?;

        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for (index, twin) in twins.into_iter().enumerate() {
            members.entry(leaders[twin]).or_default().push(index);
        }
        let numbers: HashMap<usize, usize> = members.keys().copied().zip(0..).collect();
        let mut recordings = Vec::from_iter(members.values().map(|it| ranked(it, &copies)));
        for ((a, b), variant) in variants.into_iter().filter(|_| with_variants) {
            let (a_number, b_number) = (numbers[&a], numbers[&b]);
            // The places must be those of the copies that are shown, which may be padded otherwise.
            let best = (recordings[a_number].best, recordings[b_number].best);
            let variant = match (best != (a, b)).then(|| compare(best)).transpose()?.flatten() {
                Some(Relation::Variant(between_best)) => between_best,
                _ => variant,
            };
            recordings[b_number].variant_of.push((a_number, variant.reversed()));
            recordings[a_number].variant_of.push((b_number, variant));
        }
        Ok(Self { copies, recordings, unique })
    }
}

/// The tracks with their measures, in order of what their files claim. Those with evidence go first.
fn measured_copies<'a>(
    searcher: &'a Searcher,
    mut tracks: Vec<Track>,
    kept: &HashSet<u64>,
) -> Result<Vec<TrackCopy<'a>>> {
    let mut file_seconds = HashMap::<i64, f64>::new();
    tracks.iter().for_each(|track| *file_seconds.entry(track.file).or_default() += track.duration);
    tracks.sort_by_key(|track| track.id);
    let copy = |track: Track| {
        searcher.control().check()?;
        let bytes =
            (track.bytes as f64 * track.duration / file_seconds[&track.file]).round() as u64;
        let (is_kept, measures) = (kept.contains(&track.entry), Measures::of(searcher, &track)?);
        Ok(TrackCopy { track, bytes, is_kept, measures })
    };
    let mut copies: Vec<_> = tracks.into_par_iter().map(copy).collect::<Result<_>>()?;
    copies.sort_by_cached_key(|copy| {
        let Track { warning, encoding, linked, path, .. } = &copy.track;
        // Rates that differ only by their tags are equal, so that one folder's copies all win.
        let rate = (4.0 * copy.weighted_bit_rate().log2()) as u32;
        let claims = (copy.measures.is_some(), warning.is_none(), encoding.lossless, rate);
        // Of equal copies, one that is only a symbolic link is not the one to keep.
        (Reverse(claims), *linked && path.is_symlink(), !linked)
    });
    Ok(copies)
}

fn ranked(members: &[usize], copies: &[TrackCopy<'_>]) -> Recording {
    let (best, flaws) = rank(&Vec::from_iter(members.iter().map(|&index| &copies[index])));
    let mut others = Vec::from_iter(members.iter().copied().zip(flaws));
    let (best, _) = others.remove(best);
    others.sort_by_key(|(_, flaw)| Reverse(*flaw));
    Recording { best, others, variant_of: Vec::new() }
}
