//! `find`: which recording a clip is from, and where in it.
//!
//! The clip is summarised as spectral peaks (`query`) and cut into windows of a few seconds.
//! Triplets of a window's peaks are looked up in the index (`lookup`), and vote for candidate places
//! (`vote`). Each candidate is verified against all the peaks that are stored there (`window`), and
//! `search` joins the windows' results.
//!
//! The same steps follow tracks through a long recording (`follower`, `trace`), and tell whether two
//! tracks are one recording (`copies`).

pub(crate) mod copies;
pub(crate) mod follower;
mod lookup;
mod mapping;
pub(crate) mod parameters;
pub(crate) mod passage;
mod query;
pub(crate) mod score;
mod search;
mod trace;
mod vote;
mod window;

pub use query::Clip;
pub(crate) use query::{hear, routing_vector};
pub(crate) use search::search;
