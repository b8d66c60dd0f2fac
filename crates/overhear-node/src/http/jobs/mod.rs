//! Tracklists, comparisons, duplicates and playlists.

mod compare;
mod dupes;
mod playlist;
mod scan;

use utoipa_axum::routes;

use super::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(scan::scan))
        .routes(routes!(compare::compare))
        .routes(routes!(dupes::dupes))
        .routes(routes!(playlist::playlist))
}
