//! The page's own files. They hold nothing of the user's, so they need no token.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, SET_COOKIE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;

use super::Gate;

const PROTECTIONS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; media-src 'self' blob:; object-src 'none'; base-uri 'none'; \
         form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

#[derive(rust_embed::Embed)]
#[folder = "web"]
struct Files;

#[derive(Deserialize)]
struct Link {
    token: Option<String>,
}

pub(super) fn routes(gate: Arc<Gate>) -> Router {
    let other = async |Path(name): Path<String>| file(&name);
    Router::new().route("/", get(front)).route("/{*name}", get(other)).with_state(gate)
}

/// The printed link trades its token for a cookie, and leaves no token in the address bar.
async fn front(State(gate): State<Arc<Gate>>, Query(link): Query<Link>) -> Response {
    let Some(token) = link.token else { return file("index.html") };
    let cookie = gate.accepts(&token).then(|| [(SET_COOKIE, gate.cookie())]);
    (cookie, Redirect::to("/")).into_response()
}

fn file(name: &str) -> Response {
    let Some(file) = Files::get(name) else { return StatusCode::NOT_FOUND.into_response() };
    ([(CONTENT_TYPE, file.metadata.mimetype()), (CACHE_CONTROL, "no-cache")], file.data)
        .into_response()
}

pub(super) async fn protect(mut response: Response) -> Response {
    for (name, value) in PROTECTIONS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
