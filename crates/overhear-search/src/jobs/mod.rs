//! The jobs that are built on the searches: tracklists, comparisons, duplicates and playlists.

mod clock;
mod compare;
mod differences;
mod dupes;
mod playlist;
mod plays;
mod recording;
mod scan;

pub use compare::{Comparison, Stretch, compare};
pub use differences::{Difference, DifferenceKind};
pub use dupes::{
    Duplicate, DuplicateGroup, Flaw, FolderCopy, Missing, MissingReason, PossibleCopies,
    Recordings, Variant, VariantKind,
};
pub use playlist::{MAX_PLAYLIST_TRACKS, PlaylistLength, PlaylistPlan, Seed, TrackRules, playlist};
pub use plays::PlayedTrack;
pub use recording::Recording;
pub use scan::{ScanEvent, Scanner, UnknownPart};
