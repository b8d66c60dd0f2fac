//! Why a connection to another peer failed or ended, and how one side tells the other.

use iroh::endpoint::{Connection, ConnectionError, TransportErrorCode, VarInt};

/// The TLS alert for "no application protocol in common" (RFC 7301).
const NO_COMMON_PROTOCOL: u8 = 120;

/// Why a connection failed or ended. Each message continues a sentence that starts with the other
/// peer's name. The number is the QUIC error code that the connection is closed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// It closed the connection normally.
    #[error("hung up")]
    Done = 0,
    /// It refuses a key that no member has admitted.
    #[error("does not know this peer as a member")]
    Stranger = 1,
    /// It refuses a key that was removed.
    #[error("says that this peer was removed")]
    Removed = 2,
    /// It has no such ticket open.
    #[error("says that it was used or has expired, or was cancelled")]
    Ticket = 3,
    /// One side broke the protocol.
    #[error("could not be understood")]
    Malformed = 4,
    /// One side has reached a limit on its work.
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
    /// It knows that it was removed itself, so it talks to no one.
    #[error("says that it was removed itself")]
    NoLongerMember = 10,
    /// It gave this peer's link to another process that has the same key.
    #[error("is linked to another copy of this database, which has the same key")]
    SharedKey = 11,
}

impl Problem {
    /// The problems that a peer can close a connection with. The rest are only observed.
    const SENT: [Self; 10] = [
        Self::Done,
        Self::Stranger,
        Self::Removed,
        Self::Ticket,
        Self::Malformed,
        Self::Busy,
        Self::NotOffered,
        Self::Full,
        Self::NoLongerMember,
        Self::SharedKey,
    ];

    /// Whether the two sides disagree on who is a member, so that one lacks a removal.
    pub(crate) fn is_about_a_removal(self) -> bool {
        matches!(self, Self::Removed | Self::NoLongerMember)
    }

    /// Closes `connection`, and gives the other side this as the reason.
    pub(crate) fn close(self, connection: &Connection) {
        connection.close(VarInt::from_u32(self as u32), b"");
    }

    /// Why the other side closed `connection`, if it did, or else this.
    pub(crate) fn or_close_reason(self, connection: &Connection) -> Self {
        connection.close_reason().map_or(self, |reason| Self::from_quic(&reason))
    }

    pub(crate) fn from_quic(error: &ConnectionError) -> Self {
        match error {
            ConnectionError::ApplicationClosed(close) => {
                let has_code = |problem: &Self| *problem as u64 == close.error_code.into_inner();
                Self::SENT.into_iter().find(has_code).unwrap_or(Self::Malformed)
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
