//! `dupes`: the same recording, stored more than once.
//!
//! A few excerpts of each track are looked up in the index, which gives pairs that may be copies
//! (`candidates`). Each pair is compared in full (`relation`), and the duplicates are joined into
//! recordings (`cluster`, `recordings`), whose copies are put in order (`ranking`). From those come the answers:
//! `groups` and `folders` say what is spare, and `missing` what one folder has and another lacks.

mod candidates;
mod cluster;
mod copy;
mod folders;
mod groups;
mod missing;
mod parameters;
mod ranking;
mod recordings;
mod relation;

pub use candidates::PossibleCopies;
pub use folders::FolderCopy;
pub use groups::{Duplicate, DuplicateGroup};
pub use missing::{Missing, MissingReason};
pub use ranking::Flaw;
pub use recordings::Recordings;
pub use relation::{Variant, VariantKind};
