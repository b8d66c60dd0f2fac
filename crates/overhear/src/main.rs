//! The `overhear` command: arguments in, results out.

mod advice;
mod commands;
mod context;
mod destination;
mod logging;
mod output;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
use commands::Command;
use context::Context;

/// Searches music by its sound, in your own folders and across your peers' libraries.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLES)]
struct Arguments {
    #[command(flatten)]
    context: Context,
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  overhear index ~/Music
  overhear find clip.m4a

Exit status: 0 done or matched, 1 no query matched, 2 error.";

/// How a command ended.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Done = 0,
    NoMatch = 1,
    Failed = 2,
}

fn run(context: &Context, command: Command) -> anyhow::Result<Outcome> {
    logging::start(context.verbose)?;
    context.start_threads()?;
    command.run(context)
}

fn main() -> ExitCode {
    let Arguments { context, command } = Arguments::parse();
    let outcome = run(&context, command).unwrap_or_else(|error| {
        // Whoever reads the output has all that they want, as with `| head`.
        if error.downcast_ref().is_some_and(|e: &std::io::Error| e.kind() == ErrorKind::BrokenPipe)
        {
            return Outcome::Done;
        }
        let failure = advice::Failure::from(&error);
        output::note(format!("error: {}", failure.error));
        if context.json
            && let Err(error) = output::json(&failure)
        {
            tracing::debug!(%error, "cannot print the failure as JSON");
        }
        Outcome::Failed
    });
    ExitCode::from(outcome as u8)
}
