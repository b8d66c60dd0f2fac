//! The matchers, and the jobs that are built on them.
//!
//! A [`Question`] about some audio becomes a [`Query`], and a [`Searcher`] gives its [`Match`]es in
//! one snapshot of a database. Which tracks count is the caller's choice, made with a [`Selection`].

mod browse;
pub mod clip;
mod error;
pub mod hum;
pub mod jobs;
mod listen;
pub mod map;
mod matches;
pub mod phrase;
mod playback;
mod query;
mod searcher;
mod similar;
mod versions;
mod view;

pub use error::{Error, QueryError, Result};
pub use listen::{Listening, is_music};
use matches::Hit;
pub use matches::{Details, Findings, Match, Unverified};
pub use playback::Wav;
pub use query::{DEFAULT_LIMIT, Query, Question};
pub use searcher::{Searcher, Selection};
pub use versions::Performance;
