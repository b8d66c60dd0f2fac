//! Which music files there are, which of them belong in a database, who may see them, and reading
//! them into it.
//!
//! Three questions have one owner each. [`Rules`] says what a path means, [`Presence`] where a known
//! file is now, and [`Offers`] what a peer may see of it.

mod analyse;
mod batch;
pub mod cue;
mod error;
mod identify;
mod import;
mod index;
mod midi;
mod missing;
mod offers;
mod options;
mod pass;
mod pool;
mod presence;
mod read;
mod relocate;
mod remove;
mod report;
mod rules;
mod shares;
mod sheets;
mod sighting;
mod vanished;
mod walk;
mod watch;

pub use error::{Error, Result};
pub use import::{AnalysedFile, import};
pub use index::{cache, index, repair};
pub use offers::{Offer, Offers};
pub use options::IndexOptions;
pub use presence::{AbsenceCause, Presence, is_gone};
pub use relocate::{Relocation, relocate};
pub use remove::{Removal, remove};
pub use report::{Event, FileReport, FileStatus, PassedOver, Progress, Summary};
pub use rules::{IGNORE_FILE, Rules};
pub use shares::{set_downloads, share, unshare};
pub use walk::files_in;
pub use watch::watch;
