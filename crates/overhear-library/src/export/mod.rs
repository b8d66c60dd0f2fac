//! Tracklists, playlists and duplicates in the formats that other programs read. Tags stay text in each.

mod csv;
mod dupes;
mod m3u;
mod tracklist;

pub use dupes::dupes_csv;
pub use m3u::{PathStyle, m3u8};
pub use tracklist::{TracklistFormat, tracklist};
