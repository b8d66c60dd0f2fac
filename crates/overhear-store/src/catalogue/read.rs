//! Questions to the catalogue.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use overhear_audio::{Encoding, Tags};
use rusqlite::{Params, Row};
use serde::Serialize;

use super::{Catalogue, FILE_NAME, FORMAT_VERSION};
use crate::paths::{self, IS_UNDER};
use crate::{Result, Track, segment};

const TRACKS: &str = "SELECT tracks.id, path, duration, title, artist, album, genre, year, \
    track_number, codec, lossless, sample_rate, channels, bytes, offline, reason, hash, entry, offset \
    FROM files JOIN tracks ON file = files.id";
const FILES: &str = "SELECT id, path, bytes, modified_ns, recipe, hash, reason, offline FROM files";

/// Which tracks to list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrackFilter {
    /// Only those at or under this path.
    pub under: Option<PathBuf>,
    /// Only those whose tags or path hold each of these words, whatever their case and accents.
    pub text: String,
    /// How many to pass over.
    pub skip: u32,
    /// How many to give at most.
    pub limit: Option<u32>,
}

/// A file that could not be indexed.
#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    /// The file.
    #[serde(flatten, serialize_with = "crate::json::path")]
    pub path: PathBuf,
    /// Why, as the rest of a sentence that starts with its name.
    pub reason: String,
}

/// A database's totals.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    /// The database's folder.
    #[serde(flatten, serialize_with = "crate::json::path")]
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
    pub roots: Vec<PathBuf>,
    /// The stored patterns that keep files out, each after its folder.
    pub excluded: Vec<(String, String)>,
}

/// What tells a changed file from an unchanged one without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The file's size.
    pub bytes: u64,
    /// Its time of change, in nanoseconds since 1970.
    pub modified_ns: i64,
}

impl Stamp {
    /// From what the file system says.
    pub fn new(bytes: u64, modified: Option<SystemTime>) -> Self {
        let modified = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { bytes, modified_ns: modified.map_or(0, |time| time.as_nanos() as i64) }
    }

    /// Of a file as it is now, unless it cannot be reached.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().map(|metadata| Self::new(metadata.len(), metadata.modified().ok()))
    }
}

/// A file that has been read.
#[derive(Clone, Debug)]
pub struct KnownFile {
    /// Its row.
    pub id: i64,
    /// Where it was last seen.
    pub path: PathBuf,
    /// As it was then.
    pub stamp: Stamp,
    /// The version of the analyses and the sheet that it was read with.
    pub recipe: u32,
    /// `None` for a refused file.
    pub hash: Option<[u8; 32]>,
    /// Why it was refused, or what is wrong with it.
    pub reason: Option<String>,
    /// Whether it was missing at the last scan.
    pub offline: bool,
}

/// The segments in use at one moment.
pub struct Manifest {
    /// The number of the commit.
    pub generation: i64,
    /// Their ids, in rising order.
    pub segments: Vec<u64>,
    /// In rising order.
    pub dead: Vec<u64>,
}

