//! `hum`: which tune is being hummed, among the melodies of MIDI files and recordings.
//!
//! `shortlist` compares the hum with every position of every tune, at even tempi. `align` warps it
//! against the best of those, `adapt` fits the finalists to the singer's key and tempo, and they are
//! aligned once more. `rank` runs these steps, and `score` turns a cost into a probability.
//! `doubt` says whether the best match is more than a guess.

mod adapt;
mod align;
mod doubt;
mod overlay;
mod parameters;
mod query;
mod rank;
mod score;
mod search;
mod shortlist;
#[cfg(test)]
mod test_melodies;
mod tune;

pub use overhear_analysis::melody::Hum;
pub use overlay::{OverlayPoint, overlay};
pub(crate) use query::{hear, routing_vector};
pub(crate) use search::search;
