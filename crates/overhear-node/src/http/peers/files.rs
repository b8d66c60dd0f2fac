//! Peers' files. They pass through to the caller, and nothing of them is written here.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::stream;
use overhear_exchange::Holding;
use overhear_overlay::PeerId;
use overhear_swarm::{Peering, hex};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::PeerRoutes;
use crate::http::{ApiError, Reply, json};

/// With a number added, a name still fits in the 255 bytes that file systems allow.
const MAX_STEM_BYTES: usize = 200;
const MAX_EXTENSION_BYTES: usize = 10;

pub(super) fn routes() -> PeerRoutes {
    PeerRoutes::new().routes(routes!(offer)).routes(routes!(content))
}

/// A file that peers offer.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Offer {
    /// Its name, without any folder, and safe to save under.
    pub name: String,
    /// Its size.
    pub bytes: u64,
    /// Its BLAKE3 hash.
    pub hash: String,
    /// The ids of its holders that are online.
    pub holders: Vec<String>,
}

/// The last part of a peer's path, as a name that is not hidden, no option and no device.
fn file_name(path: &str) -> String {
    let name = path
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .replace(['<', '>', ':', '"', '|', '?', '*', '\\'], "_");
    let name = name.trim_start_matches(['.', '-', ' ']).trim_end_matches(['.', ' ']);
    let is_extension = |(_, extension): &(&str, &str)| extension.len() <= MAX_EXTENSION_BYTES;
    let (stem, extension) = name.rsplit_once('.').filter(is_extension).unwrap_or((name, "bin"));
    let first = stem.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let device = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_special =
        matches!(device, "con" | "prn" | "aux" | "nul" | "com" | "lpt") || stem.is_empty();
    format!(
        "{}{}.{extension}",
        if is_special { "_" } else { "" },
        &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)]
    )
}

async fn offers(peering: &Peering, id: &str) -> Reply<Vec<Holding>> {
    let id = id.parse().map_err(ApiError::bad_request)?;
    Ok(peering.swarm().await?.offers(id).await?)
}

/// Who offers a match's file
#[utoipa::path(get, path = "/api/peers/files/{get}", tag = "peers", params(("get" = String, Path, description = "A match's `get`")), responses((status = OK, description = "At least one peer does", body = Offer)))]
async fn offer(State(peering): State<Arc<Peering>>, Path(id): Path<String>) -> Reply {
    let offers = offers(&peering, &id).await?;
    let (label, holders) = (&offers[0].label, offers.iter().map(|offer| hex(offer.peer)).collect());
    let hash = hex(PeerId(label.download.unwrap_or_default()));
    Ok(json(&Offer { name: file_name(&label.path), bytes: label.bytes, hash, holders }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Resume {
    /// Leave out this many bytes. If it is given, even as 0, the caller checks the hash itself.
    offset: Option<u64>,
}

/// Download a match's file from its best-connected holder
#[utoipa::path(get, path = "/api/peers/files/{get}/content", tag = "peers", params(("get" = String, Path, description = "A match's `get`"), Resume), responses((status = OK, description = "The file. It is cut short if it fails its hash", content_type = "application/octet-stream")))]
async fn content(
    State(peering): State<Arc<Peering>>,
    Path(id): Path<String>,
    Query(resume): Query<Resume>,
) -> Reply {
    let offers = offers(&peering, &id).await?;
    let download = peering.swarm().await?.download(&offers, resume.offset).await?;
    let name = file_name(&offers[0].label.path);
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_LENGTH, download.bytes_left.to_string()),
        (
            CONTENT_DISPOSITION,
            format!(
                "attachment; filename*=UTF-8''{}",
                utf8_percent_encode(&name, NON_ALPHANUMERIC)
            ),
        ),
    ];
    let chunks = stream::try_unfold(download, |mut download| async move {
        download.next().await.map(|chunk| chunk.map(|chunk| (chunk, download)))
    });
    Ok((headers, Body::from_stream(chunks)).into_response())
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn a_peers_path_gives_a_plain_name() {
        let long = format!("{}.flac", "é".repeat(300));
        for (path, name) in [
            ("album/01 Für Elise.flac", "01 Für Elise.flac"),
            ("a/.bashrc", "bashrc.bin"),
            ("-rf.mp3", "rf.mp3"),
            ("C:x?.ogg", "C_x_.ogg"),
            ("COM1.a.wav", "_COM1.a.wav"),
            ("...", "_.bin"),
            (&long, &long[400..]),
        ] {
            assert_eq!(file_name(path), name);
        }
    }
}
