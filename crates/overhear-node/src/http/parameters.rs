//! Reads a query string as the options of a request, and describes it, both from their schema.

use std::marker::PhantomData;

use axum::extract::Query;
use axum::http::Uri;
use overhear_library::{Error, OptionError};
use serde_json::{Map, Value, json};
use utoipa::openapi::path::{Parameter, ParameterIn};
use utoipa::{IntoParams, PartialSchema};

use super::{ApiError, Reply};

/// The schema of `T`, as JSON.
pub(super) fn schema<T: PartialSchema>() -> Value {
    serde_json::to_value(T::schema()).expect("a schema is plain data")
}

/// The parameters of `uri` as a JSON object. Each must be a property of one of the schemas.
pub(super) fn options(uri: &Uri, schemas: &[&Value]) -> Reply<Value> {
    let Query(pairs): Query<Vec<(String, String)>> =
        Query::try_from_uri(uri).map_err(ApiError::bad_request)?;
    let mut options = Map::new();
    for (name, text) in pairs {
        let property = property(schemas, &name)?;
        if has_type(property, "array") {
            let items = options.entry(name).or_insert(json!([])).as_array_mut();
            items.into_iter().for_each(|items| items.push(typed(&property["items"], &text)));
        } else {
            options.insert(name, typed(property, &text));
        }
    }
    Ok(options.into())
}

/// The schema of the option with this name. It fails if there is none.
pub(super) fn property<'a>(schemas: &[&'a Value], name: &str) -> Reply<&'a Value> {
    let found = schemas.iter().find_map(|schema| schema["properties"].get(name));
    found.ok_or_else(|| Error::from(OptionError::new(name, "is not an option here")).into())
}

/// Text that is not of its type stays text, so that the request's parser says what it expected.
fn typed(schema: &Value, text: &str) -> Value {
    let value = match text {
        _ if has_type(schema, "boolean") => text.parse::<bool>().ok().map(Value::from),
        _ if has_type(schema, "integer") => text.parse::<i64>().ok().map(Value::from),
        _ if has_type(schema, "number") => text.parse::<f64>().ok().map(Value::from),
        _ => None,
    };
    value.filter(|value| !value.is_null()).unwrap_or(text.into())
}

fn has_type(schema: &Value, wanted: &str) -> bool {
    let types = &schema["type"];
    types == wanted || types.as_array().is_some_and(|types| types.iter().any(|own| own == wanted))
}

/// The OpenAPI description of a schema's properties, as parameters.
pub(super) fn described(schema: &Value) -> Vec<Value> {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let parameter = |(name, property): (&String, &Value)| {
        json!({
            "name": name,
            "in": "query",
            "description": property["description"].as_str().unwrap_or_default(),
            "required": required.iter().any(|own| own == name),
            "schema": property,
        })
    };
    schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
}

/// Stands for the properties of `T` in a route's `params`.
pub(super) struct Properties<T>(PhantomData<T>);

impl<T: PartialSchema> IntoParams for Properties<T> {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        serde_json::from_value(described(&schema::<T>()).into()).expect("they are parameters")
    }
}
