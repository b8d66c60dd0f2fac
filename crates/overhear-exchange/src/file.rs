//! Finding out who offers a file.

use std::fmt;
use std::str::FromStr;

use overhear_overlay::{Holder, Report, Search};
use serde::{Deserialize, Serialize};

use crate::{Holding, Label, Rung, encode};

/// The start of a file's hash: short enough to type, as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileId(pub(crate) [u8; 8]);

impl FileId {
    /// The id of the file with this hash.
    pub fn of(hash: &[u8; 32]) -> Self {
        Self(*hash.first_chunk().expect("a hash has 32 bytes"))
    }

    /// The search for its holders.
    pub fn search(self) -> Search {
        Search::new(vec![encode(&Rung::File(self))])
    }

    /// The copies that the report of [`Self::search`] offers. Each label has a `download`.
    pub fn offers(self, report: &Report) -> Vec<Holding> {
        let offer = |Holder { peer, label }: &Holder| {
            let label = Label::parse(label).ok()?;
            (Self::of(&label.download?) == self).then_some(Holding { peer: *peer, label })
        };
        report.answers.iter().flat_map(|answer| &answer.holders).filter_map(offer).collect()
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", u64::from_be_bytes(self.0))
    }
}

impl FromStr for FileId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        let advice = "give the 16 characters in the `get` column of a search with --peers";
        number.map(|number| Self(number.to_be_bytes())).ok_or(advice)
    }
}
