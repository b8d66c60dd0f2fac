//! Why a file gives no audio, or only part of it.

use std::io;

/// The largest MIDI file that is read. Real files are a thousandth of this size.
pub(crate) const MAX_MIDI_BYTES: usize = 16 << 20;
/// The longest MIDI file that is read.
pub(crate) const MAX_MIDI_HOURS: f64 = 24.0;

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
    #[error("is a MIDI file, which holds notes and no sound")]
    IsMidi,
    /// It is a MIDI file that gives no notes.
    #[error(transparent)]
    Midi(#[from] MidiError),
    /// No format was recognised.
    #[error("is not audio: it holds no known audio format")]
    Unrecognised,
    /// It is a video without sound.
    #[error("has no audio track")]
    NoAudioTrack,
    /// Its headers are valid, but no samples follow.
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

impl AudioError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io(_) => "unreadable_file",
            Self::Missing => "missing_file",
            Self::DanglingLink => "dangling_link",
            Self::NotAFile => "not_a_file",
            Self::Empty => "empty_file",
            Self::NotAudio(_) | Self::Unrecognised => "not_audio",
            Self::IsMidi => "is_midi",
            Self::Midi(error) => error.code(),
            Self::NoAudioTrack => "no_audio_track",
            Self::NoSamples => "no_samples",
            Self::Malformed(_) => "malformed_audio",
            Self::Rate(_) => "unsupported_sample_rate",
            Self::NeedsFfmpeg { .. } => "needs_ffmpeg",
            Self::DecoderPanicked => "decoder_failed",
        }
    }
}

/// Why a MIDI file gives no notes. Each message continues a sentence that starts with its name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MidiError {
    /// Its header cannot be parsed, or it is damaged before its first note.
    #[error("is a broken MIDI file ({0})")]
    Broken(String),
    /// It is of type 2.
    #[error("is a MIDI file of type 2 (separate patterns): save it as type 0 or 1")]
    Patterns,
    /// It has no notes, or only drums.
    #[error("is a MIDI file without pitched notes")]
    NoNotes,
    /// It is too large or too long.
    #[error("is a MIDI file beyond the limits of {} MiB and {MAX_MIDI_HOURS} hours", MAX_MIDI_BYTES >> 20)]
    TooLarge,
}

impl MidiError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Broken(_) => "malformed_midi",
            Self::Patterns => "unsupported_midi_type",
            Self::NoNotes => "no_notes",
            Self::TooLarge => "midi_too_large",
        }
    }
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

impl Damage {
    /// The stable name of this kind of damage, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::CutShort { .. } => "cut_short",
            Self::Stopped { .. } => "unreadable_tail",
            Self::Gap { .. } => "damaged_stretch",
            Self::Reported(_) => "reported_by_ffmpeg",
            Self::NotFinite { .. } => "samples_not_finite",
        }
    }
}
