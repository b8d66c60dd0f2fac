//! The SQLite catalogue: files, tracks, and which segments are in use.
//!
//! It uses a rollback journal, so that it can be read from a read-only or network drive. Readers
//! wait only for the moment of a commit, so no reader may hold a statement open for long.

mod read;
mod shares;
mod words;
mod write;

use std::fs::DirBuilder;
use std::path::Path;
use std::time::Duration;

pub use read::{KnownFile, Manifest, Refusal, Stamp, Status, TrackFilter};
use rusqlite::{Connection, TransactionBehavior};
pub use shares::Share;
pub use write::{Change, NewFile, NewTrack};

use crate::{Error, Result};

/// The version of the database's layout. Analyses have versions of their own.
pub const FORMAT_VERSION: u32 = 1;
const FILE_NAME: &str = "catalogue.sqlite";

/// A connection to the catalogue.
pub struct Catalogue {
    connection: Connection,
}

impl Catalogue {
    /// Opens the catalogue in `folder`, or starts an empty one there.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut builder = DirBuilder::new();
        // The catalogue lists the user's files, which are nobody else's business.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(Error::at(folder))?;

        let mut connection = Connection::open(crate::paths::resolve(folder).join(FILE_NAME))?;
        connection.busy_timeout(Duration::from_secs(60))?;
        let found = version(&connection)?;
        if found > FORMAT_VERSION {
            return Err(Error::NewerFormat { found });
        }
        if found == 0 {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have won the race to create it.
            if version(&transaction)? == 0 {
                transaction.execute_batch(include_str!("schema.sql"))?;
                transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
            }
            transaction.commit()?;
        }
        connection.pragma_update(None, "foreign_keys", true)?;
        Ok(Self { connection })
    }
}

fn version(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}
