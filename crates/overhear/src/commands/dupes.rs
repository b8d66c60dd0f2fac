//! `dupes`.

use anyhow::Result;
use indicatif::DecimalBytes;
use overhear_library::jobs::Duplicate;
use overhear_library::requests::{DupesAnswer, DupesRequest, Request};

use super::inspect::location;
use crate::Outcome;
use crate::context::Context;
use crate::output::{self, clock, count};

#[derive(clap::Args)]
pub struct Dupes {
    #[command(flatten)]
    request: DupesRequest,
}

impl Dupes {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        let mut caller = super::index::cached(&self.request.folders, context, &library)?;
        let bar = output::progress_bar();
        bar.set_message("comparing");
        let shown = bar.clone();
        caller.control = caller.control.with_observer(move |progress| {
            shown.set_length(progress.total.unwrap_or_default());
            shown.set_position(progress.done);
        });
        let DupesAnswer { groups } = self.request.answer(&library, &caller)?;
        bar.finish_and_clear();
        if context.json {
            output::json_lines(&groups)?;
        } else if !groups.is_empty() {
            let rows = groups.iter().flat_map(|group| {
                let copies = group.tracks.iter().enumerate();
                copies.map(|(place, copy)| row(copy, place == 0)).chain([Vec::new()])
            });
            output::table(&["", ">length", "codec", ">size", "file"], rows)?;
        }
        if groups.is_empty() {
            output::note("no duplicates");
            return Ok(Outcome::NoMatch);
        }
        let spare = DecimalBytes(groups.iter().map(|group| group.spare_bytes).sum());
        output::note(format!(
            "{} with other copies, which take {spare}",
            count(groups.len(), "recording")
        ));
        Ok(Outcome::Done)
    }
}

fn row(Duplicate { track, partial }: &Duplicate, is_best: bool) -> Vec<String> {
    let role = match (is_best, partial) {
        (true, _) => "best",
        (_, true) => "partial",
        _ => "copy",
    };
    let (codec, size) = (track.encoding.codec.clone(), DecimalBytes(track.bytes).to_string());
    vec![role.into(), clock(track.duration), codec, size, location(track)]
}
