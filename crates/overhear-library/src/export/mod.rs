//! Tracklists and playlists in the formats that other programs read. Tags stay text in each.

mod m3u;
mod tracklist;

pub use m3u::{PathStyle, m3u8};
pub use tracklist::{Listed, TracklistFormat, tracklist};

/// Without what would end a line or a field.
fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
}
