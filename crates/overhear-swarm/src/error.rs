//! What can go wrong between peers.

use iroh::endpoint::{Connection, ConnectionError, TransportErrorCode, VarInt};

/// The TLS alert for "no application protocol in common".
const NO_COMMON_PROTOCOL: u8 = 120;

/// The result of a call into the swarm.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request to the swarm failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user has neither invited nor joined.
    #[error("there are no peers yet: run `overhear peer invite`, or `overhear peer join TICKET`")]
    NoSwarm,
    /// A database is in one swarm at a time.
    #[error("this database is already in a swarm: run `overhear peer leave` first")]
    AlreadyJoined,
    /// The other members refuse this one.
    #[error(
        "this peer was removed from its swarm: run `overhear peer leave`, and ask for a new ticket"
    )]
    Removed,
    /// The text is no ticket.
    #[error("that is not a whole ticket: copy all that `overhear peer invite` printed")]
    BadTicket,
    /// The ticket was made by this very peer.
    #[error("that ticket is this peer's own: give it to the one who is to join")]
    OwnTicket,
    /// The ticket's maker did not let this peer in.
    #[error("cannot join: the peer that made the ticket {problem}{advice}")]
    Join {
        /// Why not.
        problem: Problem,
        /// What may help.
        advice: String,
    },
    /// A ticket made now would lack the relay that the user asked for.
    #[error("cannot reach the relay {0}: check its address, or do without it by `--relay off`")]
    Relay(String),
    /// No member has this name or id.
    #[error("no member is named {0}: see `overhear peer list`")]
    NoSuchMember(String),
    /// This many have.
    #[error("{0} members are named {1}: take an id from `overhear peer list`")]
    Namesakes(usize, String),
    /// A value is out of its range.
    #[error("{0}")]
    Invalid(&'static str),
    /// No one offers the file.
    #[error("no peer that is online offers that file for download")]
    NotOffered,
    /// Its holders do not send it.
    #[error("cannot download the file: its holder {0}")]
    Download(Problem),
    /// The node stopped before it was done.
    #[error("this peer went offline during the search")]
    Stopped,
    /// One process at a time can speak for a database.
    #[error(
        "another overhear command is using this database's peers: start `overhear serve`, which they can share"
    )]
    InUse,
    /// The address is taken, or is not this machine's.
    #[error(
        "cannot listen for peers on {address}: {cause}; choose another address with --peer-listen"
    )]
    Listen {
        /// The address.
        address: String,
        /// What the operating system said.
        cause: String,
    },
    /// One of the swarm's files cannot be used.
    #[error(transparent)]
    File(#[from] crate::files::FileError),
}

/// Why a connection failed or ended. Each message follows the other peer's name. Its number is the
/// code that the connection is closed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// It closed the connection in good order.
    #[error("hung up")]
    Done = 0,
    /// It refuses a key that no member has admitted.
    #[error("does not know this peer as a member")]
    Stranger = 1,
    /// It refuses a key that was removed.
    #[error("says that this peer was removed")]
    Removed = 2,
    /// It has no such ticket open.
    #[error("says that it was used or has expired")]
    Ticket = 3,
    /// One side broke the protocol.
    #[error("could not be understood")]
    Malformed = 4,
    /// One side has more to do than it may take on.
    #[error("is too busy")]
    Busy = 5,
    /// It has no such file for download.
    #[error("no longer offers it")]
    NotOffered = 6,
    /// The roster is at its limit.
    #[error("has no room for another member")]
    Full = 7,
    /// Nothing comes from its addresses.
    #[error("is offline")]
    Offline = 8,
    /// The protocols' names differ.
    #[error("speaks another version of the protocol")]
    Version = 9,
}

impl Problem {
    const SENT: [Self; 8] = [
        Self::Done,
        Self::Stranger,
        Self::Removed,
        Self::Ticket,
        Self::Malformed,
        Self::Busy,
        Self::NotOffered,
        Self::Full,
    ];

    pub(crate) fn close(self, connection: &Connection) {
        connection.close(VarInt::from_u32(self as u32), b"");
    }

    /// Why the other side closed `connection`, if it did, or else this.
    pub(crate) fn or_reason_of(self, connection: &Connection) -> Self {
        connection.close_reason().map_or(self, |reason| Self::of(&reason))
    }

    pub(crate) fn of(error: &ConnectionError) -> Self {
        match error {
            ConnectionError::ApplicationClosed(close) => {
                let is_sent = |problem: &Self| *problem as u64 == close.error_code.into_inner();
                Self::SENT.into_iter().find(is_sent).unwrap_or(Self::Malformed)
            }
            ConnectionError::ConnectionClosed(close)
                if close.error_code == TransportErrorCode::crypto(NO_COMMON_PROTOCOL) =>
            {
                Self::Version
            }
            _ => Self::Offline,
        }
    }
}
