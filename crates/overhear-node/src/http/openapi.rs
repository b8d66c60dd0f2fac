//! The parts of the API's description that all routes share.

use overhear_library::requests::{ClusterAnswer, SearchAnswer, TrackDetails};
use overhear_library::{CheckReport, FileReport};
use serde_json::{Value, json};
use utoipa::OpenApi as _;
use utoipa::openapi::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

use super::upload::Audio;
use super::{ApiError, search};

/// The schemas include those that only the command line and Python give.
#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "overhear", description = "Searches music by its sound."),
    security(("token" = [])),
    components(schemas(ApiError, Audio, SearchAnswer, CheckReport, ClusterAnswer, FileReport, TrackDetails))
)]
struct Outline;

pub(super) fn outline() -> OpenApi {
    let mut document = Outline::openapi();
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", scheme);
    document
}

/// Adds the searches, and the failure that any operation can end in.
pub(super) fn completed(document: OpenApi) -> Value {
    let mut document = serde_json::to_value(document).expect("it is plain data");
    search::describe(&mut document);
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for (_, operation) in paths.filter_map(Value::as_object_mut).flatten() {
        operation["responses"]["default"] = json!({
            "description": "The request failed",
            "content": { "application/json": { "schema": { "$ref": "#/components/schemas/ApiError" } } },
        });
    }
    drop_null_types(&mut document);
    document
}

/// A field without a value is left out of every answer, so none is ever null.
fn drop_null_types(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            if let Some(Value::Array(types)) = fields.get_mut("type") {
                types.retain(|name| name != "null");
                if let [only] = &types[..] {
                    let only = only.clone();
                    fields.insert("type".into(), only);
                }
            }
            if let Some(Value::Array(choices)) = fields.get_mut("oneOf") {
                choices.retain(|choice| choice["type"] != "null");
            }
            if fields.get("default").is_some_and(Value::is_null) {
                fields.remove("default");
            }
            fields.values_mut().for_each(drop_null_types);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_types),
        _ => {}
    }
}
