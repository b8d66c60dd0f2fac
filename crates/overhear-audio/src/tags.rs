//! The tags that overhear shows, from whichever tag formats a file has.

use serde::{Deserialize, Serialize};
use symphonia::core::formats::FormatReader;
use symphonia::core::meta::{MetadataContainer, StandardTag};

/// Longer text is cut, so that one odd file cannot bloat every listing.
const MAX_TAG_CHARS: usize = 500;

/// What a file says about its music.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Tags {
    /// The track's title.
    pub title: Option<String>,
    /// The track's artist, or else the album's.
    pub artist: Option<String>,
    /// The album's title.
    pub album: Option<String>,
    /// The genre.
    pub genre: Option<String>,
    /// The year of recording or release.
    pub year: Option<u32>,
    /// The position on the album.
    pub track_number: Option<u32>,
}

impl Tags {
    /// Sets a field to `text`, trimmed and cut to length, unless that is blank.
    pub fn set(field: &mut Option<String>, text: &str) {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        if !text.is_empty() {
            *field = Some(text.chars().take(MAX_TAG_CHARS).collect());
        }
    }

    /// Merges all of a file's tag sets, and later ones win. The reader gives ID3v1 first, so its
    /// text, which is cut at 30 bytes, is used only where there is no other.
    pub(crate) fn read(reader: &mut dyn FormatReader) -> Self {
        let mut tags = Self::default();
        for_each_container(reader, |container| tags.overlay(container));
        tags
    }

    fn overlay(&mut self, container: &MetadataContainer) {
        // Backwards, so that the first of several artists is the one that stays.
        for tag in container.tags.iter().rev().filter_map(|tag| tag.std.as_ref()) {
            match tag {
                StandardTag::TrackTitle(text) => Self::set(&mut self.title, text),
                StandardTag::Artist(text) => Self::set(&mut self.artist, text),
                StandardTag::AlbumArtist(text) if self.artist.is_none() => {
                    Self::set(&mut self.artist, text);
                }
                StandardTag::Album(text) => Self::set(&mut self.album, text),
                StandardTag::Genre(text) => Self::set(&mut self.genre, text),
                StandardTag::TrackNumber(number) => self.track_number = (*number).try_into().ok(),
                StandardTag::RecordingYear(year) | StandardTag::ReleaseYear(year) => {
                    self.year = Some((*year).into());
                }
                StandardTag::RecordingDate(date) | StandardTag::ReleaseDate(date) => {
                    self.year = date.get(..4).and_then(|year| year.parse().ok()).or(self.year);
                }
                _ => {}
            }
        }
    }
}

/// Visits the reader's tag sets, oldest first.
pub(crate) fn for_each_container(
    reader: &mut dyn FormatReader,
    mut visit: impl FnMut(&MetadataContainer),
) {
    let mut log = reader.metadata();
    while let Some(revision) = log.current() {
        revision.per_track.iter().for_each(|track| visit(&track.metadata));
        visit(&revision.media);
        if log.pop().is_none() {
            break;
        }
    }
}
