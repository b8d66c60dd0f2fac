//! All that is known of one track.

use std::path::PathBuf;

use overhear_analysis::melody::Phrase;
use overhear_search::browse;
use overhear_store::Track;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Caller, Request};
use crate::{Library, Result};

/// All that is known of one track.
#[derive(Clone, Debug, clap::Args)]
pub struct ShowRequest {
    /// The track's path or id.
    pub track: PathBuf,
}

/// A track, with what its analyses say.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TrackDetails {
    /// The track.
    #[serde(flatten)]
    pub track: Track,
    /// Its phrases, in order.
    pub phrases: Vec<Phrase>,
}

impl Request for ShowRequest {
    type Answer = TrackDetails;

    fn answer(self, library: &Library, caller: &Caller) -> Result<TrackDetails> {
        let track = library.track_named(&self.track)?;
        let searcher = library.searcher(&caller.options_for(Vec::new()))?;
        Ok(TrackDetails { phrases: browse::phrases(&searcher, &track)?, track })
    }
}
