//! Changes to the catalogue, each batch of them in one transaction.

use std::collections::BTreeSet;
use std::path::PathBuf;

use overhear_audio::{Encoding, Tags};
use rusqlite::{Connection, TransactionBehavior, params};

use super::files::BEST_PATH;
use super::sql::{identity_columns, rows, run};
use super::{Catalogue, KnownFolder, KnownPath};
use crate::paths::to_bytes;
use crate::segment::SegmentName;
use crate::{Result, Stamp};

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
    /// Its row, which may exist already.
    pub id: i64,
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

/// One step of a commit. A file that has no path at the end of a commit is forgotten.
pub enum Change {
    /// Adds a file, or replaces one, whose tracks keep their ids.
    PutFile(NewFile),
    /// The file with this row has the same content as before, and this stamp.
    Restamp(i64, Stamp),
    /// Adds or replaces a path of the file with this row.
    PutPath(i64, KnownPath),
    /// This path no longer leads to the file with this row.
    DropPath(i64, PathBuf),
    /// Adds or replaces a folder's row.
    PutFolder(KnownFolder),
    /// Forgets the paths whose time is up, and the folders that hold no file.
    Sweep {
        /// The present time.
        now_ns: i64,
    },
    /// Adds a known folder.
    AddRoot(PathBuf),
    /// Drops a known folder.
    DropRoot(PathBuf),
    /// Replaces the patterns that keep files out of a folder.
    SetPatterns(PathBuf, Vec<String>),
    /// Adds a share, or changes the one at its path.
    PutShare {
        /// The folder or file.
        path: PathBuf,
        /// Whether peers may download from it.
        downloads: bool,
    },
    /// Drops the share at this path.
    DropShare(PathBuf),
    /// The analyses of this entry are lost, so its file must be read again.
    Reread(u64),
    /// A segment has been written and synced.
    AddSegment(SegmentName),
    /// The segment with this id is no longer in use.
    DropSegment(u64),
    /// This dead entry is in no segment any more.
    Purge(u64),
}

impl Catalogue {
    /// Makes all the changes, or none. Only changes to shares may be made without the writer's lock.
    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        let mut connection = self.connection.lock();
        let db = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut touched = BTreeSet::new();
        changes.iter().try_for_each(|change| apply(&db, change, &mut touched))?;
        touched.into_iter().try_for_each(|file| settle(&db, file))?;
        if changes.iter().any(|change| matches!(change, Change::Sweep { .. })) {
            drop_empty_folders(&db)?;
        }
        run(&db, "UPDATE header SET generation = generation + 1", [])?;
        Ok(db.commit()?)
    }
}

