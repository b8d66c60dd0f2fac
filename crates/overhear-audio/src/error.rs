//! Why a file gives no audio, or only part of it.

use std::io;

/// Why a file gives no audio. Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum AudioError {
    /// The operating system refused to open or read it.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// Nothing is at the path.
    #[error("does not exist")]
    Missing,
    /// It is a symbolic link to nothing.
    #[error("is a link to a file that does not exist")]
    DanglingLink,
    /// It is a folder, a device or a pipe.
    #[error("is not a regular file")]
    NotAFile,
    /// It has no bytes.
    #[error("is empty")]
    Empty,
    /// It is some other kind of file.
    #[error("is not audio: it looks like {0}")]
    NotAudio(String),
    /// It is for [`Score::read`](crate::midi::Score::read), not for a decoder.
    #[error("is a MIDI file, which holds notes and no sound: only `hum` searches those")]
    IsMidi,
    /// It is a MIDI file that gives no notes.
    #[error(transparent)]
    Midi(#[from] crate::midi::MidiError),
    /// No format was recognised.
    #[error("is not audio: it holds no known audio format")]
    Unrecognised,
    /// It is a video without sound.
    #[error("has no audio track")]
    NoAudioTrack,
    /// Its headers are sound, but no samples follow.
    #[error("has a header but no audio")]
    NoSamples,
    /// Its format is known, but it cannot be parsed.
    #[error("is too damaged to read ({0})")]
    Malformed(String),
    /// Its sample rate is outside 1,000 to 768,000 Hz.
    #[error("has a sample rate of {0} Hz, outside the limit of 1,000 to 768,000")]
    Rate(u32),
    /// Its codec is not built in, and `ffmpeg` is not installed.
    #[error("is {format} audio, which needs ffmpeg: install ffmpeg and try again")]
    NeedsFfmpeg {
        /// The name of the format or codec.
        format: String,
    },
    /// A decoder crashed on it.
    #[error("made its decoder fail")]
    DecoderPanicked,
}

/// What is wrong with a file that still gave some audio.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Damage {
    /// It ends before the length that its header gives.
    #[error("is cut short: {read_seconds:.1} s of {promised_seconds:.1} s could be read")]
    CutShort {
        /// The length that was decoded.
        read_seconds: f64,
        /// The length in the header.
        promised_seconds: f64,
    },
    /// Reading stopped at an error.
    #[error("cannot be read past {at_seconds:.1} s ({cause})")]
    Stopped {
        /// Where the audio ends.
        at_seconds: f64,
        /// What the reader said.
        cause: String,
    },
    /// A stretch is missing or undecodable.
    #[error("has a damaged stretch at {at_seconds:.1} s, which is read as silence")]
    Gap {
        /// Where the stretch starts.
        at_seconds: f64,
    },
    /// `ffmpeg` decoded it, but complained.
    #[error("is damaged ({0})")]
    Reported(String),
    /// Some samples are NaN or infinite.
    #[error("has samples that are not numbers at {at_seconds:.1} s, which are read as silence")]
    NotFinite {
        /// Where the block with the first of them starts.
        at_seconds: f64,
    },
}
