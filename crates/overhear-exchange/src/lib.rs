//! What peers ask and answer. The overlay moves opaque bytes and the library knows no peers; this
//! crate joins them, without sockets or async code, for real nodes and for the simulator alike.
//!
//! | Who | Step | With |
//! |---|---|---|
//! | asker | a query becomes a ladder of payloads | [`search_for`] |
//! | relay | two payloads are compared, for the `interests` route | [`likeness`] |
//! | holder | a payload is tried on its shared tracks | [`Responder`] |
//! | asker | the report and its own matches become one list | [`merge`] |
//!
//! A [`Responder`] is made of two public steps. [`Rung::judge`] gives a [`Verdict`] for each track
//! that is not ruled out, whoever holds it, and [`outcome`] turns some verdicts into one peer's
//! reply. So a simulator can judge a song once, and reply for each of its holders.

mod file;
mod label;
mod likeness;
mod merge;
mod respond;
mod rung;

pub use file::FileId;
pub use label::{Label, plain_text};
pub use likeness::likeness;
pub use merge::{Found, Holding, merge};
pub use respond::{Responder, content_of, outcome};
pub use rung::{Among, Effort, MAX_MATCHES, Place, Rung, Verdict, search_for};

/// Why a payload was not judged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No overhear would have sent it.
    #[error(transparent)]
    Malformed(#[from] overhear_overlay::Malformed),
    /// [`Effort::proceed`] said no.
    #[error("the search was stopped")]
    Stopped,
    /// The library failed.
    #[error(transparent)]
    Library(#[from] overhear_library::Error),
}

impl From<overhear_library::SearchError> for Error {
    fn from(error: overhear_library::SearchError) -> Self {
        Self::Library(error.into())
    }
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every payload can be encoded")
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, overhear_overlay::Malformed> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(overhear_overlay::Malformed),
    }
}
