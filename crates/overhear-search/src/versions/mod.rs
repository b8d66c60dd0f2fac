//! Other performances of a piece: a shortlist by coarse chroma, then an alignment of the fine.

mod align;

use align::{Aligner, Fit, MAX_FRAMES, perfect_gain};
use overhear_analysis::Wanted;
use overhear_analysis::chroma::{COARSE_FRAMES, Chroma, FRAME_SECONDS, Frame};
use overhear_store::json::rounded;
use overhear_store::segment::Column;
use overhear_store::{Span, Stored};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Details, Hit, Query};
use crate::listen::check_span;
use crate::view::View;
use crate::{Error, Listening, QueryError, Result};

/// Less than this holds too few changes of harmony to tell pieces apart.
const MIN_SECONDS: f64 = 10.0;
/// How many tracks are aligned at the fine rate.
const SHORTLIST: usize = 1000;
/// Tracks that are aligned side by side.
const BATCH: usize = 8;
/// Unrelated pieces seldom reach this gain, which is that of 8 s in perfect agreement.
const MIN_GAIN: f32 = 15.0;
/// A query too short for that needs this share of a perfect match.
const MIN_SHARE: f32 = 0.5;

/// The chroma of the first four minutes of a performance: under 3 kB.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "(Vec<Frame>, Vec<Frame>)", into = "(Vec<Frame>, Vec<Frame>)")]
pub struct Performance {
    coarse: Vec<Frame>,
    fine: Vec<Frame>,
}

impl TryFrom<(Vec<Frame>, Vec<Frame>)> for Performance {
    type Error = &'static str;

    fn try_from((coarse, fine): (Vec<Frame>, Vec<Frame>)) -> Result<Self, Self::Error> {
        let fits = [&coarse, &fine].iter().all(|frames| (1..=MAX_FRAMES).contains(&frames.len()));
        fits.then_some(Self { coarse, fine }).ok_or("a performance has the wrong length")
    }
}

impl From<Performance> for (Vec<Frame>, Vec<Frame>) {
    fn from(Performance { coarse, fine }: Performance) -> Self {
        (coarse, fine)
    }
}

impl Performance {
    /// Its chroma, at the fine rate.
    pub fn frames(&self) -> &[Frame] {
        &self.fine
    }

    fn new(chroma: &[u8]) -> Result<Self, QueryError> {
        let (coarse, fine) = Chroma::split(chroma);
        let first =
            |frames: &[Frame], count| frames.iter().copied().take(count).collect::<Vec<_>>();
        let (coarse, fine) = (first(coarse, MAX_FRAMES / COARSE_FRAMES), first(fine, MAX_FRAMES));
        let sounding = fine.iter().filter(|&&frame| frame != Frame::default()).count();
        match sounding as f64 * FRAME_SECONDS {
            0.0 => Err(QueryError::Silent),
            seconds if seconds + FRAME_SECONDS < MIN_SECONDS => {
                Err(QueryError::TooShort { seconds, least_seconds: MIN_SECONDS })
            }
            _ => Ok(Self { coarse, fine }),
        }
    }
}

pub(super) fn hear(audio: Listening<'_>) -> Result<Performance> {
    // A little more than is kept, for the averages around the last frames.
    let end = audio.span.from_seconds + 1.1 * MAX_FRAMES as f64 * FRAME_SECONDS;
    check_span(audio.span)?;
    let audio = Listening {
        span: Span { to_seconds: audio.span.to_seconds.min(end), ..audio.span },
        ..audio
    };
    match audio.analyse(Wanted { chroma: true, ..Wanted::NOTHING }) {
        Ok(analysis) if analysis.audible => Ok(Performance::new(analysis.chroma.bytes())?),
        Ok(_) => Err(QueryError::Silent.into()),
        Err(Error::Query(QueryError::TooShort { seconds, .. })) => {
            Err(QueryError::TooShort { seconds, least_seconds: MIN_SECONDS }.into())
        }
        Err(error) => Err(error),
    }
}

pub(super) fn stored_query(track: Stored<'_>) -> Result<Option<Query>> {
    let chroma = track.checked(Column::Chroma)?;
    Ok((!chroma.is_empty()).then(|| Performance::new(chroma)).transpose()?.map(Query::Versions))
}

pub(super) fn search(view: &View<'_>, query: &Performance, limit: usize) -> Result<Vec<Hit>> {
    let mut tracks: Vec<_> = view.tracks().collect();
    let coarse: Vec<_> =
        tracks.iter().map(|track| Chroma::split(track.unchecked(Column::Chroma)).0).collect();
    if tracks.len() > SHORTLIST {
        tracks = best(&Aligner::new(&query.coarse), &coarse, SHORTLIST)
            .map(|(at, _)| tracks[at])
            .collect();
    }
    let fine = tracks.iter().map(|track| Ok(Chroma::split(track.checked(Column::Chroma)?).1));
    let fine = fine.collect::<Result<Vec<_>>>()?;

    let (aligner, perfect) = (Aligner::new(&query.fine), perfect_gain(&query.fine));
    let enough = |fit: &Fit| fit.gain > MIN_GAIN.min(MIN_SHARE * perfect);
    let fits: Vec<_> = best(&aligner, &fine, limit).filter(|(_, fit)| enough(fit)).collect();
    let hit = |(at, fit): (usize, Fit)| {
        let (row, column) = aligner.start(fine[at], fit);
        let tempo = (fit.end.1 - column + 1) as f64 / (fit.end.0 - row + 1) as f64;
        let start = (column as f64 - row as f64 * tempo).max(0.0) * FRAME_SECONDS;
        let details = Details {
            start: Some(rounded(start, 1)),
            tempo: Some(rounded(tempo, 2)),
            transpose: Some(6 - (fit.key as i32 + 6) % 12),
            ..Details::default()
        };
        Hit { entry: tracks[at].entry(), score: f64::from(fit.gain / perfect).min(1.0), details }
    };
    Ok(fits.into_par_iter().map(hit).collect())
}

/// The places and fits of the `count` tracks that fit best.
fn best(
    aligner: &Aligner,
    tracks: &[&[Frame]],
    count: usize,
) -> impl Iterator<Item = (usize, Fit)> + use<> {
    let level = overhear_simd::level();
    let fits: Vec<_> =
        tracks.par_chunks(BATCH).flat_map_iter(|batch| aligner.fits(level, batch)).collect();
    let mut fits: Vec<_> = fits.into_iter().enumerate().collect();
    fits.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
    fits.into_iter().take(count)
}
