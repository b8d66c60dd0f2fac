//! `phrase`: every place whose waveform is within a warping distance of a clip.
//!
//! It is the range search of Karydis, Nanopoulos, Papadopoulos and Manolopoulos. The index holds only
//! an outline of each waveform. A lower bound of the distance rules out most places, and the tracks
//! that survive are decoded and verified. No match is missed.
//!
//! A local search runs all the steps at once. A peer has only a [`Summary`] of the clip at first, so
//! it runs them itself: [`screen`], then [`narrow`] with each finer summary while it has a
//! [`Survivor`], and finally [`verify`] with the clip.

mod parameters;
mod query;
mod search;
mod steps;
mod waveform;

pub use overhear_warp::range::{Bound, MAX_REACH, Query as RangeQuery, Screen, Starts, Summary};
pub use parameters::{DEFAULT_REACH, DEFAULT_SAMPLE_SHARE};
pub(crate) use query::hear;
pub use query::{BoundKind, PhraseOptions, PhraseQuery};
pub(crate) use search::search;
pub use steps::{Survivor, narrow, screen, verify};
pub use waveform::{WaveformCache, read_waveform, sample_at, seconds_at, whole_waveform};
