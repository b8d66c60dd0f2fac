//! The searches. Each takes audio as its body, or an indexed track's id.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{self, State};
use overhear_library::{Library, Listening, Match, Query, Question, Scope, SearchOptions, Span};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::upload::{Audio, Upload};
use super::{ApiError, Reply, Routes, json};
use crate::Node;

/// The longest audio that may be uploaded.
const MAX_SECONDS: f64 = 30.0 * 60.0;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// How many matches to give at most. The default is 10.
    #[param(value_type = Option<u16>, minimum = 1, maximum = 65535)]
    limit: Option<NonZeroU16>,
    /// Use the query from this second.
    from: Option<f64>,
    /// Use the query up to this second.
    to: Option<f64>,
    /// Search only the indexed tracks under this folder.
    #[serde(rename = "in")]
    #[param(value_type = Option<String>)]
    folder: Option<PathBuf>,
    /// Use this indexed track as the query, instead of a body.
    track: Option<i64>,
}

/// The line that the command prints with `--json`.
#[derive(Serialize, ToSchema)]
pub(super) struct Answer {
    /// The path of the track that was the query, or `-` for a body.
    query: String,
    /// Best first.
    #[schema(value_type = Vec<Object>)]
    matches: Vec<Match>,
}

/// A request whose audio has been summarised.
pub(super) struct Heard {
    pub name: String,
    pub query: Query,
    pub options: SearchOptions,
}

macro_rules! search_route {
    ($(#[$doc:meta])* $name:ident, $path:literal, $question:expr) => {
        $(#[$doc])*
        #[utoipa::path(
            post, path = $path, tag = "search", params(Parameters),
            request_body(content = Option<Audio>, content_type = "application/octet-stream"),
            responses((status = OK, description = "The matches, if any", body = Answer))
        )]
        async fn $name(
            State(node): State<Arc<Node>>,
            extract::Query(parameters): extract::Query<Parameters>,
            body: Body,
        ) -> Reply {
            answer(node, $question, parameters, body).await
        }
    };
}

search_route! {
    /// Which recording is this, and where in it
    find, "/api/find", Question::Find
}
search_route! {
    /// What sounds like this
    similar, "/api/similar", Question::Similar
}

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(find)).routes(routes!(similar))
}

async fn answer(node: Arc<Node>, question: Question, parameters: Parameters, body: Body) -> Reply {
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let upload = Upload::receive(body).await?;
    let search = move || {
        let Heard { name, query, options } = hear(&node.library, &question, &parameters, upload)?;
        Ok(json(&Answer { query: name, matches: node.library.search(&query, &options)? }))
    };
    place.run(search).await?
}

/// Blocks.
pub(super) fn hear(
    library: &Library,
    question: &Question,
    parameters: &Parameters,
    upload: Upload,
) -> Reply<Heard> {
    let span = Span::new(parameters.from, parameters.to);
    let mut options = SearchOptions::default();
    options.limit = parameters.limit.map_or(options.limit, |limit| limit.get().into());
    options.scope = parameters.folder.clone().map_or(Scope::Everything, |f| Scope::Under(vec![f]));
    let (name, query) = match parameters.track {
        Some(id) => {
            let path = library.track(id)?.path;
            options.leave_out = question.leaves_out_query().then(|| path.clone());
            let query = library.query(question, Listening { path: &path, span })?;
            (path.to_string_lossy().into(), query)
        }
        None => {
            let file = upload.into_file()?;
            let audio = Listening { path: file.path(), span: span.limited_to(MAX_SECONDS) };
            ("-".into(), Query::hear(question, audio).map_err(overhear_library::Error::from)?)
        }
    };
    Ok(Heard { name, query, options })
}
