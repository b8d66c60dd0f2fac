//! Tracklists and playlists in the formats that other programs read. Tags stay text in each.

mod m3u;
mod tracklist;

pub use m3u::{PathStyle, m3u8};
pub use tracklist::{TracklistFormat, tracklist};
