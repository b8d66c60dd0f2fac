//! The pairs of tracks that are worth comparing in full.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use overhear_store::Track;
use overhear_store::segment::Column;
use rayon::prelude::*;

use crate::kinds::clip::copies::{AudibleLength, possible_copies};
use crate::view::View;
use crate::{Result, Searcher};

/// The tracks that may have a copy.
pub struct PossibleCopies {
    /// With the other tracks of their files. The caller may bring these up to date, and drop those
    /// that are gone.
    pub tracks: Vec<Track>,
    /// All the other tracks that were searched.
    pub(super) others: Vec<Track>,
    /// Pairs of entries.
    pub(super) pairs: Vec<(u64, u64)>,
    pub(super) with_variants: bool,
}

impl PossibleCopies {
    /// Looks up a few excerpts of each of the searcher's tracks.
    pub fn find(searcher: &Searcher, with_variants: bool) -> Result<Self> {
        let tracks = searcher.tracks()?;
        let pairs = candidate_pairs(searcher, &tracks, with_variants)?;
        let mut files = HashSet::<i64>::from_iter(
            pairs.iter().flat_map(|&(a, b)| [tracks[a].file, tracks[b].file]),
        );
        let mut file_by_hash = HashMap::new();
        for track in &tracks {
            let first = *file_by_hash.entry(track.hash).or_insert(track.file);
            if first != track.file {
                files.extend([first, track.file]);
            }
        }
        let pairs = pairs.into_iter().map(|(a, b)| (tracks[a].entry, tracks[b].entry)).collect();
        let (tracks, others) = tracks.into_iter().partition(|track| files.contains(&track.file));
        Ok(Self { tracks, others, pairs, with_variants })
    }

    /// The files within reach that were indexed without what copies are compared by.
    pub fn unmeasured_files(&self, searcher: &Searcher) -> Vec<PathBuf> {
        let is_unmeasured = |track: &&Track| {
            searcher.stored(track).is_some_and(|stored| {
                let has = |column| !stored.unchecked(column).is_empty();
                has(Column::Peaks) && !has(Column::Fidelity)
            })
        };
        files_of(self.tracks.iter().filter(|track| !track.offline).filter(is_unmeasured))
    }

    /// The files that may have changed since they were indexed.
    pub fn touched_files(&self) -> Vec<PathBuf> {
        files_of(self.tracks.iter().filter(|track| track.touched))
    }
}

fn files_of<'a>(tracks: impl Iterator<Item = &'a Track>) -> Vec<PathBuf> {
    let paths = HashSet::<&Path>::from_iter(tracks.map(|track| track.path.as_path()));
    paths.into_iter().map(Path::to_owned).collect()
}

/// The indices of the tracks that match in a few excerpts, in order and the lower first.
fn candidate_pairs(
    searcher: &Searcher,
    tracks: &[Track],
    with_variants: bool,
) -> Result<Vec<(usize, usize)>> {
    let (view, control) = (searcher.view(), searcher.control());
    let indices: HashMap<u64, usize> = tracks.iter().map(|track| track.entry).zip(0..).collect();
    let length = |track| {
        control.check()?;
        Ok(searcher.stored(track).map(AudibleLength::of).unwrap_or_default())
    };
    let lengths: Vec<_> = tracks.par_iter().map(length).collect::<Result<_>>()?;
    // A damaged file may have lost any part of its length.
    let may_hold_all = |a: usize, b: usize| {
        with_variants || tracks[a].warning.is_some() || lengths[a].covers(lengths[b])
    };
    let done = AtomicU64::new(0);
    let pairs_of = |(index, track): (usize, &Track)| -> Result<Vec<(usize, usize)>> {
        let view = &View { except: &[track.entry], ..view };
        let is_wanted = |entry| {
            let other = indices.get(&entry);
            other.is_some_and(|&other| may_hold_all(index, other) && may_hold_all(other, index))
        };
        let entries =
            searcher.stored(track).map(|it| possible_copies(view, it, with_variants, is_wanted));
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        control.step("comparing", done, Some(tracks.len() as u64))?;
        let others = entries.into_iter().flatten().map(|entry| indices[&entry]);
        Ok(others.map(|other| (index.min(other), index.max(other))).collect())
    };
    let mut pairs =
        tracks.par_iter().enumerate().map(pairs_of).collect::<Result<Vec<_>>>()?.concat();
    pairs.sort_unstable();
    pairs.dedup();
    Ok(pairs)
}
