//! Every failure is a status and `{"error": reason, "code": name}`.

use axum::Json;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use overhear_library::{Error, IndexError, QueryError, SearchError, StoreError};
use serde::Serialize;
use utoipa::ToSchema;

/// Why a request failed.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ApiError {
    #[serde(skip)]
    status: StatusCode,
    /// The cause, for people.
    error: String,
    /// The cause's stable name, for programs.
    code: String,
}

impl ApiError {
    /// For a failure that its status describes. Any other needs [`Self::with_code`].
    pub fn new(status: StatusCode, reason: impl ToString) -> Self {
        let code = match status {
            StatusCode::UNAUTHORIZED => "unauthorized",
            StatusCode::FORBIDDEN => "forbidden",
            StatusCode::NOT_FOUND => "not_found",
            StatusCode::REQUEST_TIMEOUT => "upload_stalled",
            StatusCode::PAYLOAD_TOO_LARGE => "too_large",
            StatusCode::SERVICE_UNAVAILABLE => "busy",
            _ if status.is_client_error() => "bad_request",
            _ => "internal",
        };
        Self { status, error: reason.to_string(), code: code.into() }
    }

    pub fn with_code(self, code: &str) -> Self {
        Self { code: code.into(), ..self }
    }

    pub fn bad_request(reason: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, reason)
    }

    pub fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "too many searches are waiting: try again soon")
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        if self.status == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::warn!(code = self.code, "a request failed: {}", self.error);
        }
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "1")]),
            _ => None,
        };
        (self.status, advice, Json(&self)).into_response()
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Query(QueryError::OverLimit { .. }) | Error::StreamTooLarge { .. } => {
                StatusCode::PAYLOAD_TOO_LARGE
            }
            Error::Query(_) | Error::NoMusic(_) | Error::Search(SearchError::Unusable { .. }) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Error::Option(_)
            | Error::Search(SearchError::BadPlaylist { .. })
            | Error::Indexing(IndexError::BadPattern { .. }) => StatusCode::BAD_REQUEST,
            Error::NoSuchTrack(_)
            | Error::Indexing(IndexError::NotIndexed(_) | IndexError::NotShared(_)) => {
                StatusCode::NOT_FOUND
            }
            Error::Indexing(IndexError::InsideShare { .. }) => StatusCode::CONFLICT,
            Error::Indexing(IndexError::NotAFolder(_) | IndexError::NotMoved { .. }) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Error::Store(StoreError::Replaced { .. }) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Peers { ref cause, .. } => {
                cause.downcast_ref().map_or(StatusCode::BAD_GATEWAY, super::peers::status_of)
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, &error).with_code(error.code())
    }
}

impl From<SearchError> for ApiError {
    fn from(error: SearchError) -> Self {
        Error::from(error).into()
    }
}

impl From<std::io::Error> for ApiError {
    fn from(error: std::io::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error).with_code("io")
    }
}

impl From<tokio::task::JoinError> for ApiError {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

/// Gives the refusals of axum itself, which are plain text or empty, the same form.
pub(super) async fn as_json(response: Response) -> Response {
    let is_json =
        response.headers().get(CONTENT_TYPE) == Some(&HeaderValue::from_static("application/json"));
    if is_json || !response.status().is_client_error() {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let text = axum::body::to_bytes(body, 1 << 16).await.unwrap_or_default();
    let reason = match text.is_empty() {
        true => parts.status.canonical_reason().unwrap_or_default().to_lowercase(),
        false => String::from_utf8_lossy(&text).into(),
    };
    parts.headers.remove(CONTENT_TYPE);
    parts.headers.remove(CONTENT_LENGTH);
    (parts.headers, ApiError::new(parts.status, reason)).into_response()
}
