//! A group for each recording that has copies or variants, and which of its files are spare.

use std::cmp::Reverse;
use std::collections::HashSet;

use overhear_store::{FileKey, Track};
use serde::Serialize;

use super::copy::TrackCopy;
use super::parameters::{MAX_LOST_SECONDS, MIN_MIXED_SHARE, MIN_REPLACED_SECONDS, MIN_SET_SECONDS};
use super::ranking::{Flaw, audio_flaw};
use super::recordings::{Recording, Recordings};
use super::relation::Variant;
use crate::jobs::differences::DifferenceKind::{Added, Cut, Extra, Muted};

/// One of the copies or variants of a recording.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Duplicate {
    /// The track.
    #[serde(flatten)]
    pub track: Track,
    /// Why this duplicate is not the first.
    pub flaw: Option<Flaw>,
    /// Whether deleting its file would lose no sound, and free space.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spare: bool,
    /// Whether it is a variant of the first, and no duplicate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// What sets it apart, if it is.
    #[serde(flatten)]
    pub variant: Option<Variant>,
    /// Its share of its file's size.
    #[serde(skip)]
    pub own_bytes: u64,
}

/// The copies of one recording.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct DuplicateGroup {
    /// The best copy, then its duplicates, then the best copy of each variant.
    pub tracks: Vec<Duplicate>,
    /// Why the first is first, or that there is no evidence to tell.
    pub why: String,
    /// The space that deleting the spare ones would free.
    pub spare_bytes: u64,
}

