//! `peer`.

use anyhow::Result;
use overhear_node::client::Client;
use overhear_swarm::{Member, Removal, Status};

use super::Presenting;
use crate::Outcome;
use crate::context::Context;
use crate::output;

/// Enough of an id to tell members apart, and to name one to `peer remove`.
const ID_DIGITS: usize = 12;

#[derive(clap::Subcommand)]
pub enum Peer {
    /// Print a ticket that lets one more peer join
    #[command(after_help = "Example:\n  overhear peer invite --name ada")]
    Invite {
        /// How long the ticket lasts [default: 24]
        #[arg(long, value_name = "H")]
        hours: Option<f64>,
        #[command(flatten)]
        presenting: Presenting,
    },
    /// Join the swarm of the peer that made a ticket
    #[command(after_help = "Example:\n  overhear peer join overhear3xk… --name bo")]
    Join {
        /// What `peer invite` printed
        #[arg(required = true)]
        ticket: Vec<String>,
        #[command(flatten)]
        presenting: Presenting,
    },
    /// List the members
    #[command(after_help = "Example:\n  overhear peer list")]
    List,
    /// Remove a member, for everyone and for good
    #[command(after_help = "Example:\n  overhear peer remove bo")]
    Remove {
        /// Its name or id
        member: String,
    },
    /// Leave the swarm, and close the peer port
    #[command(after_help = "Example:\n  overhear peer leave")]
    Leave,
}

impl Peer {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let client = super::client(context)?;
        match self {
            Self::Invite { hours, presenting } => {
                let invitation = client.invite(hours, presenting.into())?;
                if context.json {
                    output::json(&invitation)
                } else {
                    output::line(&invitation.ticket)
                }?;
                output::note(
                    "Send it privately: it lets one peer in, with `overhear peer join TICKET`.",
                );
                advise_serving(&client, "The ticket works only");
            }
            Self::Join { ticket, presenting } => {
                list(context, &client.join(ticket.concat(), presenting.into())?)?;
                advise_serving(
                    &client,
                    "Joined. Searches take --peers now; others can search your shares",
                );
            }
            Self::List => list(context, &client.status()?)?,
            Self::Remove { member } => {
                let removal = client.remove(member)?;
                let done = format!("{} is removed", removal.member.name);
                report(context, &removal, &done, "they learn of it when they next meet this peer")?;
            }
            Self::Leave => report(
                context,
                &client.leave()?,
                "left the swarm",
                "they list this peer until one removes it",
            )?,
        }
        Ok(Outcome::Done)
    }
}

fn advise_serving(client: &Client, what: &str) {
    if !client.is_served() {
        output::note(format!("{what} while `overhear serve` is running."));
    }
}

fn list(context: &Context, status: &Status) -> Result<()> {
    if status.members.is_empty() {
        output::note(overhear_swarm::Error::NoSwarm);
        return Ok(());
    }
    if context.json {
        return Ok(output::json_lines(&status.members)?);
    }
    let row = |member: &Member| {
        let state =
            overhear_library::to_json(&member.state).as_str().unwrap_or_default().to_owned();
        let Member { id, name, invited_by, problem, .. } = member.clone();
        vec![name, id[..ID_DIGITS].into(), invited_by.unwrap_or_default(), problem.unwrap_or(state)]
    };
    output::table(&["name", "id", "invited by", "state"], status.members.iter().map(row))?;
    let relay = status.relay.iter().map(|relay| format!("relay {relay}"));
    let ways = status
        .addresses
        .iter()
        .cloned()
        .chain(relay)
        .chain(status.lan.then(|| "LAN discovery".into()));
    output::note(format!("this peer is reached by {}", Vec::from_iter(ways).join(", ")));
    Ok(())
}

fn report(context: &Context, removal: &Removal, done: &str, if_unheard: &str) -> Result<()> {
    match removal.told {
        _ if context.json => output::json(removal),
        0 => output::line(format!("{done}; no other member is online, so {if_unheard}")),
        _ => output::line(done),
    }?;
    Ok(())
}
