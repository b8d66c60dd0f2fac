//! The tracklist of a long recording.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::Uri;
use axum::response::IntoResponse;
use overhear_library::export::{TracklistFormat, tracklist};
use overhear_library::requests::{
    Caller, QueryOptions, Request, ScanOptions, ScanRequest, SearchAnswer, Source, parse_options,
};
use overhear_library::{Error, Library, Merged, PeerSearch, Peers};
use overhear_swarm::{Spread, Swarm};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use utoipa::ToSchema;

use crate::Node;
use crate::http::parameters::{Properties, options, schema};
use crate::http::upload::{Audio, MAX_RECORDING_BYTES, Upload};
use crate::http::work::{at_once, with_progress};
use crate::http::{ApiError, Reply, json};

const MAX_HOURS: f64 = 24.0;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
struct Delivery {
    /// Ask the peers about what this library does not know.
    peers: bool,
    /// `csv`, `cue` or `labels`, instead of JSON.
    #[schema(value_type = Option<String>)]
    format: Option<TracklistFormat>,
    /// List the unknown stretches in `csv` and `labels` too.
    unknown: bool,
    /// The recording's file name, which a CUE sheet needs.
    name: Option<String>,
    /// Send lines of `{"progress": seconds}` first, and all three `tracklists` with the answer.
    progress: bool,
}

#[derive(Serialize, ToSchema)]
struct Plays {
    /// Its `query` is the recording's `name`, or `-`.
    #[serde(flatten)]
    answer: SearchAnswer,
    /// With `progress`: the text of each format.
    tracklists: Option<BTreeMap<&'static str, String>>,
}

/// Every known track that plays in a long recording
#[utoipa::path(
    post, path = "/api/scan", tag = "jobs", params(Properties<QueryOptions>, Properties<ScanOptions>, Properties<Delivery>),
    request_body(content = Audio, content_type = "application/octet-stream"),
    responses((status = OK, description = "The plays", body = Plays))
)]
pub(super) async fn scan(State(node): State<Arc<Node>>, uri: Uri, body: Body) -> Reply {
    use TracklistFormat::{Csv, Cue, Labels};

    let all = options(
        &uri,
        &[&schema::<QueryOptions>(), &schema::<ScanOptions>(), &schema::<Delivery>()],
    )?;
    let Delivery { peers, format, unknown, name, progress } = parse_options(&all)?;
    let (options, own) = (parse_options(&all)?, parse_options(&all)?);
    let peers: Option<Arc<dyn Peers>> = match peers {
        true => Some(Arc::new(OwnSwarm(node.peering.swarm().await?))),
        false => None,
    };
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let upload = Upload::receive_up_to(body, MAX_RECORDING_BYTES).await?;
    let job = move |caller: Caller| -> Reply<SearchAnswer> {
        let file = upload.into_file()?;
        let source = Source::Upload { path: file.path().into(), limit_seconds: MAX_HOURS * 3600.0 };
        let answer = ScanRequest { source, options, own }
            .answer(&node.library, &Caller { peers, ..caller })?;
        Ok(SearchAnswer { query: name.unwrap_or(answer.query), ..answer })
    };
    match format {
        Some(format) => Ok(tracklist(format, &at_once(place, job).await?, unknown).into_response()),
        None if !progress => Ok(json(&at_once(place, job).await?)),
        None => with_progress(place, move |caller| {
            let answer = job(caller)?;
            let texts = [("csv", Csv), ("cue", Cue), ("labels", Labels)];
            let texts = texts.map(|(name, format)| (name, tracklist(format, &answer, unknown)));
            Ok(Plays { answer, tracklists: Some(texts.into()) })
        }),
    }
}

/// The swarm that this server is online in.
struct OwnSwarm(Arc<Swarm>);

impl Peers for OwnSwarm {
    fn ask(&self, library: &Library, search: &PeerSearch) -> Result<Merged, Error> {
        let asking = async { self.0.ask(Spread::default().search_for(search)?).await?.end().await };
        let report =
            Handle::current().block_on(asking).map_err(|error: overhear_swarm::Error| {
                Error::Peers { code: error.code().into(), cause: error.into() }
            })?;
        overhear_swarm::merge(library, search, report, &self.0.members())
    }
}
