//! The SQLite catalogue: files and their paths, tracks, settings, and which segments are in use.
//!
//! It uses a rollback journal, so that it can be read from a read-only or network drive. Readers
//! wait only for the moment of a commit, so no reader may hold a statement open for long.

mod change;
mod connection;
mod files;
mod folders;
mod manifest;
mod migrate;
mod settings;
mod sql;
mod status;
mod tracks;
mod words;

pub use change::{Change, NewFile, NewTrack};
pub use connection::{Catalogue, FORMAT_VERSION};
pub use files::{FileQuery, KnownFile, KnownPath, PathState, Refusal};
pub use folders::{FolderKind, KnownFolder};
pub use manifest::{Manifest, UnusedNumbers};
pub use settings::{Exclusion, Share};
pub use status::Status;
pub use tracks::TrackFilter;
