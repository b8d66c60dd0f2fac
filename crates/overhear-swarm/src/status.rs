//! The swarm, as users see it.

use std::collections::{BTreeMap, BTreeSet};

use overhear_exchange::plain_text;
use overhear_overlay::PeerId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::record::MAX_NAME_CHARS;
use crate::state::{Peer, State};
use crate::{Error, Problem, Result, Swarm};

/// The digits of an id that stand for a member without a name.
const SHORT_ID_DIGITS: usize = 8;

/// This peer's swarm.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = SwarmStatus)]
pub struct Status {
    /// By name, this peer among them. There are none until it invites or joins.
    pub members: Vec<Member>,
    /// Where this peer can be reached. There are none while its port is closed.
    pub addresses: Vec<String>,
    /// The relay that it uses, followed by "(unreachable)" while it is.
    pub relay: Option<String>,
    /// Whether it looks for members on the local network.
    pub lan: bool,
}

/// A member of the swarm.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Member {
    /// Its public key.
    pub id: String,
    /// No two members have the same: an id's start is added to a name that others have too.
    pub name: String,
    /// How this peer stands with it.
    pub state: Presence,
    /// The member that admitted it, unless that has gone.
    pub invited_by: Option<String>,
    /// What went wrong with its last connection, other than its going offline.
    pub problem: Option<String>,
}

/// How this peer stands with a member.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// It is this peer.
    #[serde(rename = "self")]
    Own,
    /// Queries are sent to it.
    Neighbour,
    /// It has a link for the moment.
    Connected,
    /// It could not be reached when it was last tried.
    Offline,
    /// There was no reason to dial it. Searches reach it through others.
    Unknown,
}

/// A ticket, and its end.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Invitation {
    /// For one `peer join`.
    pub ticket: String,
    /// In seconds since 1970.
    pub expires: u64,
}

/// A member has left or was removed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Removal {
    /// Who.
    pub member: Member,
    /// How many members were told at once. They tell the rest.
    pub told: usize,
}

/// A key as 64 hexadecimal digits.
pub fn hex(PeerId(key): PeerId) -> String {
    blake3::Hash::from(key).to_string()
}

impl State {
    fn members(&self) -> Vec<(PeerId, Member)> {
        let chosen = |id| {
            Some(plain_text(self.roster.card(id)?.name.as_ref()?, MAX_NAME_CHARS).trim().to_owned())
        };
        let short = |id| hex(id)[..SHORT_ID_DIGITS].to_owned();
        // `#` is left to mark the names that are not unique.
        let plain = |id| {
            chosen(id)
                .filter(|name| !name.is_empty())
                .map_or_else(|| short(id), |name| name.replace('#', "_"))
        };
        // This peer is listed whatever the records say, so that it can always leave.
        let ids = BTreeSet::from_iter(self.roster.members().chain([self.me]));
        let mut bearers: BTreeMap<String, usize> = BTreeMap::new();
        ids.iter().for_each(|&id| *bearers.entry(plain(id)).or_default() += 1);
        let name = |id| match plain(id) {
            name if bearers[&name] > 1 => format!("{name}#{}", short(id)),
            name => name,
        };
        let member = |id| {
            let peer = self.peers.get(&id);
            let (link, problem) =
                (peer.and_then(Peer::synced_link), peer.and_then(|peer| peer.problem));
            let state = match (link, problem) {
                _ if id == self.me => Presence::Own,
                (Some(link), _) if link.is_neighbour() => Presence::Neighbour,
                (Some(_), _) => Presence::Connected,
                (None, None | Some(Problem::Done)) => Presence::Unknown,
                (None, Some(_)) => Presence::Offline,
            };
            let problem =
                problem.filter(|problem| !matches!(problem, Problem::Done | Problem::Offline));
            let invited_by =
                self.roster.sponsor(id).filter(|sponsor| self.roster.has(*sponsor)).map(name);
            (
                id,
                Member {
                    id: hex(id),
                    name: name(id),
                    state,
                    invited_by,
                    problem: problem.map(|problem| problem.to_string()),
                },
            )
        };
        let mut members = Vec::from_iter(ids.into_iter().map(member));
        members.sort_by(|a, b| a.1.name.cmp(&b.1.name));
        members
    }

    /// `None` is this peer.
    pub(crate) fn member_named(&self, name: Option<&str>) -> Result<(PeerId, Member)> {
        let mut members = self.members();
        members.retain(|(id, member)| match name {
            None => *id == self.me,
            Some(name) => {
                let is_id =
                    name.len() >= SHORT_ID_DIGITS && member.id.starts_with(&name.to_lowercase());
                is_id || member.name == name || member.name.split('#').next() == Some(name)
            }
        });
        let name = name.unwrap_or_default().into();
        match members.len() {
            0 => Err(Error::NoSuchMember(name)),
            1 => Ok(members.swap_remove(0)),
            several => Err(Error::Namesakes(several, name)),
        }
    }
}

impl Swarm {
    /// The members by name, this peer among them.
    pub fn members(&self) -> Vec<Member> {
        self.view().members().into_iter().map(|(_, member)| member).collect()
    }

    pub(crate) fn status(&self) -> Status {
        Status {
            members: if self.home.is_in_swarm() { self.members() } else { Vec::new() },
            addresses: self.endpoint.addr().ip_addrs().map(ToString::to_string).collect(),
            relay: self.settings.relay().map(|relay| match self.check_relay() {
                Ok(()) => relay.into(),
                Err(_) => format!("{relay} (unreachable)"),
            }),
            lan: self.settings.lan == Some(true),
        }
    }
}