impl Catalogue {
    pub(super) fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        Ok(statement.query_map(parameters, read)?.collect::<Result<_, _>>()?)
    }

    /// A number that rises with every commit.
    pub fn generation(&self) -> Result<i64> {
        let mut statement = self.connection.prepare_cached("SELECT generation FROM state")?;
        Ok(statement.query_one([], |row| row.get(0))?)
    }

    /// The segments in use now.
    pub fn manifest(&self) -> Result<Manifest> {
        let _one_moment = self.connection.unchecked_transaction()?;
        Ok(Manifest {
            generation: self.generation()?,
            segments: self.rows("SELECT id FROM segments ORDER BY id", [], |row| number(row, 0))?,
            dead: self.rows("SELECT entry FROM dead ORDER BY entry", [], |row| number(row, 0))?,
        })
    }

    /// The first entry and the first segment id that have never been committed.
    pub fn unused_numbers(&self) -> Result<(u64, u64)> {
        let read = |row: &Row| Ok((number(row, 0)?, number(row, 1)?));
        Ok(self.connection.query_one("SELECT next_entry, next_segment FROM state", [], read)?)
    }

    /// The tracks that pass `filter`, in order of path.
    pub fn tracks(&self, filter: &TrackFilter) -> Result<Vec<Track>> {
        self.filtered(TRACKS, filter, track)
    }

    /// The id and the entry of each track.
    pub fn track_keys(&self, filter: &TrackFilter) -> Result<Vec<(i64, u64)>> {
        let select = "SELECT tracks.id, entry FROM files JOIN tracks ON file = files.id";
        self.filtered(select, filter, |row| Ok((row.get(0)?, number(row, 1)?)))
    }

    fn filtered<T>(
        &self,
        select: &str,
        filter: &TrackFilter,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let under = filter.under.as_deref().map(|path| paths::bounds(&paths::resolve(path)));
        let place = if under.is_some() { IS_UNDER } else { "TRUE" };
        let sql = format!(
            "{select} WHERE {place} AND (?4 IS NULL OR tracks.id IN (SELECT value FROM json_each(?4))) \
             ORDER BY path, part LIMIT ?5 OFFSET ?6"
        );
        let (own, low, high) = under.unwrap_or_default();
        let ids = self.ids_with_words(&filter.text)?;
        let limit = filter.limit.map_or(-1, i64::from);
        self.rows(&sql, (own, low, high, ids, limit, filter.skip), read)
    }

    /// The track whose unique `column` has this value.
    pub fn track_with(&self, column: &'static str, value: i64) -> Result<Option<Track>> {
        Ok(self.rows(&format!("{TRACKS} WHERE {column} = ?1"), [value], track)?.pop())
    }

    /// In order of time.
    pub fn tracks_of_file(&self, path: &Path) -> Result<Vec<Track>> {
        self.rows(
            &format!("{TRACKS} WHERE path = ?1 ORDER BY part"),
            [paths::to_bytes(path)],
            track,
        )
    }

    /// The tracks of a file, if it is either missing or as it was when it was indexed.
    pub fn unchanged_tracks(&self, path: &Path) -> Result<Vec<Track>> {
        let known =
            self.rows(&format!("{FILES} WHERE path = ?1"), [paths::to_bytes(path)], known_file)?;
        let now = Stamp::of(path);
        let unchanged = known.iter().any(|known| now.is_none_or(|now| now == known.stamp));
        if unchanged { self.tracks_of_file(path) } else { Ok(Vec::new()) }
    }

    /// The entries of the tracks at or under a path.
    pub fn entries_under(&self, path: &Path) -> Result<Vec<u64>> {
        let sql =
            format!("SELECT entry FROM files JOIN tracks ON file = files.id WHERE {IS_UNDER}");
        self.rows(&sql, paths::bounds(path), |row| number(row, 0))
    }

    /// The entries of all tracks.
    pub fn entries(&self) -> Result<Vec<u64>> {
        self.rows("SELECT entry FROM tracks", [], |row| number(row, 0))
    }

    /// The known files at or under a path.
    pub fn files_under(&self, path: &Path) -> Result<Vec<KnownFile>> {
        self.rows(&format!("{FILES} WHERE {IS_UNDER}"), paths::bounds(path), known_file)
    }

    /// The indexed files of this size.
    pub fn files_of_size(&self, bytes: u64) -> Result<Vec<KnownFile>> {
        self.rows(
            &format!("{FILES} WHERE bytes = ?1 AND hash NOT NULL"),
            [bytes as i64],
            known_file,
        )
    }

    /// The files and folders that a rescan visits.
    pub fn roots(&self) -> Result<Vec<PathBuf>> {
        self.rows("SELECT path FROM roots ORDER BY path", [], |row| path(row, 0))
    }

    /// Each pattern, with the folder that it keeps files out of.
    pub fn exclusions(&self) -> Result<Vec<(PathBuf, String)>> {
        let read = |row: &Row| Ok((path(row, 0)?, row.get(1)?));
        self.rows("SELECT path, pattern FROM exclusions ORDER BY path, rowid", [], read)
    }

    /// The files that could not be indexed.
    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        let read = |row: &Row| Ok(Refusal { path: path(row, 0)?, reason: row.get(1)? });
        self.rows("SELECT path, reason FROM files WHERE hash IS NULL ORDER BY path", [], read)
    }

    /// What SQLite finds wrong with its own file.
    pub fn complaints(&self) -> Result<Vec<String>> {
        let sql = "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'";
        self.rows(sql, [], |row| row.get(0))
    }

    /// The totals of the database in `folder`.
    pub fn status(&self, folder: &Path) -> Result<Status> {
        let (segments, roots) = (self.manifest()?.segments, self.roots()?);
        let exclusions = self.exclusions()?.into_iter();
        let excluded =
            exclusions.map(|(folder, text)| (folder.display().to_string(), text)).collect();
        let files = segments.iter().map(|id| segment::segment_path(folder, *id));
        let sizes = files.chain([folder.join(FILE_NAME)]).filter_map(|file| file.metadata().ok());
        let bytes = sizes.map(|metadata| metadata.len()).sum();
        let sql = "SELECT count(*), total(duration), count(*) FILTER (WHERE offline), \
            (SELECT count(*) FROM files WHERE hash IS NULL) FROM files JOIN tracks ON file = files.id";
        Ok(self.connection.query_one(sql, [], |row| {
            Ok(Status {
                path: folder.into(),
                format: FORMAT_VERSION,
                tracks: row.get(0)?,
                duration: crate::json::rounded(row.get(1)?, 3),
                offline: row.get(2)?,
                refused: row.get(3)?,
                segments: segments.len(),
                bytes,
                roots,
                excluded,
            })
        })?)
    }
}

fn number(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

pub(super) fn path(row: &Row, column: usize) -> rusqlite::Result<PathBuf> {
    row.get(column).map(paths::from_bytes)
}

fn track(row: &Row) -> rusqlite::Result<Track> {
    Ok(Track {
        id: row.get(0)?,
        path: path(row, 1)?,
        duration: row.get(2)?,
        tags: Tags {
            title: row.get(3)?,
            artist: row.get(4)?,
            album: row.get(5)?,
            genre: row.get(6)?,
            year: row.get(7)?,
            track_number: row.get(8)?,
        },
        encoding: Encoding {
            codec: row.get(9)?,
            lossless: row.get(10)?,
            sample_rate: row.get(11)?,
            channels: row.get(12)?,
        },
        bytes: number(row, 13)?,
        offline: row.get(14)?,
        warning: row.get(15)?,
        hash: row.get(16)?,
        entry: number(row, 17)?,
        offset: row.get(18)?,
    })
}

fn known_file(row: &Row) -> rusqlite::Result<KnownFile> {
    Ok(KnownFile {
        id: row.get(0)?,
        path: path(row, 1)?,
        stamp: Stamp { bytes: number(row, 2)?, modified_ns: row.get(3)? },
        recipe: row.get(4)?,
        hash: row.get(5)?,
        reason: row.get(6)?,
        offline: row.get(7)?,
    })
}
