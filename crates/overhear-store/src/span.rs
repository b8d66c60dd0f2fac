//! A stretch of a recording.

use std::ops::Range;

use overhear_audio::Block;

/// A stretch of a recording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// Where it starts.
    pub from_seconds: f64,
    /// Where it ends, which may be infinite.
    pub to_seconds: f64,
    /// A recording that has to be decoded past this second is refused.
    pub limit_seconds: f64,
}

impl Span {
    /// All of a recording.
    pub const WHOLE: Self =
        Self { from_seconds: 0.0, to_seconds: f64::INFINITY, limit_seconds: f64::INFINITY };

    /// A missing end is the recording's own.
    pub fn new(from_seconds: Option<f64>, to_seconds: Option<f64>) -> Self {
        Self {
            from_seconds: from_seconds.unwrap_or(0.0),
            to_seconds: to_seconds.unwrap_or(f64::INFINITY),
            ..Self::WHOLE
        }
    }

    /// This stretch of `outer`, as a stretch of the whole recording.
    pub fn within(self, outer: Self) -> Self {
        Self {
            from_seconds: outer.from_seconds + self.from_seconds,
            to_seconds: (outer.from_seconds + self.to_seconds).min(outer.to_seconds),
            ..self
        }
    }

    /// The same stretch, of a recording that may be only so long.
    pub fn limited_to(self, limit_seconds: f64) -> Self {
        Self { limit_seconds: limit_seconds.min(self.limit_seconds), ..self }
    }

    /// Which samples lie in the span, of a block that starts at `block_seconds`.
    pub fn samples_of(self, block: Block<'_>, block_seconds: f64) -> Range<usize> {
        let place = |second: f64| {
            // Not a half, on which the times of a CUE sheet may fall.
            let sample = (second - block_seconds) * f64::from(block.rate_hz) + 0.45;
            (sample as usize).min(block.samples.len())
        };
        place(self.from_seconds)..place(self.to_seconds)
    }

    /// Whether it starts within a recording and ends after it starts.
    pub fn is_valid(self) -> bool {
        0.0 <= self.from_seconds && self.from_seconds < self.to_seconds
    }
}
