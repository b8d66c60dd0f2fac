//! What travels on a connection: one stream each way, of length-prefixed messages.
//!
//! The dialler sends a [`Hello`], and gets a [`Welcome`] or the connection is closed with a
//! [`Problem`].

use std::time::Duration;

use iroh::endpoint::{RecvStream, SendStream};
use overhear_overlay::{MAX_MESSAGE_BYTES, PeerId};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;

use crate::codec::{decode, encode};
use crate::problem::Problem;
use crate::record::Record;
use crate::roster::Roster;

/// The protocol's name in the TLS handshake. Any change to a message, or to what a query or a
/// score means, needs a new one.
pub const PROTOCOL: &[u8] = b"overhear/2";
/// All that a stranger can make a peer read. It holds the longest chain of admissions.
pub(crate) const MAX_GREETING_BYTES: usize = 320 << 10;
/// How long either side waits for the other's greeting.
pub(crate) const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
pub(crate) const MAX_FRAME_BYTES: usize = MAX_MESSAGE_BYTES + 16;
/// This many records of the largest size fit in a frame.
pub(crate) const RECORDS_PER_FRAME: usize = 24;

/// It has no `Debug`, which keeps a ticket's secret out of logs.
#[derive(Serialize, Deserialize)]
pub(crate) enum Hello {
    Join {
        secret: [u8; 16],
    },
    /// `chain` proves the dialler a member to one who has not heard of it yet.
    Member {
        chain: Vec<Record>,
        purpose: Purpose,
    },
    /// The dialler's [`Roster::evidence`], in exchange for the other side's. It is all that two
    /// peers say to each other when one of them was removed.
    Evidence(Vec<Record>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// [`Frame`]s follow, both ways. `incarnation` is a random number, new at each start.
    Link { incarnation: u64 },
    /// The file's bytes follow the welcome.
    Fetch { hash: [u8; 32], offset: u64 },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Welcome {
    Joined { founder: PeerId, records: Vec<Record> },
    Link { incarnation: u64 },
    File,
    Evidence(Vec<Record>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Frame {
    /// The digest of the sender's roster. It comes first. The receiver sends all its records if its
    /// own digest differs, and then `Synced`.
    Digest([u8; 32]),
    Records(Vec<Record>),
    Synced,
    /// Whether the sender wants the receiver as a neighbour.
    Wants(bool),
    Overlay(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// As many of `records`, from the first, as a greeting can hold.
pub(crate) fn fit_in_greeting(records: Vec<Record>) -> Vec<Record> {
    // The message's variant and the list's length take a few bytes.
    let mut bytes = 16;
    let fits = |record: &Record| {
        bytes += encode(record).len();
        bytes <= MAX_GREETING_BYTES
    };
    records.into_iter().take_while(fits).collect()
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
    if let Ok(Hello::Member { chain: records, .. } | Hello::Evidence(records)) = hello {
        offer(records);
    }
    if let Ok(Welcome::Joined { records, .. } | Welcome::Evidence(records)) = welcome {
        offer(records);
    }
    if let Ok(Frame::Records(records)) = frame {
        offer(records);
    }
    is_any
}