impl Recordings<'_> {
    /// Those that waste most space come first.
    pub fn groups(&self) -> Vec<DuplicateGroup> {
        let needed = self.needed_files();
        let mut variants = vec![Vec::new(); self.recordings.len()];
        let is_mix = Vec::from_iter(self.recordings.iter().map(|it| self.is_mix(it)));
        let originals =
            Vec::from_iter(self.recordings.iter().map(|it| self.originals(it, &is_mix)));
        for (recording, own) in self.recordings.iter().zip(&originals) {
            // A variant is listed once, and not under another variant if that can be helped.
            let key = |(number, variant): &&&(usize, Variant)| {
                let copies = self.recordings[*number].others.len();
                (originals[*number].is_empty(), copies, Reverse(variant.differences.len()))
            };
            if let Some((original, variant)) = own.iter().max_by_key(key) {
                let variant = Some(variant.clone());
                let listed = Duplicate { partial: true, variant, ..self.listed(recording.best) };
                variants[*original].push(listed);
            }
        }
        let group = |(recording, variants): (&Recording, Vec<Duplicate>)| {
            let copies = recording.others.iter().map(|&(index, flaw)| {
                let listed = self.listed(index);
                let spare = !listed.track.linked && !needed.contains(&listed.track.file);
                Duplicate { flaw: Some(flaw), spare, ..listed }
            });
            let tracks = [self.listed(recording.best)].into_iter().chain(copies).chain(variants);
            let tracks = Vec::from_iter(tracks);
            let spare_bytes = tracks.iter().filter(|it| it.spare).map(|it| it.own_bytes).sum();
            DuplicateGroup { tracks, why: self.why(recording), spare_bytes }
        };
        let groups = self.recordings.iter().zip(variants);
        let groups = groups.filter(|(it, variants)| !it.others.is_empty() || !variants.is_empty());
        let mut groups = Vec::from_iter(groups.map(group));
        groups.sort_by_key(|group| Reverse(group.spare_bytes));
        groups
    }

    fn listed(&self, index: usize) -> Duplicate {
        let TrackCopy { track, bytes, .. } = &self.copies[index];
        let (track, own_bytes) = (track.clone(), *bytes);
        Duplicate { track, flaw: None, spare: false, partial: false, variant: None, own_bytes }
    }

    /// The files that have a track which no other file is known to replace.
    fn needed_files(&self) -> HashSet<i64> {
        let key = |copy: &TrackCopy<'_>| FileKey::of(&copy.track.path.metadata().ok()?);
        let mut needed = HashSet::new();
        for recording in &self.recordings {
            let best = &self.copies[recording.best];
            let is_replaced = |copy: &TrackCopy<'_>| {
                copy.is_comparable_with(best)
                    && !copy.is_kept
                    // A better copy is given up only for one that the user has chosen to keep.
                    && (best.is_kept || audio_flaw(best, copy).is_none())
                    // One file can have two entries, as through a bind mount.
                    && (copy.track.offline || key(copy).is_none_or(|own| Some(own) != key(best)))
            };
            let others = recording.others.iter().map(|(index, _)| &self.copies[*index]);
            let unreplaced = others.filter(|copy| !is_replaced(copy));
            needed.extend(unreplaced.chain([best]).map(|copy| copy.track.file));
        }
        needed
    }

    fn why(&self, recording: &Recording) -> String {
        let best = &self.copies[recording.best];
        let others = recording.others.iter().map(|(index, _)| &self.copies[*index]);
        if !others.clone().all(|copy| copy.is_comparable_with(best)) {
            return "not known: a copy could not be read and measured, so it may be a variant"
                .into();
        }
        let why = match recording.others.first() {
            None => "the others are variants of it".into(),
            Some((_, flaw)) => format!("the next copy {}", flaw.phrase()),
        };
        match others.filter_map(|copy| audio_flaw(best, copy)).min() {
            Some(flaw) => format!("{why}, though beside another copy this one {}", flaw.phrase()),
            None => why,
        }
    }

    /// The recordings of which this one can be listed as a variant: those that are fuller than it.
    fn originals<'r>(
        &self,
        recording: &'r Recording,
        is_mix: &[bool],
    ) -> Vec<&'r (usize, Variant)> {
        let seconds = |number: usize| self.copies[self.recordings[number].best].track.duration;
        let own_seconds = self.copies[recording.best].track.duration;
        // Where neither has more, the number of copies decides, and then what the files claim.
        let standing = |it: &Recording| (it.others.len(), Reverse(it.best));
        let is_original = |(number, variant): &&(usize, Variant)| {
            let lacking = variant.seconds_of(&[Cut, Muted]) - variant.seconds_of(&[Extra, Added]);
            let is_fuller = match lacking {
                _ if lacking.abs() < 0.1 => {
                    standing(&self.recordings[*number]) > standing(recording)
                }
                _ => lacking > 0.0,
            };
            let is_song_in_it = variant.seconds_of(&[Cut]) > MIN_REPLACED_SECONDS
                && (is_mix[*number] || seconds(*number) > MIN_SET_SECONDS.max(2.0 * own_seconds));
            is_fuller && !is_song_in_it
        };
        recording.variant_of.iter().filter(is_original).collect()
    }

    /// Whether several other recordings each make up a part of this one, and together much of it.
    fn is_mix(&self, recording: &Recording) -> bool {
        let TrackCopy { track, measures, .. } = &self.copies[recording.best];
        let sound = measures.as_ref().map_or(0.0..track.duration, |it| it.sound.clone());
        let seconds = sound.end - sound.start;
        // What lies before and after a part is extra in the mix.
        let part = |(_, variant): &(usize, Variant)| {
            let mut extras = variant.differences.iter().filter(|it| it.kind == Extra);
            let before = extras.clone().find(|it| it.a_start < sound.start + MAX_LOST_SECONDS);
            let after = extras.find(|it| it.a_end > sound.end - MAX_LOST_SECONDS);
            (before.map_or(sound.start, |it| it.a_end), after.map_or(sound.end, |it| it.a_start))
        };
        let mut parts = Vec::from_iter(recording.variant_of.iter().map(part));
        parts.retain(|(start, end)| end - start < seconds - MIN_REPLACED_SECONDS);
        parts.sort_by(|a, b| a.1.total_cmp(&b.1));
        // Songs may overlap in a cross-fade, but not up to the middle of the next.
        parts.dedup_by(|next, last| next.0.midpoint(next.1) < last.1 || next.0 <= last.0);
        let covered: f64 = parts.iter().map(|(start, end)| end - start).sum();
        parts.len() > 1 && covered > MIN_MIXED_SHARE * seconds
    }
}
