//! What peers ask and answer. The overlay moves opaque bytes and the library knows no peers, so this
//! crate joins them. It has no sockets and no async code, and serves real peers and the simulator.
//!
//! A search is a ladder of payloads, each of which is a [`Rung`]. Only the first rung spreads through
//! the network. A peer that still has candidates asks for the next one, and the last is the query
//! itself. Only a phrase search has more than one rung.
//!
//! | Who | Step | With |
//! |---|---|---|
//! | asker | a query becomes a ladder | [`search_for`] |
//! | relay | two queries are compared, for the `interests` route | [`likeness`] |
//! | holder | a rung is tried on its shared tracks | [`Responder`] |
//! | asker | the peers' matches and its own become one list | [`merge`] |
//!
//! A [`Responder`] is made of two public steps. [`Rung::judge`] gives a [`Verdict`] for each track
//! that is not ruled out, and [`outcome`] turns some verdicts into one peer's reply. So a simulator
//! can judge a song once, and reply for each of its holders.

mod encoding;
mod error;
mod file_id;
mod judge;
mod label;
mod likeness;
mod merge;
mod offers;
mod respond;
mod rung;

pub use error::Error;
pub use file_id::{FileId, InvalidFileId};
pub use judge::{Candidates, Verdict};
pub use label::{Holding, Label, plain_text};
pub use likeness::likeness;
pub use merge::{MergedMatch, merge};
pub use offers::{offers, search_for_file};
pub use respond::{Responder, content_of, outcome};
pub use rung::{MAX_MATCHES, Occurrence, Rung, search_for};
