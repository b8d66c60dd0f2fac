//! The same recording, stored more than once.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use overhear_store::Track;
use rayon::prelude::*;
use serde::Serialize;

use crate::clip::copies::{Kinship, Sound, kinship, suspects};
use crate::view::View;
use crate::{Result, Searcher};

/// One of the copies of a recording.
#[derive(Clone, Debug, Serialize)]
pub struct Duplicate {
    /// The track.
    #[serde(flatten)]
    pub track: Track,
    /// Whether it is only an excerpt or an edit of the best copy.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

/// The copies of one recording.
#[derive(Clone, Debug, Serialize)]
pub struct DuplicateGroup {
    /// The best copy first.
    pub tracks: Vec<Duplicate>,
    /// The space that all but the first take.
    pub spare_bytes: u64,
}

/// Sets of places in a list, which can be joined.
struct Sets(Vec<usize>);

impl Sets {
    fn leader(&mut self, mut place: usize) -> usize {
        while self.0[place] != place {
            self.0[place] = self.0[self.0[place]];
            place = self.0[place];
        }
        place
    }

    /// The earliest place leads.
    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[a.max(b)] = a.min(b);
    }
}

impl Searcher {
    /// The groups of tracks that are one recording, those that waste most space first.
    /// With `partial`, excerpts and edits count too. `on_progress` gets the tracks done and in all.
    /// If it breaks, the other tracks are not looked into.
    pub fn dupes(
        &self,
        partial: bool,
        on_progress: &(dyn Fn(usize, usize) -> ControlFlow<()> + Sync),
    ) -> Result<Vec<DuplicateGroup>> {
        let view = self.view();
        let (tracks, sizes): (Vec<Track>, Vec<u64>) =
            best_first(self.tracks()?).into_iter().unzip();

        let mut sets = Sets((0..tracks.len()).collect());
        let mut by_content = HashMap::new();
        for (place, track) in tracks.iter().enumerate() {
            let content = (track.hash, track.offset.map(f64::to_bits), track.duration.to_bits());
            sets.join(place, *by_content.entry(content).or_insert(place));
        }
        let pairs = suspect_pairs(&view, &tracks, partial, on_progress);
        let excerpts = join_copies(&view, &tracks, pairs, &mut sets)?;

        // Each set of excerpts goes with the longest recording that it is part of.
        let mut wholes: BTreeMap<usize, usize> = BTreeMap::new();
        let length = |place: usize| (tracks[place].duration, place);
        for (a, b) in excerpts.into_iter().filter(|_| partial) {
            let (a, b) = (sets.leader(a), sets.leader(b));
            let (part, whole) = if length(a) < length(b) { (a, b) } else { (b, a) };
            if part != whole && wholes.get(&part).is_none_or(|old| length(*old) < length(whole)) {
                wholes.insert(part, whole);
            }
        }
        let mut groups: BTreeMap<usize, Vec<(bool, usize)>> = BTreeMap::new();
        for place in 0..tracks.len() {
            let own = sets.leader(place);
            let whole = std::iter::successors(Some(own), |part| wholes.get(part).copied()).last();
            groups.entry(whole.unwrap_or(own)).or_default().push((whole != Some(own), place));
        }
        let group = |mut members: Vec<(bool, usize)>| {
            members.sort_unstable();
            let copy = |&(partial, place): &(bool, usize)| Duplicate {
                track: tracks[place].clone(),
                partial,
            };
            let spare_bytes = members[1..].iter().map(|(_, place)| sizes[*place]).sum();
            DuplicateGroup { tracks: members.iter().map(copy).collect(), spare_bytes }
        };
        let mut groups: Vec<_> =
            groups.into_values().filter(|members| members.len() > 1).map(group).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.spare_bytes));
        Ok(groups)
    }
}

/// The tracks with their shares of their files' bytes.
fn best_first(mut tracks: Vec<Track>) -> Vec<(Track, u64)> {
    tracks.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    let mut sized = Vec::with_capacity(tracks.len());
    for file in tracks.chunk_by(|a, b| a.path == b.path) {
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
        (std::cmp::Reverse((!track.offline, track.warning.is_none(), detail, rate)), track.id)
    });
    sized
}

/// The places of the tracks that share a few probed seconds, in order.
fn suspect_pairs(
    view: &View<'_>,
    tracks: &[Track],
    partial: bool,
    on_progress: &(dyn Fn(usize, usize) -> ControlFlow<()> + Sync),
) -> Vec<(usize, usize)> {
    let places: HashMap<u64, usize> = tracks.iter().map(|track| track.entry).zip(0..).collect();
    let stored = |track: &Track| view.stored(track.entry);
    let sounds: Vec<_> =
        tracks.par_iter().map(|track| stored(track).map(Sound::of).unwrap_or_default()).collect();
    let may_be_kin = |a: usize, b: usize| {
        partial || (sounds[a].is_all_of(sounds[b]) && sounds[b].is_all_of(sounds[a]))
    };
    // Whole copies find each other, so each has twice the chances.
    let (probes, done) = (if partial { 5 } else { 3 }, AtomicUsize::new(0));
    let of_one = |(place, track): (usize, &Track)| {
        let view = &View { except: &[track.entry], ..*view };
        let is_wanted = |entry| places.get(&entry).is_some_and(|other| may_be_kin(place, *other));
        let others = stored(track).map(|own| suspects(view, own, probes, is_wanted));
        on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, tracks.len()).continue_value()?;
        let others = others.into_iter().flatten().map(|entry| places[&entry]);
        Some(others.map(|other| (place.min(other), place.max(other))).collect::<Vec<_>>())
    };
    let mut pairs: Vec<_> =
        tracks.par_iter().enumerate().map(of_one).while_some().flatten_iter().collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// Joins the pairs that are whole copies, and returns those of which one is a part of the other.
fn join_copies(
    view: &View<'_>,
    tracks: &[Track],
    mut pairs: Vec<(usize, usize)>,
    sets: &mut Sets,
) -> Result<Vec<(usize, usize)>> {
    let mut excerpts = Vec::new();
    // In rounds, each with one pair for a track, so that n copies take n comparisons and not n².
    loop {
        pairs.retain(|&(a, b)| sets.leader(a) != sets.leader(b));
        let mut is_busy = vec![false; tracks.len()];
        let round: Vec<_> =
            pairs.extract_if(.., |(_, b)| !std::mem::replace(&mut is_busy[*b], true)).collect();
        if round.is_empty() {
            return Ok(excerpts);
        }
        let judge = |&(a, b): &(usize, usize)| match [a, b].map(|n| view.stored(tracks[n].entry)) {
            [Some(a), Some(b)] => kinship([a, b]),
            _ => Ok(None),
        };
        let verdicts: Vec<_> = round.par_iter().map(judge).collect::<Result<_>>()?;
        for ((a, b), verdict) in round.into_iter().zip(verdicts) {
            match verdict {
                Some(Kinship::Whole) => sets.join(a, b),
                Some(Kinship::Partial) => excerpts.push((a, b)),
                None => {}
            }
        }
    }
}
