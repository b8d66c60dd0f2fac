//! The peers: who they are, the links to them, and the overlay's driver.
//!
//! [`Peering`] is the way in. Each module below uses only those in its own row and the rows above.
//!
//! | Module | The question it answers |
//! |---|---|
//! | `problem`, `error`, `codec`, `ids`, `files` | What do all the others share? |
//! | `record`, `roster`, `ticket` | Who is a member, and who may become one? |
//! | `settings`, `wire`, `endpoint`, `home` | What is sent, from where, and what is stored? |
//! | `link`, `neighbours`, `state`, `upkeep`, `status` | Which links are there, and which should be? |
//! | `subscribers`, `swarm` | What follows from each change? |
//! | `allowance`, `reader`, `dial` | How does a connection become a link? |
//! | `membership`, `search`, `transfer`, `work` | How do members join and go, search, and send files? |
//! | `accept`, `driver`, `peering` | Who is let in, and what runs when? |
//! | `results` | What does the user see of a search? |

mod accept;
mod allowance;
mod codec;
mod dial;
mod driver;
mod endpoint;
mod error;
pub mod files;
mod home;
mod ids;
mod link;
mod membership;
mod neighbours;
mod peering;
mod problem;
mod reader;
mod record;
mod results;
mod roster;
mod search;
mod settings;
mod state;
mod status;
mod subscribers;
mod swarm;
mod ticket;
mod transfer;
mod upkeep;
mod wire;
mod work;

pub use error::{Error, Result};
pub use ids::hex;
pub use peering::{LOCK_RETRY_INTERVAL, LOCK_TIMEOUT, Peering};
pub use problem::Problem;
pub use results::{Spread, merge};
pub use search::RunningSearch;
pub use settings::Settings;
pub use status::{Conflict, Invitation, Member, Presence, Removal, Status};
pub use swarm::Swarm;
pub use ticket::{OpenTicket, Ticket};
pub use transfer::Download;
pub use wire::{PROTOCOL, is_message};
