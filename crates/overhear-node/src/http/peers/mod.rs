//! The swarm's routes. All but the page's search need only a [`Peering`], so that a command can
//! call them in its own process when no `serve` is running.

mod files;
mod members;
mod search;
mod shares;

use std::sync::Arc;

use axum::http::StatusCode;
pub(crate) use files::Offer;
pub(crate) use members::{Invite, Join, Remove};
use overhear_swarm::{Error, Peering};
use utoipa_axum::router::OpenApiRouter;

use super::{ApiError, Routes};

type PeerRoutes = OpenApiRouter<Arc<Peering>>;

fn peer_routes() -> PeerRoutes {
    members::routes().merge(files::routes()).merge(search::peer_routes())
}

pub(super) fn routes(peering: Arc<Peering>) -> Routes {
    peer_routes().with_state(peering).merge(search::routes()).merge(shares::routes())
}

/// The same routes for their description alone.
pub(super) fn described() -> Routes {
    Routes::with_openapi(peer_routes().into_openapi())
        .merge(search::routes())
        .merge(shares::routes())
}

/// For calls from within the process, which need no token.
pub(crate) fn own_router(peering: Arc<Peering>) -> axum::Router {
    peer_routes().with_state(peering).into()
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self::new(status_of(&error), &error).with_code(error.code())
    }
}

pub(super) fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::AmbiguousName { .. }
        | Error::RemovesItself
        | Error::BadTicket
        | Error::OwnTicket
        | Error::TooManyTickets { .. }
        | Error::Invalid(_) => StatusCode::BAD_REQUEST,
        Error::NoSuchMember { .. } | Error::NoSuchTicket | Error::NotOffered => {
            StatusCode::NOT_FOUND
        }
        Error::NoSwarm
        | Error::AlreadyJoined
        | Error::Removed
        | Error::SharedKey
        | Error::InUse => StatusCode::CONFLICT,
        Error::Join(_)
        | Error::NeedsRelay { .. }
        | Error::RelayUnreachable { .. }
        | Error::Download(_) => StatusCode::BAD_GATEWAY,
        Error::Stopped | Error::Listen { .. } | Error::Damaged { .. } | Error::File(_) => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
    }
}
