//! `share` and `unshare`.

use std::path::PathBuf;

use anyhow::Result;
use overhear_library::{Error, Library};

use crate::Outcome;
use crate::commands::index::Reporter;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Share {
    /// Folders or files; one that is not indexed yet is indexed first [default: list the shares]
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
        for path in &self.paths {
            match library.share(path, self.downloads) {
                Err(Error::NotIndexed(path)) if path.exists() => {
                    let mut reporter = Reporter::new(false);
                    library.index(
                        std::slice::from_ref(&path),
                        &context.index_options(),
                        &mut |event| reporter.show(event),
                    )?;
                    reporter.finish()?;
                    library.share(&path, self.downloads)?
                }
                shared => shared?,
            };
        }
        list(context, &library)
    }
}

impl Unshare {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        self.paths.iter().try_for_each(|path| library.unshare(path))?;
        list(context, &library)
    }
}

fn list(context: &Context, library: &Library) -> Result<Outcome> {
    let shares = library.shares()?;
    let row = |share: &overhear_library::Share| {
        vec![
            share.path.display().to_string(),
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
