//! Finds every passage of a known track in a recording of any length, in bounded memory.
//!
//! Each window is looked up like a clip. A placing starts a [`Strand`], which is followed back and
//! on for as long as the track is heard.

use std::collections::HashSet;
use std::ops::Range;

use overhear_analysis::peaks::{Peak, TICKS_PER_SECOND};
use overhear_store::segment::Column;

use super::stage::Stage;
use super::strand::{Passage, Strand};
use super::window::Window;
use super::{Clip, STAGES, UNCHANGED, WARPED, placings, threshold};
use crate::Result;
use crate::view::View;

const SECOND: f64 = TICKS_PER_SECOND as f64;
const WINDOW_TICKS: u32 = 4 * TICKS_PER_SECOND;
/// How far back a track is followed from where it is first recognised.
const HISTORY_TICKS: u32 = 150 * WINDOW_TICKS;
/// A track may go unheard this long, as under talk, and less long while another one plays.
const PATIENCE_TICKS: f64 = 30.0 * SECOND;
const REPLACED_TICKS: f64 = 10.0 * SECOND;
/// A recording has thousands of windows, so a passage needs this much more evidence than a clip.
const MARGIN: f32 = 25.0;
/// A window with this much evidence for a strand is known.
const KNOWN_EVIDENCE: f32 = 12.0;
/// With this share of a track's peaks heard, there is nothing more to find in a window.
const CLEAR_SHARE: f32 = 0.75;
const MAX_STRANDS: usize = 16;

/// How the recording may differ from the tracks.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    /// As a codec makes it differ.
    Copy,
    /// As a clip may.
    Anything,
}

pub struct Follower {
    expect: Expect,
    /// The recent ones, in order of time.
    peaks: Vec<Peak>,
    /// Where the next window starts.
    tick: u32,
    active: Vec<Strand>,
    /// Those that gave a passage, for as long as a new strand may reach back to them.
    settled: Vec<Strand>,
    /// The passages that have ended. The caller takes them.
    pub passages: Vec<Passage>,
    /// The stretches in which no track has been heard so far. The caller takes them.
    pub unknown: Vec<Range<u32>>,
}

impl Follower {
    pub fn new(expect: Expect) -> Self {
        let (peaks, active, settled, passages, unknown) = Default::default();
        Self { expect, peaks, tick: 0, active, settled, passages, unknown }
    }

    /// The passages in all of a recording's peaks, in order of time.
    pub fn through(view: &View<'_>, expect: Expect, peaks: Vec<Peak>) -> Result<Vec<Passage>> {
        let end_tick = peaks.last().map_or(0, |last| last.tick + 1);
        let mut follower = Self::new(expect);
        follower.hear(view, peaks, end_tick)?;
        follower.finish(view, end_tick)?;
        follower.passages.sort_by(|a, b| a.query_ticks.start.total_cmp(&b.query_ticks.start));
        Ok(follower.passages)
    }

    /// Takes the next peaks, which are all that there are before `end_tick`.
    pub fn hear(&mut self, view: &View<'_>, peaks: Vec<Peak>, end_tick: u32) -> Result<()> {
        let oldest_tick = self.tick.saturating_sub(HISTORY_TICKS);
        if self.peaks.first().is_some_and(|first| first.tick + HISTORY_TICKS < oldest_tick) {
            self.peaks.retain(|peak| peak.tick >= oldest_tick);
        }
        self.peaks.extend(peaks);
        while self.tick + WINDOW_TICKS <= end_tick {
            self.step(view, self.tick..self.tick + WINDOW_TICKS)?;
        }
        Ok(())
    }

    /// Ends the recording.
    pub fn finish(&mut self, view: &View<'_>, end_tick: u32) -> Result<()> {
        if self.tick < end_tick {
            self.step(view, self.tick..end_tick)?;
        }
        self.settle(view, |_| true)?;
        for passage in &mut self.passages {
            let excess = (passage.query_ticks.end - f64::from(end_tick)).max(0.0);
            passage.query_ticks.end -= excess;
            passage.track_ticks.end -= excess;
        }
        Ok(())
    }

    /// A recent stretch, with ticks that count from its start.
    pub fn clip(&self, ticks: Range<u32>) -> Clip {
        let place = |tick| self.peaks.partition_point(|peak| peak.tick < tick);
        let peaks = self.peaks[place(ticks.start)..place(ticks.end)].iter();
        Vec::from_iter(peaks.map(|peak| Peak { tick: peak.tick - ticks.start, ..*peak })).into()
    }

