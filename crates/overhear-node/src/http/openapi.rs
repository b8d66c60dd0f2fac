//! The parts of the API's description that all routes share.

use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};
use utoipa::{OpenApi as _, ToSchema};

use super::ApiError;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "overhear", description = "Searches music by its sound."),
    security(("token" = [])),
    components(schemas(ApiError))
)]
struct Outline;

pub(super) fn outline() -> OpenApi {
    let mut document = Outline::openapi();
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", scheme);
    document
}

/// Any operation can fail, and all fail alike.
pub(super) fn add_failures(document: &mut OpenApi) {
    let failure = ResponseBuilder::new()
        .description("The request failed")
        .content("application/json", Content::new(Some(Ref::from_schema_name(ApiError::name()))))
        .build();
    for path in document.paths.paths.values_mut() {
        let operations = [&mut path.get, &mut path.post, &mut path.put, &mut path.delete];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.insert("default".into(), failure.clone().into());
        }
    }
}
