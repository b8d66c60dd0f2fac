//! The query of `versions`: chroma at two frame rates.

use overhear_analysis::Wanted;
use overhear_analysis::chroma::{COARSE_FRAMES, Chroma, FRAME_SECONDS, Frame, LEVELS, levels};
use overhear_store::Stored;
use overhear_store::segment::Column;
use serde::{Deserialize, Serialize};

use super::parameters::{DECODED_FACTOR, MAX_QUERY_FRAMES, MIN_QUERY_SECONDS};
use crate::histogram::centred_histogram;
use crate::{Error, Listening, QueryError, Result};

/// The chroma of the first four minutes of a performance. It takes under 3 kB.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "(Vec<Frame>, Vec<Frame>)", into = "(Vec<Frame>, Vec<Frame>)")]
pub struct Performance {
    pub(super) coarse: Vec<Frame>,
    pub(super) fine: Vec<Frame>,
}

/// The frames may come from anyone, so their number is checked.
impl TryFrom<(Vec<Frame>, Vec<Frame>)> for Performance {
    type Error = &'static str;

    fn try_from((coarse, fine): (Vec<Frame>, Vec<Frame>)) -> Result<Self, Self::Error> {
        let is_valid = [&coarse, &fine].iter().all(|it| (1..=MAX_QUERY_FRAMES).contains(&it.len()));
        is_valid.then_some(Self { coarse, fine }).ok_or("a performance has the wrong length")
    }
}

impl From<Performance> for (Vec<Frame>, Vec<Frame>) {
    fn from(Performance { coarse, fine }: Performance) -> Self {
        (coarse, fine)
    }
}

impl Performance {
    /// From chroma as a segment stores it.
    fn new(chroma: &[u8]) -> Result<Self, QueryError> {
        let (coarse, fine) = Chroma::split(chroma);
        let coarse = coarse[..coarse.len().min(MAX_QUERY_FRAMES / COARSE_FRAMES)].to_vec();
        let fine = fine[..fine.len().min(MAX_QUERY_FRAMES)].to_vec();
        let audible_frames = fine.iter().filter(|&&frame| frame != Frame::default()).count();
        match audible_frames as f64 * FRAME_SECONDS {
            0.0 => Err(QueryError::Silent),
            seconds if seconds + FRAME_SECONDS < MIN_QUERY_SECONDS => Err(too_short(seconds)),
            _ => Ok(Self { coarse, fine }),
        }
    }
}

fn too_short(seconds: f64) -> QueryError {
    QueryError::TooShort { seconds, min_seconds: MIN_QUERY_SECONDS }
}

pub(crate) fn hear(audio: Listening<'_>) -> Result<Performance> {
    let audio = audio.first_seconds(DECODED_FACTOR * MAX_QUERY_FRAMES as f64 * FRAME_SECONDS)?;
    match audio.analyse(Wanted { chroma: true, ..Wanted::NOTHING }) {
        Ok(analysis) if analysis.audible => Ok(Performance::new(analysis.chroma.bytes())?),
        Ok(_) => Err(QueryError::Silent.into()),
        // This search needs more audio than an analysis does, so the error names its own minimum.
        Err(Error::Query(QueryError::TooShort { seconds, .. })) => Err(too_short(seconds).into()),
        Err(error) => Err(error),
    }
}

pub(crate) fn stored_query(track: Stored<'_>) -> Result<Option<Performance>> {
    let chroma = track.checked(Column::Chroma)?;
    Ok((!chroma.is_empty()).then(|| Performance::new(chroma)).transpose()?)
}

/// How strong each pitch class is over the whole query.
pub(crate) fn routing_vector(query: &Performance) -> Vec<f32> {
    let classes = |frame: &Frame| levels(*frame).map(|level| LEVELS[level]).into_iter().enumerate();
    centred_histogram(12, query.fine.iter().flat_map(classes))
}
