//! The QUIC endpoint. It contacts no outside host unless its settings name one.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use iroh::dns::DnsResolver;
use iroh::endpoint::{BindOpts, PortmapperConfig, QuicTransportConfig, presets};
use iroh::{Endpoint, SecretKey, Watcher};
use iroh_mdns_address_lookup::MdnsAddressLookup;
use tokio::time::{sleep, timeout};

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::wire::PROTOCOL;

/// Two pings fit within the idle timeout, so one lost packet does not end a link.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(1500);
/// A silent peer is dropped after this, so a search can route around it before its own timeout.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// How long to wait for the endpoint's own addresses, and for its relay.
const ADDRESS_TIMEOUT: Duration = Duration::from_secs(5);
/// The port of an endpoint that has just stopped may be taken for a moment longer.
const BIND_ATTEMPTS: u32 = 10;
const BIND_RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// Members remember addresses, so the last port used is tried first.
pub(crate) async fn bind(key: &SecretKey, settings: &Settings) -> Result<Endpoint> {
    let chosen = settings.listen.map(|address| address.port()).filter(|port| *port != 0);
    let port = chosen.or(settings.port).unwrap_or(0);
    let mut bound = bind_port(key, settings, port).await;
    for attempt in 1..=BIND_ATTEMPTS {
        if bound.is_err() {
            sleep(BIND_RETRY_INTERVAL).await;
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
    if timeout(ADDRESS_TIMEOUT, addressed).await.is_err() {
        tracing::info!("going on without an address or the relay");
    }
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
        .keep_alive_interval(KEEP_ALIVE_INTERVAL)
        .max_idle_timeout(IDLE_TIMEOUT.try_into().ok())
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
        let ipv6 = SocketAddr::from((Ipv6Addr::UNSPECIFIED, port));
        let if_possible = BindOpts::default().set_is_required(false);
        builder = builder.bind_addr_with_opts(ipv6, if_possible).map_err(|error| failed(&error))?;
    }
    if let Some(public) = settings.public {
        builder = builder.external_addr(public);
    }
    if settings.lan == Some(true) {
        builder = builder.address_lookup(MdnsAddressLookup::builder().service_name("overhear"));
    }
    builder.bind().await.map_err(|error| failed(&error))
}
