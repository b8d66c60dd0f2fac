//! What peers say to each other.

use serde::{Deserialize, Serialize};

use crate::answer::Harvest;
use crate::{Content, PeerId, Route};

/// The size limit of a message. The envelope of the longest phrase takes half of it.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// Tells the copies of one query from those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct QueryId(pub(crate) [u8; 8]);

/// Bytes that are no message, or one that is too large.
#[derive(Debug, thiserror::Error)]
#[error("malformed message")]
pub struct Malformed;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message<'a> {
    Query(#[serde(borrow)] Query<'a>),
    /// Goes back the way the query came. Each copy of a query gets one reply that is `last`.
    Reply {
        id: QueryId,
        harvest: Harvest,
        last: bool,
    },
    /// Goes straight to the asker.
    Pull {
        id: QueryId,
        rung: u8,
        survivors: Vec<Content>,
    },
    /// The asker's response: a rung, to be tried on all the survivors but those that are `taken`.
    /// It is empty if none is left.
    Rung {
        id: QueryId,
        taken: Vec<Content>,
        #[serde(with = "serde_bytes")]
        payload: &'a [u8],
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Query<'a> {
    pub id: QueryId,
    pub asker: PeerId,
    /// How much further the receiver sends it. `None` is greater than any number here.
    pub hops: Option<u8>,
    pub millis_left: u32,
    pub route: Route,
    #[serde(with = "serde_bytes")]
    pub summary: &'a [u8],
}

impl Query<'_> {
    /// The hops that are left, in a form that can be compared.
    pub fn reach(&self) -> u16 {
        self.hops.map_or(u16::MAX, u16::from)
    }
}

impl<'a> Message<'a> {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("every message can be encoded")
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self, Malformed> {
        match postcard::take_from_bytes(bytes) {
            _ if bytes.len() > MAX_MESSAGE_BYTES => Err(Malformed),
            Ok((Self::Query(query), _)) if !query.route.is_valid() => Err(Malformed),
            Ok((message, [])) => Ok(message),
            _ => Err(Malformed),
        }
    }
}
