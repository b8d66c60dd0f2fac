//! What a peer says of its copy of a track.

use overhear_library::search::browse;
use overhear_library::{Encoding, Library, Offer, SearchOptions, Tags, Track, one_line};
use overhear_overlay::{Malformed, PeerId};
use serde::{Deserialize, Serialize};

use crate::encoding::decode;

/// The most characters of a tag, or of one part of a path, that are kept.
const MAX_TEXT_CHARS: usize = 500;
/// A path with more parts is malformed.
const MAX_PATH_PARTS: usize = 64;

/// All that the asker learns of a matching track.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// From the shared folder, with `/` between its parts.
    pub path: String,
    /// In seconds.
    pub duration: f64,
    /// Its tags.
    pub tags: Tags,
    /// Its file's codec.
    pub encoding: Encoding,
    /// Its file's size.
    pub bytes: u64,
    /// The start of [`browse::sound_hash`].
    pub sound: [u8; 8],
    /// The hash of its file, if that may be downloaded.
    pub download: Option<[u8; 32]>,
}

/// A peer's copy of a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    /// The peer that has it.
    pub peer: PeerId,
    /// What that peer says of it.
    pub label: Label,
}

/// A peer's text, on one line and cut short.
pub fn plain_text(text: &str, max_chars: usize) -> String {
    one_line(&String::from_iter(text.chars().take(max_chars)))
}

pub(crate) fn short_sound_hash(
    library: &Library,
    track: &Track,
) -> overhear_library::Result<[u8; 8]> {
    let searcher = library.searcher(&SearchOptions::default())?;
    Ok(*browse::sound_hash(&searcher, track)?.first_chunk().expect("a hash has 32 bytes"))
}

impl Label {
    /// The label of a track that is offered so.
    pub fn new(library: &Library, track: &Track, offer: &Offer) -> overhear_library::Result<Self> {
        Ok(Self {
            path: Vec::from_iter(offer.path.iter().map(|part| part.to_string_lossy())).join("/"),
            duration: track.duration,
            tags: track.tags.clone(),
            encoding: track.encoding.clone(),
            bytes: track.bytes,
            sound: short_sound_hash(library, track)?,
            download: offer.download.is_some().then_some(track.hash),
        })
    }

    /// Reads a label that may come from anyone. Its text is made plain, and its path cannot leave
    /// the folder that it is joined to.
    pub fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut label: Self = decode(bytes)?;
        let Tags { title, artist, album, genre, .. } = &mut label.tags;
        let tags = [title, artist, album, genre].into_iter().flatten();
        for text in tags.chain([&mut label.encoding.codec]) {
            *text = plain_text(text, MAX_TEXT_CHARS);
        }
        let parts = Vec::from_iter(label.path.split('/').take(MAX_PATH_PARTS + 1));
        let stays_inside = parts.iter().all(|part| !matches!(*part, "" | "." | ".."));
        if !stays_inside
            || parts.len() > MAX_PATH_PARTS
            || !(0.0..f64::INFINITY).contains(&label.duration)
        {
            return Err(Malformed);
        }
        let plain = |part| plain_text(part, MAX_TEXT_CHARS).replace('\\', "_");
        label.path = Vec::from_iter(parts.into_iter().map(plain)).join("/");
        Ok(label)
    }

    /// The track as results show it.
    pub(crate) fn track(&self) -> Track {
        let Self { path, duration, tags, encoding, bytes, .. } = self.clone();
        Track { path: path.into(), duration, tags, encoding, bytes, ..Track::default() }
    }
}
