//! Which segments are in use, and which of their entries.

use rusqlite::Row;

use super::Catalogue;
use super::sql::{number, rows};
use crate::Result;
use crate::segment::SegmentName;

/// The segments in use at one moment.
pub struct Manifest {
    /// The number of the commit.
    pub generation: i64,
    /// In rising order of id.
    pub segments: Vec<SegmentName>,
    /// The entries that belong to no track, in rising order.
    pub dead: Vec<u64>,
    /// The entries of cached and deleted files, in rising order.
    pub unlisted: Vec<u64>,
}

/// The first number of each kind that is free for a writer.
#[derive(Clone, Copy)]
pub struct UnusedNumbers {
    /// For a track's analyses.
    pub entry: u64,
    /// For a segment.
    pub segment: u64,
    /// For a file's row.
    pub file: i64,
    /// For a folder's row.
    pub folder: i64,
}

impl Catalogue {
    /// The segments in use now.
    pub fn manifest(&self) -> Result<Manifest> {
        let mut connection = self.connection.lock();
        let one_moment = connection.transaction()?;
        let entries = |sql| rows(&one_moment, sql, [], |row| number(row, 0));
        let name = |row: &Row| Ok(SegmentName { id: number(row, 0)?, checksum: row.get(1)? });
        let mut unlisted =
            entries("SELECT entry FROM files JOIN tracks ON file = files.id WHERE state > 1")?;
        unlisted.sort_unstable();
        Ok(Manifest {
            generation: one_moment.query_one("SELECT generation FROM header", [], |r| r.get(0))?,
            segments: rows(&one_moment, "SELECT id, checksum FROM segments ORDER BY id", [], name)?,
            dead: entries("SELECT entry FROM dead ORDER BY entry")?,
            unlisted,
        })
    }

    /// The numbers from which a writer goes on.
    pub fn unused_numbers(&self) -> Result<UnusedNumbers> {
        let sql = "SELECT next_entry, next_segment, (SELECT ifnull(max(id), 0) + 1 FROM files), \
            (SELECT ifnull(max(id), 0) + 1 FROM folders) FROM header";
        Ok(self.connection.lock().query_one(sql, [], |row| {
            Ok(UnusedNumbers {
                entry: number(row, 0)?,
                segment: number(row, 1)?,
                file: row.get(2)?,
                folder: row.get(3)?,
            })
        })?)
    }
}
