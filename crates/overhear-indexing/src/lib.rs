//! Which music files there are, which of them belong in a database, and reading them into it.

mod analyse;
pub mod cue;
mod error;
mod exclude;
mod import;
mod midi;
mod plan;
mod pool;
mod read;
mod remove;
mod repair;
mod report;
mod run;
mod sheets;
mod walk;
mod watch;

pub use error::{Error, Result};
pub use exclude::IGNORE_FILE;
pub use import::{AnalysedFile, import};
pub use remove::remove;
pub use repair::repair;
pub use report::{Event, FileReport, FileStatus, Progress, Summary};
pub use run::{IndexOptions, index};
pub use watch::watch;
