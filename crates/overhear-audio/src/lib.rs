//! Turns a music file into a stream of mono samples, in bounded memory, and reads its tags.
//!
//! The format is chosen by content. Where a damaged file has a gap, the stream has silence, so a
//! second in the stream is that second of the music.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! let wav = overhear_audio::wav_bytes(8000, &[0.25; 4000]);
//! let mut loudest = 0.0_f32;
//! let decoded = overhear_audio::decode_stream(std::io::Cursor::new(wav), &mut |block| {
//!     loudest = block.samples.iter().fold(loudest, |a, b| a.max(*b));
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!((decoded.seconds as f32, loudest), (0.5, 0.25));
//! # Ok::<(), overhear_audio::AudioError>(())
//! ```

mod codec;
mod cover;
mod demux;
mod error;
mod ffmpeg;
mod frames;
pub mod midi;
mod mix;
mod opus;
mod pcm;
mod sniff;
mod synth;
mod tags;
mod timeline;
mod wav;

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

pub use cover::Cover;
pub use error::{AudioError, Damage};
use serde::{Deserialize, Serialize};
use sniff::Content;
use symphonia::core::io::ReadOnlySource;
pub use tags::Tags;
pub use wav::{wav_bytes, wav_data, wav_header};

/// A stretch of mono audio. Every sample is finite, and full scale is ±1.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// The sample rate, which may change from one block to the next.
    pub rate_hz: u32,
    /// The samples.
    pub samples: &'a [f32],
}

/// Takes each block in turn, and may end the decoding early.
pub type Sink<'a> = dyn FnMut(Block<'_>) -> ControlFlow<()> + 'a;

/// How a file stores its audio.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

/// Decodes the first audio track of a file. Codecs that are not built in need `ffmpeg`.
pub fn decode_file(path: &Path, sink: &mut Sink<'_>) -> Result<Decoded, AudioError> {
    let mut file = sniff::open(path)?;
    match sniff::content(&mut file)? {
        Content::Foreign { name, lossless } => ffmpeg::decode(path, &name, lossless, sink),
        Content::MaybeAudio => decode_or_hand_over(file, path, sink),
    }
}

/// Decodes a stream that cannot seek, such as a pipe, with the built-in codecs.
pub fn decode_stream(
    stream: impl Read + Send + Sync + 'static,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    demux::decode(Box::new(ReadOnlySource::new(stream)), None, sink)
}

/// Each of the errors that lead to another attempt arises before the sink has had a sample.
fn decode_or_hand_over(
    file: File,
    path: &Path,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    let mut result = demux::decode(Box::new(file), Some(path), sink);
    if let Err(AudioError::Malformed(_)) = result {
        // As a stream, a file is not held to the lengths that its outer layers declare.
        if let Ok(decoded) = decode_stream(wav::without_riff_length(File::open(path)?)?, sink) {
            result = Ok(decoded);
        }
    }
    match result {
        Err(AudioError::NeedsFfmpeg { format }) => ffmpeg::decode(path, &format, false, sink),
        Err(
            error @ (AudioError::Unrecognised | AudioError::Malformed(_) | AudioError::NoSamples),
        ) => ffmpeg::decode(path, "other", false, sink).or(Err(error)),
        result => result,
    }
}
