//! overhear's server: the web page and the HTTP API, over a library and its swarm.
//!
//! ```
//! use overhear_library::{IndexOptions, Library};
//! use overhear_node::{Node, Running, http};
//!
//! let db = tempfile::tempdir()?;
//! let node = Node::new(Library::open(db.path())?, IndexOptions::default());
//! overhear_node::runtime()?.block_on(async {
//!     let server = http::Server::bind(node, "127.0.0.1:0".parse()?, http::Token::random()).await?;
//!     assert_eq!(Running::find(db.path()).as_ref(), Some(server.running()));
//!     server.run(std::future::ready(())).await;
//!     Ok::<(), Box<dyn std::error::Error>>(())
//! })?;
//! assert_eq!(Running::find(db.path()), None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod client;
mod error;
pub mod http;
mod indexer;
mod latest;
mod node;
mod queue;
mod running;
mod runtime;

pub use error::{Error, Result};
pub use node::Node;
pub use running::Running;
pub use runtime::{interrupted, runtime};