/// Adds to `touched` the files whose paths change.
fn apply(db: &Connection, change: &Change, touched: &mut BTreeSet<i64>) -> Result<()> {
    match change {
        Change::PutFile(file) => {
            touched.insert(file.id);
            put_file(db, file)
        }
        Change::Restamp(file, stamp) => restamp(db, *file, *stamp),
        Change::PutPath(file, KnownPath { path, real, folder, state, expires_ns }) => {
            touched.insert(*file);
            let real = real.as_deref().map(to_bytes);
            run(
                db,
                "INSERT OR REPLACE INTO paths VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                (file, to_bytes(path), real, folder, *state as u8, expires_ns),
            )
        }
        Change::DropPath(file, path) => {
            touched.insert(*file);
            run(db, "DELETE FROM paths WHERE file = ?1 AND path = ?2", (file, to_bytes(path)))
        }
        Change::PutFolder(KnownFolder { id, parent, path, kind, identity }) => {
            let (inode, born_ns) = identity_columns(*identity);
            run(
                db,
                "INSERT OR REPLACE INTO folders VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                (id, parent, to_bytes(path), *kind as u8, inode, born_ns),
            )
        }
        Change::Sweep { now_ns } => {
            let sql = "DELETE FROM paths WHERE expires_ns <= ?1 RETURNING file";
            touched.extend(rows(db, sql, [now_ns], |row| row.get::<_, i64>(0))?);
            Ok(())
        }
        Change::AddRoot(path) => {
            run(db, "INSERT OR IGNORE INTO roots VALUES (?1)", [to_bytes(path)])
        }
        Change::DropRoot(path) => run(db, "DELETE FROM roots WHERE path = ?1", [to_bytes(path)]),
        Change::SetPatterns(folder, patterns) => {
            let folder = to_bytes(folder);
            run(db, "DELETE FROM exclusions WHERE path = ?1", [folder])?;
            let insert =
                |pattern| run(db, "INSERT INTO exclusions VALUES (?1, ?2)", (folder, pattern));
            patterns.iter().try_for_each(insert)
        }
        Change::PutShare { path, downloads } => {
            run(db, "INSERT OR REPLACE INTO shares VALUES (?1, ?2)", (to_bytes(path), downloads))
        }
        Change::DropShare(path) => run(db, "DELETE FROM shares WHERE path = ?1", [to_bytes(path)]),
        Change::Reread(entry) => run(
            db,
            "UPDATE files SET recipe = 0 WHERE id = (SELECT file FROM tracks WHERE entry = ?1)",
            [*entry as i64],
        ),
        Change::AddSegment(SegmentName { id, checksum }) => {
            run(db, "INSERT INTO segments VALUES (?1, ?2)", (*id as i64, checksum))?;
            run(db, "UPDATE header SET next_segment = max(next_segment, ?1 + 1)", [*id as i64])
        }
        Change::DropSegment(id) => run(db, "DELETE FROM segments WHERE id = ?1", [*id as i64]),
        Change::Purge(entry) => run(db, "DELETE FROM dead WHERE entry = ?1", [*entry as i64]),
    }
}

/// Shows a file at its best path. It is forgotten if it has none but those that were removed.
fn settle(db: &Connection, file: i64) -> Result<()> {
    let forget = "DELETE FROM files WHERE id = ?1 \
        AND NOT EXISTS (SELECT 1 FROM paths WHERE file = ?1 AND state <= 3)";
    run(db, forget, [file])?;
    run(db, &format!("UPDATE files SET (path, state) = ({BEST_PATH}) WHERE id = ?1"), [file])
}

fn drop_empty_folders(db: &Connection) -> Result<()> {
    let sql = "DELETE FROM folders WHERE NOT EXISTS (SELECT 1 FROM paths WHERE folder = folders.id) \
        AND NOT EXISTS (SELECT 1 FROM folders AS child WHERE child.parent = folders.id)";
    // Each round drops the innermost ones.
    while db.prepare_cached(sql)?.execute([])? > 0 {}
    Ok(())
}

fn restamp(db: &Connection, file: i64, stamp: Stamp) -> Result<()> {
    let (inode, born_ns) = identity_columns(stamp.identity);
    run(
        db,
        "UPDATE files SET (bytes, modified_ns, changed_ns, inode, born_ns) = (?2, ?3, ?4, ?5, ?6) \
         WHERE id = ?1",
        (file, stamp.bytes as i64, stamp.modified_ns, stamp.changed_ns, inode, born_ns),
    )
}

fn put_file(db: &Connection, file: &NewFile) -> Result<()> {
    let NewFile { id, stamp, recipe, hash, reason, tracks } = file;
    // `restamp` and `settle` fill in the columns that are left blank here.
    run(
        db,
        "INSERT INTO files VALUES (?1, x'', 0, 0, 0, 0, NULL, NULL, ?2, ?3, ?4) \
         ON CONFLICT (id) DO UPDATE SET (recipe, hash, reason) = (?2, ?3, ?4)",
        (id, recipe, hash, reason),
    )?;
    restamp(db, *id, *stamp)?;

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
        run(db, "UPDATE header SET next_entry = max(next_entry, ?1 + 1)", [entry])?;
    }
    Ok(())
}
