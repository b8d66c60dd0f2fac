//! Search over an unstructured peer-to-peer network. An [`Overlay`] is one peer's part in it: a
//! state machine without sockets or clock, to which queries and answers are opaque bytes.
//!
//! - A query spreads along a [`Route`] until its hops run out. Repeats are dropped on arrival.
//! - Answers return the way the query came, merged by [`Content`].
//! - Each copy of a query is acknowledged once, and the first only when all it caused is done
//!   (Dijkstra and Scholten's scheme). So the asker knows when a search is complete.
//! - A query may be a ladder of ever finer summaries. Only the first spreads; a peer pulls the next
//!   from the asker while it has survivors.
//! - If a peer is lost on the way, the asker asks again, so only that peer's own answers are missed.
//!
//! [`network`] runs many overlays in virtual time:
//!
//! ```
//! use overhear_overlay::network::{Graph, Network};
//! use overhear_overlay::{Answer, Content, Job, Outcome, Search};
//!
//! let mut network = Network::new(&Graph::random(50, 7.0, 1), 1, |_, _| 0.0);
//! let mut host = |peer: usize, job: &Job| {
//!     let answer = Answer::new(Content([1; 16]), b"at 0:42".to_vec(), job.peer, b"a.flac".to_vec());
//!     Outcome { answers: Vec::from_iter((peer % 10 == 3).then_some(answer)), ..Outcome::default() }
//! };
//! let report = network.search(0, Search::new(vec![b"summary".to_vec()]), &mut host);
//! assert!(report.complete);
//! assert_eq!((report.replied.len(), report.answers[0].holders.len()), (49, 5));
//! assert_eq!(report.cost, network.traffic());
//! ```

mod answer;
mod asking;
mod driver;
mod message;
pub mod network;
mod overlay;
mod profiles;
mod relay;
mod route;

pub use answer::{Answer, Content, Cost, Holder, PeerId, Trouble};
pub use asking::{Report, Search};
pub use driver::{Job, Outcome, Output};
pub use message::{MAX_MESSAGE_BYTES, Malformed, QueryId};
pub use overlay::{MAX_QUERIES, MAX_TIMEOUT, Overlay};
pub use profiles::{Likeness, Profiles};
pub use route::Route;
