//! The files that have been read, and the paths that lead to them.

use std::path::{Path, PathBuf};

use rusqlite::{Params, Row};
use serde::Serialize;

use super::Catalogue;
use super::sql::{self, PATHS_UNDER};
use crate::{Result, Stamp, paths};

/// What the last scan found at a path. A file has the first state that any of its paths has.
/// The numbers are stored, and SQL says `state <= 1` for "in the library".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathState {
    /// The file was there.
    Present = 0,
    /// It could not be reached, as on a drive that is away. It stays in the library.
    Away = 1,
    /// It was read for a search of a folder that is not in the library.
    Cached = 2,
    /// It was deleted. Its analyses are kept for a while, in case it comes back.
    Deleted = 3,
    /// The user removed this path and not the file's others. Its share still limits theirs.
    Removed = 4,
}

impl PathState {
    const ALL: [Self; 5] = [Self::Present, Self::Away, Self::Cached, Self::Deleted, Self::Removed];

    /// Whether a file in this state is part of the library.
    pub fn is_listed(self) -> bool {
        self <= Self::Away
    }
}

/// One of the paths that lead to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownPath {
    /// As the user sees it, through any links.
    pub path: PathBuf,
    /// The same without links, if it has any.
    pub real: Option<PathBuf>,
    /// The row of the folder that holds it.
    pub folder: i64,
    /// What was last found there.
    pub state: PathState,
    /// When a cached or deleted path is forgotten.
    pub expires_ns: Option<i64>,
}

impl KnownPath {
    /// The path as the user sees it, and then without links if that differs.
    pub fn names(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.path.as_path()).chain(self.real.as_deref())
    }

    /// Whether either name is at or under `folder`.
    pub fn is_under(&self, folder: &Path) -> bool {
        self.names().any(|name| name.starts_with(folder))
    }
}

/// A file that has been read.
#[derive(Clone, Debug)]
pub struct KnownFile {
    /// Its row.
    pub id: i64,
    /// As it was when it was last seen.
    pub stamp: Stamp,
    /// The version of the analyses and the sheet that it was read with.
    pub recipe: u32,
    /// `None` for a refused file.
    pub hash: Option<[u8; 32]>,
    /// Why it was refused, or what is wrong with it.
    pub reason: Option<String>,
    /// At least one. The best comes first: by state, then without links, then by name.
    pub paths: Vec<KnownPath>,
}

/// Which files to look up.
#[derive(Clone, Copy, Debug)]
pub enum FileQuery<'a> {
    /// The one with this row.
    Id(i64),
    /// Those with a path at or under this one, by either of its names.
    Under(&'a Path),
    /// Those with this inode number.
    Inode(i64),
    /// Those of this size.
    Bytes(u64),
    /// Those whose first track is exactly this long.
    Seconds(f64),
    /// Those whose hash begins with these bytes.
    HashPrefix(&'a [u8]),
    /// At most `limit` listed ones from all over a folder's row, those that were present first.
    Sample {
        /// The folder's row.
        folder: i64,
        /// How many to give at most.
        limit: u32,
    },
}

/// A file that could not be indexed.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Refusal {
    /// The file.
    #[serde(flatten, serialize_with = "crate::json::path")]
    #[schema(value_type = crate::json::PathText)]
    pub path: PathBuf,
    /// Why, as the rest of a sentence that starts with its name.
    pub reason: String,
}

impl Catalogue {
    /// The files that `query` selects, each with all its paths, in order of id.
    pub fn files(&self, query: FileQuery<'_>) -> Result<Vec<KnownFile>> {
        match query {
            FileQuery::Id(id) => self.files_where("id = ?1", [id]),
            FileQuery::Under(path) => self
                .files_where(&format!("id IN (SELECT file FROM {PATHS_UNDER})"), sql::bounds(path)),
            FileQuery::Inode(inode) => self.files_where("inode = ?1", [inode]),
            FileQuery::Bytes(bytes) => self.files_where("bytes = ?1", [bytes as i64]),
            FileQuery::Seconds(seconds) => self.files_where(
                "id IN (SELECT file FROM tracks WHERE duration = ?1 AND part = 0)",
                [seconds],
            ),
            FileQuery::HashPrefix(prefix) => {
                let last = [prefix, &[u8::MAX; 32]].concat();
                self.files_where("hash BETWEEN ?1 AND ?2", (prefix, last))
            }
            // Multiplying by a large prime shuffles the ids the same way each time.
            FileQuery::Sample { folder, limit } => self.files_where(
                "id IN (WITH RECURSIVE inside (id) AS (SELECT ?1 UNION \
                        SELECT folders.id FROM folders JOIN inside ON parent = inside.id) \
                    SELECT file FROM paths WHERE folder IN inside AND state <= 2 \
                    ORDER BY state, file * 2654435761 % 4294967296 LIMIT ?2)",
                (folder, limit),
            ),
        }
    }

    /// The files in the library that could not be indexed.
    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        let sql = "SELECT path, reason FROM files WHERE hash IS NULL AND state <= 1 ORDER BY path";
        self.rows(sql, [], |row| Ok(Refusal { path: sql::path(row, 0)?, reason: row.get(1)? }))
    }

    /// Whether the time of any cached or deleted path is up.
    pub fn has_expired_paths(&self, now_ns: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM paths WHERE expires_ns <= ?1 LIMIT 1";
        Ok(!self.rows(sql, [now_ns], |_| Ok(()))?.is_empty())
    }

    fn files_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<KnownFile>> {
        let sql = format!(
            "SELECT id, bytes, modified_ns, changed_ns, inode, born_ns, recipe, hash, reason, \
                paths.path, real, folder, paths.state, expires_ns \
             FROM files JOIN paths ON file = id WHERE {condition} ORDER BY id"
        );
        let mut files: Vec<KnownFile> = Vec::new();
        self.rows(&sql, parameters, |row| {
            let (id, path) = (row.get::<_, i64>(0)?, known_path(row)?);
            match files.last_mut() {
                Some(file) if file.id == id => file.paths.push(path),
                _ => files.push(known_file(row, path)?),
            }
            Ok(())
        })?;
        for file in &mut files {
            file.paths.sort_by(|a, b| rank(a).cmp(&rank(b)));
        }
        Ok(files)
    }
}

/// The order of a file's paths. [`BEST_PATH`] says the same in SQL.
fn rank(known: &KnownPath) -> (PathState, bool, &[u8]) {
    (known.state, known.real.is_some(), paths::to_bytes(&known.path))
}

/// SQL for the path and state that the file `?1` is shown with.
pub(super) const BEST_PATH: &str =
    "SELECT path, state FROM paths WHERE file = ?1 ORDER BY state, real NOT NULL, path LIMIT 1";

fn known_file(row: &Row, path: KnownPath) -> rusqlite::Result<KnownFile> {
    Ok(KnownFile {
        id: row.get(0)?,
        stamp: Stamp {
            bytes: sql::number(row, 1)?,
            modified_ns: row.get(2)?,
            changed_ns: row.get(3)?,
            identity: sql::identity(row, 4)?,
        },
        recipe: row.get(6)?,
        hash: row.get(7)?,
        reason: row.get(8)?,
        paths: vec![path],
    })
}

fn known_path(row: &Row) -> rusqlite::Result<KnownPath> {
    Ok(KnownPath {
        path: sql::path(row, 9)?,
        real: row.get::<_, Option<Vec<u8>>>(10)?.map(paths::from_bytes),
        folder: row.get(11)?,
        state: sql::variant(row, 12, &PathState::ALL)?,
        expires_ns: row.get(13)?,
    })
}
