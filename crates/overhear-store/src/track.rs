//! A track, as users see it.

use std::path::PathBuf;

use overhear_audio::{Encoding, Tags};
use serde::Serialize;

use crate::Span;

/// The [`Encoding::codec`] of a MIDI file.
pub const MIDI_CODEC: &str = "midi";
/// Less audio than this is neither indexed nor searched for.
pub const MIN_SECONDS: f64 = 1.0;
/// Codecs and cuts shave a few samples off what was meant to be the least length.
const ROUNDING_SECONDS: f64 = 0.05;

/// Whether this much audio reaches [`MIN_SECONDS`].
pub fn is_long_enough(seconds: f64) -> bool {
    seconds >= MIN_SECONDS - ROUNDING_SECONDS
}

/// An indexed piece of music.
#[derive(Clone, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Track {
    /// Its number, which stays when its file is moved or changed and is never used again. A
    /// peer's track has 0, and no `id` in JSON.
    #[serde(skip_serializing_if = "is_foreign")]
    pub id: i64,
    /// Its file.
    #[serde(flatten, serialize_with = "crate::json::path")]
    #[schema(value_type = crate::json::PathText)]
    pub path: PathBuf,
    /// The second at which it starts in its file, if a CUE sheet divides that.
    #[serde(serialize_with = "crate::json::optional_milliseconds")]
    pub offset: Option<f64>,
    /// Its length in seconds.
    #[serde(serialize_with = "crate::json::milliseconds")]
    pub duration: f64,
    /// Its tags.
    #[serde(flatten)]
    pub tags: Tags,
    /// Its file's codec.
    #[serde(flatten)]
    pub encoding: Encoding,
    /// Its file's size.
    pub bytes: u64,
    /// Whether its file cannot be reached, as on a drive that is away.
    pub offline: bool,
    /// What is wrong with its file, if it is damaged.
    pub warning: Option<String>,
    /// The BLAKE3 hash of its file.
    #[serde(skip)]
    pub hash: [u8; 32],
    /// The key of its analyses in the segments.
    #[serde(skip)]
    pub entry: u64,
    /// Its file's row in the catalogue.
    #[serde(skip)]
    pub file: i64,
    /// Whether deleting its path would free no space, because that is a symbolic link or one of
    /// several hard links. Only a look at the file sets this.
    #[serde(skip)]
    pub linked: bool,
    /// Whether its file may have changed since it was read. Only a look at the file sets this.
    #[serde(skip)]
    pub touched: bool,
}

fn is_foreign(id: &i64) -> bool {
    *id == 0
}

impl Track {
    /// "Artist – Title", or as much of it as is known, or else the file's name.
    pub fn name(&self) -> String {
        match (&self.tags.artist, &self.tags.title) {
            (Some(artist), Some(title)) => format!("{artist} – {title}"),
            _ => self.title(),
        }
    }

    /// Its title, or else the file's name.
    pub fn title(&self) -> String {
        let stem = || self.path.file_stem().unwrap_or_default().to_string_lossy().into();
        self.tags.title.clone().unwrap_or_else(stem)
    }

    /// Its part of its file.
    pub fn span(&self) -> Span {
        Span::new(self.offset, self.offset.map(|start| start + self.duration))
    }
}
