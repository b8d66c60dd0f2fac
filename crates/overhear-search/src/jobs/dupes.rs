//! `dupes`: the same recording, stored more than once.
//!
//! A few excerpts of each track are looked up in the index, which gives pairs that may be copies.
//! Each pair is then compared in full, and the copies are joined into groups.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};

use overhear_store::Track;
use rayon::prelude::*;
use serde::Serialize;

use crate::kinds::clip::copies::{AudibleLength, CopyKind, copy_kind, possible_copies};
use crate::kinds::clip::parameters::{PARTIAL_COPY_EXCERPTS, WHOLE_COPY_EXCERPTS};
use crate::view::View;
use crate::{Result, Searcher};

/// One of the copies of a recording.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Duplicate {
    /// The track.
    #[serde(flatten)]
    pub track: Track,
    /// Whether it is only an excerpt or an edit of the best copy.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

/// The copies of one recording.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct DuplicateGroup {
    /// The best copy first.
    pub tracks: Vec<Duplicate>,
    /// The space that deleting all but the first would free.
    pub spare_bytes: u64,
}

/// Two indices into the list of tracks, the lower first.
type IndexPair = (usize, usize);

/// Union-find over indices. The root of a set is its lowest index, and so its best copy.
struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b);
    }
}

/// The tracks that may have a copy, with the other tracks of their files.
pub struct PossibleCopies {
    /// The caller may bring these up to date, and drop those that are gone.
    pub tracks: Vec<Track>,
    /// Pairs of their entries.
    pairs: Vec<(u64, u64)>,
    partial: bool,
}

impl PossibleCopies {
    /// With `partial`, excerpts and edits count too.
    pub fn find(searcher: &Searcher, partial: bool) -> Result<Self> {
        let mut tracks = searcher.tracks()?;
        let pairs = candidate_pairs(searcher, &tracks, partial)?;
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
        tracks.retain(|track| files.contains(&track.file));
        Ok(Self { tracks, pairs, partial })
    }
}

/// The groups of tracks that are one recording. Those that waste most space come first.
pub fn dupes(searcher: &Searcher, possible: PossibleCopies) -> Result<Vec<DuplicateGroup>> {
    let PossibleCopies { tracks, pairs, partial } = possible;
    let (tracks, sizes): (Vec<Track>, Vec<u64>) = best_first(tracks).into_iter().unzip();
    let indices: HashMap<u64, usize> = tracks.iter().map(|track| track.entry).zip(0..).collect();
    let pairs = pairs.iter().filter_map(|(a, b)| indices.get(a).zip(indices.get(b)));
    let mut pairs = Vec::from_iter(pairs.map(|(&a, &b)| (a.min(b), a.max(b))));
    pairs.sort_unstable();

    // Identical files are copies without any comparison, MIDI files too.
    let mut copies = DisjointSets { parents: (0..tracks.len()).collect() };
    let mut by_content = HashMap::new();
    for (index, track) in tracks.iter().enumerate() {
        let content = (track.hash, track.offset.map(f64::to_bits), track.duration.to_bits());
        copies.join(index, *by_content.entry(content).or_insert(index));
    }
    let partial_pairs = join_whole_copies(searcher, &tracks, pairs, &mut copies)?;
    let wholes = match partial {
        true => longest_wholes(&tracks, partial_pairs, &mut copies),
        false => BTreeMap::new(),
    };

    // For each root of a whole recording: whether each member is partial, and its index.
    let mut groups: BTreeMap<usize, Vec<(bool, usize)>> = BTreeMap::new();
    for index in 0..tracks.len() {
        let root = copies.root(index);
        let mut whole = root;
        while let Some(&longer) = wholes.get(&whole) {
            whole = longer;
        }
        groups.entry(whole).or_default().push((whole != root, index));
    }
    groups.values_mut().for_each(|members| members.sort_unstable());
    // A file that a sheet divides can be deleted only if none of its tracks is a best copy.
    let needed: HashSet<i64> = groups.values().map(|members| tracks[members[0].1].file).collect();
    let is_freed = |index: &usize| !tracks[*index].linked && !needed.contains(&tracks[*index].file);
    let group = |members: Vec<(bool, usize)>| {
        let copy =
            |&(partial, index): &(bool, usize)| Duplicate { track: tracks[index].clone(), partial };
        let spare = members[1..].iter().map(|(_, index)| *index).filter(is_freed);
        let spare_bytes = spare.map(|index| sizes[index]).sum();
        DuplicateGroup { tracks: members.iter().map(copy).collect(), spare_bytes }
    };
    let mut groups: Vec<_> =
        groups.into_values().filter(|members| members.len() > 1).map(group).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.spare_bytes));
    Ok(groups)
}

