//! `experiment`: measures a paper's figures on overhear's own code, and writes them to a folder.

mod lsh;
mod p2p;
pub mod progress;
pub mod simulation;

use anyhow::Result;

use crate::Outcome;
use crate::context::Context;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Experiment {
    /// Phrase search among peers: the figures of Karydis and others, with the outline bound
    #[command(after_help = "Example:\n  overhear experiment p2p --music ~/Music --out figures")]
    P2p(p2p::P2p),
    /// Similar tracks by hashing: Kadriu's figures, with recall, memory and bucket balance
    #[command(
        after_help = "Example:\n  overhear experiment lsh --table features.csv --out figures"
    )]
    Lsh(lsh::Lsh),
}

impl Experiment {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let page = match self {
            Self::P2p(p2p) => p2p.run(context)?,
            Self::Lsh(lsh) => lsh.run(context)?,
        };
        if context.json {
            output::json(&serde_json::json!({ "page": page.to_string_lossy() }))?;
        } else {
            output::line(format!("The figures are in {}", page.display()))?;
        }
        Ok(Outcome::Done)
    }
}
