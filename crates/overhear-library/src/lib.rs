//! An overhear database: what is indexed, how it gets there, and every search of it.
//!
//! ```
//! use std::path::Path;
//!
//! use overhear_library::{IndexOptions, Library, Listening, Query, Question, SearchOptions};
//!
//! let db = tempfile::tempdir()?;
//! let library = Library::open(db.path())?;
//! library.index(&["../../samples/music".into()], &IndexOptions::default(), &mut |_| {})?;
//!
//! let clip = Listening::whole(Path::new("../../samples/clip.opus"));
//! let matches = library.search(&Query::hear(&Question::Find, clip)?, &SearchOptions::default())?;
//! assert_eq!(matches[0].track.tags.title.as_deref(), Some("Greensleeves"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod browse;
mod catalogue;
mod error;
pub mod export;
mod index;
mod integrity;
pub mod jobs;
mod json;
mod listen;
pub mod map;
mod paths;
mod playback;
pub mod search;
mod shares;
mod snapshot;
mod store;
mod text;
mod track;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use catalogue::Catalogue;
pub use catalogue::{FORMAT_VERSION, Refusal, Status, TrackFilter};
pub use error::{Error, QueryError, Result};
pub use index::{
    AnalysedFile, Event, FileReport, FileStatus, IGNORE_FILE, IndexOptions, MIDI_CODEC, Progress,
    Summary, cue,
};
pub use integrity::{CheckReport, Problem};
pub use json::{PathText, rounded, to_json};
pub use listen::{Listening, Span, is_music};
pub use overhear_analysis::melody::Phrase;
pub use overhear_audio::{Encoding, Tags, midi, wav_bytes};
use parking_lot::{Mutex, MutexGuard};
pub use playback::Wav;
pub use search::{Details, Findings, Match, Query, Question, Scope, SearchOptions, Unverified};
pub use shares::Share;
use snapshot::Snapshot;
pub use text::one_line;
pub use track::Track;

/// One database. It may be shared between threads, and searches work while another thread or
/// process indexes.
pub struct Library {
    folder: PathBuf,
    catalogue: Mutex<Catalogue>,
    snapshot: Mutex<Option<Arc<Snapshot>>>,
}

impl Library {
    /// Opens the database in `folder`, or starts an empty one there.
    pub fn open(folder: &Path) -> Result<Self> {
        let catalogue = Mutex::new(Catalogue::open(folder)?);
        Ok(Self { folder: paths::resolve(folder), catalogue, snapshot: Mutex::default() })
    }

    /// The database's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The tracks that pass `filter`, in order of path.
    pub fn tracks(&self, filter: &TrackFilter) -> Result<Vec<Track>> {
        self.catalogue().tracks(filter)
    }

    /// The track with this id.
    pub fn track(&self, id: i64) -> Result<Track> {
        self.catalogue().track_with("tracks.id", id)?.ok_or(Error::NoSuchTrack(id.to_string()))
    }

    /// The track that a user means by a path or, failing that, by an id.
    pub fn track_named(&self, name: &Path) -> Result<Track> {
        let at_path = self.catalogue().tracks_of_file(&paths::resolve(name))?.into_iter().next();
        match (at_path, name.to_str().and_then(|id| id.parse().ok())) {
            (Some(track), _) => Ok(track),
            (None, Some(id)) => self.track(id),
            (None, None) => Err(Error::NoSuchTrack(name.display().to_string())),
        }
    }

    /// The files that could not be indexed, with the reasons.
    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        self.catalogue().refusals()
    }

    /// Totals.
    pub fn status(&self) -> Result<Status> {
        self.catalogue().status(&self.folder)
    }

    /// Whether no track is indexed.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.tracks(&TrackFilter { limit: Some(1), ..TrackFilter::default() })?.is_empty())
    }

    fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock()
    }

    /// The segments as they are now. They are mapped again only after a change.
    fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut cached = self.snapshot.lock();
        let generation = self.catalogue().generation()?;
        if let Some(snapshot) = cached.as_ref().filter(|old| old.generation == generation) {
            return Ok(snapshot.clone());
        }
        let snapshot = Snapshot::open(&self.folder, &self.catalogue())?;
        Ok(cached.insert(Arc::new(snapshot)).clone())
    }
}
