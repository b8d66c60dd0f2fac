//! The folders that peers may search. No segment depends on them, so they need no writer.

use std::path::Path;

use super::Catalogue;
use super::read::path;
use crate::paths::{self, IS_UNDER};
use crate::{Result, Share};

impl Catalogue {
    /// In order of path, so a folder comes before those inside it.
    pub fn shares(&self) -> Result<Vec<Share>> {
        self.rows("SELECT path, downloads FROM shares ORDER BY path", [], |row| {
            Ok(Share { path: path(row, 0)?, downloads: row.get(1)? })
        })
    }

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
    pub fn copies(&self, hash_start: &[u8]) -> Result<Vec<std::path::PathBuf>> {
        let sql = "SELECT path FROM files WHERE substr(hash, 1, length(?1)) = ?1";
        self.rows(sql, [hash_start], |row| path(row, 0))
    }
}
