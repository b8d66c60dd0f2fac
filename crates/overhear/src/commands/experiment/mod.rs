//! `experiment`: a paper's figures, measured on the real code.

mod lsh;
mod p2p;

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use overhear_lab::Progress;

use crate::Outcome;
use crate::context::Context;
use crate::output;

/// Progress that goes to a log is written this seldom.
const LOG_SECONDS: u64 = 5;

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

/// Shows a bar while `work` runs.
pub fn with_progress<T>(work: impl FnOnce(&(dyn Fn(Progress) + Sync)) -> T) -> T {
    let style = ProgressStyle::with_template("{wide_bar} {msg:36} {eta:>3} left");
    let bar = ProgressBar::no_length().with_style(style.expect("it is valid"));
    let logged = AtomicU64::new(0);
    let result = work(&|Progress { done, total, doing }| {
        // A new stage has a pace of its own.
        if done == 0 {
            bar.reset_eta();
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(doing.to_owned());
        // Where the bar cannot be drawn, a log still shows that the run is alive.
        let period = bar.elapsed().as_secs() / LOG_SECONDS;
        if bar.is_hidden() && logged.fetch_max(period, Ordering::Relaxed) < period {
            output::note(format!("{}/{total}: {doing}", done + 1));
        }
    });
    bar.finish_and_clear();
    result
}
