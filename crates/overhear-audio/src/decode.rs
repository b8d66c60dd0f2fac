//! Chooses who decodes a file: the built-in codecs where they can, and else `ffmpeg`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::sniff::{self, Content};
use crate::{AudioError, Decoded, Sink, demux, ffmpeg, wav};

/// Decodes the first audio track of a file. Codecs that are not built in need `ffmpeg`.
pub fn decode_file(path: &Path, sink: &mut Sink<'_>) -> Result<Decoded, AudioError> {
    let mut file = sniff::open(path)?;
    match sniff::content(&mut file)? {
        Content::NeedsFfmpeg { name, lossless } => ffmpeg::decode(path, &name, lossless, sink),
        Content::MaybeAudio => decode_with_fallbacks(file, path, sink),
    }
}

/// Decodes a stream until it really ends, whatever length its header gives.
pub fn decode_live(
    stream: impl Read + Send + Sync + 'static,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    demux::decode_stream(wav::without_lengths(stream)?, sink)
}

/// Tries the built-in codecs, then the same on the file as a stream, and then `ffmpeg`.
///
/// The sink never gets a sample twice, because only errors that arise before the first sample lead
/// to another attempt. If every attempt fails, the first error describes the file best.
fn decode_with_fallbacks(
    file: File,
    path: &Path,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    let mut result = demux::decode(Box::new(file), Some(path), sink);
    if let Err(AudioError::Malformed(_)) = result {
        // Many programs write wrong lengths in a file's outer header. A stream's are not checked.
        match demux::decode_stream(wav::without_riff_length(File::open(path)?)?, sink) {
            Ok(decoded) => result = Ok(decoded),
            Err(error) => tracing::debug!(?path, %error, "cannot decode the file as a stream"),
        }
    }
    match result {
        Err(AudioError::NeedsFfmpeg { format }) => ffmpeg::decode(path, &format, false, sink),
        Err(
            first @ (AudioError::Unrecognised | AudioError::Malformed(_) | AudioError::NoSamples),
        ) => ffmpeg::decode(path, "other", false, sink).map_err(|error| {
            tracing::debug!(?path, %error, "ffmpeg cannot decode the file either");
            first
        }),
        result => result,
    }
}
