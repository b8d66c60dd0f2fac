//! Invitations: a ticket as text, and the list of those that can still be used.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use iroh::EndpointAddr;
use iroh_tickets::{ParseError, Ticket as _};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::codec::{decode, encode};
use crate::error::Error;
use crate::record::MAX_ADDRESSES;

const MAX_TICKET_CHARS: usize = 4096;
const MAX_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_OPEN_TICKETS: usize = 1000;
/// The hexadecimal digits of a ticket's id.
const ID_DIGITS: usize = 12;

pub(crate) fn unix_time() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub(crate) fn check_lifetime(lifetime: Duration) -> Result<(), Error> {
    if lifetime.is_zero() || lifetime > MAX_LIFETIME {
        return Err(Error::Invalid("a ticket lasts more than 0 and at most 720 hours"));
    }
    Ok(())
}

/// Where a member listens, and a secret for which it admits one peer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    pub(crate) sponsor: EndpointAddr,
    pub(crate) secret: [u8; 16],
}

impl Ticket {
    /// The name under which its maker lists it. It gives nothing of the secret away.
    pub fn id(&self) -> String {
        id_from_hash(blake3::hash(&self.secret).as_bytes())
    }

    /// A checksum, so that a mistyped ticket is not taken for a peer that is offline.
    fn checksum(&self) -> [u8; 3] {
        *blake3::hash(&encode(self)).as_bytes().first_chunk().expect("a hash has 32 bytes")
    }
}

impl iroh_tickets::Ticket for Ticket {
    const KIND: &'static str = "overhear";

    fn encode_bytes(&self) -> Vec<u8> {
        encode(&(self, self.checksum()))
    }

    fn decode_bytes(bytes: &[u8]) -> Result<Self, ParseError> {
        let is_whole = |(ticket, check): &(Self, [u8; 3])| {
            ticket.checksum() == *check && ticket.sponsor.addrs.len() <= MAX_ADDRESSES
        };
        let whole = decode(bytes).ok().filter(is_whole);
        whole.map(|(ticket, _)| ticket).ok_or_else(|| ParseError::verification_failed("damaged"))
    }
}

/// It shows only the id, which keeps the secret out of logs.
impl fmt::Debug for Ticket {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Ticket").field(&self.id()).finish()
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

fn id_from_hash(hash: &[u8; 32]) -> String {
    blake3::Hash::from(*hash).to_hex()[..ID_DIGITS].to_owned()
}

/// A ticket of this peer's that can still be used.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OpenTicket {
    /// What to cancel it by.
    pub id: String,
    /// In seconds since 1970.
    pub expires: u64,
}

/// The hash of each open ticket's secret, and the Unix second at which it expires.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct OpenTickets(BTreeMap<[u8; 32], u64>);

impl OpenTickets {
    /// Opens a ticket, and returns the Unix second at which it expires.
    pub fn open(&mut self, ticket: &Ticket, lifetime: Duration) -> Result<u64, Error> {
        self.drop_expired();
        if self.0.len() >= MAX_OPEN_TICKETS {
            return Err(Error::TooManyTickets { limit: MAX_OPEN_TICKETS });
        }
        let expires = (unix_time() + lifetime).as_secs_f64().ceil() as u64;
        self.0.insert(blake3::hash(&ticket.secret).into(), expires);
        Ok(expires)
    }

    /// Uses up the ticket with this secret, and returns whether it was open.
    pub fn redeem(&mut self, secret: &[u8; 16]) -> bool {
        self.drop_expired();
        self.0.remove(blake3::hash(secret).as_bytes()).is_some()
    }

    /// The first to expire comes first.
    pub fn list(&self) -> Vec<OpenTicket> {
        let now = unix_time().as_secs();
        let open = self.0.iter().filter(|(_, expires)| **expires > now);
        let mut tickets = Vec::from_iter(
            open.map(|(hash, &expires)| OpenTicket { id: id_from_hash(hash), expires }),
        );
        tickets.sort_by_key(|ticket| ticket.expires);
        tickets
    }

    /// Cancels the ticket with this id, or all for `None`, and returns those that were open.
    pub fn cancel(&mut self, id: Option<&str>) -> Vec<OpenTicket> {
        let is_meant = |other: &str| id.is_none_or(|id| id.eq_ignore_ascii_case(other));
        let mut cancelled = self.list();
        cancelled.retain(|ticket| is_meant(&ticket.id));
        self.0.retain(|hash, _| !is_meant(&id_from_hash(hash)));
        cancelled
    }

    fn drop_expired(&mut self) {
        let now = unix_time().as_secs();
        self.0.retain(|_, expires| *expires > now);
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
