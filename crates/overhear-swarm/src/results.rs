//! A search with peers, as users ask for it and see it.

use std::collections::HashMap;
use std::time::Duration;

use overhear_exchange::{FileId, Holding, MergedMatch};
use overhear_library::{HeldMatch, Holder, Library, Merged, NamedPeer, PeerSearch, Query, Reach};
use overhear_overlay::{MAX_TIMEOUT, Report, Route, Search};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::ids::hex;
use crate::{Error, Member, Presence, Result};

/// A phrase's survivors must be decoded, which takes longer than any other search.
const PHRASE_TIMEOUT: Duration = Duration::from_secs(60);
/// A second query has what is left of the timeout. But a silent peer takes all of that, so it has at
/// least this share.
const MIN_SECOND_TIMEOUT_SHARE: f64 = 0.2;

/// How far a query spreads. What is left out has its default.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, ToSchema)]
#[group(requires = "peers")]
pub struct Spread {
    /// How many hops the query travels: by default as many as the swarm needs.
    #[arg(long, value_name = "N")]
    #[schema(value_type = Option<u8>, minimum = 1, maximum = 255)]
    pub ttl: Option<std::num::NonZeroU8>,
    /// How many seconds to wait for slow peers: 10 by default, and 60 for a phrase.
    #[arg(long, value_name = "S")]
    pub timeout: Option<f64>,
    /// To which neighbours each peer sends the query: `flood`, the default, which alone misses
    /// nothing, or `random`, `results` or `interests`.
    #[arg(long)]
    pub route: Option<String>,
    /// For `random`: the share of the neighbours, 0.5 by default.
    #[arg(long, requires = "route", value_name = "F")]
    pub fraction: Option<f32>,
    /// For `results` and `interests`: how many neighbours, 3 by default.
    #[arg(long, requires = "route", value_name = "K")]
    pub fanout: Option<u8>,
    /// For `results` and `interests`: how many past queries count, 20 by default.
    #[arg(long, requires = "route", value_name = "M")]
    pub memory: Option<u8>,
    /// For `interests`: the power of the likeness of queries, 1 by default.
    #[arg(long, requires = "route", value_name = "A")]
    pub alpha: Option<f32>,
}

impl Spread {
    /// The route, and any timeout, unless a value is out of its range.
    pub fn checked(&self) -> Result<(Route, Option<Duration>)> {
        let (fanout, memory) = (self.fanout.unwrap_or(3), self.memory.unwrap_or(20));
        let route = match self.route.as_deref() {
            None | Some("flood") => Route::Flood,
            Some("random") => Route::Random { fraction: self.fraction.unwrap_or(0.5) },
            Some("results") => Route::Results { fanout, memory },
            Some("interests") => {
                Route::Interests { fanout, memory, alpha: self.alpha.unwrap_or(1.0) }
            }
            Some(_) => {
                return Err(Error::Invalid("a route is flood, random, results or interests"));
            }
        };
        if !route.is_valid() {
            let ranges = "fraction is above 0 and at most 1, fanout and memory are at least 1, and alpha is from 0 to 100";
            return Err(Error::Invalid(ranges));
        }
        match self.timeout {
            Some(seconds) if !(0.001..=MAX_TIMEOUT.as_secs_f64()).contains(&seconds) => {
                Err(Error::Invalid("a timeout is above 0 and at most 600 seconds"))
            }
            seconds => Ok((route, seconds.map(Duration::from_secs_f64))),
        }
    }

    /// The overlay's search for one query.
    pub fn search_for(
        &self,
        PeerSearch { query, limit, earlier, .. }: &PeerSearch,
    ) -> Result<Search> {
        let ((route, timeout), usual) =
            (self.checked()?, overhear_exchange::search_for(query, *limit));
        let timeout = timeout.unwrap_or(if matches!(query, Query::Phrase(_)) {
            PHRASE_TIMEOUT
        } else {
            usual.timeout
        });
        let spent = Duration::from_secs_f64(earlier.as_ref().map_or(0.0, |reach| reach.seconds));
        let least = timeout.mul_f64(MIN_SECOND_TIMEOUT_SHARE).max(Duration::from_millis(1));
        let timeout = timeout.saturating_sub(spent).max(least);
        Ok(Search { route, timeout, ttl: self.ttl.map(u8::from), ..usual })
    }
}

/// Merges the peers' `report` with the local matches, and keeps the best.
pub fn merge(
    library: &Library,
    PeerSearch { query, local, limit, .. }: &PeerSearch,
    mut report: Report,
    members: &[Member],
) -> overhear_library::Result<Merged> {
    let others = || members.iter().filter(|member| member.state != Presence::Own);
    let names: HashMap<_, _> = others().map(|member| (member.id.clone(), &member.name)).collect();
    // A peer may have been removed since it answered, or another may have made it up.
    for answer in &mut report.answers {
        answer.holders.retain(|holder| names.contains_key(&hex(holder.peer)));
    }
    let held = |MergedMatch { matched, is_local, holders }: MergedMatch| {
        let get = holders
            .first()
            .and_then(|first| first.label.download)
            .map(|hash| FileId::of(&hash).to_string());
        let holder = |Holding { peer, label }| Holder {
            peer: names[&hex(peer)].clone(),
            id: hex(peer),
            downloads: label.download.is_some(),
            path: label.path,
        };
        let holders = Vec::from_iter(holders.into_iter().map(holder));
        let peer = holders.first().filter(|_| !is_local).map(|first| first.peer.clone());
        HeldMatch { matched, time: None, peer, get, holders }
    };
    let matches = overhear_exchange::merge(library, query, local, &mut report, *limit)?;

    let replied = report.replied.iter().map(|peer| (hex(*peer), None));
    let troubled =
        report.troubles.iter().map(|(peer, trouble)| (hex(*peer), Some(trouble.to_string())));
    let outcomes: HashMap<_, _> = replied.chain(troubled).collect();
    let named = |member: &Member| {
        let usual =
            if member.state == Presence::Offline { "is offline" } else { "was not reached" };
        let absence = || Some(member.problem.clone().unwrap_or(usual.into()));
        NamedPeer {
            peer: member.name.clone(),
            id: member.id.clone(),
            reason: outcomes.get(&member.id).cloned().unwrap_or_else(absence),
        }
    };
    let (reached, missing): (Vec<_>, _) =
        others().map(named).partition(|named| named.reason.is_none());
    let peers = Reach {
        members: names.len(),
        replied: reached.len(),
        // With no one to send it to, it has been nowhere.
        complete: report.complete && (names.is_empty() || !reached.is_empty()),
        bytes: report.cost.bytes,
        messages: report.cost.messages,
        seconds: report.elapsed.as_micros() as f64 / 1e6,
        reached,
        missing,
    };
    Ok(Merged { matches: matches.into_iter().map(held).collect(), peers })
}
