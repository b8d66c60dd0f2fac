//! Looks up tracks.

use std::path::{Path, PathBuf};

use overhear_audio::{Encoding, Tags};
use rusqlite::Row;

use super::sql::{self, PATHS_UNDER, number};
use super::{Catalogue, PathState};
use crate::{Result, Track};

const TRACKS: &str = "SELECT tracks.id, path, duration, title, artist, album, genre, year, \
    track_number, codec, lossless, sample_rate, channels, bytes, state = 1, reason, hash, entry, \
    offset, file FROM files JOIN tracks ON file = files.id";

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

impl Catalogue {
    /// The tracks in the library that pass `filter`, in order of path.
    pub fn tracks(&self, filter: &TrackFilter) -> Result<Vec<Track>> {
        self.filtered(TRACKS, filter, track)
    }

    /// The ids of the same tracks.
    pub fn track_ids(&self, filter: &TrackFilter) -> Result<Vec<i64>> {
        let select = "SELECT tracks.id FROM files JOIN tracks ON file = files.id";
        self.filtered(select, filter, |row| row.get(0))
    }

    /// The track with this id, unless it was deleted or forgotten.
    pub fn track(&self, id: i64) -> Result<Option<Track>> {
        Ok(self.rows(&format!("{TRACKS} WHERE tracks.id = ?1 AND state <= 2"), [id], track)?.pop())
    }

    /// The track that has this entry, in the library or not.
    pub fn track_of_entry(&self, entry: u64) -> Result<Option<Track>> {
        Ok(self.rows(&format!("{TRACKS} WHERE entry = ?1"), [entry as i64], track)?.pop())
    }

    /// A file's tracks, in the library or not, in order of time.
    pub fn tracks_of_file(&self, file: i64) -> Result<Vec<Track>> {
        self.rows(&format!("{TRACKS} WHERE file = ?1 ORDER BY part"), [file], track)
    }

    /// The entries of the tracks with a path at or under this one, whose state is `worst` or better.
    pub fn entries_under(&self, path: &Path, worst: PathState) -> Result<Vec<u64>> {
        let sql = format!(
            "SELECT entry FROM tracks WHERE file IN (SELECT file FROM {PATHS_UNDER} WHERE state <= ?4)"
        );
        let (own, low, high) = sql::bounds(path);
        self.rows(&sql, (own, low, high, worst as u8), |row| number(row, 0))
    }

    /// The entries of all tracks, in the library or not.
    pub fn entries(&self) -> Result<Vec<u64>> {
        self.rows("SELECT entry FROM tracks", [], |row| number(row, 0))
    }

    fn filtered<T>(
        &self,
        select: &str,
        filter: &TrackFilter,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let listed = match filter.under {
            Some(_) => format!("files.id IN (SELECT file FROM {PATHS_UNDER} WHERE state <= 1)"),
            None => "state <= 1".into(),
        };
        let sql = format!(
            "{select} WHERE {listed} AND (?4 IS NULL OR tracks.id IN (SELECT value FROM json_each(?4))) \
             ORDER BY path, files.id, part LIMIT ?5 OFFSET ?6"
        );
        let (own, low, high) = filter.under.as_deref().map(sql::bounds).unwrap_or_default();
        let ids = self.ids_with_words(&filter.text)?;
        let limit = filter.limit.map_or(-1, i64::from);
        self.rows(&sql, (own, low, high, ids, limit, filter.skip), read)
    }
}

fn track(row: &Row) -> rusqlite::Result<Track> {
    Ok(Track {
        id: row.get(0)?,
        path: sql::path(row, 1)?,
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
        file: row.get(19)?,
        linked: false,
        touched: false,
    })
}
