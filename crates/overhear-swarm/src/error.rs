//! Why a request to the swarm failed. The messages state facts. Each front adds its own remedy.

use std::path::PathBuf;

use crate::files::FileError;
use crate::problem::Problem;

/// The result of a call into the swarm.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request to the swarm failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user has neither invited nor joined.
    #[error("there are no peers yet")]
    NoSwarm,
    /// A database is in one swarm at a time.
    #[error("this database is already in a swarm")]
    AlreadyJoined,
    /// This peer is no longer a member.
    #[error("this peer was removed from its swarm")]
    Removed,
    /// What one copy does with the key, such as leaving, would happen to both.
    #[error("another running copy of this database has the same key")]
    SharedKey,
    /// The text is not a ticket.
    #[error("that is not a whole ticket")]
    BadTicket,
    /// This peer made the ticket.
    #[error("that ticket is this peer's own: give it to the one who is to join")]
    OwnTicket,
    /// This peer has no open ticket with this id.
    #[error("this peer has no such open ticket")]
    NoSuchTicket,
    /// No more tickets can be made until some are used, cancelled or expired.
    #[error("{limit} tickets are open, which is the limit")]
    TooManyTickets {
        /// The limit.
        limit: usize,
    },
    /// The ticket's maker did not let this peer in.
    #[error("cannot join: the peer that made the ticket {0}")]
    Join(Problem),
    /// The ticket's maker does not answer directly, and uses a relay while this peer has none.
    #[error("cannot join: the peer that made the ticket is offline, or is behind the relay {url}")]
    NeedsRelay {
        /// The relay that the ticket names.
        url: String,
    },
    /// The relay in this peer's settings does not answer.
    #[error("cannot reach the relay {url}")]
    RelayUnreachable {
        /// The relay.
        url: String,
    },
    /// No member has this name or id.
    #[error("no member is named {name}")]
    NoSuchMember {
        /// The name that was given.
        name: String,
    },
    /// Several members have this name.
    #[error("{count} members are named {name}")]
    AmbiguousName {
        /// The name that was given.
        name: String,
        /// How many have it.
        count: usize,
    },
    /// A peer leaves. It does not remove itself.
    #[error("that member is this peer")]
    RemovesItself,
    /// A value is out of its range.
    #[error("{0}")]
    Invalid(&'static str),
    /// No one offers the file.
    #[error("no peer that is online offers that file for download")]
    NotOffered,
    /// The file's holders do not send it.
    #[error("cannot download the file: its holder {0}")]
    Download(Problem),
    /// The node stopped before it was done.
    #[error("this peer went offline during the search")]
    Stopped,
    /// Only one process at a time may use a database's key.
    #[error("another overhear command is using this database's peers")]
    InUse,
    /// The address is taken, or is not this machine's.
    #[error("cannot listen for peers on {address}: {cause}")]
    Listen {
        /// The address.
        address: String,
        /// What the operating system said.
        cause: String,
    },
    /// One of the swarm's files does not hold what it should.
    #[error("{} is damaged: delete its folder, and join again", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
    },
    /// One of the swarm's files cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
}

impl Error {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoSwarm => "no_swarm",
            Self::AlreadyJoined => "already_joined",
            Self::Removed | Self::Join(Problem::Removed) => "removed",
            Self::SharedKey => "shared_key",
            Self::BadTicket => "bad_ticket",
            Self::OwnTicket => "own_ticket",
            Self::NoSuchTicket => "no_such_ticket",
            Self::TooManyTickets { .. } => "too_many_tickets",
            Self::Join(Problem::Offline) => "inviter_offline",
            Self::Join(Problem::Ticket) => "ticket_refused",
            Self::Join(_) => "cannot_join",
            Self::NeedsRelay { .. } => "needs_relay",
            Self::RelayUnreachable { .. } => "relay_unreachable",
            Self::NoSuchMember { .. } => "no_such_member",
            Self::AmbiguousName { .. } => "ambiguous_name",
            Self::RemovesItself => "removes_itself",
            Self::Invalid(_) => "bad_request",
            Self::NotOffered => "not_offered",
            Self::Download(_) => "cannot_download",
            Self::Stopped => "went_offline",
            Self::InUse => "peers_in_use",
            Self::Listen { .. } => "cannot_listen_for_peers",
            Self::Damaged { .. } => "damaged_peers",
            Self::File(_) => "io",
        }
    }
}
