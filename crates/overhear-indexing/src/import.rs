//! Adds files whose audio has been analysed already.

use std::ops::ControlFlow;
use std::path::PathBuf;

use overhear_analysis::Analysis;
use overhear_audio::{Encoding, Tags};
use overhear_control::Control;
use overhear_store::catalogue::{FileQuery, KnownPath, PathState};
use overhear_store::segment::Record;
use overhear_store::{Error, FULL_SEGMENT_TICKS, Stamp, Store, paths};

use crate::analyse::AnalysedTrack;
use crate::batch::Batch;
use crate::identify::Identified;
use crate::presence::Presence;
use crate::read::{Job, Outcome, hash_of};
use crate::sighting::{FolderRows, Sighting};
use crate::{Result, Summary};

/// A file of one track, with what `Analyzer` found in it for `Wanted::STORED`.
#[derive(Clone, Debug)]
pub struct AnalysedFile {
    /// The file, which is hashed but not decoded.
    pub path: PathBuf,
    /// Its tags.
    pub tags: Tags,
    /// Its codec.
    pub encoding: Encoding,
    /// Its analyses.
    pub analysis: Analysis,
}

/// Indexes files from their analyses, for bulk loads and benchmarks. It commits only full
/// segments, so it holds up to 1 GB of them.
pub fn import(store: &Store, files: impl IntoIterator<Item = AnalysedFile>) -> Result<Summary> {
    let writer = store.writer(&Control::default(), || {})?;
    let presence = Presence::new(writer.catalogue());
    let mut folders = FolderRows::new(&writer, &presence);
    let mut batch = Batch::new(&writer, &presence);
    let mut ticks = 0;
    for AnalysedFile { path, tags, encoding, analysis } in files {
        let path = paths::resolve(&path);
        let hash = hash_of(&path, &|| ControlFlow::Continue(())).map_err(Error::at(&path))?;
        let stamp = Stamp::of(&path.metadata().map_err(Error::at(&path))?);
        let file = writer.catalogue().files(FileQuery::Under(&path))?.pop();
        let parent = path.parent().unwrap_or(&path);
        let folder = folders.id_of(parent, parent)?;
        batch.changes.append(&mut folders.changes);

        let (seconds, record) = (analysis.seconds, Record::new(&analysis));
        ticks += u64::from(record.ticks);
        let tracks = vec![AnalysedTrack { offset_seconds: None, seconds, tags, encoding, record }];
        let state = PathState::Present;
        let paths = vec![KnownPath { path, real: None, folder, state, expires_ns: None }];
        let job = Job {
            sighting: Sighting { paths, stamp, key: None },
            known: Identified { file, twins: Vec::new() },
            ..Job::default()
        };
        batch.add(job, Outcome::Analysed { replaces: None, hash, warning: None, tracks })?;
        if ticks > FULL_SEGMENT_TICKS {
            batch.commit(&mut |_| {})?;
            ticks = 0;
        }
    }
    batch.commit(&mut |_| {})?;
    writer.tidy(1)?;
    Ok(batch.summary)
}
