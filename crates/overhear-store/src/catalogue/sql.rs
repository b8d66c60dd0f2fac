//! The pieces of SQL, and the readers of columns, that several tables need.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rusqlite::{Connection, Params, Row};

use crate::{Identity, Result, paths};

/// SQL for "`path` is `?1` or lies under it", which takes the parameters of [`bounds`].
pub const IS_UNDER: &str = "(path = ?1 OR (path >= ?2 AND path < ?3))";

/// SQL for the `file` and `state` of each path that is at or under `?1`, with its links or without
/// them. It takes the parameters of [`bounds`].
pub const PATHS_UNDER: &str = "(SELECT file, state FROM paths WHERE path = ?1 \
    UNION ALL SELECT file, state FROM paths WHERE path >= ?2 AND path < ?3 \
    UNION ALL SELECT file, state FROM paths WHERE real = ?1 \
    UNION ALL SELECT file, state FROM paths WHERE real >= ?2 AND real < ?3)";

/// The path itself, and the range of bytes that holds every path under it.
pub fn bounds(path: &Path) -> (Vec<u8>, Vec<u8>, Vec<u8>) {
    let (own, separator) = (paths::to_bytes(path), MAIN_SEPARATOR as u8);
    let stem = own.strip_suffix(&[separator]).unwrap_or(own);
    (own.into(), [stem, &[separator]].concat(), [stem, &[separator + 1]].concat())
}

/// Runs a query, and reads each of its rows.
pub fn rows<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    Ok(statement.query_map(parameters, read)?.collect::<Result<_, _>>()?)
}

/// Runs a statement that gives no rows.
pub fn run(connection: &Connection, sql: &str, parameters: impl Params) -> Result<()> {
    connection.prepare_cached(sql)?.execute(parameters)?;
    Ok(())
}

pub fn number(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

pub fn path(row: &Row, column: usize) -> rusqlite::Result<PathBuf> {
    row.get(column).map(paths::from_bytes)
}

/// Reads the inode number at `column`, and the time of creation after it.
pub fn identity(row: &Row, column: usize) -> rusqlite::Result<Option<Identity>> {
    let (inode, born_ns): (Option<i64>, _) = (row.get(column)?, row.get(column + 1)?);
    Ok(inode.map(|inode| Identity { inode, born_ns }))
}

/// The two columns that [`identity`] reads.
pub fn identity_columns(identity: Option<Identity>) -> (Option<i64>, Option<i64>) {
    (identity.map(|known| known.inode), identity.and_then(|known| known.born_ns))
}

/// Reads a value of an enum that is stored as its index in `all`.
pub fn variant<T: Copy>(row: &Row, column: usize, all: &[T]) -> rusqlite::Result<T> {
    let index: u8 = row.get(column)?;
    let unknown = rusqlite::Error::IntegralValueOutOfRange(column, index.into());
    all.get(usize::from(index)).copied().ok_or(unknown)
}
