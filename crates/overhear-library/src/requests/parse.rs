//! Reads options from JSON, and the values that are typed in the same way everywhere.

use std::path::PathBuf;

use overhear_search::{OptionError, Question};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use crate::Result;

/// The options that `T` has, out of a JSON object which may hold others too.
pub fn parse_options<T: DeserializeOwned>(options: &Value) -> Result<T> {
    serde_path_to_error::deserialize(options).map_err(|error| {
        let option = error.path().iter().rev().find_map(|segment| match segment {
            Segment::Map { key } => Some(key.clone()),
            _ => None,
        });
        let problem = format!("cannot be used: {}", error.inner());
        OptionError { option: option.unwrap_or("options".into()), problem }.into()
    })
}

/// The kind of search with this name, and its own options out of a JSON object.
pub fn parse_question(kind: &str, options: &Value) -> Result<Question> {
    // A kind without options is just its name.
    parse_options(&json!(kind)).or_else(|_| parse_options(&json!({ kind: options })))
}

/// Parses 90, 1:30 or 1:01:30.5.
pub fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    let part = |part: &str| {
        part.parse().ok().filter(|value: &f64| value.is_finite() && value.is_sign_positive())
    };
    let total = text.splitn(3, ':').try_fold(0.0, |total, next| Some(total * 60.0 + part(next)?));
    total.ok_or("give seconds or m:ss, such as 90 or 1:30")
}

/// A path in JSON. Where a track is meant, it may be an id.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a path or an id")]
enum JsonPath {
    Text(PathBuf),
    /// For a path that is not UTF-8.
    Bytes(Vec<u8>),
    Id(i64),
}

impl From<JsonPath> for PathBuf {
    fn from(path: JsonPath) -> Self {
        match path {
            JsonPath::Text(path) => path,
            JsonPath::Bytes(bytes) => overhear_store::paths::from_bytes(bytes),
            JsonPath::Id(id) => id.to_string().into(),
        }
    }
}

pub(super) fn paths<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<PathBuf>, D::Error> {
    Ok(Vec::<JsonPath>::deserialize(json)?.into_iter().map(PathBuf::from).collect())
}

pub(super) fn optional_path<'de, D: Deserializer<'de>>(
    json: D,
) -> Result<Option<PathBuf>, D::Error> {
    Ok(Option::<JsonPath>::deserialize(json)?.map(PathBuf::from))
}
