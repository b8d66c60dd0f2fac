//! What one track is to another: a duplicate, a variant, or nothing.
//!
//! Their peaks say which stretches they share. Their band levels then say what one has and the other
//! lacks, under the alignment that explains most.

use std::ops::Range;

use overhear_store::json::rounded;
use serde::Serialize;

use super::copy::{Measures, TrackCopy};
use super::parameters::*;
use crate::jobs::differences::{
    Alignment, BandPowers, Difference, DifferenceKind, MAX_COMPARABLE_CENTS, Pair, Side,
    clipped_side,
};
use crate::kinds::clip::copies::{SharedSound, shared_sound};
use crate::kinds::clip::follower::Distortion;
use crate::{Result, Searcher};

/// How a variant differs from a recording.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VariantKind {
    /// One is an unbroken part of the other.
    Excerpt,
    /// Some places are cut, added, muted or replaced, as in a radio edit.
    Edit,
    /// Much of it differs, as with an instrumental, another vocal or another mastering.
    Mix,
    /// It runs at another speed.
    Speed,
}

/// What sets a variant apart. It is the first of the two recordings in `differences`.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Variant {
    /// Its kind.
    #[serde(rename = "variant")]
    pub kind: VariantKind,
    /// Its tempo over the other recording's, if they differ.
    pub tempo: Option<f64>,
    /// The places that differ, in order of time.
    pub differences: Vec<Difference>,
}

impl Variant {
    /// The other recording, as a variant of this one.
    pub(super) fn reversed(&self) -> Self {
        Self {
            kind: self.kind,
            tempo: self.tempo.map(|tempo| rounded(1.0 / tempo, 4)),
            differences: self.differences.iter().map(Difference::reversed).collect(),
        }
    }

    /// The total length of the differences of these kinds.
    pub(super) fn seconds_of(&self, kinds: &[DifferenceKind]) -> f64 {
        let chosen = self.differences.iter().filter(|it| kinds.contains(&it.kind));
        chosen.map(Difference::seconds).sum()
    }
}

/// What the first of two tracks that share most of their sound is to the second.
#[derive(Clone, Debug)]
pub enum Relation {
    /// They hold the same sound all the way through.
    Duplicate,
    /// They do so too, if one is taken to be clipped. That may hide a small edit.
    Clipped {
        side: Side,
        /// How far they are apart, all in all.
        misfit: f32,
    },
    Variant(Variant),
}

