//! The name by which users download a peer's file.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The start of a file's hash. It is short enough to type, as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileId(pub(crate) [u8; 8]);

impl FileId {
    /// The id of the file with this hash.
    pub fn of(hash: &[u8; 32]) -> Self {
        Self(*hash.first_chunk().expect("a hash has 32 bytes"))
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", u64::from_be_bytes(self.0))
    }
}

/// Some text is not a [`FileId`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a file's id is the 16 characters that a search of the peers shows under `get`")]
pub struct InvalidFileId;

impl InvalidFileId {
    /// The stable name of this error, for programs.
    pub fn code(self) -> &'static str {
        "invalid_file_id"
    }
}

impl FromStr for FileId {
    type Err = InvalidFileId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        number.map(|number| Self(number.to_be_bytes())).ok_or(InvalidFileId)
    }
}
