//! The searches: a route for each kind that the library has. Each takes audio as its body, or an
//! indexed track's id.

use std::sync::{Arc, LazyLock};

use axum::body::Body;
use axum::extract::State;
use axum::http::Uri;
use axum::routing::post;
use overhear_library::Question;
use overhear_library::requests::{
    QueryOptions, Request, SearchRequest, Source, parse_options, parse_question,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use utoipa::ToSchema;

use super::parameters::{described, options, schema};
use super::upload::{MAX_SECONDS, Upload};
use super::work::at_once;
use super::{ApiError, Reply, Routes, json};
use crate::Node;

/// A kind of search, as the schema of [`Question`] has it.
pub(super) struct Kind {
    pub name: String,
    summary: Value,
    /// The schemas of its options: its own, and those of every search.
    schemas: [Value; 3],
}

pub(super) static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let question = schema::<Question>();
    let variants = question["oneOf"].as_array().into_iter().flatten();
    let kind = |variant: &Value| {
        // A kind is its name, or an object whose one property has the name and holds its options.
        let name = variant["enum"][0].as_str().or(variant["required"][0].as_str());
        let name = name.expect("a variant has a name").to_owned();
        // The options' schema is wrapped, so that it can take the variant's description.
        let own = variant["properties"][&name]["allOf"][0].clone();
        let schemas = [own, schema::<QueryOptions>(), schema::<TrackOption>()];
        Kind { name, summary: variant["description"].clone(), schemas }
    };
    variants.map(kind).collect()
});

#[derive(Deserialize, ToSchema)]
pub(super) struct TrackOption {
    /// Use this indexed track as the query, instead of a body.
    track: Option<i64>,
}

/// A search whose options have been read, and whose body may still be on its way.
pub(super) struct Parsed {
    question: Question,
    options: QueryOptions,
    track: Option<i64>,
}

impl Kind {
    /// Also returns all the parameters, of which some may belong to the schemas in `others`.
    pub fn parse(&self, uri: &Uri, others: &[&Value]) -> Reply<(Parsed, Value)> {
        let schemas = Vec::from_iter(self.schemas.iter().chain(others.iter().copied()));
        let all = options(uri, &schemas)?;
        let question = parse_question(&self.name, &all)?;
        let TrackOption { track } = parse_options(&all)?;
        Ok((Parsed { question, options: parse_options(&all)?, track }, all))
    }
}

impl Parsed {
    /// Blocks. The request may be used for as long as the file is kept.
    pub fn with_body(self, upload: Upload) -> Reply<(SearchRequest, Option<NamedTempFile>)> {
        let Self { question, options, track } = self;
        let (source, file) = match track {
            Some(id) => (Source::Track(id), None),
            None => {
                let file = upload.into_file()?;
                (
                    Source::Upload { path: file.path().into(), limit_seconds: MAX_SECONDS },
                    Some(file),
                )
            }
        };
        Ok((SearchRequest { question, source, options }, file))
    }
}

pub(super) fn routes() -> Routes {
    KINDS.iter().fold(Routes::new(), |routes, kind| {
        let handler = move |State(node), uri, body| search(node, kind, uri, body);
        routes.route(&format!("/api/{}", kind.name), post(handler))
    })
}

/// Adds the routes to the API's description.
pub(super) fn describe(document: &mut Value) {
    for Kind { name, summary, schemas } in KINDS.iter() {
        let component =
            |name| json!({ "schema": { "$ref": format!("#/components/schemas/{name}") } });
        document["paths"][format!("/api/{name}")] = json!({ "post": {
            "tags": ["search"],
            "summary": summary,
            "operationId": name,
            "parameters": Vec::from_iter(schemas.iter().flat_map(described)),
            "requestBody": { "content": { "application/octet-stream": component("Audio") } },
            "responses": { "200": {
                "description": "The matches, if any",
                "content": { "application/json": component("SearchAnswer") },
            } },
        } });
    }
    let names = Vec::from_iter(KINDS.iter().map(|kind| kind.name.as_str()));
    document["components"]["schemas"]["Kind"] = json!({ "type": "string", "enum": names });
}

async fn search(node: Arc<Node>, kind: &Kind, uri: Uri, body: Body) -> Reply {
    let (parsed, _) = kind.parse(&uri, &[])?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let upload = Upload::receive(body).await?;
    at_once(place, move |caller| {
        let (request, _file) = parsed.with_body(upload)?;
        Ok(json(&request.answer(&node.library, &caller)?))
    })
    .await
}
