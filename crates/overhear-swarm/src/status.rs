//! The swarm, as users see it.

use std::collections::{BTreeMap, BTreeSet};

use overhear_exchange::plain_text;
use overhear_overlay::PeerId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::ids::{SHORT_ID_DIGITS, hex, short_id};
use crate::problem::Problem;
use crate::record::MAX_NAME_CHARS;
use crate::roster::Overruled;
use crate::state::{Peer, State};
use crate::ticket::OpenTicket;

/// This peer's swarm.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = SwarmStatus)]
pub struct Status {
    /// By name, this peer among them. There are none until it invites or joins.
    pub members: Vec<Member>,
    /// The tickets that this peer made, and that can still be used.
    pub tickets: Vec<OpenTicket>,
    /// The removals that do not count, because their signers were removed.
    pub conflicts: Vec<Conflict>,
    /// Whether this peer knows that it was removed.
    pub removed: bool,
    /// Whether another running copy of this database has the same key.
    pub shared_key: bool,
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
    /// It is unique: the start of the id is added to a name that others have too.
    pub name: String,
    /// Whether this peer is connected to it.
    pub state: Presence,
    /// The member that admitted it, unless that has gone.
    pub invited_by: Option<String>,
    /// What is wrong, other than its being offline, as the rest of a sentence about it.
    pub problem: Option<String>,
}

/// Whether this peer is connected to a member.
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

/// A removal that does not count, because its signer was removed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Conflict {
    /// The name of the member that stays.
    pub stays: String,
    /// Its id.
    pub stays_id: String,
    /// The name of the peer that is out, and that signed the removal.
    pub removed: String,
    /// Its id.
    pub removed_id: String,
    /// Whether a third member would still decide it, by removing one of the two.
    pub open: bool,
    /// What happened, for people.
    pub summary: String,
}

/// A new ticket.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Invitation {
    /// The secret text that lets one peer join.
    pub ticket: String,
    /// What to cancel it by.
    pub id: String,
    /// In seconds since 1970.
    pub expires: u64,
}

/// What came of removing a member, or of leaving.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Removal {
    /// Who was to go.
    pub member: Member,
    /// How many members were told at once. They tell the rest.
    pub told: usize,
    /// Whether it counts. It does not if this peer had been removed, and still is.
    pub in_force: bool,
    /// Whether the member is nearer the founder, and so can overturn this unless another member
    /// removes it too.
    pub needs_second: bool,
    /// The names of those whom the member had removed in a conflict, and who are members again.
    pub reinstated: Vec<String>,
    /// How many of this peer's open tickets were cancelled with it.
    pub tickets_cancelled: usize,
}

/// The names that tell some peers apart.
struct Names<'a> {
    state: &'a State,
    /// How many of the peers chose each name.
    uses: BTreeMap<String, usize>,
}

impl<'a> Names<'a> {
    fn new(state: &'a State, peers: &BTreeSet<PeerId>) -> Self {
        let mut names = Self { state, uses: BTreeMap::new() };
        for peer in peers {
            let name = names.chosen(*peer);
            *names.uses.entry(name).or_default() += 1;
        }
        names
    }

    /// `#` is reserved for marking the names that are not unique.
    fn chosen(&self, peer: PeerId) -> String {
        let given = self.state.roster.card(peer).and_then(|card| card.name.as_deref());
        match plain_text(given.unwrap_or_default(), MAX_NAME_CHARS).trim() {
            "" => short_id(peer),
            name => name.replace('#', "_"),
        }
    }

    fn unique(&self, peer: PeerId) -> String {
        let name = self.chosen(peer);
        match self.uses.get(&name) {
            Some(2..) => format!("{name}#{}", short_id(peer)),
            _ => name,
        }
    }
}

impl State {
    /// This peer is listed whatever the records say, so that it can always leave.
    fn listed(&self) -> BTreeSet<PeerId> {
        self.roster.members().chain([self.me]).collect()
    }

    pub(crate) fn members(&self) -> Vec<Member> {
        let listed = self.listed();
        let names = Names::new(self, &listed);
        let mut members = Vec::from_iter(listed.iter().map(|id| self.describe(*id, &names)));
        members.sort_by(|a, b| a.name.cmp(&b.name));
        members
    }

    /// Any peer that was ever admitted, under a name that no member has.
    pub(crate) fn member(&self, id: PeerId) -> Member {
        let mut peers = self.listed();
        peers.insert(id);
        self.describe(id, &Names::new(self, &peers))
    }

    fn describe(&self, id: PeerId, names: &Names<'_>) -> Member {
        let peer = self.peers.get(&id);
        let problem = peer.and_then(|peer| peer.problem);
        let state = match (peer.and_then(Peer::synced_link), problem) {
            _ if id == self.me => Presence::Own,
            (Some(link), _) if link.is_neighbour() => Presence::Neighbour,
            (Some(_), _) => Presence::Connected,
            (None, None | Some(Problem::Done)) => Presence::Unknown,
            (None, Some(_)) => Presence::Offline,
        };
        let problem = match problem {
            _ if self.roster.is_out(id) => Some("was removed".into()),
            _ if self.is_key_shared(id) => Some("runs twice with one key".into()),
            None | Some(Problem::Done | Problem::Offline) => None,
            Some(problem) => Some(problem.to_string()),
        };
        let sponsor = self.roster.sponsor(id).filter(|sponsor| self.roster.is_member(*sponsor));
        let invited_by = sponsor.map(|sponsor| names.unique(sponsor));
        Member { id: hex(id), name: names.unique(id), state, invited_by, problem }
    }

    /// Finds a peer to remove, by its name, its id or the start of that. One that another member
    /// has removed can be removed again, which settles a conflict.
    pub(crate) fn find_removable(&self, name: &str) -> Result<PeerId> {
        let matching = |peers: BTreeSet<PeerId>| {
            let names = Names::new(self, &peers);
            Vec::from_iter(peers.into_iter().filter(|&id| {
                let chosen = names.chosen(id);
                let is_id =
                    name.len() >= SHORT_ID_DIGITS && hex(id).starts_with(&name.to_lowercase());
                is_id || name == chosen || name == format!("{chosen}#{}", short_id(id))
            }))
        };
        let mut found = matching(self.listed());
        if found.is_empty() {
            let removed = self.roster.removed();
            found = matching(removed.filter(|id| !self.roster.has_removal(self.me, *id)).collect());
        }
        match found[..] {
            [] => Err(Error::NoSuchMember { name: name.into() }),
            [id] if id == self.me => Err(Error::RemovesItself),
            [id] => Ok(id),
            _ => Err(Error::AmbiguousName { name: name.into(), count: found.len() }),
        }
    }

    pub(crate) fn conflicts(&self) -> Vec<Conflict> {
        self.roster.overruled().into_iter().map(|overruled| self.conflict(overruled)).collect()
    }

    pub(crate) fn conflict(&self, overruled: Overruled) -> Conflict {
        let Member { name: stays, id: stays_id, .. } = self.member(overruled.member);
        let Member { name: removed, id: removed_id, .. } = self.member(overruled.signer);
        let summary = match (overruled.is_mutual, overruled.is_final) {
            (true, false) => format!(
                "{stays} and {removed} removed each other; {stays} stays, by the order of admission"
            ),
            (true, true) => format!(
                "{stays} and {removed} removed each other; {stays} stays, since another member \
                 removed {removed} too"
            ),
            (false, _) => format!(
                "{removed} removed {stays}, which does not count, since {removed} was removed itself"
            ),
        };
        Conflict { stays, stays_id, removed, removed_id, open: !overruled.is_final, summary }
    }
}
