//! The searches. Each takes audio as its body, or an indexed track's id.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{self, State};
use overhear_library::search::phrase::{DEFAULT_REACH, PhraseOptions};
use overhear_library::{
    Findings, Library, Listening, Match, Query, Question, SearchOptions, Span, Unverified,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::upload::{Audio, MAX_SECONDS, Upload};
use super::{ApiError, Reply, Routes, json, scope};
use crate::Node;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// How many matches to give at most. The default is 10, and all for `phrase`.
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
    /// `phrase` needs this: the greatest RMS difference a sample, in steps of the 8-bit waveform.
    #[param(minimum = 0, maximum = 255)]
    range: Option<f64>,
    /// For `phrase`: how far the timing may stray, in samples at 11,025 Hz.
    reach: Option<usize>,
    /// For `phrase`: compare only from the starts of the tracks' phrases.
    at_phrases: Option<bool>,
}

/// A search, as a path names it.
#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Find,
    Similar,
    Hum,
    Versions,
    Phrase,
}

impl Parameters {
    pub fn question(&self, kind: Kind) -> Reply<Question> {
        let no_range = || ApiError::bad_request("give a `range`, such as 0.5");
        Ok(match kind {
            Kind::Find => Question::Find,
            Kind::Similar => Question::Similar,
            Kind::Hum => Question::Hum,
            Kind::Versions => Question::Versions,
            Kind::Phrase => Question::Phrase(PhraseOptions {
                reach: self.reach.unwrap_or(DEFAULT_REACH),
                at_phrases: self.at_phrases.unwrap_or_default(),
                ..PhraseOptions::within(self.range.ok_or_else(no_range)?)
            }),
        })
    }
}

/// The line that the command prints with `--json`.
#[derive(Serialize, ToSchema)]
pub(super) struct Answer {
    /// The path of the track that was the query, or `-` for a body.
    query: String,
    /// Best first.
    #[schema(value_type = Vec<Object>)]
    matches: Vec<Match>,
    /// Tracks that may hold a phrase, but whose files could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Option<Vec<Object>>)]
    unverified: Vec<Unverified>,
}

/// A request whose audio has been summarised.
pub(super) struct Heard {
    pub name: String,
    pub query: Query,
    pub options: SearchOptions,
}

macro_rules! search_route {
    ($(#[$doc:meta])* $name:ident, $path:literal, $kind:expr) => {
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
            answer(node, $kind, parameters, body).await
        }
    };
}

search_route! {
    /// Which recording is this, and where in it
    find, "/api/find", Kind::Find
}
search_route! {
    /// What sounds like this
    similar, "/api/similar", Kind::Similar
}
search_route! {
    /// Which tune is this, hummed, sung or whistled
    hum, "/api/hum", Kind::Hum
}
search_route! {
    /// Other performances of this piece
    versions, "/api/versions", Kind::Versions
}
search_route! {
    /// Every place whose waveform is within a warping distance of this clip
    phrase, "/api/phrase", Kind::Phrase
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(find))
        .routes(routes!(similar))
        .routes(routes!(hum))
        .routes(routes!(versions))
        .routes(routes!(phrase))
}

async fn answer(node: Arc<Node>, kind: Kind, parameters: Parameters, body: Body) -> Reply {
    let question = parameters.question(kind)?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let upload = Upload::receive(body).await?;
    let search = move || {
        let Heard { name, query, options } = hear(&node.library, &question, &parameters, upload)?;
        let Findings { matches, unverified } = node.library.findings(&query, &options)?;
        Ok(json(&Answer { query: name, matches, unverified }))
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
    let mut options = SearchOptions {
        limit: parameters.limit.map_or(question.default_limit(), |limit| limit.get().into()),
        scope: scope(parameters.folder.clone()),
        ..SearchOptions::default()
    };
    let (name, query) = match parameters.track {
        Some(id) => {
            let track = library.track(id)?;
            let (path, span) = (track.path.clone(), span.within(track.span()));
            options.leave_out.extend(question.leaves_out_query().then(|| path.clone()));
            let query = library.query(question, Listening::new(&path, span))?;
            (path.to_string_lossy().into(), query)
        }
        None => {
            let file = upload.into_file()?;
            let audio = Listening::new(file.path(), span.limited_to(MAX_SECONDS));
            ("-".into(), Query::hear(question, audio)?)
        }
    };
    Ok(Heard { name, query, options })
}
