//! The QUIC endpoint. It contacts no outside host unless its settings name one.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use iroh::dns::DnsResolver;
use iroh::endpoint::{BindOpts, PortmapperConfig, QuicTransportConfig, presets};
use iroh::{Endpoint, RelayMode, RelayUrl, SecretKey, Watcher};
use iroh_mdns_address_lookup::MdnsAddressLookup;
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use utoipa::ToSchema;

use crate::record::MAX_NAME_CHARS;
use crate::{Error, PROTOCOL, Result};

const KEEP_ALIVE: Duration = Duration::from_millis(1500);
/// Short, so that a search can go round a dead peer well within its time.
const SILENCE: Duration = Duration::from_secs(4);
/// How long to wait for the endpoint's own addresses, and for its relay.
const ADDRESS_WAIT: Duration = Duration::from_secs(5);
/// The port of an endpoint that has just stopped may be taken for a moment longer.
const BIND_ATTEMPTS: u32 = 10;
const BIND_PAUSE: Duration = Duration::from_millis(50);

/// How this peer presents itself and is reached. What is given is remembered, and what is left out
/// stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Settings {
    /// What other members see it as.
    pub name: Option<String>,
    /// Its UDP address. Port 0 is the port of last time, or else any. The default is every interface.
    #[schema(value_type = Option<String>)]
    pub listen: Option<SocketAddr>,
    /// One more address to give to members, such as a router's forwarded port.
    #[schema(value_type = Option<String>)]
    pub public: Option<SocketAddr>,
    /// A relay's URL, `n0` for number 0's public relays, or `off`.
    pub relay: Option<String>,
    /// Whether to find members on the local network by multicast DNS.
    pub lan: Option<bool>,
    /// The port of last time.
    #[schema(ignore)]
    pub port: Option<u16>,
}

impl Settings {
    /// These, with what `changes` gives.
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

    fn relay_mode(&self) -> Result<RelayMode> {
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

/// Members remember addresses, so the port of last time is tried first.
pub(crate) async fn bind(key: &SecretKey, settings: &Settings) -> Result<Endpoint> {
    let chosen = settings.listen.map(|address| address.port()).filter(|port| *port != 0);
    let port = chosen.or(settings.port).unwrap_or(0);
    let mut bound = bind_port(key, settings, port).await;
    for attempt in 1..=BIND_ATTEMPTS {
        if bound.is_err() {
            sleep(BIND_PAUSE).await;
            let port = if attempt == BIND_ATTEMPTS { chosen.unwrap_or(0) } else { port };
            bound = bind_port(key, settings, port).await;
        }
    }
    let endpoint = bound?;
    let addressed = async {
        let mut address = endpoint.watch_addr();
        while address.get().is_empty() && address.updated().await.is_ok() {}
        if settings.relay().is_some() {
            endpoint.online().await;
        }
    };
    timeout(ADDRESS_WAIT, addressed).await.ok();
    Ok(endpoint)
}

async fn bind_port(key: &SecretKey, settings: &Settings, port: u16) -> Result<Endpoint> {
    let address = SocketAddr::new(
        settings.listen.map_or(Ipv4Addr::UNSPECIFIED.into(), |address| address.ip()),
        port,
    );
    let failed = |error: &(dyn std::error::Error + 'static)| {
        let root = std::iter::successors(Some(error), |error| error.source()).last();
        Error::Listen { address: address.to_string(), cause: root.unwrap_or(error).to_string() }
    };
    let transport = QuicTransportConfig::builder()
        .keep_alive_interval(KEEP_ALIVE)
        .max_idle_timeout(SILENCE.try_into().ok())
        .max_concurrent_bidi_streams(1_u8.into())
        .max_concurrent_uni_streams(0_u8.into())
        .datagram_receive_buffer_size(None);
    let mut builder = Endpoint::builder(presets::Minimal)
        .secret_key(key.clone())
        .alpns(vec![PROTOCOL.into()])
        .transport_config(transport.build())
        .relay_mode(settings.relay_mode()?)
        .portmapper_config(PortmapperConfig::Disabled)
        .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
        .clear_ip_transports()
        .bind_addr(address)
        .map_err(|error| failed(&error))?;
    if settings.listen.is_none() {
        let (six, if_possible) = (
            SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)),
            BindOpts::default().set_is_required(false),
        );
        builder = builder.bind_addr_with_opts(six, if_possible).map_err(|error| failed(&error))?;
    }
    if let Some(public) = settings.public {
        builder = builder.external_addr(public);
    }
    if settings.lan == Some(true) {
        builder = builder.address_lookup(MdnsAddressLookup::builder().service_name("overhear"));
    }
    builder.bind().await.map_err(|error| failed(&error))
}
