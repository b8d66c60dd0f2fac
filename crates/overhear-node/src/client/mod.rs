//! How a command reaches its database's peers: through the running `serve`, or else through a node
//! of its own that lasts as long as the [`Client`]. Both take the same requests. Every call blocks.

mod download;
mod error;
mod requests;
mod transport;

pub use download::Saved;
pub use error::{Error, Result};
pub use overhear_exchange::FileId;
pub use requests::Client;