/// The tracks with their shares of their files' bytes.
fn best_first(mut tracks: Vec<Track>) -> Vec<(Track, u64)> {
    tracks.sort_by_key(|track| track.file);
    let mut sized = Vec::with_capacity(tracks.len());
    for file in tracks.chunk_by(|a, b| a.file == b.file) {
        let seconds: f64 = file.iter().map(|track| track.duration).sum();
        let share = |track: &Track| (track.bytes as f64 * track.duration / seconds).round() as u64;
        sized.extend(file.iter().map(|track| (track.clone(), share(track))));
    }
    sized.sort_by_cached_key(|(track, bytes)| {
        let encoding = &track.encoding;
        // Roughly how many bits of MP3 one of the codec's is worth. Raw PCM's are half padding.
        let worth = match encoding.codec.as_str() {
            "opus" => 1.5,
            "aac" | "vorbis" => 1.25,
            codec if codec.starts_with("pcm") => 0.1,
            _ => 1.0,
        };
        let detail = encoding.lossless.then_some((encoding.sample_rate, encoding.channels));
        let rate = (worth * *bytes as f64 / track.duration) as u64;
        let quality = (!track.offline, track.warning.is_none(), detail, rate);
        // Of equal copies, one that is only a symbolic link is not the one to keep.
        (
            std::cmp::Reverse(quality),
            track.linked && track.path.is_symlink(),
            !track.linked,
            track.id,
        )
    });
    sized
}

/// The pairs of tracks that match in a few excerpts, in order.
fn candidate_pairs(searcher: &Searcher, tracks: &[Track], partial: bool) -> Result<Vec<IndexPair>> {
    let (view, control) = (searcher.view(), searcher.control());
    let indices: HashMap<u64, usize> = tracks.iter().map(|track| track.entry).zip(0..).collect();
    let length = |track| {
        control.check()?;
        Ok(searcher.stored(track).map(AudibleLength::of).unwrap_or_default())
    };
    let lengths: Vec<_> = tracks.par_iter().map(length).collect::<Result<_>>()?;
    let may_be_copies = |a: usize, b: usize| {
        partial || (lengths[a].covers(lengths[b]) && lengths[b].covers(lengths[a]))
    };
    let excerpts = if partial { PARTIAL_COPY_EXCERPTS } else { WHOLE_COPY_EXCERPTS };
    let done = AtomicU64::new(0);
    let pairs_of = |(index, track): (usize, &Track)| -> Result<Vec<IndexPair>> {
        let view = &View { except: &[track.entry], ..view };
        let is_wanted =
            |entry| indices.get(&entry).is_some_and(|other| may_be_copies(index, *other));
        let entries =
            searcher.stored(track).map(|it| possible_copies(view, it, excerpts, is_wanted));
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

/// Compares the pairs, and joins those that are whole copies. Returns those that are partial copies.
fn join_whole_copies(
    searcher: &Searcher,
    tracks: &[Track],
    mut pairs: Vec<IndexPair>,
    copies: &mut DisjointSets,
) -> Result<Vec<IndexPair>> {
    let compare = |&(a, b): &IndexPair| match [a, b].map(|index| searcher.stored(&tracks[index])) {
        [Some(a), Some(b)] => copy_kind([a, b], searcher.control()),
        _ => Ok(None),
    };
    let mut partial_pairs = Vec::new();
    // Each round compares a track with one better track at most, and pairs that have been joined are
    // then dropped. So n copies take about n comparisons, and not n².
    loop {
        pairs.retain(|&(a, b)| copies.root(a) != copies.root(b));
        let mut is_in_round = vec![false; tracks.len()];
        let round: Vec<_> =
            pairs.extract_if(.., |(_, b)| !std::mem::replace(&mut is_in_round[*b], true)).collect();
        if round.is_empty() {
            return Ok(partial_pairs);
        }
        let kinds: Vec<_> = round.par_iter().map(compare).collect::<Result<_>>()?;
        for ((a, b), kind) in round.into_iter().zip(kinds) {
            match kind {
                Some(CopyKind::Whole) => copies.join(a, b),
                Some(CopyKind::Partial) => partial_pairs.push((a, b)),
                None => {}
            }
        }
    }
}

/// For each set of partial copies, the longest recording that it is part of. Both go by their roots.
fn longest_wholes(
    tracks: &[Track],
    partial_pairs: Vec<IndexPair>,
    copies: &mut DisjointSets,
) -> BTreeMap<usize, usize> {
    // The index breaks ties, so that no two recordings are each other's whole.
    let length = |index: usize| (tracks[index].duration, index);
    let mut wholes = BTreeMap::new();
    for (a, b) in partial_pairs {
        let (a, b) = (copies.root(a), copies.root(b));
        let (part, whole) = if length(a) < length(b) { (a, b) } else { (b, a) };
        if part != whole && wholes.get(&part).is_none_or(|old| length(*old) < length(whole)) {
            wholes.insert(part, whole);
        }
    }
    wholes
}
