//! The verbs and options that involve peers.

mod ask;
mod get;
mod members;
mod share;

use std::net::SocketAddr;

use anyhow::Result;
pub use ask::{PeerOptions, note_reach};
pub use get::Get;
pub use members::Peer;
use overhear_node::client::Client;
use overhear_swarm::Settings;
pub use share::{Share, Unshare};

use crate::context::Context;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "This peer (remembered until you change it)")]
pub struct PeerSettings {
    /// What other members see this peer as [default: the start of its key]
    #[arg(long)]
    name: Option<String>,
    /// The UDP address for peers; port 0 is any port, kept from then on [default: every interface]
    #[arg(long, value_name = "ADDRESS")]
    peer_listen: Option<SocketAddr>,
    /// One more address to tell members, such as a port that your router forwards
    #[arg(long, value_name = "ADDRESS")]
    peer_public: Option<SocketAddr>,
    /// Cross NATs with a relay: its URL, `n0` for number 0's public ones, or `off` [default: off]
    #[arg(long, value_name = "URL")]
    relay: Option<String>,
    /// Find members on the local network by multicast DNS; `--lan=off` stops that
    #[arg(long, value_name = "on|off", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    lan: Option<bool>,
}

impl From<PeerSettings> for Settings {
    fn from(PeerSettings { name, peer_listen, peer_public, relay, lan }: PeerSettings) -> Self {
        Self { name, listen: peer_listen, public: peer_public, relay, lan, port: None }
    }
}

fn client(context: &Context) -> Result<Client> {
    Ok(Client::open(&context.database()?, context.index_options().threads)?)
}
