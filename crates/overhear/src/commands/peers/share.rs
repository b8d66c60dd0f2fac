//! `share` and `unshare`.

use std::path::PathBuf;

use anyhow::Result;
use overhear_library::Library;

use crate::Outcome;
use crate::commands::index::Reporter;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Share {
    /// Folders or files; what is new there is indexed first [default: list the shares]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Let peers download the files too
    #[arg(long, requires = "paths")]
    downloads: bool,
}

#[derive(clap::Args)]
pub struct Unshare {
    /// Everything at or under these paths is closed to peers
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Share {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        // A part of a folder may have been indexed before, and all of it is meant.
        if !self.paths.is_empty() {
            let mut reporter = Reporter::new(false);
            library
                .index(&self.paths, &context.index_options(), &mut |event| reporter.show(event))?;
            reporter.finish()?;
        }
        self.paths.iter().try_for_each(|path| library.share(path, self.downloads).map(drop))?;
        list(context, &library)
    }
}

impl Unshare {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        library.unshare(&self.paths)?;
        list(context, &library)
    }
}

fn list(context: &Context, library: &Library) -> Result<Outcome> {
    let shares = library.shares()?;
    let row = |share: &overhear_library::Share| {
        vec![
            output::marked_if_gone(&share.path, share.gone),
            if share.downloads { "search and download" } else { "search" }.into(),
        ]
    };
    match shares.len() {
        _ if context.json => output::json_lines(&shares),
        0 => output::line("nothing is shared"),
        _ => output::table(&["shared", "peers may"], shares.iter().map(row)),
    }?;
    Ok(Outcome::Done)
}
