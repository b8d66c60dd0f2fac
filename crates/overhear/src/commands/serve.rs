//! `serve`.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use overhear_node::http::{Server, Token};
use overhear_node::{Node, Running};

use super::peers::PeerSettings;
use crate::Outcome;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Serve {
    /// The address of the page and the API; port 0 is any free port
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7440")]
    listen: SocketAddr,
    /// Open the page in your browser
    #[arg(long)]
    open: bool,
    /// Do not index the changes in the library's folders as they happen
    #[arg(long)]
    no_watch: bool,
    #[command(flatten)]
    settings: PeerSettings,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        let folder = library.folder().to_owned();
        if let Some(running) = Running::find(&folder) {
            if !self.open {
                bail!("another overhear is already serving this database at {}", running.link);
            }
            self.announce(context, &running, &folder)?;
            return Ok(Outcome::Done);
        }
        // Not an option, because other users can read a command line.
        let token = std::env::var("OVERHEAR_TOKEN").map_or(Ok(Token::random()), |t| t.parse())?;
        let node = Node::new(library, context.index_options());
        if !self.no_watch {
            node.watch();
        }
        let runtime = overhear_node::runtime()?;
        let outcome = runtime.block_on(async {
            let server = Server::bind(node, self.listen, token).await?;
            server.serve_peers(self.settings.clone().into()).await?;
            self.announce(context, server.running(), &folder)?;
            server.run(overhear_node::interrupted()).await;
            Ok(Outcome::Done)
        });
        // A search that is under way could take minutes.
        runtime.shutdown_timeout(Duration::from_secs(2));
        outcome
    }

    fn announce(&self, context: &Context, running: &Running, folder: &Path) -> Result<()> {
        match context.json {
            true => output::json(running)?,
            false => output::line(format!("overhear is listening. Open {}", running.link))?,
        }
        if !self.listen.ip().is_loopback() {
            output::note("warning: HTTP is not encrypted, so this network can read the token");
        }
        if self.open
            && let Err(error) = open::that_detached(Running::launcher(folder))
        {
            output::note(format!("cannot start a browser ({error}): open the link yourself"));
        }
        Ok(())
    }
}
