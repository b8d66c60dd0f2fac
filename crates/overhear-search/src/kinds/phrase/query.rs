//! The query of `phrase`: a waveform, and how to compare it.

use overhear_store::Span;
use overhear_warp::range::{Bound, MAX_LEN, Query as RangeQuery};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::parameters::{DEFAULT_REACH, MIN_QUERY_SECONDS};
use super::waveform::{read_waveform, sample_at, seconds_at};
use super::{DEFAULT_SAMPLE_SHARE, MAX_REACH};
use crate::listen::check_span;
use crate::{Listening, OptionError, QueryError, Result};

/// The options of `phrase`.
#[derive(Clone, Copy, Debug, PartialEq, clap::Args, Deserialize, ToSchema)]
pub struct PhraseOptions {
    /// The greatest RMS difference a sample, in steps of the 8-bit waveform; 0 finds exact copies.
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    pub range: f64,
    /// How far the timing may stray, in samples at 11,025 Hz.
    #[arg(long, value_name = "N", default_value_t = DEFAULT_REACH, allow_negative_numbers = true)]
    #[serde(default = "default_reach")]
    pub reach: usize,
    /// The lower bound that screens places; it changes the cost, never the matches.
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    #[schema(inline)]
    pub bound: BoundKind,
    /// Compare only from the starts of the tracks' phrases.
    #[arg(long)]
    #[serde(default)]
    pub at_phrases: bool,
}

fn default_reach() -> usize {
    DEFAULT_REACH
}

impl PhraseOptions {
    /// The defaults, with this range.
    pub fn within(range: f64) -> Self {
        Self { range, reach: DEFAULT_REACH, bound: BoundKind::default(), at_phrases: false }
    }

    pub(crate) fn check(&self) -> Result<(), OptionError> {
        OptionError::unless_within("range", Some(self.range), 0.0..=f64::from(u8::MAX))?;
        OptionError::unless_within("reach", Some(self.reach), 0..=MAX_REACH)
    }
}

/// A lower bound, as users choose it.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BoundKind {
    /// The least and greatest sample of each block.
    #[default]
    Outline,
    /// The narrowest tenth of the envelope.
    Sampled,
    /// Every tenth sample of the envelope.
    Uniform,
    /// The whole envelope (LB_Keogh).
    Envelope,
}

impl BoundKind {
    /// The bound, which keeps this share of the envelope if it is one that samples.
    pub fn keeping(self, share: f64) -> Bound {
        match self {
            Self::Outline => Bound::Outline,
            Self::Sampled => Bound::Sampled(share),
            Self::Uniform => Bound::Uniform(share),
            Self::Envelope => Bound::Envelope,
        }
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
    Ok(PhraseQuery { range_query, bound: bound.keeping(DEFAULT_SAMPLE_SHARE), at_phrases })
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
