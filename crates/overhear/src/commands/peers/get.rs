//! `get`.

use std::path::PathBuf;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use overhear_node::client::FileId;

use crate::context::Context;
use crate::{Outcome, advice, output};

#[derive(clap::Args)]
pub struct Get {
    /// What the `get` column of a search with --peers shows
    #[arg(required = true, value_name = "ID")]
    files: Vec<FileId>,
    /// Where to save; a name that is taken gets a number
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    to: PathBuf,
}

impl Get {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (client, mut outcome) = (super::client(context)?, Outcome::Done);
        for id in self.files {
            let style = ProgressStyle::with_template(
                "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
            )?;
            let bar = ProgressBar::no_length().with_style(style);
            let saved = client.get(id, &self.to, &mut |done, bytes| {
                bar.set_length(bytes);
                bar.set_position(done);
            });
            bar.finish_and_clear();
            match saved {
                Ok(saved) if context.json => output::json(&saved)?,
                Ok(saved) => output::line(saved.path.path)?,
                Err(error) => {
                    let message = advice::with_remedy(&error, error.code());
                    output::note(format!("error: {id}: {message}"));
                    outcome = Outcome::Failed;
                }
            }
        }
        Ok(outcome)
    }
}
