//! The matchers, and the jobs that are built on them.
//!
//! A [`Question`] about some audio becomes a [`Query`], and [`Query::search`] gives its [`Match`]es.
//! Every search and job runs on a [`Searcher`], which holds one snapshot of a database, the caller's
//! [`Selection`] of its tracks, and the control that can stop the work.
//!
//! | Module | Its job |
//! |---|---|
//! | `kinds` | The list of the kinds of search, and a matcher for each |
//! | [`jobs`] | Tracklists, comparisons, duplicates and playlists |
//! | [`map`] | Clusters, and a layout of the library on a plane |
//! | [`browse`], `playback` | What a screen or a player needs of one track |
//!
//! Inside the crate a track goes by its *entry*, the key of its analyses in the segments. A matcher
//! reads those analyses (`Stored`) through a `View`, and returns `Hit`s. Only the hits that are kept
//! are looked up in the catalogue, and become matches.

pub mod browse;
mod error;
mod histogram;
pub mod jobs;
mod kinds;
mod listen;
pub mod map;
mod matches;
mod option;
mod parallel;
mod playback;
mod searcher;
mod view;

pub use error::{Error, QueryError, Result};
// A glob, so that a new kind of search is exported without a change here.
pub use kinds::*;
pub use listen::{Listening, is_music};
pub use matches::{Details, Findings, Match, Unverified};
pub use option::OptionError;
pub use playback::Wav;
pub use searcher::{Searcher, Selection};
