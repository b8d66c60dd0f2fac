//! The signed statements that membership is made of.
//!
//! A signature covers a claim's encoding, and records are kept for the life of a swarm. So a
//! variant of [`Claim`] never changes or moves, and a new one goes at the end.

use std::collections::BTreeSet;

use iroh::{EndpointAddr, PublicKey, SecretKey, Signature, TransportAddr};
use overhear_overlay::PeerId;
use serde::{Deserialize, Serialize};

use crate::codec::encode;
use crate::ids::id_of;

/// Signed with every claim, so that the signature is valid for nothing else.
const SIGNING_CONTEXT: &str = "overhear membership 1";
pub(crate) const MAX_NAME_CHARS: usize = 40;
pub(crate) const MAX_ADDRESSES: usize = 16;
const MAX_CARD_BYTES: usize = 2048;

/// A member's name and addresses, signed by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Card {
    /// The card with the greater serial replaces the other.
    pub serial: u64,
    pub name: Option<String>,
    pub addresses: BTreeSet<TransportAddr>,
}

impl Card {
    pub fn is_within_limits(&self) -> bool {
        self.addresses.len() <= MAX_ADDRESSES && encode(self).len() <= MAX_CARD_BYTES
    }

    /// `None` if `owner` is not a valid public key.
    pub fn address(&self, owner: PeerId) -> Option<EndpointAddr> {
        let key = PublicKey::from_bytes(&owner.0).ok()?;
        Some(EndpointAddr::from_parts(key, self.addresses.clone()))
    }
}

/// The hash of a record's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RecordId(pub [u8; 32]);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Claim {
    Admits(PeerId),
    /// A removal from a database of format 1, which does not say which removals it upholds.
    RemovesInFormat1 {
        member: PeerId,
        keeps: BTreeSet<PeerId>,
    },
    Card(Card),
    /// Records carry no trustworthy time. So a removal lists the member's acts that stand, and
    /// whatever else its key has signed, or goes on to sign, is void. A member leaves by removing
    /// itself.
    Removes {
        member: PeerId,
        /// Those whom `member` admitted, and who stay.
        keeps: BTreeSet<PeerId>,
        /// The removals that `member` signed, and that still count.
        upholds: BTreeSet<RecordId>,
        /// Whether the signer already knew that it had been removed itself.
        is_retaliation: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub signer: PeerId,
    pub claim: Claim,
    pub signature: Signature,
}

impl Record {
    /// A swarm is identified by its founder, so the record is valid in no other swarm.
    pub fn new(founder: PeerId, key: &SecretKey, claim: Claim) -> Self {
        let signature = key.sign(&encode(&(SIGNING_CONTEXT, founder, &claim)));
        Self { signer: id_of(key.public()), claim, signature }
    }

    pub fn is_valid_in(&self, founder: PeerId) -> bool {
        let signed = encode(&(SIGNING_CONTEXT, founder, &self.claim));
        PublicKey::from_bytes(&self.signer.0)
            .is_ok_and(|key| key.verify(&signed, &self.signature).is_ok())
    }

    pub fn id(&self) -> RecordId {
        RecordId(blake3::hash(&self.signature.to_bytes()).into())
    }

    /// Whom it admits, if it is an admission.
    pub fn admitted(&self) -> Option<PeerId> {
        match self.claim {
            Claim::Admits(guest) => Some(guest),
            _ => None,
        }
    }

    /// Whom it removes, if it is a removal.
    pub fn removed(&self) -> Option<PeerId> {
        match self.claim {
            Claim::Removes { member, .. } | Claim::RemovesInFormat1 { member, .. } => Some(member),
            _ => None,
        }
    }
}