    /// How far the recording has been searched.
    pub fn tick(&self) -> f64 {
        self.tick.into()
    }

    /// Whether a passage of this track may be under way, and began before `tick`.
    pub fn follows(&self, entry: u64, tick: f64) -> bool {
        self.active.iter().any(|strand| strand.entry == entry && strand.found_tick < tick)
    }

    fn is_known(&self) -> bool {
        self.active.iter().any(|strand| strand.latest.evidence > KNOWN_EVIDENCE)
    }

    fn step(&mut self, view: &View<'_>, ticks: Range<u32>) -> Result<()> {
        self.tick = ticks.end;
        let peaks = std::mem::take(&mut self.peaks);
        let window = Window::new(&peaks, ticks);
        self.active.retain_mut(|strand| {
            view.stored(strand.entry).map(|track| strand.advance(track, &window)).is_some()
        });
        // The dear stages take turns: what they find late is followed back.
        let turn = (window.ticks.start / WINDOW_TICKS) as usize % 4;
        let dear = STAGES.get(turn).filter(|_| turn >= 2);
        let stages = match self.expect {
            Expect::Copy => vec![&UNCHANGED],
            Expect::Anything => [&UNCHANGED, &WARPED].into_iter().chain(dear).collect(),
        };
        for (number, stage) in stages.into_iter().enumerate() {
            let is_clear = self.active.iter().any(|strand| strand.latest.share > CLEAR_SHARE);
            if self.is_known() && (is_clear || number >= 2) {
                break;
            }
            self.search(view, &peaks, &window, stage);
        }
        if !self.is_known() {
            match self.unknown.last_mut().filter(|last| last.end == window.ticks.start) {
                Some(last) => last.end = window.ticks.end,
                None => self.unknown.push(window.ticks.clone()),
            }
        }
        self.peaks = peaks;

        let now = self.tick();
        let patience = if self.is_known() { REPLACED_TICKS } else { PATIENCE_TICKS };
        self.settle(view, |strand| {
            strand.final_tick() < now || (strand.is_failing() && strand.edge_tick + patience < now)
        })?;
        self.settled.retain(|strand| strand.edge_tick + f64::from(HISTORY_TICKS) > now);
        Ok(())
    }

    fn search(&mut self, view: &View<'_>, peaks: &[Peak], window: &Window<'_>, stage: &Stage) {
        let least = threshold(view);
        for placing in placings(view, window, stage) {
            if !placing.fit.proves(least) || self.active.len() == MAX_STRANDS {
                continue;
            }
            // A track that repeats itself fits at many places, and one that is as good will do.
            let is_as_good = |strand: &Strand| {
                strand.entry == placing.track.entry()
                    && (1.1 * strand.latest.evidence + 5.0 > placing.fit.evidence
                        || strand.passes_through(placing.fit.alignment))
            };
            if !self.active.iter().any(is_as_good) {
                let start_tick = window.ticks.start;
                let starts = (start_tick.saturating_sub(HISTORY_TICKS)..start_tick)
                    .step_by(WINDOW_TICKS as usize);
                let earlier =
                    starts.rev().map(|start| Window::new(peaks, start..start + WINDOW_TICKS));
                self.active.push(Strand::new(placing, window, earlier, PATIENCE_TICKS));
            }
        }
    }

    /// Turns the strands that have `ended` into passages, strongest first.
    fn settle(&mut self, view: &View<'_>, ended: impl Fn(&Strand) -> bool) -> Result<()> {
        self.active.sort_by(|a, b| b.evidence().total_cmp(&a.evidence()));
        while let Some(place) = self.active.iter().position(&ended) {
            let mut strand = self.active.remove(place);
            let rivals = self.settled.iter().chain(&self.active[..place]);
            let overlapping = rivals.filter(|rival| rival.edge_tick > strand.first_tick());
            let claimed: HashSet<_> = overlapping.flat_map(Strand::claims).collect();
            let passage = strand.settle(&claimed);
            if let Some(passage) = passage.filter(|p| p.evidence >= threshold(view) + MARGIN) {
                view.stored(passage.entry).map(|t| t.checked(Column::Peaks)).transpose()?;
                self.passages.push(passage);
                self.settled.push(strand);
            }
        }
        Ok(())
    }
}
