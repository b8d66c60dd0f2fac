//! The folders that peers may search. No segment depends on them, so they need no writer.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Catalogue;
use super::read::path;
use crate::Result;
use crate::paths::{self, IS_UNDER};

/// A folder or file whose tracks peers may search.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// Where it is. Peers never learn this.
    #[serde(flatten, serialize_with = "crate::json::path")]
    pub path: PathBuf,
    /// Whether they may also download its tracks' files.
    pub downloads: bool,
}

impl Share {
    /// The innermost of `shares` that holds `file`. Its settings are the ones that count.
    pub fn holding<'a>(shares: &'a [Self], file: &Path) -> Option<&'a Self> {
        let holding = shares.iter().filter(|share| file.starts_with(&share.path));
        holding.max_by_key(|share| share.path.as_os_str().len())
    }
}

impl Catalogue {
    /// In order of path, so a folder comes before those inside it.
    pub fn shares(&self) -> Result<Vec<Share>> {
        self.rows("SELECT path, downloads FROM shares ORDER BY path", [], |row| {
            Ok(Share { path: path(row, 0)?, downloads: row.get(1)? })
        })
    }

    /// Adds a share, or changes the one at its path.
    pub fn put_share(&self, Share { path, downloads }: &Share) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO shares VALUES (?1, ?2)";
        Ok(self.connection.execute(sql, (paths::to_bytes(path), downloads)).map(drop)?)
    }

    /// How many there were.
    pub fn drop_shares_under(&self, path: &Path) -> Result<usize> {
        let sql = format!("DELETE FROM shares WHERE {IS_UNDER}");
        Ok(self.connection.execute(&sql, paths::bounds(path))?)
    }

    /// The paths of the indexed files whose hash begins with these bytes.
    pub fn copies(&self, hash_start: &[u8]) -> Result<Vec<PathBuf>> {
        let sql = "SELECT path FROM files WHERE substr(hash, 1, length(?1)) = ?1";
        self.rows(sql, [hash_start], |row| path(row, 0))
    }
}
