//! An invitation, as text.

use std::fmt;
use std::str::FromStr;

use iroh::EndpointAddr;
use iroh_tickets::{ParseError, Ticket as _};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::record::MAX_ADDRESSES;
use crate::wire::{decode, encode};

const MAX_TICKET_CHARS: usize = 4096;

/// Where a member listens, and a secret for which it admits one peer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    pub(crate) sponsor: EndpointAddr,
    pub(crate) secret: [u8; 16],
}

impl Ticket {
    /// So that a mistyped ticket is not taken for a peer that is offline.
    fn check_bytes(&self) -> [u8; 3] {
        *blake3::hash(&encode(self)).as_bytes().first_chunk().expect("a hash has 32 bytes")
    }
}

impl iroh_tickets::Ticket for Ticket {
    const KIND: &'static str = "overhear";

    fn encode_bytes(&self) -> Vec<u8> {
        encode(&(self, self.check_bytes()))
    }

    fn decode_bytes(bytes: &[u8]) -> Result<Self, ParseError> {
        let is_whole = |(ticket, check): &(Self, [u8; 3])| {
            ticket.check_bytes() == *check && ticket.sponsor.addrs.len() <= MAX_ADDRESSES
        };
        let whole = decode(bytes).ok().filter(is_whole);
        whole.map(|(ticket, _)| ticket).ok_or_else(|| ParseError::verification_failed("damaged"))
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.encode_string())
    }
}

impl FromStr for Ticket {
    type Err = Error;

    /// Mail and chat programs break lines, change case and add quotes, so only letters and digits count.
    fn from_str(text: &str) -> Result<Self, Error> {
        let plain = text.chars().filter(char::is_ascii_alphanumeric).take(MAX_TICKET_CHARS);
        Self::decode_string(&String::from_iter(plain).to_lowercase()).map_err(|_| Error::BadTicket)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_survives_mail_and_no_typing_error_passes() {
        let sponsor = EndpointAddr::new(iroh::SecretKey::from_bytes(&[1; 32]).public());
        let ticket =
            Ticket { sponsor: sponsor.with_ip_addr(([127, 0, 0, 1], 9).into()), secret: [7; 16] };
        let text = ticket.to_string();
        let mailed = format!("> “{}\r\n> {}”.", text[..50].to_uppercase(), &text[50..]);
        assert_eq!(mailed.parse::<Ticket>().unwrap(), ticket);
        for at in 0..text.len() {
            let other = if &text[at..=at] == "a" { "b" } else { "a" };
            assert!(text[..at].parse::<Ticket>().is_err());
            assert!([&text[..at], other, &text[at + 1..]].concat().parse::<Ticket>().is_err());
        }
    }
}
