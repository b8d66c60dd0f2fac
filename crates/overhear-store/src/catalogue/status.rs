//! A database's totals.

use std::path::PathBuf;

use serde::Serialize;

use super::{Catalogue, FORMAT_VERSION};
use crate::{Result, segment};

/// A database's totals.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
#[schema(as = LibraryStatus)]
pub struct Status {
    /// The database's folder.
    #[serde(flatten, serialize_with = "crate::json::path")]
    #[schema(value_type = crate::json::PathText)]
    pub path: PathBuf,
    /// The version of its format.
    pub format: u32,
    /// How many tracks are indexed.
    pub tracks: u32,
    /// Their length in seconds.
    pub duration: f64,
    /// How many of them are offline.
    pub offline: u32,
    /// How many files were refused.
    pub refused: u32,
    /// How many segments hold the analyses.
    pub segments: usize,
    /// The size of the catalogue and the segments.
    pub bytes: u64,
    /// The files and folders that a rescan visits.
    #[serde(serialize_with = "crate::json::paths")]
    #[schema(value_type = Vec<String>)]
    pub roots: Vec<PathBuf>,
    /// Those of them that are missing or empty now.
    #[serde(serialize_with = "crate::json::paths")]
    #[schema(value_type = Vec<String>)]
    pub gone: Vec<PathBuf>,
    /// The stored patterns that keep files out, each after its folder.
    #[schema(value_type = Vec<Vec<String>>)]
    pub excluded: Vec<(String, String)>,
}

impl Catalogue {
    /// The totals. The catalogue does not look at the roots, so none is listed as gone.
    pub fn status(&self) -> Result<Status> {
        let (segments, roots) = (self.manifest()?.segments, self.roots()?);
        let exclusions = self.exclusions()?.into_iter();
        let excluded = exclusions.map(|e| (e.folder.display().to_string(), e.pattern)).collect();
        let files = segments.iter().map(|name| segment::path_of(&self.folder, name.id));
        let sizes = files.chain([self.file()]).filter_map(|file| file.metadata().ok());
        let bytes = sizes.map(|metadata| metadata.len()).sum();
        let sql = "SELECT count(*), total(duration), count(*) FILTER (WHERE state = 1), \
                (SELECT count(*) FROM files WHERE hash IS NULL AND state <= 1) \
            FROM files JOIN tracks ON file = files.id WHERE state <= 1";
        Ok(self.connection.lock().query_one(sql, [], |row| {
            Ok(Status {
                path: self.folder.clone(),
                format: FORMAT_VERSION,
                tracks: row.get(0)?,
                duration: crate::json::rounded(row.get(1)?, 3),
                offline: row.get(2)?,
                refused: row.get(3)?,
                segments: segments.len(),
                bytes,
                roots,
                gone: Vec::new(),
                excluded,
            })
        })?)
    }
}
