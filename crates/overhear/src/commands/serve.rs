//! `serve`.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use overhear_library::Library;
use overhear_node::http::{Ended, Server, Token};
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
    /// Print the API's description as OpenAPI, instead of serving
    #[arg(long)]
    openapi: bool,
    #[command(flatten)]
    settings: PeerSettings,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        if self.openapi {
            output::json(&overhear_node::http::api_description())?;
            return Ok(Outcome::Done);
        }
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
        let token: Token =
            std::env::var("OVERHEAR_TOKEN").map_or(Ok(Token::random()), |t| t.parse())?;
        let runtime = overhear_node::runtime()?;
        let outcome = runtime.block_on(async {
            let mut server = self.start(context, library, self.listen, token.clone()).await?;
            self.announce(context, server.running(), &folder)?;
            let address = server.address();
            while server.run(overhear_node::interrupted()).await == Ended::DatabaseReplaced {
                output::note(
                    "another database has taken this one's place, and is served from now on",
                );
                server = self.start(context, context.library()?, address, token.clone()).await?;
            }
            Ok(Outcome::Done)
        });
        // A search that is under way could take minutes.
        runtime.shutdown_timeout(Duration::from_secs(2));
        outcome
    }

    async fn start(
        &self,
        context: &Context,
        library: Library,
        address: SocketAddr,
        token: Token,
    ) -> Result<Server> {
        let node = Node::new(library, context.index_options());
        if !self.no_watch {
            node.watch();
        }
        let server = Server::bind(node, address, token).await?;
        server.serve_peers(self.settings.clone().into()).await?;
        Ok(server)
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
