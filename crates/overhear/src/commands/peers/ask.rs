//! `--peers`, and its options.

use std::sync::Arc;

use anyhow::Result;
use overhear_library::{Error, Library, Merged, PeerSearch, Peers, Reach};
use overhear_node::client::Client;
use overhear_swarm::Spread;

use crate::context::Context;
use crate::output;

/// More peers than this with the same trouble are counted, not named.
const MAX_NAMED: usize = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Peers")]
pub struct PeerOptions {
    /// Search the peers' shared folders too
    #[arg(long)]
    peers: bool,
    #[command(flatten)]
    spread: Spread,
}

impl PeerOptions {
    /// Without `--peers`, nothing is started.
    pub fn start(&self, context: &Context) -> Result<Option<Arc<dyn Peers>>> {
        if !self.peers {
            return Ok(None);
        }
        self.spread.checked()?;
        let client = super::client(context)?;
        client.warm_up();
        Ok(Some(Arc::new(ThroughClient { client, spread: self.spread.clone() })))
    }
}

struct ThroughClient {
    client: Client,
    spread: Spread,
}

impl Peers for ThroughClient {
    fn ask(&self, library: &Library, search: &PeerSearch) -> Result<Merged, Error> {
        let merged = self.client.ask(library, search, &self.spread);
        merged.map_err(|error| Error::Peers { code: error.code().into(), cause: error.into() })
    }
}

/// Tells people how far a search got, and whose answers are missing.
pub fn note_reach(reach: &Reach) {
    output::note(reach);
    let mut missing = Vec::from_iter(&reach.missing);
    missing.sort_by_key(|named| &named.reason);
    for alike in missing.chunk_by(|a, b| a.reason == b.reason) {
        let mut names =
            Vec::from_iter(alike.iter().take(MAX_NAMED).map(|named| named.peer.as_str()))
                .join(", ");
        if alike.len() > MAX_NAMED {
            names += &format!(" and {} more", alike.len() - MAX_NAMED);
        }
        let each = if alike.len() > 1 { ": each" } else { "" };
        output::note(format!("  {names}{each} {}", alike[0].reason.as_deref().unwrap_or_default()));
    }
}
