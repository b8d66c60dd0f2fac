//! The JSON form of results, which every interface shares.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use serde_json::Value;

/// `value` as JSON, without the fields that are absent.
pub fn to_json(value: &impl Serialize) -> Value {
    let mut json = serde_json::to_value(value).expect("results have only text keys");
    drop_absent(&mut json);
    json
}

/// The name that a variant without fields has in JSON.
pub fn name_of(variant: &impl Serialize) -> String {
    to_json(variant).as_str().unwrap_or_default().into()
}

fn drop_absent(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_absent);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_absent),
        _ => {}
    }
}

/// A path as JSON can hold it.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct PathText {
    /// The path, with U+FFFD for bytes that are not UTF-8.
    pub path: String,
    /// The exact bytes of a path that is not UTF-8.
    #[schema(value_type = Option<Vec<u32>>)]
    pub path_bytes: Option<Vec<u8>>,
}

impl From<&Path> for PathText {
    fn from(path: &Path) -> Self {
        let path_bytes = path.to_str().is_none().then(|| crate::paths::to_bytes(path).into());
        Self { path: path.to_string_lossy().into(), path_bytes }
    }
}

/// For a flattened field: gives `path` and `path_bytes`.
pub fn path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    PathText::from(path).serialize(serializer)
}

pub(crate) fn paths<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

pub(crate) fn milliseconds<S: Serializer>(seconds: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    rounded(*seconds, 3).serialize(serializer)
}

pub(crate) fn optional_milliseconds<S: Serializer>(
    seconds: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    seconds.map(|seconds| rounded(seconds, 3)).serialize(serializer)
}

/// Rounds away digits that are only noise. Adding 0 turns -0 into 0.
pub fn rounded(value: f64, decimals: i32) -> f64 {
    (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals) + 0.0
}