/// `None` if the tracks share too little.
pub fn relation(
    searcher: &Searcher,
    [a, b]: [&TrackCopy<'_>; 2],
    distortion: Distortion,
) -> Result<Option<Relation>> {
    let Some((a_stored, b_stored)) = searcher.stored(&a.track).zip(searcher.stored(&b.track))
    else {
        return Ok(None);
    };
    let Some(shared) = shared_sound([a_stored, b_stored], distortion, searcher.control())? else {
        return Ok(None);
    };
    let relation = match a.measures.as_ref().zip(b.measures.as_ref()) {
        Some(measures) => match by_levels(&shared, measures) {
            Relation::Variant(variant)
                if is_damage(a, &variant) || is_damage(b, &variant.reversed()) =>
            {
                Relation::Duplicate
            }
            relation => relation,
        },
        None => by_peaks(&shared, [a, b].map(|copy| 0.0..copy.track.duration)),
    };
    Ok(Some(relation).filter(|it| !(matches!(it, Relation::Variant(_)) && shared.is_only_a_sample)))
}

/// Whether all that sets a variant apart is the damage that its decoder met: gaps, and an early end.
fn is_damage(copy: &TrackCopy<'_>, variant: &Variant) -> bool {
    let gaps = match &variant.differences[..] {
        [gaps @ .., last] if last.kind == DifferenceKind::Cut => {
            let end = copy.measures.as_ref().map_or(0.0, |measures| measures.sound.end);
            if last.a_start + MAX_LOST_SECONDS > end { gaps } else { return false }
        }
        gaps => gaps,
    };
    copy.track.warning.is_some()
        && variant.tempo.is_none()
        && gaps.iter().all(|gap| gap.kind == DifferenceKind::Muted)
        && variant.seconds_of(&[DifferenceKind::Muted]) < MAX_DAMAGED_SHARE * copy.track.duration
}

/// Without band levels, only what is cut or runs at another speed can be seen.
fn by_peaks(shared: &SharedSound, [a, b]: [Range<f64>; 2]) -> Relation {
    let alignments = Vec::from_iter(shared.passages.iter().map(Alignment::of));
    let tempo = changed_tempo(&alignments[0]);
    if shared.is_whole && shared.heard_share >= MIN_DUPLICATE_HEARD_SHARE && tempo.is_none() {
        return Relation::Duplicate;
    }
    let [a, b] = [a, b].map(|span| Sound { sure: span.clone(), extent: span });
    Relation::Variant(Explanation::new(&in_order(alignments), [&a, &b]).variant(shared.is_whole))
}

fn by_levels(shared: &SharedSound, (a, b): (&Measures<'_>, &Measures<'_>)) -> Relation {
    let clipped = clipped_side(&a.fidelity, &b.fidelity);
    let pair =
        Pair { a: &BandPowers::new(a.levels), b: &BandPowers::new(b.levels), is_clipped: false };
    let excusing = Pair { is_clipped: clipped.is_some(), ..pair };
    let [a, b] = [a, b].map(|it| Sound { sure: it.sound.clone(), extent: it.extent.clone() });
    let passages = Vec::from_iter(shared.passages.iter().map(Alignment::of));

    // A track that repeats itself may be traced in pieces, though one line explains all of it.
    let mut lines = Vec::new();
    for line in passages.iter().take(TRIED_PASSAGES).map(line_through) {
        let start = a.extent.start.max(line.a_at(b.extent.start));
        let end = a.extent.end.min(line.a_at(b.extent.end));
        let line = [line.over(start..end.max(start + MIN_DRIFT_SECONDS))];
        let mut explanation = Explanation::new(&line, [&a, &b]).with_changes(&line, pair);
        if explanation.is_empty() && shared.heard_share >= MIN_DUPLICATE_HEARD_SHARE {
            return Relation::Duplicate;
        }
        if let Some(side) = clipped {
            explanation = explanation.with_changes(&line, excusing);
            if explanation.is_empty() {
                return Relation::Clipped { side, misfit: explanation.misfit };
            }
        }
        lines.push(explanation);
    }
    let pieces = in_order(passages);
    let inner = Vec::from_iter(pieces.iter().map(Alignment::inner));
    let pieces = Explanation::new(&pieces, [&a, &b]).with_changes(&inner, excusing);
    // The pieces leave out what they cannot follow, so they win only by a margin.
    let line = lines.into_iter().min_by(|a, b| a.cost().total_cmp(&b.cost()));
    let best =
        line.filter(|line| line.cost() <= pieces.cost() + JUMP_COST_SECONDS).unwrap_or(pieces);
    let changed: f64 = best.changes.iter().map(Difference::seconds).sum();
    // If only the peaks differ, other notes are played at the same levels.
    let is_mix = changed > MIN_MIX_SHARE * (a.sure.end - a.sure.start) || best.is_empty();
    Relation::Variant(best.variant(is_mix))
}

/// Where a track has sound, in seconds.
struct Sound {
    sure: Range<f64>,
    /// Outside this it has none.
    extent: Range<f64>,
}

/// All that differs between two tracks, if they are aligned in one way.
struct Explanation {
    tempo: Option<f64>,
    /// Within the alignments.
    changes: Vec<Difference>,
    /// Between them.
    jumps: Vec<Difference>,
    /// Before the first and after the last.
    ends: Vec<Difference>,
    /// How far the levels are apart, all in all.
    misfit: f32,
}

impl Explanation {
    /// The alignments must be in order of time.
    fn new(alignments: &[Alignment], [a, b]: [&Sound; 2]) -> Self {
        let longest = alignments.iter().max_by_key(|it| (it.a.end - it.a.start) as u64);
        let (jumps, ends) = (jumps(alignments), ends(alignments, a, b));
        Self {
            tempo: longest.and_then(changed_tempo),
            changes: Vec::new(),
            jumps,
            ends,
            misfit: 0.0,
        }
    }

    fn with_changes(self, alignments: &[Alignment], pair: Pair<'_>) -> Self {
        let contrasts = Vec::from_iter(alignments.iter().map(|it| pair.contrast(it)));
        let misfit = contrasts.iter().map(|it| it.misfit).sum();
        let changes = contrasts.into_iter().flat_map(|it| it.differences).collect();
        Self { changes, misfit, ..self }
    }

    fn is_empty(&self) -> bool {
        self.tempo.is_none() && self.cost() == 0.0
    }

    /// About how many seconds differ.
    fn cost(&self) -> f64 {
        let all = self.changes.iter().chain(&self.jumps).chain(&self.ends);
        all.map(Difference::seconds).sum::<f64>() + JUMP_COST_SECONDS * self.jumps.len() as f64
    }

    fn variant(self, is_mix: bool) -> Variant {
        let is_one_sided = self.ends.iter().all(|end| end.kind == self.ends[0].kind);
        let kind = match self.tempo {
            Some(_) => VariantKind::Speed,
            None if is_mix => VariantKind::Mix,
            None if self.changes.is_empty() && self.jumps.is_empty() && is_one_sided => {
                VariantKind::Excerpt
            }
            None => VariantKind::Edit,
        };
        let mut differences = [self.changes, self.jumps, self.ends].concat();
        differences.sort_by(|a, b| a.a_start.total_cmp(&b.a_start));
        Variant { kind, tempo: self.tempo, differences }
    }
}

/// The tempo of an alignment, unless it may be that of the same speed.
fn changed_tempo(alignment: &Alignment) -> Option<f64> {
    let drift = (alignment.b.end - alignment.b.start) - (alignment.a.end - alignment.a.start);
    let is_changed =
        drift.abs() > MIN_DRIFT_SECONDS || alignment.cents.abs() > MAX_COMPARABLE_CENTS;
    is_changed.then(|| rounded(alignment.tempo(), 4))
}

/// The line that a passage lies on. Unless it drifts, that has exactly the same speed.
fn line_through(passage: &Alignment) -> Alignment {
    let Alignment { a, b, cents } = passage.clone();
    let offset = b.start.midpoint(b.end) - a.start.midpoint(a.end);
    let b = if changed_tempo(passage).is_some() { b } else { a.start + offset..a.end + offset };
    Alignment { a, b, cents }
}

/// The passages in order of time. Neighbours that lie on one line are joined.
fn in_order(mut passages: Vec<Alignment>) -> Vec<Alignment> {
    passages.sort_by(|x, y| x.a.start.total_cmp(&y.a.start));
    passages.dedup_by(|next, last| {
        let is_in_line = (last.b_at(next.a.start) - next.b.start).abs() < MIN_DRIFT_SECONDS;
        if is_in_line && next.a.end > last.a.end {
            (last.a.end, last.b.end) = (next.a.end, next.b.end);
        }
        is_in_line
    });
    passages
}

/// What lies between alignments that are in order of time.
fn jumps(alignments: &[Alignment]) -> Vec<Difference> {
    let jump = |[last, next]: &[Alignment; 2]| {
        let (a, b) = (last.a.end..next.a.start, last.b.end..next.b.start);
        let (in_a, in_b) = (a.end - a.start, b.end - b.start);
        if in_a.min(in_b) > MIN_REPLACED_SECONDS {
            Difference::new(DifferenceKind::Replaced, a, b)
        } else if in_b > in_a {
            Difference::new(DifferenceKind::Cut, a.start..a.start, b.start..b.end - in_a)
        } else {
            let end = (a.end - in_b).min(next.a.end).max(a.start);
            Difference::new(DifferenceKind::Extra, a.start..end, b.start..b.start)
        }
    };
    alignments.array_windows().map(jump).collect()
}

/// The sound that either track has before the first alignment and after the last.
fn ends(alignments: &[Alignment], a: &Sound, b: &Sound) -> Vec<Difference> {
    let (first, last) = (&alignments[0], &alignments[alignments.len() - 1]);
    let shorter = (a.extent.end - a.extent.start).min(b.extent.end - b.extent.start);
    let max_lost = MAX_LOST_SECONDS.min(MAX_LOST_SHARE * shorter).max(INCOMPLETE_SECONDS / 2.0);
    let point = |seconds: f64| seconds..seconds;
    let ends = [
        (DifferenceKind::Extra, a.sure.start..first.a.start, point(first.b.start)),
        (DifferenceKind::Cut, point(first.a.start), b.sure.start..first.b.start),
        (DifferenceKind::Extra, last.a.end..a.sure.end, point(last.b.end)),
        (DifferenceKind::Cut, point(last.a.end), last.b.end..b.sure.end),
    ];
    let lost =
        ends.into_iter().filter(|(_, a, b)| (a.end - a.start).max(b.end - b.start) > max_lost);
    lost.map(|(kind, a, b)| Difference::new(kind, a, b)).collect()
}
