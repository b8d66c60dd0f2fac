//! Every place whose waveform is within a warping distance of a clip.
//!
//! [`Searcher::search`] runs the stages in one go. A caller that has only a [`Summary`] runs them
//! itself: [`Searcher::screen_phrase`], then [`Searcher::narrow_phrase`] with each finer summary
//! while any [`Survivor`] is left, and [`Searcher::verify_phrase`] with the query.

mod stages;
mod waveform;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use overhear_store::Span;
use overhear_warp::range::MAX_LEN;
pub use overhear_warp::range::{Bound, MAX_REACH, Query as RangeQuery, Screen, Starts, Summary};
use serde::{Deserialize, Serialize};
pub use stages::Survivor;
pub use waveform::{Waveforms, read_waveform, sample_at, seconds_at};

use crate::listen::check_span;
use crate::{Error, Findings, Listening, QueryError, Result, Searcher};

/// The default reach, in samples: 9 ms.
pub const DEFAULT_REACH: usize = 100;
/// The share of the envelope that the sampled and uniform bounds keep by default.
pub const DEFAULT_SAMPLE_SHARE: f64 = 0.1;
const MIN_SECONDS: f64 = 0.25;

/// The most CPU time that a search may be forecast to take.
pub(crate) const MAX_CPU_MINUTES: u64 = 30;
/// Work is counted in table cells, so that what is refused does not depend on the machine's load.
const CELLS_A_MINUTE: u64 = 800_000_000_000;
/// Decoding one sample of the waveform takes as long as filling this many cells.
const CELLS_A_DECODED_SAMPLE: f64 = 1400.0;
/// The forecast is rough, so a search that has begun may overrun the limit by this factor.
const OVERRUN: u64 = 2;
/// Tracks that are screened between two looks at the forecast.
const SCREENED_AT_ONCE: usize = 256;

/// How to compare a phrase.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhraseOptions {
    /// The greatest RMS difference a sample, in steps of the 8-bit waveform.
    pub range: f64,
    /// How many samples apart two matched samples may be.
    pub reach: usize,
    /// The lower bound that stands in for the query. It changes the cost, and never the answer.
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
pub struct Phrase {
    /// The samples, range and reach. Its ladder gives the summaries.
    pub query: RangeQuery,
    /// As in [`PhraseOptions`].
    pub bound: Bound,
    /// As in [`PhraseOptions`].
    pub at_phrases: bool,
}

pub(super) fn hear(audio: Listening<'_>, options: PhraseOptions) -> Result<Phrase> {
    check_span(audio.span)?;
    let from = sample_at(audio.span.from_seconds);
    let to = sample_at(audio.span.to_seconds).min(from.saturating_add(MAX_LEN + 1));
    let (samples, read) = read_waveform(Listening { span: Span::WHOLE, ..audio }, from..to)?;
    let seconds = seconds_at(samples.len());
    let phrase = if read <= from {
        Err(QueryError::EndsEarly { seconds: seconds_at(read) })
    } else if samples.len() + 1 < sample_at(MIN_SECONDS) {
        Err(QueryError::TooShort { seconds, least_seconds: MIN_SECONDS })
    } else if samples.len() > MAX_LEN {
        Err(QueryError::TooLong { most_seconds: seconds_at(MAX_LEN).floor() })
    } else if samples.iter().all(|&sample| sample == samples[0]) {
        Err(QueryError::Silent)
    } else {
        let PhraseOptions { range, reach, bound, at_phrases } = options;
        let query = RangeQuery::new(samples, range, reach).map_err(QueryError::from);
        query.map(|query| Phrase { query, bound, at_phrases })
    };
    Ok(phrase?)
}

impl Phrase {
    /// A rough forecast of the work of verifying `survivors`, in table cells.
    pub fn forecast_cells(&self, survivors: &[Survivor]) -> u64 {
        let len = self.query.samples().len();
        let screening = if self.bound == Bound::Outline { 0.0 } else { len as f64 / 4.0 };
        let (per_start, margin) = (self.query.cells_per_start(), 2 * self.query.reach());
        let cells = |Survivor { starts, .. }: &Survivor| {
            let decoded = starts.runs().last().map_or(0, |run| run.end + len);
            let warped = starts.count() + starts.runs().len() * margin;
            decoded as f64 * CELLS_A_DECODED_SAMPLE
                + starts.count() as f64 * screening
                + warped as f64 * per_start
        };
        survivors.iter().map(cells).sum::<f64>() as u64
    }
}

pub(super) fn search(
    searcher: &Searcher,
    phrase: &Phrase,
    most_matches: usize,
) -> Result<Findings> {
    let too_wide = || Error::from(QueryError::RangeTooWide { range: phrase.query.range() });
    let limit = MAX_CPU_MINUTES * CELLS_A_MINUTE;
    let (view, screen) = (searcher.view(), phrase.query.screen());
    let tracks: Vec<_> = view.tracks().collect();
    let (mut survivors, mut forecast) = (Vec::new(), 0);
    for tracks in tracks.chunks(SCREENED_AT_ONCE) {
        let more = searcher.screen_tracks(tracks, &screen, phrase.at_phrases)?;
        forecast += phrase.forecast_cells(&more);
        if forecast > limit {
            return Err(too_wide());
        }
        survivors.extend(more);
    }
    let spent = AtomicU64::new(0);
    let proceed = |cells| spent.fetch_add(cells, Relaxed) <= OVERRUN * limit;
    let kept = Waveforms::default();
    searcher.verify_phrase(phrase, &survivors, most_matches, &kept, &proceed)?.ok_or_else(too_wide)
}
