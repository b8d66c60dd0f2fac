//! One track, followed along one line through a long recording.

use std::collections::HashSet;
use std::ops::Range;

use overhear_analysis::peaks::TICKS_PER_SECOND;
use overhear_store::Stored;

use super::window::{Alignment, Sign, Window};
use super::{Placing, hit_at, peaks_of, seconds_of};
use crate::Hit;

/// However long a track goes unheard, this much evidence brings it back.
const MAX_DEFICIT: f32 = 25.0;
/// The tempo is the slope over this many windows, which is steadier than one window's own.
const TEMPO_WINDOWS: usize = 4;
/// A place this far off a line is still on it.
const LINE_TICKS: f64 = 40.0;

/// Sums evidence, and keeps the most that it has reached.
#[derive(Clone, Copy, Default)]
struct Tally {
    best: f32,
    deficit: f32,
}

impl Tally {
    /// Whether that is a new best.
    fn add(&mut self, evidence: f32) -> bool {
        let balance = evidence - self.deficit;
        (self.best, self.deficit) =
            (self.best + balance.max(0.0), (-balance).clamp(0.0, MAX_DEFICIT));
        balance > 0.0
    }
}

/// How one window bears on a strand.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    pub evidence: f32,
    /// The share of the track's peaks that were heard.
    pub share: f32,
}

impl Agreement {
    fn of(signs: &[Sign]) -> Self {
        let heard = signs.iter().filter(|sign| sign.evidence > 0.0).count();
        let evidence = signs.iter().map(|sign| sign.evidence).sum();
        Self { evidence, share: heard as f32 / signs.len().max(1) as f32 }
    }
}

/// A stretch of a recording in which a track plays without a jump.
#[derive(Clone, Debug)]
pub struct Passage {
    pub entry: u64,
    pub query_ticks: Range<f64>,
    pub track_ticks: Range<f64>,
    pub cents: f32,
    pub evidence: f32,
    /// The share of the track's peaks that were heard.
    pub share: f32,
}

impl Passage {
    /// As a match, with its place in the recording.
    pub fn hit(&self) -> Hit {
        let length = |ticks: &Range<f64>| (ticks.end - ticks.start).max(1.0);
        let alignment = Alignment {
            query_tick: 0.0,
            track_tick: self.track_ticks.start,
            tempo: length(&self.track_ticks) / length(&self.query_ticks),
            cents: self.cents,
        };
        let mut hit = hit_at(self.entry, alignment, self.evidence);
        hit.details.query_start = Some(seconds_of(self.query_ticks.start));
        hit.details.query_end = Some(seconds_of(self.query_ticks.end));
        hit
    }
}

pub struct Strand {
    pub entry: u64,
    track_ticks: f64,
    /// From each window that agreed, in order of time.
    anchors: Vec<Alignment>,
    /// In order of time.
    signs: Vec<Sign>,
    tally: Tally,
    /// Where the track was first recognised.
    pub found_tick: f64,
    /// The last tick at which the track was heard.
    pub edge_tick: f64,
    pub latest: Agreement,
}

