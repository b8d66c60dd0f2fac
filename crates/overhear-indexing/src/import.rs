//! Adds files whose audio has been analysed already.

use std::ops::ControlFlow;
use std::path::PathBuf;

use overhear_analysis::Analysis;
use overhear_audio::{Encoding, Tags};
use overhear_store::catalogue::Stamp;
use overhear_store::segment::Record;
use overhear_store::writer::{FULL_SEGMENT_TICKS, Writer};
use overhear_store::{Store, paths};

use crate::analyse::AnalysedTrack;
use crate::plan::Job;
use crate::read::{Outcome, hash_of};
use crate::run::Batch;
use crate::sheets::Layout;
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
    let mut writer = Writer::lock(store.folder(), || {})?;
    let (mut batch, mut ticks) = (Batch::default(), 0);
    for AnalysedFile { path, tags, encoding, analysis } in files {
        let path = paths::resolve(&path);
        let hash = hash_of(&path, &|| ControlFlow::Continue(()))
            .map_err(overhear_store::Error::at(&path))?;
        let (seconds, record) = (analysis.seconds, Record::new(&analysis));
        ticks += u64::from(record.ticks);
        let tracks = vec![AnalysedTrack { offset_seconds: None, seconds, tags, encoding, record }];
        let stamp = Stamp::of(&path).unwrap_or_default();
        let job = Job { path, stamp, layout: Layout::Whole, known: None };
        batch.add(&mut writer, job, Outcome::Analysed { hash, warning: None, tracks });
        if ticks > FULL_SEGMENT_TICKS {
            batch.commit(&mut writer, &mut |_| {})?;
            ticks = 0;
        }
    }
    batch.commit(&mut writer, &mut |_| {})?;
    writer.tidy(1)?;
    Ok(batch.summary)
}
