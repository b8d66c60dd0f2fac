//! What two files share.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use multer::{Constraints, Multipart, SizeLimit};
use overhear_library::jobs::Comparison;
use overhear_library::requests::{Caller, CompareRequest};
use overhear_library::{Error, SearchError};
use utoipa::ToSchema;

use crate::Node;
use crate::http::upload::{Audio, MAX_BYTES, Upload, patiently};
use crate::http::work::at_once;
use crate::http::{ApiError, Reply, json};

const FORM: &str =
    "send a form with the files `a` and `b`, as with curl -F a=@one.mp3 -F b=@two.mp3";
/// Room for the form's own headers.
const SLACK_BYTES: u64 = 1 << 20;

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes a body")]
struct Pair {
    a: Audio,
    b: Audio,
}

/// The stretches that two files share
#[utoipa::path(
    post, path = "/api/compare", tag = "jobs",
    request_body(content = Pair, content_type = "multipart/form-data"),
    responses((status = OK, description = "What they share", body = Comparison))
)]
pub(super) async fn compare(
    State(node): State<Arc<Node>>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let boundary = multer::parse_boundary(kind).map_err(|_| ApiError::bad_request(FORM))?;
    let place = node.queue.enter().ok_or_else(ApiError::busy)?;
    let limit =
        Constraints::new().size_limit(SizeLimit::new().whole_stream(2 * MAX_BYTES + SLACK_BYTES));
    let mut form = Multipart::with_constraints(body.into_data_stream(), boundary, limit);
    let (mut a, mut b) = (None, None);
    while let Some(field) = patiently(form.next_field()).await?.map_err(ApiError::bad_request)? {
        let slot = match field.name() {
            Some("a") => &mut a,
            Some("b") => &mut b,
            _ => return Err(ApiError::bad_request(FORM)),
        };
        *slot = Some(Upload::collect(field, MAX_BYTES).await?);
    }
    let (a, b) = a.zip(b).ok_or_else(|| ApiError::bad_request(FORM))?;
    let work = move |caller: Caller| {
        let (a, b) = (a.into_file()?, b.into_file()?);
        match (CompareRequest { a: a.path().into(), b: b.path().into() }).answer(&caller.control) {
            Err(Error::Search(SearchError::Unusable { path, cause })) => {
                let which = if path == a.path() { "first" } else { "second" };
                Err(ApiError::new(
                    StatusCode::UNPROCESSABLE_ENTITY,
                    format!("the {which} file {cause}"),
                )
                .with_code(cause.code()))
            }
            outcome => Ok(json(&outcome?)),
        }
    };
    at_once(place, work).await
}
