//! `peer`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use overhear_node::client::Client;
use overhear_swarm::{Conflict, Error, Member, OpenTicket, Removal, Status, Ticket};
use serde::Serialize;

use super::PeerSettings;
use crate::context::Context;
use crate::{Outcome, advice, output};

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
        settings: PeerSettings,
    },
    /// List this peer's tickets that can still be used
    #[command(after_help = "Example:\n  overhear peer tickets")]
    Tickets,
    /// Cancel an open ticket
    #[command(after_help = "Example:\n  overhear peer cancel 3fa4c09be1d2")]
    Cancel {
        /// Its id, or the ticket itself
        #[arg(required_unless_present = "all")]
        ticket: Option<String>,
        /// Cancel every open ticket
        #[arg(long, conflicts_with = "ticket")]
        all: bool,
    },
    /// Join the swarm of the peer that made a ticket
    #[command(after_help = "Example:\n  overhear peer join overhear3xk… --name bo")]
    Join {
        /// What `peer invite` printed
        #[arg(required = true)]
        ticket: Vec<String>,
        #[command(flatten)]
        settings: PeerSettings,
    },
    /// List the members, and any conflicts between them
    #[command(after_help = "Example:\n  overhear peer list")]
    List,
    /// Remove a member for everyone, and cancel this peer's open tickets
    #[command(after_help = "Example:\n  overhear peer remove bo")]
    Remove {
        /// Its name or id
        member: String,
    },
    /// Give a copy of a database a key of its own, in the same swarm
    #[command(after_help = "Example:\n  overhear peer rekey --name laptop")]
    Rekey {
        #[command(flatten)]
        settings: PeerSettings,
    },
    /// Leave the swarm, and close the peer port
    #[command(after_help = "Example:\n  overhear peer leave")]
    Leave,
}

impl Peer {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let client = super::client(context)?;
        match self {
            Self::Invite { hours, settings } => {
                let invitation = client.invite(hours, settings.into())?;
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
            Self::Tickets => print_tickets(context, &client.tickets()?)?,
            Self::Cancel { ticket, .. } => {
                let cancelled = match ticket {
                    Some(text) => client.cancel_ticket(&ticket_id(text))?,
                    None => client.cancel_all_tickets()?,
                };
                match context.json {
                    true => output::json_lines(&cancelled),
                    false => output::line(cancelled_line(cancelled.len())),
                }?;
            }
            Self::Join { ticket, settings } => {
                print_status(context, &client.join(ticket.concat(), settings.into())?)?;
                advise_serving(
                    &client,
                    "Joined. Searches take --peers now; others can search your shares",
                );
            }
            Self::List => print_status(context, &client.status()?)?,
            Self::Remove { member } => print_removal(context, &client.remove(member)?)?,
            Self::Rekey { settings } => {
                print_status(context, &client.rekey(settings.into())?)?;
                output::note("This copy has a new key. The old key stays a member, for the other.");
            }
            Self::Leave => print_leaving(context, &client.leave()?)?,
        }
        Ok(Outcome::Done)
    }
}

fn advise_serving(client: &Client, what: &str) {
    if !client.is_served() {
        output::note(format!("{what} while `overhear serve` is running."));
    }
}

/// What is not a whole ticket is taken for an id.
fn ticket_id(text: String) -> String {
    text.parse().map_or(text, |ticket: Ticket| ticket.id())
}

fn cancelled_line(count: usize) -> String {
    format!("cancelled {}", output::count(count, "open ticket"))
}

fn print_tickets(context: &Context, tickets: &[OpenTicket]) -> Result<()> {
    if context.json {
        return Ok(output::json_lines(tickets)?);
    }
    if tickets.is_empty() {
        output::note("no ticket is open");
        return Ok(());
    }
    let row = |ticket: &OpenTicket| {
        let expires = UNIX_EPOCH + Duration::from_secs(ticket.expires);
        let left = expires.duration_since(SystemTime::now()).unwrap_or_default();
        vec![ticket.id.clone(), output::clock(left.as_secs_f64())]
    };
    Ok(output::table(&["id", ">expires in"], tickets.iter().map(row))?)
}

