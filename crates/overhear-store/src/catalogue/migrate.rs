//! Migrates the catalogues of released formats. Their segments stay as they are.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::sql::{self, rows, run};
use crate::{Result, paths};

/// Today's tables.
pub const SCHEMA: &str = include_str!("schema.sql");

const TABLES_OF_FORMAT_1: [&str; 8] =
    ["tracks", "files", "state", "roots", "exclusions", "shares", "segments", "dead"];

/// Format 1 has one path for each file, and knows no identities. `written_ns` is the time of its
/// last commit, by which all its files had been read.
pub fn from_format_1(db: &Connection, written_ns: i64) -> Result<()> {
    db.execute_batch("CREATE TEMP TABLE old_sequence AS SELECT * FROM sqlite_sequence")?;
    for table in TABLES_OF_FORMAT_1 {
        db.execute_batch(&format!(
            "CREATE TEMP TABLE old_{table} AS SELECT * FROM {table}; DROP TABLE {table}"
        ))?;
    }
    db.execute_batch(SCHEMA)?;
    db.execute_batch(
        "UPDATE header SET (generation, next_entry, next_segment) = (SELECT * FROM old_state);
         INSERT INTO roots SELECT * FROM old_roots;
         INSERT INTO exclusions SELECT * FROM old_exclusions ORDER BY rowid;
         INSERT INTO shares SELECT * FROM old_shares;
         INSERT INTO segments (id) SELECT * FROM old_segments;
         INSERT INTO dead SELECT * FROM old_dead;
         INSERT INTO tracks (id, file, part, offset, entry, duration, title, artist, album, genre,
                year, track_number, codec, lossless, sample_rate, channels)
            SELECT * FROM old_tracks;
         DELETE FROM sqlite_sequence;
         INSERT INTO sqlite_sequence SELECT * FROM old_sequence;",
    )?;
    // `offline` is 0 or 1, which are the states of a file that is present and of one that is away.
    run(
        db,
        "INSERT INTO files (id, path, state, bytes, modified_ns, changed_ns, recipe, hash, reason)
            SELECT id, path, offline, bytes, modified_ns, ?1, recipe, hash, reason FROM old_files",
        [written_ns],
    )?;
    // Format 1 refused tracks under two seconds. No recipe is 0, so the next scan reads them again.
    run(db, "UPDATE files SET recipe = 0 WHERE reason LIKE 'is too short%'", [])?;

    let roots = rows(db, "SELECT path FROM roots", [], |row| sql::path(row, 0))?;
    let mut folders = Folders { db, roots: roots.into_iter().collect(), ids: HashMap::new() };
    let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, sql::path(row, 1)?));
    for (file, path) in rows(db, "SELECT id, path FROM files", [], read)? {
        let folder = folders.id_of(path.parent().unwrap_or(&path))?;
        let insert = "INSERT INTO paths (file, path, folder, state) \
            SELECT id, path, ?2, state FROM files WHERE id = ?1";
        run(db, insert, (file, folder))?;
    }
    for table in TABLES_OF_FORMAT_1.into_iter().chain(["sequence"]) {
        db.execute_batch(&format!("DROP TABLE old_{table}"))?;
    }
    Ok(())
}

/// Gives each folder between a root and its files a row.
struct Folders<'a> {
    db: &'a Connection,
    roots: HashSet<PathBuf>,
    ids: HashMap<PathBuf, i64>,
}

impl Folders<'_> {
    fn id_of(&mut self, folder: &Path) -> Result<i64> {
        if let Some(id) = self.ids.get(folder) {
            return Ok(*id);
        }
        let is_under_root = |parent: &&Path| parent.ancestors().any(|up| self.roots.contains(up));
        let parent = folder.parent().filter(is_under_root);
        let parent = parent.map(|parent| self.id_of(parent)).transpose()?;
        let insert = "INSERT INTO folders (parent, path, kind) VALUES (?1, ?2, 0)";
        run(self.db, insert, (parent, paths::to_bytes(folder)))?;
        Ok(*self.ids.entry(folder.into()).or_insert(self.db.last_insert_rowid()))
    }
}
