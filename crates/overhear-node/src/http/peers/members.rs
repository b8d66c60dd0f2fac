//! Who is in the swarm.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use overhear_swarm::{Invitation, OpenTicket, Peering, Removal, Settings, Status};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::PeerRoutes;
use crate::http::{Reply, json};

const TICKET_HOURS: f64 = 24.0;

pub(super) fn routes() -> PeerRoutes {
    PeerRoutes::new()
        .routes(routes!(members))
        .routes(routes!(invite))
        .routes(routes!(tickets, cancel_tickets))
        .routes(routes!(cancel_ticket))
        .routes(routes!(join))
        .routes(routes!(rekey))
        .routes(routes!(expel))
        .routes(routes!(leave))
}

/// The members of this peer's swarm
#[utoipa::path(get, path = "/api/peers", tag = "peers", responses((status = OK, description = "There are none until it invites or joins", body = Status)))]
async fn members(State(peering): State<Arc<Peering>>) -> Reply {
    Ok(json(&peering.status().await?))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Invite {
    /// How long the ticket lasts. The default is 24.
    pub hours: Option<f64>,
    #[serde(flatten)]
    pub settings: Settings,
}

/// Make a ticket for one new member
#[utoipa::path(post, path = "/api/peers/invite", tag = "peers", request_body = Invite, responses((status = OK, description = "The peer port is open from now on", body = Invitation)))]
async fn invite(
    State(peering): State<Arc<Peering>>,
    Json(Invite { hours, settings }): Json<Invite>,
) -> Reply {
    let lifetime =
        Duration::try_from_secs_f64(hours.unwrap_or(TICKET_HOURS) * 3600.0).unwrap_or_default();
    Ok(json(&peering.invite(lifetime, settings).await?))
}

/// This peer's tickets that can still be used
#[utoipa::path(get, path = "/api/peers/tickets", tag = "peers", responses((status = OK, description = "The first to expire comes first", body = [OpenTicket])))]
async fn tickets(State(peering): State<Arc<Peering>>) -> Reply {
    Ok(json(&peering.tickets()?))
}

/// Cancel every open ticket
#[utoipa::path(delete, path = "/api/peers/tickets", tag = "peers", responses((status = OK, description = "The tickets that were cancelled", body = [OpenTicket])))]
async fn cancel_tickets(State(peering): State<Arc<Peering>>) -> Reply {
    Ok(json(&peering.cancel_tickets(None).await?))
}

/// Cancel one open ticket
#[utoipa::path(delete, path = "/api/peers/tickets/{id}", tag = "peers", params(("id" = String, Path, description = "The ticket's `id`")), responses((status = OK, description = "The ticket that was cancelled", body = [OpenTicket])))]
async fn cancel_ticket(State(peering): State<Arc<Peering>>, Path(id): Path<String>) -> Reply {
    Ok(json(&peering.cancel_tickets(Some(&id)).await?))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Join {
    pub ticket: String,
    #[serde(flatten)]
    pub settings: Settings,
}

/// Join the swarm of a ticket's maker
#[utoipa::path(post, path = "/api/peers/join", tag = "peers", request_body = Join, responses((status = OK, description = "This peer is a member", body = Status)))]
async fn join(
    State(peering): State<Arc<Peering>>,
    Json(Join { ticket, settings }): Json<Join>,
) -> Reply {
    Ok(json(&peering.join(&ticket, settings).await?))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = RemoveMember)]
pub(crate) struct Remove {
    /// Its name, or at least eight digits of its id.
    pub member: String,
}

/// Remove a member, and cancel this peer's open tickets
#[utoipa::path(post, path = "/api/peers/remove", tag = "peers", request_body = Remove, responses((status = OK, description = "The removal is signed", body = Removal)))]
async fn expel(
    State(peering): State<Arc<Peering>>,
    Json(Remove { member }): Json<Remove>,
) -> Reply {
    Ok(json(&peering.remove(&member).await?))
}

/// Give a copy of a database a key of its own, in the same swarm
#[utoipa::path(post, path = "/api/peers/rekey", tag = "peers", request_body = Settings, responses((status = OK, description = "This peer is a new member, and the old key stays one", body = Status)))]
async fn rekey(State(peering): State<Arc<Peering>>, Json(settings): Json<Settings>) -> Reply {
    Ok(json(&peering.rekey(settings).await?))
}

/// Leave the swarm
#[utoipa::path(post, path = "/api/peers/leave", tag = "peers", responses((status = OK, description = "The peer port is closed, and the key is gone", body = Removal)))]
async fn leave(State(peering): State<Arc<Peering>>) -> Reply {
    Ok(json(&peering.leave().await?))
}
