//! The jobs that are built on the searches: tracklists, comparisons, duplicates and playlists.

mod compare;
mod dupes;
mod playlist;
mod scan;

pub use compare::{Comparison, Stretch, compare};
pub use dupes::{Duplicate, DuplicateGroup};
pub use playlist::{MAX_PLAYLIST_TRACKS, PlaylistLength, PlaylistOptions, Seed, TrackRules};
pub use scan::{Heard, Recording, scan};
