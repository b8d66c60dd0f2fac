//! A member's id is its public key. These are its other forms.

use iroh::PublicKey;
use overhear_overlay::PeerId;

/// How many digits of an id stand for a member in logs, and for one that has no name.
pub(crate) const SHORT_ID_DIGITS: usize = 8;

pub(crate) fn id_of(key: PublicKey) -> PeerId {
    PeerId(*key.as_bytes())
}

/// An id as 64 hexadecimal digits.
pub fn hex(PeerId(key): PeerId) -> String {
    blake3::Hash::from(key).to_string()
}

pub(crate) fn short_id(id: PeerId) -> String {
    hex(id)[..SHORT_ID_DIGITS].to_owned()
}

/// Bytes from the operating system's generator, fit for secrets.
pub(crate) fn random_bytes<const COUNT: usize>() -> [u8; COUNT] {
    let mut bytes = [0; COUNT];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    bytes
}
