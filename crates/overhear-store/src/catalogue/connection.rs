//! Opens a catalogue, and notices when its file is lost or replaced.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, Params, Row, TransactionBehavior};

use super::{migrate, sql};
use crate::{Error, FileKey, Result, Stamp, paths, segment};

/// The version of the database's layout. Analyses have versions of their own.
pub const FORMAT_VERSION: u32 = 2;
const FILE_NAME: &str = "catalogue.sqlite";
/// How long to wait for another process's commit.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// More than the distinct statements of this module, so that none is prepared twice.
const CACHED_STATEMENTS: usize = 64;

/// A connection to the catalogue. It may be shared between threads.
pub struct Catalogue {
    pub(super) connection: Mutex<Connection>,
    pub(super) folder: PathBuf,
    /// The file that was opened, and the id in its header then.
    opened: (Option<FileKey>, i64),
}

impl Catalogue {
    /// Opens the catalogue in `folder`, or starts an empty one there. An older format is migrated.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut builder = DirBuilder::new();
        // The catalogue lists the user's files, which are nobody else's business.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(Error::at(folder))?;
        let folder = paths::resolve(folder);
        let file = folder.join(FILE_NAME);

        // A catalogue is committed to before its first segment is written. So look in this order.
        let has_segments = !segment::files_in(&folder)?.is_empty();
        let lost = || Error::CatalogueLost { path: file.clone() };
        if has_segments && !file.exists() {
            return Err(lost());
        }
        let mut connection = connect(&file)?;
        match format_of(&connection)? {
            FORMAT_VERSION => {}
            0 if has_segments => return Err(lost()),
            found if found > FORMAT_VERSION => return Err(Error::NewerFormat { found }),
            _ => connection = upgraded(connection, &file)?,
        }
        connection.pragma_update(None, "foreign_keys", true)?;
        let opened = (key_of(&file), id_of(&connection)?);
        let catalogue = Self { connection: Mutex::new(connection), opened, folder };
        if has_segments && catalogue.generation()? == 0 {
            return Err(lost());
        }
        Ok(catalogue)
    }

    /// Another connection to the same catalogue.
    pub(crate) fn reconnect(&self) -> Result<Self> {
        self.verify()?;
        let other = Self::open(&self.folder)?;
        if other.opened.0 == self.opened.0 { Ok(other) } else { Err(self.replaced()) }
    }

    /// Fails if the catalogue's path no longer leads to the catalogue that was opened.
    pub fn verify(&self) -> Result<()> {
        let file = self.file();
        let is_empty = file.metadata().map_or(true, |metadata| metadata.len() == 0);
        if is_empty || (key_of(&file), id_of(&self.connection.lock())?) != self.opened {
            return Err(self.replaced());
        }
        Ok(())
    }

    /// Whether `folder` holds a catalogue.
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).metadata().is_ok_and(|metadata| metadata.len() > 0)
    }

    /// What SQLite finds wrong with its own file.
    pub fn complaints(&self) -> Result<Vec<String>> {
        let sql = "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'";
        self.rows(sql, [], |row| row.get(0))
    }

    /// A number that rises with every commit.
    pub fn generation(&self) -> Result<i64> {
        let generation = self.rows("SELECT generation FROM header", [], |row| row.get(0))?.pop();
        generation.ok_or_else(|| Error::CatalogueLost { path: self.file() })
    }

    pub(super) fn file(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        sql::rows(&self.connection.lock(), sql, parameters, read)
    }

    fn replaced(&self) -> Error {
        Error::Replaced { path: self.folder.clone() }
    }
}

fn connect(file: &Path) -> Result<Connection> {
    let connection = Connection::open(file)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // A commit ends by deleting the journal, and only EXTRA syncs that deletion. With less, a power
    // cut could undo a commit after the segments that it dropped have been deleted.
    connection.pragma_update(None, "synchronous", "EXTRA")?;
    Ok(connection)
}

/// Brings the catalogue to today's format. One that cannot be written is migrated in memory.
fn upgraded(mut connection: Connection, file: &Path) -> Result<Connection> {
    let written_ns = Stamp::of(&file.metadata().map_err(Error::at(file))?).modified_ns;
    match upgrade(&mut connection, written_ns) {
        Err(Error::Catalogue(error))
            if matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::DiskFull)
            ) && format_of(&connection)? > 0 =>
        {
            tracing::info!(%error, "the catalogue cannot be written, so it is migrated in memory");
            let mut copy = Connection::open_in_memory()?;
            rusqlite::backup::Backup::new(&connection, &mut copy)?.step(-1)?;
            upgrade(&mut copy, written_ns)?;
            copy.pragma_update(None, "query_only", true)?;
            Ok(copy)
        }
        result => result.map(|()| connection),
    }
}

fn upgrade(connection: &mut Connection, written_ns: i64) -> Result<()> {
    // With foreign keys, dropping a table would delete from those that refer to it.
    connection.pragma_update(None, "foreign_keys", false)?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have done it meanwhile.
    match format_of(&transaction)? {
        0 => transaction.execute_batch(migrate::SCHEMA)?,
        1 => migrate::from_format_1(&transaction, written_ns)?,
        _ => return Ok(()),
    }
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    Ok(transaction.commit()?)
}

fn format_of(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn id_of(connection: &Connection) -> rusqlite::Result<i64> {
    connection.prepare_cached("SELECT id FROM header")?.query_one([], |row| row.get(0))
}

fn key_of(file: &Path) -> Option<FileKey> {
    FileKey::of(&file.metadata().ok()?)
}
