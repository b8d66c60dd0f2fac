//! Adds files whose audio has been analysed already.

use std::ops::ControlFlow;
use std::path::PathBuf;

use overhear_analysis::Analysis;
use overhear_audio::{Encoding, Tags};

use super::analyse::AnalysedTrack;
use super::plan::Job;
use super::read::{Outcome, hash_of};
use super::sheets::Layout;
use super::{Batch, Summary};
use crate::catalogue::Stamp;
use crate::store::Record;
use crate::writer::{FULL_SEGMENT_TICKS, Writer};
use crate::{Error, Library, Result, paths};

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

impl Library {
    /// Indexes files from their analyses, for bulk loads and benchmarks. It commits only full
    /// segments, so it holds up to 1 GB of them.
    pub fn import(&self, files: impl IntoIterator<Item = AnalysedFile>) -> Result<Summary> {
        let mut writer = Writer::lock(&self.folder, || {})?;
        let (mut batch, mut ticks) = (Batch::default(), 0);
        for AnalysedFile { path, tags, encoding, analysis } in files {
            let path = paths::resolve(&path);
            let hash = hash_of(&path, &|| ControlFlow::Continue(())).map_err(Error::at(&path))?;
            let (seconds, record) = (analysis.seconds, Record::new(&analysis));
            ticks += u64::from(record.ticks);
            let tracks =
                vec![AnalysedTrack { offset_seconds: None, seconds, tags, encoding, record }];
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
}
