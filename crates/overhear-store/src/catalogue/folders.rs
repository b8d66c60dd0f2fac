//! The folders in which files were found, by which a drive is recognised later.

use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::{Catalogue, sql};
use crate::{Identity, Result, paths};

const FOLDERS: &str = "SELECT id, parent, path, kind, inode, born_ns FROM folders";

/// How a folder is attached to its parent. The numbers are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FolderKind {
    /// It is on its parent's drive.
    #[default]
    Plain = 0,
    /// A drive is mounted there.
    Mount = 1,
    /// It is a symbolic link.
    Link = 2,
}

/// A folder as it was last seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownFolder {
    /// Its row.
    pub id: i64,
    /// The row of the folder that holds it, unless scans start here.
    pub parent: Option<i64>,
    /// As the user sees it.
    pub path: PathBuf,
    /// How it is attached.
    pub kind: FolderKind,
    /// `None` if it has not been seen since its database had format 1, or since it was moved.
    pub identity: Option<Identity>,
}

impl Catalogue {
    /// The folder with this row.
    pub fn folder(&self, id: i64) -> Result<Option<KnownFolder>> {
        Ok(self.rows(&format!("{FOLDERS} WHERE id = ?1"), [id], folder)?.pop())
    }

    /// Every folder that has been seen at this path, the latest first.
    pub fn folders_at(&self, path: &Path) -> Result<Vec<KnownFolder>> {
        let sql = format!("{FOLDERS} WHERE path = ?1 ORDER BY id DESC");
        self.rows(&sql, [paths::to_bytes(path)], folder)
    }

    /// Every folder that has been seen at or under this path.
    pub fn folders_under(&self, path: &Path) -> Result<Vec<KnownFolder>> {
        self.rows(&format!("{FOLDERS} WHERE {}", sql::IS_UNDER), sql::bounds(path), folder)
    }
}

fn folder(row: &Row) -> rusqlite::Result<KnownFolder> {
    Ok(KnownFolder {
        id: row.get(0)?,
        parent: row.get(1)?,
        path: sql::path(row, 2)?,
        kind: sql::variant(row, 3, &[FolderKind::Plain, FolderKind::Mount, FolderKind::Link])?,
        identity: sql::identity(row, 4)?,
    })
}
