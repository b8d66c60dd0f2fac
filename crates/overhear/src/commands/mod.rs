//! The verbs, each in a module that holds its options and prints its results.

mod index;
mod inspect;
mod maintain;
mod search;

use anyhow::Result;
use overhear_library::Question;

use crate::Outcome;
use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add files and folders to the library, or scan the known ones again
    #[command(after_help = "Example:\n  overhear index ~/Music /mnt/archive")]
    Index(index::Index),
    /// Which recording is this clip from, and where in it
    #[command(
        after_help = "Example:\n  overhear find clip.m4a\n  overhear find set.mp3 --from 12:30 --to 12:40"
    )]
    Find(search::Search),
    /// What sounds like this track
    #[command(after_help = "Example:\n  overhear similar ~/Music/song.flac --limit 20")]
    Similar(search::Search),
    /// List the indexed tracks
    #[command(after_help = "Example:\n  overhear list ~/Music/Jazz --text 'miles blue'")]
    List(inspect::List),
    /// Show all that is known of one track
    #[command(after_help = "Example:\n  overhear show 7")]
    Show(inspect::Show),
    /// Show the library's totals
    #[command(after_help = "Example:\n  overhear status")]
    Status,
    /// Forget tracks; their files are not touched
    #[command(after_help = "Example:\n  overhear remove /mnt/old-drive")]
    Remove(maintain::Remove),
    /// Verify the database
    #[command(after_help = "Example:\n  overhear check --repair")]
    Check(maintain::Check),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Index(index) => index.run(context),
            Self::Find(search) => search.run(context, &Question::Find),
            Self::Similar(search) => search.run(context, &Question::Similar),
            Self::List(list) => list.run(context),
            Self::Show(show) => show.run(context),
            Self::Status => inspect::status(context),
            Self::Remove(remove) => remove.run(context),
            Self::Check(check) => check.run(context),
        }
    }
}
