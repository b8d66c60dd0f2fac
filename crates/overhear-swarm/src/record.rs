//! The signed statements that membership is made of.

use std::collections::BTreeSet;

use iroh::{EndpointAddr, PublicKey, SecretKey, Signature, TransportAddr};
use overhear_overlay::PeerId;
use serde::{Deserialize, Serialize};

use crate::wire::encode;

/// Keeps a signature from meaning anything elsewhere.
const CONTEXT: &str = "overhear membership 1";
pub(crate) const MAX_NAME_CHARS: usize = 40;
pub(crate) const MAX_ADDRESSES: usize = 16;
const MAX_CARD_BYTES: usize = 2048;

pub(crate) fn id_of(key: PublicKey) -> PeerId {
    PeerId(*key.as_bytes())
}

/// What a member says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Card {
    /// A later card has a greater one.
    pub serial: u64,
    pub name: Option<String>,
    pub addresses: BTreeSet<TransportAddr>,
}

impl Card {
    pub fn is_small(&self) -> bool {
        self.addresses.len() <= MAX_ADDRESSES && encode(self).len() <= MAX_CARD_BYTES
    }

    /// `None` if the id is no key.
    pub fn address(&self, owner: PeerId) -> Option<EndpointAddr> {
        Some(EndpointAddr::from_parts(
            PublicKey::from_bytes(&owner.0).ok()?,
            self.addresses.clone(),
        ))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Claim {
    Admits(PeerId),
    /// Of those whom `member` admitted, only the ones in `keeps` stay. So a removed key cannot
    /// admit a new one, whatever it goes on to sign.
    Removes {
        member: PeerId,
        keeps: BTreeSet<PeerId>,
    },
    Card(Card),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub signer: PeerId,
    pub claim: Claim,
    pub signature: Signature,
}

impl Record {
    /// A swarm is known by its founder's key.
    pub fn new(founder: PeerId, key: &SecretKey, claim: Claim) -> Self {
        let signature = key.sign(&encode(&(CONTEXT, founder, &claim)));
        Self { signer: id_of(key.public()), claim, signature }
    }

    pub fn is_signed_in(&self, founder: PeerId) -> bool {
        let signed = encode(&(CONTEXT, founder, &self.claim));
        PublicKey::from_bytes(&self.signer.0)
            .is_ok_and(|key| key.verify(&signed, &self.signature).is_ok())
    }
}
