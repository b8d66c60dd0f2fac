//! Changes to the catalogue, each batch of them in one transaction.

use std::path::PathBuf;

use overhear_audio::{Encoding, Tags};
use rusqlite::{Connection, TransactionBehavior, params};

use super::{Catalogue, Stamp};
use crate::Result;
use crate::paths::{self, IS_UNDER};

/// A track of a [`NewFile`].
pub struct NewTrack {
    /// The key of its analyses.
    pub entry: u64,
    /// Where it starts, if its file has several tracks.
    pub offset_seconds: Option<f64>,
    /// Its length.
    pub seconds: f64,
    /// Its tags.
    pub tags: Tags,
    /// Its file's codec.
    pub encoding: Encoding,
}

/// A file that has been read. A refused one has no hash and no tracks.
pub struct NewFile {
    /// Where it is.
    pub path: PathBuf,
    /// As it was when it was read.
    pub stamp: Stamp,
    /// The version of the analyses and the sheet that it was read with.
    pub recipe: u32,
    /// Of its bytes.
    pub hash: Option<[u8; 32]>,
    /// Why it was refused, or what is wrong with it.
    pub reason: Option<String>,
    /// In order of time.
    pub tracks: Vec<NewTrack>,
}

/// One step of a commit.
pub enum Change {
    /// Adds a file, or replaces the one at its path, whose tracks keep their ids.
    Put(NewFile),
    /// The same content is now at this path, with this stamp, and online.
    Locate {
        /// The file's row.
        file: i64,
        /// Where it is now.
        path: PathBuf,
        /// As it is now.
        stamp: Stamp,
    },
    /// A file is missing, and stays searchable.
    MarkOffline {
        /// The file's row.
        file: i64,
    },
    /// Forgets a file and its tracks.
    Forget {
        /// The file's row.
        file: i64,
    },
    /// Forgets the files and the roots at or under a path.
    ForgetUnder(PathBuf),
    /// Adds a root, in place of those within it.
    AddRoot(PathBuf),
    /// Replaces the patterns that keep files out of a folder.
    Exclude {
        /// The folder.
        folder: PathBuf,
        /// The patterns.
        patterns: Vec<String>,
    },
    /// The analyses of this entry are lost, so its file must be read again.
    Reread {
        /// The entry.
        entry: u64,
    },
    /// A segment has been written and synced.
    AddSegment {
        /// The segment's id.
        id: u64,
    },
    /// A segment is no longer in use.
    DropSegment {
        /// The segment's id.
        id: u64,
    },
    /// A dead entry is in no segment any more.
    Purge {
        /// The entry.
        entry: u64,
    },
}

impl Catalogue {
    /// Makes all the changes, or none.
    pub fn apply(&mut self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        changes.iter().try_for_each(|change| apply(&transaction, change))?;
        transaction.execute("UPDATE state SET generation = generation + 1", [])?;
        Ok(transaction.commit()?)
    }
}

fn run(connection: &Connection, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
    connection.prepare_cached(sql)?.execute(parameters)?;
    Ok(())
}

fn apply(db: &Connection, change: &Change) -> Result<()> {
    match change {
        Change::Put(file) => put(db, file),
        Change::Locate { file, path, stamp } => {
            // What was at the path before has been overwritten.
            run(
                db,
                "DELETE FROM files WHERE path = ?2 AND id != ?1",
                (file, paths::to_bytes(path)),
            )?;
            run(
                db,
                "UPDATE files SET path = ?2, bytes = ?3, modified_ns = ?4, offline = 0 WHERE id = ?1",
                (file, paths::to_bytes(path), stamp.bytes as i64, stamp.modified_ns),
            )
        }
        Change::MarkOffline { file } => {
            run(db, "UPDATE files SET offline = 1 WHERE id = ?1", [file])
        }
        Change::Forget { file } => run(db, "DELETE FROM files WHERE id = ?1", [file]),
        Change::ForgetUnder(path) => {
            ["files", "roots", "shares", "exclusions"].iter().try_for_each(|table| {
                run(db, &format!("DELETE FROM {table} WHERE {IS_UNDER}"), paths::bounds(path))
            })
        }
        Change::AddRoot(path) => {
            run(db, &format!("DELETE FROM roots WHERE {IS_UNDER}"), paths::bounds(path))?;
            run(db, "INSERT INTO roots VALUES (?1)", [paths::to_bytes(path)])
        }
        Change::Exclude { folder, patterns } => {
            let folder = paths::to_bytes(folder);
            run(db, "DELETE FROM exclusions WHERE path = ?1", [folder])?;
            let insert =
                |pattern| run(db, "INSERT INTO exclusions VALUES (?1, ?2)", (folder, pattern));
            patterns.iter().try_for_each(insert)
        }
        Change::Reread { entry } => run(
            db,
            "UPDATE files SET recipe = 0 WHERE id = (SELECT file FROM tracks WHERE entry = ?1)",
            [*entry as i64],
        ),
        Change::AddSegment { id } => {
            run(db, "INSERT INTO segments VALUES (?1)", [*id as i64])?;
            run(db, "UPDATE state SET next_segment = max(next_segment, ?1 + 1)", [*id as i64])
        }
        Change::DropSegment { id } => run(db, "DELETE FROM segments WHERE id = ?1", [*id as i64]),
        Change::Purge { entry } => run(db, "DELETE FROM dead WHERE entry = ?1", [*entry as i64]),
    }
}

fn put(db: &Connection, file: &NewFile) -> Result<()> {
    let NewFile { path, stamp, recipe, hash, reason, tracks } = file;
    let sql = "INSERT INTO files (path, bytes, modified_ns, recipe, hash, reason) \
        VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (path) DO UPDATE \
        SET (bytes, modified_ns, recipe, hash, reason, offline) = (?2, ?3, ?4, ?5, ?6, 0) RETURNING id";
    let values =
        (paths::to_bytes(path), stamp.bytes as i64, stamp.modified_ns, recipe, hash, reason);
    let id: i64 = db.prepare_cached(sql)?.query_one(values, |row| row.get(0))?;

    run(db, "DELETE FROM tracks WHERE file = ?1 AND part >= ?2", (id, tracks.len() as i64))?;
    const FIELDS: &str = "entry, duration, title, artist, album, genre, year, track_number, \
        codec, lossless, sample_rate, channels, offset";
    const VALUES: &str = "?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15";
    let sql = format!(
        "INSERT INTO tracks (file, part, {FIELDS}) VALUES (?1, ?2, {VALUES}) \
         ON CONFLICT (file, part) DO UPDATE SET ({FIELDS}) = ({VALUES})"
    );
    for (part, NewTrack { entry, offset_seconds, seconds, tags, encoding }) in (0_i64..).zip(tracks)
    {
        let Tags { title, artist, album, genre, year, track_number } = tags;
        let Encoding { codec, lossless, sample_rate, channels } = encoding;
        let entry = *entry as i64;
        let values = params![
            id,
            part,
            entry,
            seconds,
            title,
            artist,
            album,
            genre,
            year,
            track_number,
            codec,
            lossless,
            sample_rate,
            channels,
            offset_seconds
        ];
        run(db, &sql, values)?;
        run(db, "UPDATE state SET next_entry = max(next_entry, ?1 + 1)", [entry])?;
    }
    Ok(())
}
