//! `find` and `hum`, whose query may come from the microphone.

use anyhow::Result;
use overhear_library::Question;

use super::microphone;
use super::search::Search;
use crate::Outcome;
use crate::context::Context;

#[derive(clap::Args)]
#[command(mut_arg("queries", |files| files.required(false).required_unless_present("mic")))]
pub struct Clip {
    #[command(flatten)]
    search: Search,
    /// Record the query from the microphone, for this many seconds [default: 10]
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "10")]
    #[arg(conflicts_with = "queries", value_parser = clap::value_parser!(u32).range(2..=60))]
    mic: Option<u32>,
}

impl Clip {
    pub fn run(mut self, context: &Context, question: &Question) -> Result<Outcome> {
        if let Some(seconds) = self.mic {
            self.search.queries = vec!["-".into()];
            self.search.recording = Some(microphone::record(seconds)?);
        }
        self.search.run(context, question)
    }
}
