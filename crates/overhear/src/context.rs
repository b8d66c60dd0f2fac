//! The options that every command takes.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use overhear_library::{IndexOptions, Library};

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Context {
    /// The database's folder [default: `overhear` in your data folder]
    #[arg(long, global = true, env = "OVERHEAR_DB", value_name = "DIR")]
    db: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print JSON Lines, and nothing else, on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Log what happens in the background on standard error; OVERHEAR_LOG chooses more finely
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

impl Context {
    pub fn database(&self) -> Result<PathBuf> {
        let usual = || dirs::data_dir().map(|folder| folder.join("overhear"));
        self.db.clone().or_else(usual).context("there is no data folder here: name one with --db")
    }

    pub fn library(&self) -> Result<Library> {
        Ok(Library::open(&self.database()?)?)
    }

    pub fn index_options(&self) -> IndexOptions {
        let usual = IndexOptions::default();
        IndexOptions { threads: self.threads.unwrap_or(usual.threads), ..usual }
    }

    /// Without `--threads`, the pool starts when it is first needed.
    pub fn start_threads(&self) -> Result<()> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
        }
        Ok(())
    }
}
