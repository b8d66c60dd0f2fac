//! Finds out which peers offer a file for download.

use overhear_overlay::{Holder, Report, Search};

use crate::encoding::encode;
use crate::file_id::FileId;
use crate::label::{Holding, Label};
use crate::rung::Rung;

/// The search for the peers that offer this file.
pub fn search_for_file(id: FileId) -> Search {
    Search::new(vec![encode(&Rung::File(id))])
}

/// The copies of the file in the report of that search. Each has a `download` in its label.
pub fn offers(id: FileId, report: &Report) -> Vec<Holding> {
    let offer = |Holder { peer, label }: &Holder| {
        let Ok(label) = Label::parse(label) else {
            tracing::warn!(?peer, "a peer's offer of a file is malformed");
            return None;
        };
        (FileId::of(&label.download?) == id).then_some(Holding { peer: *peer, label })
    };
    report.answers.iter().flat_map(|answer| &answer.holders).filter_map(offer).collect()
}
