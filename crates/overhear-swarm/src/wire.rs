//! What travels on a connection: one stream each way, of messages that follow their lengths.
//!
//! The dialler sends a [`Hello`], and gets a [`Welcome`] or is hung up on with a [`Problem`].

use iroh::endpoint::{RecvStream, SendStream};
use overhear_overlay::{MAX_MESSAGE_BYTES, PeerId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;

use crate::Problem;
use crate::record::Record;
use crate::roster::Roster;

/// The protocol's name in the TLS handshake. Any change to a message, or to what a query or a
/// score means, needs a new one.
pub const PROTOCOL: &[u8] = b"overhear/1";
/// All that a stranger can make a peer read. It holds the longest chain of admissions.
pub(crate) const MAX_GREETING_BYTES: usize = 320 << 10;
pub(crate) const MAX_FRAME_BYTES: usize = MAX_MESSAGE_BYTES + 16;
/// So many of the largest records fit in a frame.
pub(crate) const RECORDS_A_FRAME: usize = 48;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Hello {
    Join {
        secret: [u8; 16],
    },
    /// `chain` proves the dialler a member to one who has not heard of it yet.
    Member {
        chain: Vec<Record>,
        purpose: Purpose,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// [`Frame`]s follow, both ways. `life` is new whenever a node starts.
    Link { life: u64 },
    /// The file's bytes follow the welcome.
    Fetch { hash: [u8; 32], offset: u64 },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Welcome {
    Joined { founder: PeerId, records: Vec<Record> },
    Link { life: u64 },
    File,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Frame {
    /// Of the sender's roster. It comes first, and is answered with all records if they differ, and
    /// then with `Synced`.
    Digest([u8; 32]),
    Records(Vec<Record>),
    Synced,
    /// Whether the sender wants the receiver as a neighbour.
    Wants(bool),
    Overlay(#[serde(with = "serde_bytes")] Vec<u8>),
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every message can be encoded")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Problem::Malformed),
    }
}

pub(crate) fn framed(message: &impl Serialize) -> Vec<u8> {
    let bytes = encode(message);
    [&(bytes.len() as u32).to_le_bytes()[..], &bytes].concat()
}

pub(crate) async fn write(
    stream: &mut SendStream,
    message: &impl Serialize,
) -> Result<(), Problem> {
    stream.write_all(&framed(message)).await.map_err(|_| Problem::Offline)
}

/// The next message. Memory is taken as its bytes arrive, not as its length claims.
pub(crate) async fn read(stream: &mut RecvStream, max_bytes: usize) -> Result<Vec<u8>, Problem> {
    let length = stream.read_u32_le().await.map_err(|_| Problem::Done)?;
    if length as usize > max_bytes {
        return Err(Problem::Malformed);
    }
    let mut bytes = Vec::new();
    AsyncReadExt::read_to_end(&mut stream.take(length.into()), &mut bytes)
        .await
        .map_err(|_| Problem::Offline)?;
    Ok(bytes)
}

/// Reads `bytes` as each message that peers send outside the overlay, offers any records in it to a
/// roster, and tells whether it was such a message. This is the entry point for fuzzers.
pub fn is_message(bytes: &[u8]) -> bool {
    let offer = |records: Vec<Record>| {
        let founder = records.first().map_or(PeerId([0; 32]), |record| record.signer);
        Roster::founded_by(founder).absorb(records);
    };
    let (hello, welcome, frame) = (decode(bytes), decode(bytes), decode(bytes));
    let is_any = hello.is_ok() || welcome.is_ok() || frame.is_ok();
    if let Ok(Hello::Member { chain, .. }) = hello {
        offer(chain);
    }
    if let Ok(Welcome::Joined { records, .. }) = welcome {
        offer(records);
    }
    if let Ok(Frame::Records(records)) = frame {
        offer(records);
    }
    is_any
}
