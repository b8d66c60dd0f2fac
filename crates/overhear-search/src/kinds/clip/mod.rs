//! `find`: which recording a clip is from, and where in it.
//!
//! The clip is summarised as spectral peaks (`query`) and cut into windows of a few seconds.
//! Triplets of a window's peaks are looked up in the index (`lookup`), and vote for candidate places
//! (`vote`). Each candidate is verified against all the peaks that are stored there (`window`,
//! `stage`). That is enough for a clean clip.
//!
//! A faint clip keeps too few of the track's peaks. Its evidence map is slid over every track
//! (`dense`), and the best places are aligned (`overlay`). The `judge` decides on those, and on the
//! index's doubtful candidates. `search` runs all these steps in turn.
//!
//! The steps of the index also follow tracks through a long recording (`follower`, `trace`, `faint`), and tell whether two
//! tracks are one recording (`copies`).
//!
//! | Word | Meaning |
//! |---|---|
//! | tick | The unit of time, 4 ms |
//! | peak | A local maximum of the spectrogram, with a time and a pitch in cents |
//! | rank | How many stronger peaks are near a peak. The strongest has rank 0 |
//! | triplet | A peak, called the anchor, and two later ones. Its shape survives a change of tempo or pitch |
//! | posting | One triplet of one track, as the index holds it |
//! | evidence | The log of how much likelier the query is with a track playing than by chance |
//! | passage | A stretch of a long recording in which one track plays without a jump |

pub(crate) mod copies;
mod dense;
mod faint;
pub(crate) mod follower;
mod judge;
mod lookup;
mod mapping;
mod overlay;
pub(crate) mod parameters;
pub(crate) mod passage;
mod query;
pub(crate) mod repeats;
mod replaced;
pub(crate) mod score;
mod search;
mod stage;
mod trace;
mod vote;
mod window;

pub use query::Clip;
pub(crate) use query::{hear, routing_vector};
pub(crate) use search::search;
pub use search::{JudgedCandidate, judged_candidates};
