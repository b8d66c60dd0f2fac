//! This peer's name, and how it is reached.

use std::net::SocketAddr;

use iroh::{RelayMode, RelayUrl};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::record::MAX_NAME_CHARS;

/// This peer's name, and how it is reached. A field that is given is remembered, and one that is
/// left out keeps its value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Settings {
    /// The name that other members see.
    pub name: Option<String>,
    /// Its UDP address. Port 0 is the last port used, or else any. The default is every interface.
    #[schema(value_type = Option<String>)]
    pub listen: Option<SocketAddr>,
    /// One more address to give to members, such as a router's forwarded port.
    #[schema(value_type = Option<String>)]
    pub public: Option<SocketAddr>,
    /// A relay's URL, `n0` for number 0's public relays, or `off`.
    pub relay: Option<String>,
    /// Whether to find members on the local network by multicast DNS.
    pub lan: Option<bool>,
    /// The last port used.
    #[schema(ignore)]
    pub port: Option<u16>,
}

impl Settings {
    /// These settings, with each field that `changes` gives replaced.
    pub(crate) fn with(&self, changes: Self) -> Result<Self> {
        let Self { name, listen, public, relay, lan, port } = self.clone();
        let name = changes.name.map(|name| name.trim().to_owned()).or(name);
        if name.as_ref().is_some_and(|name| !(1..=MAX_NAME_CHARS).contains(&name.chars().count())) {
            return Err(Error::Invalid("a name has from 1 to 40 characters"));
        }
        let (listen, public) = (changes.listen.or(listen), changes.public.or(public));
        let settings = Self {
            name,
            listen,
            public,
            relay: changes.relay.or(relay),
            lan: changes.lan.or(lan),
            port,
        };
        settings.relay_mode()?;
        Ok(settings)
    }

    pub(crate) fn relay(&self) -> Option<&str> {
        self.relay.as_deref().filter(|relay| *relay != "off")
    }

    pub(crate) fn relay_mode(&self) -> Result<RelayMode> {
        let url = |text: &str| {
            text.parse().ok().filter(|url: &RelayUrl| matches!(url.scheme(), "http" | "https"))
        };
        match self.relay() {
            None => Ok(RelayMode::Disabled),
            Some("n0") => Ok(RelayMode::Default),
            Some(text) => match url(text) {
                Some(url) => Ok(RelayMode::custom([url])),
                None => Err(Error::Invalid(
                    "a relay is `n0`, `off` or a URL such as https://relay.example.org",
                )),
            },
        }
    }
}
