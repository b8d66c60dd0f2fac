//! `completions` and `man`, both made from the options themselves.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::CommandFactory;

use crate::{Arguments, Outcome};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read them
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        // The generator would panic at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "overhear", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Outcome::Done)
    }
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for every command into this folder, instead of printing the main one
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> Result<Outcome> {
        let command = Arguments::command().disable_help_subcommand(true);
        match self.folder {
            None => clap_mangen::Man::new(command).render(&mut io::stdout())?,
            Some(folder) => fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .map_err(|cause| anyhow!("cannot write to {}: {cause}", folder.display()))?,
        }
        Ok(Outcome::Done)
    }
}