/// One line of `peer list --json`.
#[derive(Serialize)]
struct MemberLine<'a> {
    #[serde(flatten)]
    member: &'a Member,
    /// The conflicts in which this member stays.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<&'a Conflict>,
}

fn print_status(context: &Context, status: &Status) -> Result<()> {
    let note = |prefix: &str, error: Error| {
        output::note(format!("{prefix}{}", advice::with_remedy(&error, error.code())));
    };
    if status.members.is_empty() {
        note("", Error::NoSwarm);
        return Ok(());
    }
    if context.json {
        output::json_lines(status.members.iter().map(|member| {
            let conflicts = status.conflicts.iter().filter(|it| it.stays_id == member.id);
            MemberLine { member, conflicts: conflicts.collect() }
        }))?;
    } else {
        print_members(status)?;
    }
    if status.removed {
        note("warning: ", Error::Removed);
    }
    if status.shared_key {
        note("warning: ", Error::SharedKey);
    }
    status.conflicts.iter().for_each(note_conflict);
    Ok(())
}

fn print_members(status: &Status) -> Result<()> {
    let row = |member: &Member| {
        let state =
            overhear_library::to_json(&member.state).as_str().unwrap_or_default().to_owned();
        let Member { id, name, invited_by, problem, .. } = member.clone();
        vec![name, id[..ID_DIGITS].into(), invited_by.unwrap_or_default(), problem.unwrap_or(state)]
    };
    output::table(&["name", "id", "invited by", "state"], status.members.iter().map(row))?;
    let mut ways = status.addresses.clone();
    ways.extend(status.relay.iter().map(|relay| format!("relay {relay}")));
    ways.extend(status.lan.then(|| "LAN discovery".into()));
    output::note(format!("this peer is reached by {}", ways.join(", ")));
    Ok(())
}

fn note_conflict(conflict: &Conflict) {
    output::note(format!("conflict: {}", conflict.summary));
    if conflict.open {
        let Conflict { stays, stays_id, removed, removed_id, .. } = conflict;
        output::note(format!(
            "  A third member settles it: `overhear peer remove {}` keeps {removed} out, and \
             `overhear peer remove {}` shuts {stays} out and lets {removed} back in.",
            &removed_id[..ID_DIGITS],
            &stays_id[..ID_DIGITS],
        ));
    }
}

fn print_removal(context: &Context, removal: &Removal) -> Result<()> {
    let name = &removal.member.name;
    match removal.told {
        _ if context.json => output::json(removal),
        _ if !removal.in_force => output::line(format!("{name} stays, and this peer is still out")),
        0 => output::line(format!(
            "{name} is removed; no other member is online, so they learn of it when they next \
             meet this peer"
        )),
        _ => output::line(format!("{name} is removed")),
    }?;
    if removal.tickets_cancelled > 0 {
        let cancelled = cancelled_line(removal.tickets_cancelled);
        output::note(format!("{cancelled}, in case {name} has a spare"));
    }
    for reinstated in &removal.reinstated {
        output::note(format!("{reinstated}, whom {name} had removed, is a member again"));
    }
    if removal.needs_second {
        output::note(format!(
            "warning: {name} comes before this peer in the order of admission, and can overturn \
             this until a second member runs `overhear peer remove {}`",
            &removal.member.id[..ID_DIGITS]
        ));
    }
    Ok(())
}

fn print_leaving(context: &Context, removal: &Removal) -> Result<()> {
    let was_member = removal.member.problem.is_none();
    match removal.told {
        _ if context.json => output::json(removal),
        0 if was_member => output::line(
            "left the swarm; no other member is online, so they list this peer until one removes it",
        ),
        _ => output::line("left the swarm"),
    }?;
    Ok(())
}
