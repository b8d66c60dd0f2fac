//! What a decoder learns about a file, besides its samples.

use serde::{Deserialize, Serialize};

use crate::error::Damage;
use crate::tags::Tags;

/// How a file stores its audio.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Encoding {
    /// The codec's short name, such as `flac`.
    pub codec: String,
    /// Whether the codec keeps every bit of its input.
    pub lossless: bool,
    /// The sample rate at the start of the file, in Hz.
    pub sample_rate: u32,
    /// The number of channels at the start of the file.
    pub channels: u32,
}

/// What is known of a file once it is decoded.
#[derive(Clone, Debug, Default)]
pub struct Decoded {
    /// Its tags.
    pub tags: Tags,
    /// Its codec.
    pub encoding: Encoding,
    /// The length of the audio that the sink was given.
    pub seconds: f64,
    /// The first sign of damage, if there was any.
    pub damage: Option<Damage>,
}
