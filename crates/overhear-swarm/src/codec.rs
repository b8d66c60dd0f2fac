//! The one encoding of messages, signed records and stored files: postcard.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::problem::Problem;

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every message can be encoded")
}

/// Bytes that are left over after the value are an error too.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Problem::Malformed),
    }
}
