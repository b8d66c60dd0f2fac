//! Decodes a file, or a part of it, into its analyses.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use overhear_analysis::{Analysis, Analyzer, Wanted};
use overhear_audio::{AudioError, Block, Decoded, Sink};

use crate::QueryError;

/// Less audio than this is neither indexed nor searched for.
const MIN_SECONDS: f64 = 2.0;
/// Codecs and cuts shave a few samples off what was meant to be the least length.
const ROUNDING_SECONDS: f64 = 0.05;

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
    pub(crate) fn samples_of(self, block: Block<'_>, block_seconds: f64) -> Range<usize> {
        let place = |second: f64| {
            // Not a half, on which the times of a CUE sheet may fall.
            let sample = (second - block_seconds) * f64::from(block.rate_hz) + 0.45;
            (sample as usize).min(block.samples.len())
        };
        place(self.from_seconds)..place(self.to_seconds)
    }

    /// Gives `sink` the span's part of what `decode` gives, and stops that at the span's end.
    pub(crate) fn cut(
        self,
        decode: impl FnOnce(&mut Sink<'_>) -> Result<Decoded, AudioError>,
        sink: &mut Sink<'_>,
    ) -> Result<Decoded, QueryError> {
        self.check()?;
        let mut seconds = 0.0;
        let decoded = decode(&mut |block @ Block { rate_hz, samples }| {
            let inside = self.samples_of(block, seconds);
            seconds += samples.len() as f64 / f64::from(rate_hz);
            if !inside.is_empty() {
                sink(Block { rate_hz, samples: &samples[inside.clone()] })?;
            }
            let done = inside.end < samples.len() || seconds > self.limit_seconds;
            if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if seconds.min(self.to_seconds) > self.limit_seconds {
            return Err(QueryError::OverLimit { limit_seconds: self.limit_seconds });
        }
        if seconds <= self.from_seconds {
            return Err(QueryError::EndsEarly { seconds });
        }
        Ok(decoded)
    }

    pub(crate) fn check(self) -> Result<(), QueryError> {
        let Self { from_seconds, to_seconds, .. } = self;
        let ordered = 0.0 <= from_seconds && from_seconds < to_seconds;
        ordered.then_some(()).ok_or(QueryError::BadSpan { from_seconds, to_seconds })
    }
}

/// Audio to make a query from.
#[derive(Clone, Copy, Debug)]
pub struct Listening<'a> {
    /// The file.
    pub path: &'a Path,
    /// The part of it that counts.
    pub span: Span,
}

impl<'a> Listening<'a> {
    /// All of a file.
    pub fn whole(path: &'a Path) -> Self {
        Self { path, span: Span::WHOLE }
    }

    /// Gives the span's samples to `sink`, and decodes no further than its end.
    pub fn decode(self, sink: &mut Sink<'_>) -> Result<Decoded, QueryError> {
        self.span.cut(|all| overhear_audio::decode_file(self.path, all), sink)
    }

    /// Runs the wanted analyses over the span, which must not be too short.
    pub(crate) fn analyse(self, wanted: Wanted) -> Result<Analysis, QueryError> {
        let mut analyzer = Analyzer::new(wanted);
        self.decode(&mut |block| {
            analyzer.push(block.rate_hz, block.samples);
            ControlFlow::Continue(())
        })?;
        long_enough(analyzer.finish())
    }
}

/// Whether a file holds audio or MIDI notes.
pub fn is_music(path: &Path) -> bool {
    let begun = overhear_audio::decode_file(path, &mut |_| ControlFlow::Break(()));
    matches!(begun, Ok(_) | Err(AudioError::IsMidi | AudioError::NeedsFfmpeg { .. }))
}

pub(crate) fn long_enough(analysis: Analysis) -> Result<Analysis, QueryError> {
    if analysis.seconds < MIN_SECONDS - ROUNDING_SECONDS {
        return Err(QueryError::TooShort { seconds: analysis.seconds, least_seconds: MIN_SECONDS });
    }
    Ok(analysis)
}
