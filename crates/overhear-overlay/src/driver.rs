//! What an overlay and its driver hand to each other.

use std::time::Duration;

use crate::{Answer, Content, PeerId, QueryId, Report, Trouble};
#[cfg(doc)]
use crate::{Overlay, Search};

/// A search of this peer's own library. Answer it with [`Overlay::handle_outcome`].
#[derive(Clone, Debug)]
pub struct Job {
    /// The query.
    pub id: QueryId,
    /// The peer whose library is to be searched.
    pub peer: PeerId,
    /// Who wants to know.
    pub asker: PeerId,
    /// The place of `payload` in [`Search::ladder`].
    pub rung: u8,
    /// What to search with.
    pub payload: Vec<u8>,
    /// After the first rung, the survivors to look at, in rising order.
    pub only: Option<Vec<Content>>,
    /// When an outcome is of no more use.
    pub deadline: Duration,
}

/// The result of a [`Job`].
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The matches. One with an empty finding is a survivor, for which the next rung is pulled.
    pub answers: Vec<Answer>,
    /// Why there may be more.
    pub trouble: Option<Trouble>,
}

/// Something for the driver to do.
#[derive(Debug)]
pub enum Output {
    /// Send a message, after the earlier ones to that peer, or else call [`Overlay::handle_loss`].
    Send {
        /// A neighbour, or the other side of a pull.
        to: PeerId,
        /// The encoded message.
        bytes: Vec<u8>,
    },
    /// Search the library.
    Evaluate(Job),
    /// A search has news: see [`Overlay::report`].
    Progress(QueryId),
    /// A search is over.
    Finished(QueryId, Report),
}
