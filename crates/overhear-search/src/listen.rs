//! Decodes a file, or a part of it, into its analyses.

use std::ops::ControlFlow;
use std::path::Path;

use overhear_analysis::{Analysis, Analyzer, Wanted};
use overhear_audio::{AudioError, Block, Decoded, Sink};
use overhear_control::Control;
use overhear_store::{MIN_SECONDS, Span, Track, is_long_enough};

use crate::{QueryError, Result};

/// Audio to make a query from.
#[derive(Clone, Copy, Debug)]
pub struct Listening<'a> {
    /// The file.
    pub path: &'a Path,
    /// The part of it to use.
    pub span: Span,
    /// What may stop the decoding.
    pub control: Option<&'a Control>,
}

impl<'a> Listening<'a> {
    /// A part of a file.
    pub fn new(path: &'a Path, span: Span) -> Self {
        Self { path, span, control: None }
    }

    /// All of a file.
    pub fn whole(path: &'a Path) -> Self {
        Self::new(path, Span::WHOLE)
    }

    /// A track's part of its file.
    pub fn of_track(track: &'a Track) -> Self {
        Self::new(&track.path, track.span())
    }

    /// The same audio, whose decoding `control` may stop.
    pub fn with_control(self, control: &'a Control) -> Self {
        Self { control: Some(control), ..self }
    }

    /// The same audio, with anything after the span's first `seconds` left out.
    pub(crate) fn first_seconds(self, seconds: f64) -> Result<Self, QueryError> {
        check_span(self.span)?;
        let to_seconds = self.span.to_seconds.min(self.span.from_seconds + seconds);
        Ok(Self { span: Span { to_seconds, ..self.span }, ..self })
    }

    /// Gives the span's samples to `sink`, and decodes no further than its end.
    pub fn decode(self, sink: &mut Sink<'_>) -> Result<Decoded> {
        let decode = |sink: &mut Sink<'_>| overhear_audio::decode_file(self.path, sink);
        decode_span(decode, self.span, self.control, sink)
    }

    /// Runs the wanted analyses over the span, which must not be too short.
    pub(crate) fn analyse(self, wanted: Wanted) -> Result<Analysis> {
        let mut analyzer = Analyzer::new(wanted);
        self.decode(&mut |block| {
            analyzer.push(block.rate_hz, block.samples);
            ControlFlow::Continue(())
        })?;
        let analysis = analyzer.finish();
        check_length(analysis.seconds)?;
        Ok(analysis)
    }
}

/// Runs `decode`, and gives `sink` the samples that lie in the span. Decoding stops at the span's end,
/// at its limit, or when the control says so.
pub(crate) fn decode_span(
    decode: impl FnOnce(&mut Sink<'_>) -> Result<Decoded, AudioError>,
    span: Span,
    control: Option<&Control>,
    sink: &mut Sink<'_>,
) -> Result<Decoded> {
    check_span(span)?;
    let mut seconds = 0.0;
    let mut checked = Ok(());
    let decoded = decode(&mut |block @ Block { rate_hz, samples, .. }| {
        let inside = span.samples_of(block, seconds);
        seconds += samples.len() as f64 / f64::from(rate_hz);
        if !inside.is_empty() {
            sink(block.slice(inside.clone()))?;
        }
        checked = control.map_or(Ok(()), Control::check);
        let done = inside.end < samples.len() || seconds > span.limit_seconds || checked.is_err();
        if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    checked?;
    let decoded = decoded.map_err(QueryError::from)?;
    if seconds.min(span.to_seconds) > span.limit_seconds {
        return Err(QueryError::OverLimit { limit_seconds: span.limit_seconds }.into());
    }
    if seconds <= span.from_seconds {
        return Err(QueryError::EndsEarly { seconds }.into());
    }
    Ok(decoded)
}

pub(crate) fn check_span(span: Span) -> Result<(), QueryError> {
    let Span { from_seconds, to_seconds, .. } = span;
    span.is_valid().then_some(()).ok_or(QueryError::BadSpan { from_seconds, to_seconds })
}

/// Whether a file holds audio or MIDI notes.
pub fn is_music(path: &Path) -> bool {
    let first_block = overhear_audio::decode_file(path, &mut |_| ControlFlow::Break(()));
    matches!(first_block, Ok(_) | Err(AudioError::IsMidi | AudioError::NeedsFfmpeg { .. }))
}

pub(crate) fn check_length(seconds: f64) -> Result<(), QueryError> {
    let too_short = QueryError::TooShort { seconds, min_seconds: MIN_SECONDS };
    is_long_enough(seconds).then_some(()).ok_or(too_short)
}
