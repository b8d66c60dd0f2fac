//! The peers: who they are, the links to them, and the overlay's driver.
//!
//! | Module | The question it answers |
//! |---|---|
//! | `record`, `roster` | Who is a member? |
//! | `ticket`, `membership` | How does that change? |
//! | `endpoint`, `door`, `wire`, `link` | How do two members talk, and how is anyone else kept out? |
//! | `neighbours`, `upkeep` | Which links should there be? |
//! | `state`, `driver` | What follows from each event? |
//! | `asking`, `work`, `transfer` | How are queries asked and answered, and files sent? |
//! | `status`, `results`, `scan` | What does the user see? |

mod allowance;
mod asking;
mod door;
mod driver;
mod endpoint;
mod error;
pub mod files;
mod home;
mod link;
mod membership;
mod neighbours;
mod peering;
mod record;
mod results;
mod roster;
mod scan;
mod state;
mod status;
mod ticket;
mod transfer;
mod upkeep;
mod wire;
mod work;

pub use asking::Asked;
pub use driver::Swarm;
pub use endpoint::Settings;
pub use error::{Error, Problem, Result};
pub use peering::{LOCK_PAUSE, LOCK_WAIT, Peering};
pub use results::{HeldMatch, Holder, Merged, Named, Reach, Spread};
pub use scan::{AskPeers, SwarmScan};
pub use status::{Invitation, Member, Presence, Removal, Status, hex};
pub use ticket::Ticket;
pub use transfer::Download;
pub use wire::{PROTOCOL, is_message};
