//! Rebuilds what is damaged in a database.

use std::collections::HashSet;

use overhear_store::catalogue::Change;
use overhear_store::segment::Segment;
use overhear_store::writer::Writer;
use overhear_store::{CheckReport, Error, Store};

use crate::run::{Pass, run};
use crate::{Event, IndexOptions, Result};

/// Rewrites the damaged segments from their intact records, reads again only the files whose
/// records are lost, and checks the result. An offline file has to wait for a later `index`.
pub fn repair(
    store: &Store,
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<CheckReport> {
    let mut writer = Writer::lock(store.folder(), || on_event(Event::Waiting))?;
    let entries: HashSet<u64> = writer.catalogue.entries()?.into_iter().collect();
    let mut lost = entries.clone();
    let mut changes = Vec::new();
    for id in writer.catalogue.manifest()?.segments {
        match Segment::open(store.folder(), id) {
            Ok(segment) => {
                for (slot, place) in segment.slots().iter().enumerate() {
                    if segment.record(slot).is_ok() {
                        lost.remove(&place.entry);
                    }
                }
                if segment.verify().is_err() {
                    writer.rewrite([&segment], |entry| !entries.contains(&entry))?;
                }
            }
            Err(Error::Damaged { .. }) => changes.push(Change::DropSegment { id }),
            Err(error) => return Err(error.into()),
        }
    }
    let mut files = Vec::new();
    for entry in lost {
        changes.push(Change::Reread { entry });
        files.extend(writer.catalogue.track_with("entry", entry as i64)?.map(|track| track.path));
    }
    writer.commit(changes, Vec::new())?;
    if !files.is_empty() {
        run(&mut writer, store.folder(), Pass::over(files), options, on_event)?;
    }
    Ok(store.check()?)
}
