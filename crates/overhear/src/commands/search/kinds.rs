//! Makes a command of each [`Question`], with the arguments that all searches share.

use anyhow::Result;
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use overhear_library::Question;

use super::Search;
use crate::Outcome;
use crate::commands::table::TableArguments;
use crate::context::Context;

/// The kinds whose query may come from the microphone.
const RECORDED_KINDS: [&str; 2] = ["find", "hum"];
/// The kind that can also search a table of features.
const TABLE_KIND: &str = "similar";

/// A search of any kind.
pub struct SearchCommand {
    question: Question,
    search: Search,
    microphone: Option<Microphone>,
    table: Option<TableArguments>,
}

#[derive(clap::Args)]
#[command(mut_arg("queries", |files| files.required(false).required_unless_present("mic")))]
struct Microphone {
    /// Record the query from the microphone, for this many seconds; `find` stops at a match [default: 10]
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "10")]
    #[arg(conflicts_with = "queries", value_parser = clap::value_parser!(u32).range(1..=60))]
    mic: Option<u32>,
}

impl SearchCommand {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        if let Some(table) = self.table.filter(TableArguments::is_given) {
            return table.run(context, &self.search);
        }
        let mic_seconds = self.microphone.and_then(|microphone| microphone.mic);
        self.search.run(context, &self.question, mic_seconds)
    }
}

impl Subcommand for SearchCommand {
    fn augment_subcommands(program: Command) -> Command {
        let kinds = Question::augment_subcommands(Command::default());
        program.subcommands(kinds.get_subcommands().map(|kind| {
            let mut command = Search::augment_args(kind.clone().display_order(None));
            if RECORDED_KINDS.contains(&kind.get_name()) {
                command = Microphone::augment_args(command.next_help_heading(None));
            }
            if kind.get_name() == TABLE_KIND {
                command = TableArguments::augment_args(command.next_help_heading("Tables"));
            }
            // Each of those has put its own comment in the summary's place.
            command.about(kind.get_about().cloned().unwrap_or_default()).long_about(None)
        }))
    }

    fn augment_subcommands_for_update(program: Command) -> Command {
        Self::augment_subcommands(program)
    }

    fn has_subcommand(name: &str) -> bool {
        Question::has_subcommand(name)
    }
}

impl FromArgMatches for SearchCommand {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let question = Question::from_arg_matches(matches)?;
        let (kind, own) = matches.subcommand().expect("a question is a subcommand");
        let microphone = RECORDED_KINDS.contains(&kind).then(|| Microphone::from_arg_matches(own));
        let table = (kind == TABLE_KIND).then(|| TableArguments::from_arg_matches(own));
        Ok(Self {
            question,
            search: Search::from_arg_matches(own)?,
            microphone: microphone.transpose()?,
            table: table.transpose()?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
