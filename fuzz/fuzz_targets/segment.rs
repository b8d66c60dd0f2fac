//! Searches of a damaged segment. Each four bytes of input say where to change one of its bytes, and how.
#![no_main]

mod samples;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use overhear_library::requests::{Caller, DupesRequest, Request};
use overhear_library::{Library, Listening, Query, Question, SearchOptions};

struct Sound {
    database: tempfile::TempDir,
    segment: PathBuf,
    bytes: Vec<u8>,
    queries: Vec<Query>,
}

static SOUND: LazyLock<Sound> = LazyLock::new(|| {
    let (database, _) = samples::indexed();
    let segment =
        database.path().join("segments").read_dir().unwrap().next().unwrap().unwrap().path();
    let hear = |(question, name)| {
        Query::hear(&question, Listening::whole(&Path::new(samples::FOLDER).join(name))).unwrap()
    };
    let queries = [
        (Question::Find, "clip.opus"),
        (Question::Similar, "clip.opus"),
        (Question::Hum, "hum.opus"),
        (Question::Versions, "music/minuet.flac"),
    ];
    Sound {
        database,
        bytes: std::fs::read(&segment).unwrap(),
        segment,
        queries: queries.map(hear).into(),
    }
});

libfuzzer_sys::fuzz_target!(|changes: &[u8]| {
    let mut bytes = SOUND.bytes.clone();
    for &[a, b, c, flip] in changes.as_chunks().0 {
        // Most of a small segment is its table of cells, so half the changes go before that.
        let span = if a % 2 == 0 { bytes.len() } else { bytes.len() / 16 };
        bytes[u32::from_le_bytes([c, b, a, 0]) as usize % span] ^= flip;
    }
    std::fs::write(&SOUND.segment, bytes).unwrap();
    let library = Library::open(SOUND.database.path()).unwrap();
    for query in &SOUND.queries {
        library.search(query, &SearchOptions::default()).ok();
    }
    DupesRequest { partial: true, folders: Vec::new() }.answer(&library, &Caller::default()).ok();
    library.check(&Default::default()).unwrap();
});
