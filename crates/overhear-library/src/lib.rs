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

mod error;
pub mod export;
mod library;
mod options;
mod peers;
pub mod requests;
mod time;

pub use error::{Error, Result};
pub use library::Library;
pub use options::{Scope, SearchOptions};
pub use overhear_analysis::melody::Phrase;
pub use overhear_audio::{Encoding, STREAM_RATE_HZ, Tags, Tuned, midi, wav_bytes, wav_header};
pub use overhear_control::{Control, Stopped};
pub use overhear_indexing::{
    AbsenceCause, AnalysedFile, Error as IndexError, Event, FileReport, FileStatus, IGNORE_FILE,
    IndexOptions, Offer, Offers, PassedOver, Progress, Relocation, Removal, Summary, cue,
};
pub use overhear_search::{
    self as search, Details, Error as SearchError, Findings, Listening, Match, OptionError, Query,
    QueryError, Question, Searcher, Unverified, Wav, is_music, jobs, map,
};
pub use overhear_store::catalogue::{Refusal, Share, Status, TrackFilter};
pub use overhear_store::json::{PathText, name_of, rounded, to_json};
pub use overhear_store::{
    CheckReport, Error as StoreError, FORMAT_VERSION, MIDI_CODEC, Problem, Span, Track, one_line,
};
pub use peers::{HeldMatch, Holder, Merged, NamedPeer, PeerSearch, Peers, Reach};
pub use time::utc_text;
