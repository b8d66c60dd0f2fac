//! Recognises a file's format from its first bytes, to choose its decoder.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek};
use std::path::Path;

use file_format::{FileFormat, Kind};

use crate::AudioError;

/// How much of a file is read to recognise it.
const HEAD_BYTES: u64 = 4096;

/// Audio that `file_format` does not know: magic bytes, name, and whether it is lossless.
const RARE_FORMATS: [(&[u8], &str, bool); 8] = [
    (b"RF64", "RF64", true),
    (b"BW64", "BW64", true),
    (b"riff", "Wave64", true),
    (b"TTA1", "TTA", true),
    (b"tBaK", "TAK", true),
    (b"ajkg", "Shorten", true),
    (b"FRM8", "DSDIFF", true),
    (b"\x7f\xfe\x80\x01", "DTS", false),
];

pub(crate) enum Content {
    /// The built-in readers may be able to decode it.
    MaybeAudio,
    /// It goes straight to `ffmpeg`. The built-in readers would find MP3 frames in it by chance.
    NeedsFfmpeg { name: String, lossless: bool },
}

/// Opens a regular file. Opening a pipe or a device could wait for ever.
pub(crate) fn open(path: &Path) -> Result<File, AudioError> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => Ok(File::open(path)?),
        Ok(_) => Err(AudioError::NotAFile),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        Err(_) if path.is_symlink() => Err(AudioError::DanglingLink),
        Err(_) => Err(AudioError::Missing),
    }
}

/// Recognises the file, and rewinds it. Fails if it cannot be audio.
pub(crate) fn content(file: &mut File) -> Result<Content, AudioError> {
    use FileFormat as F;

    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    file.rewind()?;
    if is_midi(&head) {
        return Err(AudioError::IsMidi);
    }
    if let Some(&(_, name, lossless)) = RARE_FORMATS.iter().find(|f| head.starts_with(f.0)) {
        return Ok(Content::NeedsFfmpeg { name: name.into(), lossless });
    }
    let format = FileFormat::from_bytes(&head);
    let name = format.short_name().filter(|name| name.len() > 2).unwrap_or(format.name()).into();
    match format {
        F::Empty => Err(AudioError::Empty),
        F::PlainText => Err(AudioError::NotAudio("text".into())),
        F::ArbitraryBinaryData
        | F::Id3v2
        | F::ExtensibleBinaryMetaLanguage
        | F::Mpeg4Part14
        | F::OggMultiplexedMedia => Ok(Content::MaybeAudio),
        F::Wavpack | F::MonkeysAudio | F::SonyDsdStreamFile | F::Au => {
            Ok(Content::NeedsFfmpeg { name, lossless: true })
        }
        F::AdaptiveMultiRate
        | F::AdvancedSystemsFormat
        | F::AudioCodec3
        | F::AudioVideoInterleave
        | F::BdavMpeg2TransportStream
        | F::Fasttracker2ExtendedModule
        | F::FlashVideo
        | F::ImpulseTrackerModule
        | F::Mpeg12Video
        | F::Mpeg2TransportStream
        | F::Musepack
        | F::OggSpeex
        | F::Realaudio
        | F::Realmedia
        | F::ScreamTracker3Module
        | F::UltimateSoundtrackerModule
        | F::WindowsMediaAudio
        | F::WindowsMediaVideo => Ok(Content::NeedsFfmpeg { name, lossless: false }),
        F::Soundfont2 => Err(AudioError::NotAudio(name)),
        _ if matches!(format.kind(), Kind::Audio | Kind::Video) => Ok(Content::MaybeAudio),
        _ => Err(AudioError::NotAudio(name)),
    }
}

/// Whether a file that starts with these bytes is MIDI, bare or wrapped in RIFF.
fn is_midi(head: &[u8]) -> bool {
    head.starts_with(b"MThd") || head.starts_with(b"RIFF") && head.get(8..12) == Some(b"RMID")
}
