//! What the user has set: known folders, patterns and shares.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Catalogue, sql};
use crate::{Result, paths};

/// A folder or file whose tracks peers may search.
#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Share {
    /// Where it is. Peers never learn this.
    #[serde(flatten, serialize_with = "crate::json::path")]
    #[schema(value_type = crate::json::PathText)]
    pub path: PathBuf,
    /// Whether they may also download its tracks' files.
    pub downloads: bool,
    /// Whether nothing is at the path now.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub gone: bool,
}

/// A stored pattern that keeps files out of a folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Exclusion {
    /// The folder.
    pub folder: PathBuf,
    /// The pattern.
    pub pattern: String,
}

impl Catalogue {
    /// The files and folders that a rescan visits, in order of path.
    pub fn roots(&self) -> Result<Vec<PathBuf>> {
        self.rows("SELECT path FROM roots ORDER BY path", [], |row| sql::path(row, 0))
    }

    /// The stored patterns, in order of folder.
    pub fn exclusions(&self) -> Result<Vec<Exclusion>> {
        self.rows("SELECT path, pattern FROM exclusions ORDER BY path, rowid", [], |row| {
            Ok(Exclusion { folder: sql::path(row, 0)?, pattern: row.get(1)? })
        })
    }

    /// In order of path, so a folder comes before those inside it. None is marked as gone.
    pub fn shares(&self) -> Result<Vec<Share>> {
        self.rows("SELECT path, downloads FROM shares ORDER BY path", [], |row| {
            Ok(Share { path: sql::path(row, 0)?, downloads: row.get(1)?, gone: false })
        })
    }

    /// Changes a share if it still exists, and says whether it does.
    pub fn update_share(&self, path: &Path, downloads: bool) -> Result<bool> {
        let sql = "UPDATE shares SET downloads = ?2 WHERE path = ?1";
        Ok(self.connection.lock().execute(sql, (paths::to_bytes(path), downloads))? > 0)
    }
}
