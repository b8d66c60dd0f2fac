//! `--peers`, and its options.

use std::num::NonZeroU8;

use anyhow::Result;
use overhear_library::{Library, Match, Query};
use overhear_node::client::Client;
use overhear_swarm::{Merged, Reach, Spread};

use crate::context::Context;
use crate::output;

/// More peers than this with the same trouble are counted, not named.
const MAX_NAMED: usize = 5;

#[derive(clap::Args)]
pub struct Asking {
    /// Search the peers' shared folders too
    #[arg(long, help_heading = "Peers")]
    pub peers: bool,
    /// How many hops the query travels [default: as many as the swarm needs]
    #[arg(long, help_heading = "Peers", requires = "peers", value_name = "N")]
    ttl: Option<NonZeroU8>,
    /// How many seconds to wait for slow peers [default: 10, and 60 for a phrase]
    #[arg(long, help_heading = "Peers", requires = "peers", value_name = "S")]
    timeout: Option<f64>,
    /// To which neighbours each peer sends the query; only a flood misses nothing [default: flood]
    #[arg(long, help_heading = "Peers", requires = "peers")]
    #[arg(value_parser = ["flood", "random", "results", "interests"])]
    route: Option<String>,
    /// For `random`: the share of the neighbours [default: 0.5]
    #[arg(long, help_heading = "Peers", requires = "route", value_name = "F")]
    fraction: Option<f32>,
    /// For `results` and `interests`: how many neighbours [default: 3]
    #[arg(long, help_heading = "Peers", requires = "route", value_name = "K")]
    fanout: Option<u8>,
    /// For `results` and `interests`: how many past queries count [default: 20]
    #[arg(long, help_heading = "Peers", requires = "route", value_name = "M")]
    memory: Option<u8>,
    /// For `interests`: the power of the likeness of queries [default: 1]
    #[arg(long, help_heading = "Peers", requires = "route", value_name = "A")]
    alpha: Option<f32>,
}

/// Puts queries to the peers. It may be shared between threads.
pub struct Asker {
    client: Client,
    spread: Spread,
}

impl Asking {
    /// Without `--peers`, nothing is started.
    pub fn start(&self, context: &Context) -> Result<Option<Asker>> {
        let Self { peers: true, ttl, timeout, ref route, fraction, fanout, memory, alpha } = *self
        else {
            return Ok(None);
        };
        let spread = Spread { ttl, timeout, route: route.clone(), fraction, fanout, memory, alpha };
        spread.checked()?;
        let client = super::client(context)?;
        client.warm_up();
        Ok(Some(Asker { client, spread }))
    }
}

impl Asker {
    /// The best `limit` of the peers' matches and the `local` ones.
    pub fn ask(
        &self,
        library: &Library,
        query: &Query,
        local: &[Match],
        limit: usize,
    ) -> Result<Merged> {
        Ok(self.client.ask(library, query, local, limit, &self.spread)?)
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