impl Strand {
    /// Starts at a placing in `window`, and follows it back through the `earlier` windows, latest
    /// first, until it has gone unheard for `patience_ticks`.
    pub fn new<'a>(
        Placing { track, fit }: Placing<'_>,
        window: &Window<'_>,
        earlier: impl Iterator<Item = Window<'a>>,
        patience_ticks: f64,
    ) -> Self {
        let mut strand = Self {
            entry: track.entry(),
            track_ticks: track.ticks().into(),
            anchors: vec![fit.alignment.through(window.middle_tick())],
            signs: Vec::new(),
            tally: Tally::default(),
            found_tick: window.ticks.start.into(),
            edge_tick: window.middle_tick(),
            latest: Agreement::default(),
        };
        // While going back, the anchors and signs are in reverse order.
        for earlier in earlier {
            let end_tick = f64::from(earlier.ticks.end);
            let starts_later = strand.line().track_tick_at(end_tick) < 0.0;
            if starts_later || strand.edge_tick - end_tick > patience_ticks {
                break;
            }
            let mut signs = strand.signs_in(track, &earlier, end_tick);
            signs.reverse();
            strand.count(signs);
        }
        strand.anchors.reverse();
        let mut signs = std::mem::take(&mut strand.signs);
        signs.reverse();
        let earlier_count = signs.len();
        window.weigh(peaks_of(track), fit.alignment, |sign| signs.push(sign));
        (strand.latest, strand.tally) = (Agreement::of(&signs[earlier_count..]), Tally::default());
        strand.count(signs);
        strand
    }

    /// Follows the track through the next window.
    pub fn advance(&mut self, track: Stored<'_>, window: &Window<'_>) {
        let signs = self.signs_in(track, window, window.ticks.start.into());
        self.latest = Agreement::of(&signs);
        self.count(signs);
    }

    pub fn evidence(&self) -> f32 {
        self.tally.best
    }

    pub fn first_tick(&self) -> f64 {
        self.signs.first().map_or(self.found_tick, |sign| sign.tick)
    }

    /// The query's tick at which the track runs out.
    pub fn final_tick(&self) -> f64 {
        self.line().query_tick_at(self.track_ticks)
    }

    /// Whether the track has had peaks that were not heard, and not just a rest.
    pub fn is_failing(&self) -> bool {
        self.tally.deficit > MAX_DEFICIT / 2.0
    }

    pub fn passes_through(&self, place: Alignment) -> bool {
        (self.line().track_tick_at(place.query_tick) - place.track_tick).abs() < LINE_TICKS
    }

    /// The recording's peaks that the track accounts for.
    pub fn claims(&self) -> impl Iterator<Item = (u32, u16)> {
        self.signs.iter().filter(|sign| sign.evidence > 0.0).map(|sign| sign.heard)
    }

    /// Cuts the strand to its best stretch, and gives that. A peak that is `claimed` by another
    /// strand speaks against this one, so that one sound is not credited to two tracks.
    pub fn settle(&mut self, claimed: &HashSet<(u32, u16)>) -> Option<Passage> {
        for sign in self.signs.iter_mut().filter(|sign| claimed.contains(&sign.heard)) {
            sign.evidence = -sign.evidence.abs();
        }
        let (best, evidence) = best_stretch(&self.signs);
        self.signs = self.signs[best].to_vec();
        let (mut start, mut end) = (self.signs.first()?.tick, self.signs.last()?.tick);

        // A track's first and last moments have few peaks.
        const FAINT_TICKS: f64 = 2.0 * TICKS_PER_SECOND as f64;
        let (first, last) = (self.line_near(start), self.line_near(end));
        if first.track_tick_at(start) < FAINT_TICKS {
            start = first.query_tick_at(0.0);
        }
        if last.track_tick_at(end) > self.track_ticks - FAINT_TICKS {
            end = last.query_tick_at(self.track_ticks);
        }
        start = if start < FAINT_TICKS / 4.0 { first.query_tick_at(0.0).max(0.0) } else { start };
        Some(Passage {
            entry: self.entry,
            query_ticks: start..end,
            track_ticks: first.track_tick_at(start).max(0.0)..last.track_tick_at(end),
            cents: self.line_near((start + end) / 2.0).cents,
            evidence,
            share: Agreement::of(&self.signs).share,
        })
    }

    fn count(&mut self, signs: Vec<Sign>) {
        for sign in &signs {
            if self.tally.add(sign.evidence) {
                self.edge_tick = sign.tick;
            }
        }
        self.signs.extend(signs);
    }

    /// Weighs a window that adjoins the strand at `near_tick`, and lets it steer if it agrees.
    fn signs_in(&mut self, track: Stored<'_>, window: &Window<'_>, near_tick: f64) -> Vec<Sign> {
        let expected = self.line().through(near_tick);
        let fit = window.fit(peaks_of(track), expected);
        let agrees = fit.continues(expected);
        self.anchors.extend(agrees.then(|| fit.alignment.through(window.middle_tick())));
        let mut signs = Vec::new();
        let alignment = if agrees { fit.alignment } else { expected };
        window.weigh(peaks_of(track), alignment, |sign| signs.push(sign));
        signs
    }

    fn line(&self) -> Alignment {
        let last = self.anchors.len() - 1;
        self.anchors[last].aimed_at(self.anchors[last.saturating_sub(TEMPO_WINDOWS)])
    }

    fn line_near(&self, query_tick: f64) -> Alignment {
        let last = self.anchors.len() - 1;
        let near = self.anchors.partition_point(|anchor| anchor.query_tick < query_tick).min(last);
        let (before, after) = (near.saturating_sub(TEMPO_WINDOWS), last.min(near + TEMPO_WINDOWS));
        Alignment {
            tempo: self.anchors[before].aimed_at(self.anchors[after]).tempo,
            ..self.anchors[near]
        }
    }
}

/// The run of signs with the most evidence, and that evidence. Misses within it cost at most
/// [`MAX_DEFICIT`] at a time.
fn best_stretch(signs: &[Sign]) -> (Range<usize>, f32) {
    let (mut best, mut start, mut tally) = ((0..0, 0.0), 0, Tally::default());
    for (place, sign) in signs.iter().enumerate() {
        if tally.add(sign.evidence) && tally.best > best.1 {
            best = (start..place + 1, tally.best);
        } else if tally.deficit >= tally.best {
            (start, tally) = (place + 1, Tally::default());
        }
    }
    best
}
