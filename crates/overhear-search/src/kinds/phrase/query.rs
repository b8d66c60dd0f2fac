//! The query of `phrase`: a waveform, and how to compare it.

use overhear_store::Span;
use overhear_warp::range::{Bound, MAX_LEN, Query as RangeQuery};
use serde::{Deserialize, Serialize};

use super::parameters::{DEFAULT_REACH, MIN_QUERY_SECONDS};
use super::waveform::{read_waveform, sample_at, seconds_at};
use crate::listen::check_span;
use crate::{Listening, QueryError, Result};

/// How to compare a phrase.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhraseOptions {
    /// The greatest RMS difference a sample, in steps of the 8-bit waveform.
    pub range: f64,
    /// How many samples apart two matched samples may be.
    pub reach: usize,
    /// The lower bound that screens places. It changes the cost, and never the matches.
    pub bound: Bound,
    /// Whether a match must begin where a phrase of the track does.
    pub at_phrases: bool,
}

impl PhraseOptions {
    /// The defaults, with this range.
    pub fn within(range: f64) -> Self {
        Self { range, reach: DEFAULT_REACH, bound: Bound::Outline, at_phrases: false }
    }
}

/// A clip's waveform, and how to compare it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhraseQuery {
    /// The samples, the range and the reach.
    pub range_query: RangeQuery,
    /// As in [`PhraseOptions`].
    pub bound: Bound,
    /// As in [`PhraseOptions`].
    pub at_phrases: bool,
}

pub(crate) fn hear(audio: Listening<'_>, options: PhraseOptions) -> Result<PhraseQuery> {
    check_span(audio.span)?;
    let from = sample_at(audio.span.from_seconds);
    // One sample past the limit is enough to tell that the query is too long.
    let to = sample_at(audio.span.to_seconds).min(from.saturating_add(MAX_LEN + 1));
    let (samples, decoded) = read_waveform(Listening { span: Span::WHOLE, ..audio }, from..to)?;
    if decoded <= from {
        return Err(QueryError::EndsEarly { seconds: seconds_at(decoded) }.into());
    }
    check_samples(&samples)?;
    let PhraseOptions { range, reach, bound, at_phrases } = options;
    let range_query = RangeQuery::new(samples, range, reach).map_err(QueryError::from)?;
    Ok(PhraseQuery { range_query, bound, at_phrases })
}

fn check_samples(samples: &[u8]) -> Result<(), QueryError> {
    // Rounding the ends of the span may have cost one sample.
    if samples.len() + 1 < sample_at(MIN_QUERY_SECONDS) {
        let seconds = seconds_at(samples.len());
        Err(QueryError::TooShort { seconds, min_seconds: MIN_QUERY_SECONDS })
    } else if samples.len() > MAX_LEN {
        Err(QueryError::TooLong { max_seconds: seconds_at(MAX_LEN).floor() })
    } else if samples.iter().all(|&sample| sample == samples[0]) {
        Err(QueryError::Silent)
    } else {
        Ok(())
    }
}
