//! A stretch of a recording in which one track plays without a jump.

use std::ops::Range;

/// Where a track plays, both in the recording and in the track.
#[derive(Clone, Debug)]
pub struct Passage {
    pub query_ticks: Range<f64>,
    pub track_ticks: Range<f64>,
    /// How far the recording's pitch is above the track's.
    pub cents: f32,
    pub evidence: f32,
    /// How much of the track's stretch is replaced by something else, or is silent.
    pub replaced_ticks: f64,
    /// Whether it holds all of the track, with nothing replaced.
    pub is_whole: bool,
}

impl Passage {
    /// The recording's tempo over the track's.
    pub fn tempo(&self) -> f64 {
        let length = |ticks: &Range<f64>| (ticks.end - ticks.start).max(1.0);
        length(&self.track_ticks) / length(&self.query_ticks)
    }

    /// Swaps the roles of the recording and the track.
    pub fn reverse(&mut self) {
        std::mem::swap(&mut self.query_ticks, &mut self.track_ticks);
        self.cents = -self.cents;
    }
}

/// A passage of an indexed track.
#[derive(Clone, Debug)]
pub struct TracedPassage {
    pub entry: u64,
    pub passage: Passage,
    /// The share of the track's peaks in the passage that were heard.
    pub heard_share: f32,
}
