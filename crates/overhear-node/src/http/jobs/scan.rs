//! The tracklist of a long recording.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::response::IntoResponse;
use overhear_library::export::{TracklistFormat, tracklist};
use overhear_library::jobs::Recording;
use overhear_library::{Control, Library, SearchOptions, Span};
use overhear_swarm::{AskPeers, HeldMatch, Merged, Reach, Spread, Swarm, SwarmScan};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{at_once, with_progress};
use crate::Node;
use crate::http::upload::{Audio, MAX_RECORDING_BYTES, Upload};
use crate::http::{ApiError, Reply, json, scope};

const MAX_HOURS: f64 = 24.0;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// Scan from this second.
    from: Option<f64>,
    /// Scan up to this second.
    to: Option<f64>,
    /// Look only for the indexed tracks under this folder.
    #[serde(rename = "in")]
    #[param(value_type = Option<String>)]
    folder: Option<PathBuf>,
    /// Ask the peers about what this library does not know.
    peers: Option<bool>,
    /// `csv`, `cue` or `labels`, instead of JSON.
    #[param(value_type = Option<String>)]
    format: Option<TracklistFormat>,
    /// The recording's file name, which a CUE sheet needs.
    name: Option<String>,
    /// Send lines of `{"progress": seconds}` first, and all three `tracklists` with the answer.
    progress: Option<bool>,
}

/// The line that `overhear scan` prints with `--json`.
#[derive(Serialize, ToSchema)]
struct Plays {
    /// The recording's `name`, or `-`.
    query: String,
    /// In order of time.
    #[schema(value_type = Vec<Object>)]
    matches: Vec<HeldMatch>,
    /// How far the queries to the peers got, if any were needed.
    peers: Option<Reach>,
    /// With `progress`: the text of each format.
    tracklists: Option<BTreeMap<&'static str, String>>,
}

impl Plays {
    fn text(&self, format: TracklistFormat) -> String {
        tracklist(format, Path::new(&self.query), self.matches.iter().map(|play| &play.matched))
    }
}

/// Every known track that plays in a long recording
#[utoipa::path(
    post, path = "/api/scan", tag = "jobs", params(Parameters),
    request_body(content = Audio, content_type = "application/octet-stream"),
    responses((status = OK, description = "The plays", body = Plays))
)]
pub(super) async fn scan(
    State(node): State<Arc<Node>>,
    Query(parameters): Query<Parameters>,
    body: Body,
) -> Reply {
    use TracklistFormat::{Csv, Cue, Labels};

    let (format, progress) = (parameters.format, parameters.progress.unwrap_or_default());
    let swarm = match parameters.peers {
        Some(true) => Some(node.peering.swarm().await?),
        _ => None,
    };
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let upload = Upload::receive_up_to(body, MAX_RECORDING_BYTES).await?;
    let job = move |control| plays(&node.library, swarm, parameters, upload, control);
    match format {
        Some(format) => Ok(at_once(place, job).await?.text(format).into_response()),
        None if !progress => Ok(json(&at_once(place, job).await?)),
        None => with_progress(place, |control| {
            let plays = job(control)?;
            let texts = [("csv", Csv), ("cue", Cue), ("labels", Labels)];
            let texts = texts.map(|(name, format)| (name, plays.text(format)));
            Ok(Plays { tracklists: Some(texts.into()), ..plays })
        }),
    }
}

fn plays(
    library: &Library,
    swarm: Option<Arc<Swarm>>,
    parameters: Parameters,
    upload: Upload,
    control: Control,
) -> Reply<Plays> {
    let (file, mut matches) = (upload.into_file()?, Vec::new());
    let span = Span::new(parameters.from, parameters.to).limited_to(MAX_HOURS * 3600.0);
    let options =
        SearchOptions { scope: scope(parameters.folder), control, ..SearchOptions::default() };
    let ask = swarm.map(|swarm| move |query: &_| best_of_peers(library, &swarm, query));
    let mut scanner =
        SwarmScan::new(library, &options, ask.as_ref().map(|ask| ask as AskPeers<'_, _>));
    scanner.run(Recording::File(file.path().into()), span, &mut |play| {
        matches.push(play);
        Ok(ControlFlow::Continue(()))
    })?;
    matches.sort_by(|a, b| a.in_order_of_play(b));
    let query = parameters.name.unwrap_or("-".into());
    Ok(Plays { query, matches, peers: scanner.reach, tracklists: None })
}

/// Blocks.
fn best_of_peers(
    library: &Library,
    swarm: &Arc<Swarm>,
    query: &overhear_library::Query,
) -> Reply<Merged> {
    let search = Spread::default().search_for(query, 1)?;
    let asking = async { swarm.ask(search).await?.end().await };
    let report = tokio::runtime::Handle::current().block_on(asking)?;
    Ok(Merged::new(library, (query, &[], 1), report, &swarm.members())?)
}
