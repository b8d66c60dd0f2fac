//! What comes back from a query, and how it is merged on the way.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use serde::{Deserialize, Serialize};

/// A peer's public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PeerId(pub [u8; 32]);

/// A hash that is the same for every copy of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Content(pub [u8; 16]);

/// One copy of a recording.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Holder {
    /// Who has it.
    pub peer: PeerId,
    /// What that peer says of its copy.
    #[serde(with = "serde_bytes")]
    pub label: Vec<u8>,
}

/// A recording that matches, and who has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The recording.
    pub content: Content,
    /// How it matches. Empty as long as that is not verified.
    #[serde(with = "serde_bytes")]
    pub finding: Vec<u8>,
    /// Its copies.
    pub holders: BTreeSet<Holder>,
}

impl Answer {
    /// An answer with one holder.
    pub fn new(content: Content, finding: Vec<u8>, peer: PeerId, label: Vec<u8>) -> Self {
        Self { content, finding, holders: [Holder { peer, label }].into() }
    }
}

/// Why some of a peer's answers may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Trouble {
    /// The link to it broke.
    #[error("went offline")]
    Lost,
    /// It was still at work when the time was up.
    #[error("did not answer in time")]
    Slow,
    /// The asker has used up its share of that peer.
    #[error("is too busy")]
    Busy,
    /// It broke the protocol.
    #[error("sent a malformed message")]
    Malformed,
    /// Its search gave an error.
    #[error("could not run the query")]
    Failed,
    /// A file that may hold a match is offline, or has changed.
    #[error("may have more matches in files that it cannot read")]
    Unreadable,
    /// It had more to say than one answer may hold.
    #[error("has more matches than it may send")]
    Truncated,
    /// It could not pull from the asker.
    #[error("could not reach this peer")]
    Unreachable,
}

/// Traffic, counted in encoded messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// Their total size.
    pub bytes: u64,
    /// Their number.
    pub messages: u64,
}

impl Cost {
    pub(crate) fn count(&mut self, bytes: usize) {
        self.add(Self { bytes: bytes as u64, messages: 1 });
    }

    fn add(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.messages = self.messages.saturating_add(other.messages);
    }
}

/// All that some peers have to say about a query.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Harvest {
    /// Under each content, its finding and holders.
    answers: BTreeMap<Content, (serde_bytes::ByteBuf, BTreeSet<Holder>)>,
    pub replied: BTreeSet<PeerId>,
    pub troubles: BTreeMap<PeerId, Trouble>,
    pub cost: Cost,
}

impl Harvest {
    pub fn add(&mut self, Answer { content, finding, holders }: Answer) {
        match self.answers.entry(content) {
            Entry::Vacant(entry) => drop(entry.insert((finding.into(), holders))),
            Entry::Occupied(entry) => {
                let known = entry.into_mut();
                if known.0.is_empty() {
                    known.0 = finding.into();
                }
                known.1.extend(holders);
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (content, (finding, holders)) in other.answers {
            self.add(Answer { content, finding: finding.into_vec(), holders });
        }
        self.replied.extend(other.replied);
        self.troubles.extend(other.troubles);
        self.cost.add(other.cost);
    }

    /// The answers whose match someone has verified.
    pub fn verified(&self) -> Vec<Answer> {
        let verified = self.answers.iter().filter(|(_, (finding, _))| !finding.is_empty());
        let answer = |(&content, (finding, holders)): (_, &(serde_bytes::ByteBuf, BTreeSet<_>))| {
            Answer { content, finding: finding.to_vec(), holders: holders.clone() }
        };
        verified.map(answer).collect()
    }

    /// The number of copies, which is what the learning routes count as results.
    pub fn results(&self) -> usize {
        self.answers.values().map(|(_, holders)| holders.len()).sum()
    }

    pub fn has_news(&self) -> bool {
        !(self.answers.is_empty() && self.replied.is_empty() && self.troubles.is_empty())
    }

    pub fn encoded_len(&self) -> usize {
        postcard::serialize_with_flavor(self, postcard::ser_flavors::Size::default())
            .expect("counting bytes cannot fail")
    }
}
