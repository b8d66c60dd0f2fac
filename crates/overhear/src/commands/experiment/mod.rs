//! `experiment`: a paper's figures, measured on the real code.

mod lsh;

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use overhear_lab::Progress;

use crate::Outcome;
use crate::context::Context;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Experiment {
    /// Similar tracks by hashing: Kadriu's figures, with recall, memory and bucket balance
    #[command(
        after_help = "Example:\n  overhear experiment lsh --table features.csv --out figures"
    )]
    Lsh(lsh::Lsh),
}

impl Experiment {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let style = ProgressStyle::with_template("{wide_bar} {msg:32} {eta:>3} left")?;
        let bar = ProgressBar::no_length().with_style(style);
        let progress = |Progress { done, total, doing }: Progress| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(doing.to_owned());
            // Where the bar cannot be drawn, a log still shows that the run is alive.
            if bar.is_hidden() {
                output::note(format!("{}/{total}: {doing}", done + 1));
            }
        };
        let page: Result<PathBuf> = match self {
            Self::Lsh(lsh) => lsh.run(context, &progress),
        };
        bar.finish_and_clear();
        print_page(context, &page?)
    }
}

fn print_page(context: &Context, page: &Path) -> Result<Outcome> {
    if context.json {
        output::json(&serde_json::json!({ "page": page.to_string_lossy() }))?;
    } else {
        output::line(format!("The figures are in {}", page.display()))?;
    }
    Ok(Outcome::Done)
}
