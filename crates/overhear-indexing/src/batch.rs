//! Finished work that waits for the next commit. Files are reported once they are safe on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use overhear_store::Writer;
use overhear_store::catalogue::{Change, KnownFile, KnownPath, NewFile, NewTrack, PathState};
use overhear_store::segment::Record;

use crate::analyse::AnalysedTrack;
use crate::presence::{Finding, Presence};
use crate::read::{Job, Outcome};
use crate::sighting::Sighting;
use crate::{Event, FileReport, FileStatus, Result, Summary};

pub struct Batch<'a> {
    writer: &'a Writer,
    presence: &'a Presence<'a>,
    pub changes: Vec<Change>,
    records: Vec<(u64, Record)>,
    pub reports: Vec<FileReport>,
    pub summary: Summary,
    /// The known paths that have been dealt with, by file.
    settled: HashMap<i64, Vec<PathBuf>>,
    /// Whether anything has been committed.
    pub has_changed: bool,
}

impl<'a> Batch<'a> {
    pub fn new(writer: &'a Writer, presence: &'a Presence<'a>) -> Self {
        Self {
            writer,
            presence,
            changes: Vec::new(),
            records: Vec::new(),
            reports: Vec::new(),
            summary: Summary::default(),
            settled: HashMap::new(),
            has_changed: false,
        }
    }

    pub fn report(&mut self, path: &Path, status: FileStatus, reason: Option<String>) {
        self.reports.push(FileReport { path: path.into(), status, reason });
    }

    /// Whether this file was found anywhere.
    pub fn has_found(&self, file: i64) -> bool {
        self.settled.contains_key(&file)
    }

    /// Whether this path of a file has been dealt with.
    pub fn has_settled(&self, file: i64, path: &Path) -> bool {
        let paths = self.settled.get(&file).into_iter().flatten();
        paths.map(|own| own.as_os_str()).any(|own| own == path.as_os_str())
    }

    /// The file was found, and what is stored of it stays as it is for now.
    pub fn leave_alone(&mut self, file: &KnownFile) {
        self.settled.insert(file.id, file.paths.iter().map(|known| known.path.clone()).collect());
    }

    /// The sighting has the content of this known file. Returns what became of it.
    pub fn keep(&mut self, file: &KnownFile, sighting: &Sighting) -> Result<FileStatus> {
        if file.stamp != sighting.stamp {
            self.changes.push(Change::Restamp(file.id, sighting.stamp));
        }
        let status = self.place(file, sighting)?;
        Ok(if file.hash.is_some() { status } else { FileStatus::Refused })
    }

    /// Records what reading a file gave.
    pub fn add(&mut self, job: Job, outcome: Outcome) -> Result<()> {
        let Job { sighting, known, layout, .. } = job;
        let (status, reason) = match outcome {
            Outcome::Known(file) => (self.keep(&file, &sighting)?, None),
            Outcome::Analysed { replaces, hash, warning, tracks } => {
                let known = replaces.or(known.file);
                let file = NewFile {
                    hash: Some(hash),
                    reason: warning.clone(),
                    tracks: tracks.into_iter().map(|track| self.add_track(track)).collect(),
                    ..self.new_file(known.as_ref(), &sighting, layout.recipe())
                };
                let is_new = self.put(file, known.as_ref(), &sighting)? == FileStatus::Added
                    || known.is_some_and(|known| known.hash.is_none());
                match (&warning, is_new) {
                    (Some(_), _) => (FileStatus::Partial, warning),
                    (None, true) => (FileStatus::Added, None),
                    (None, false) => (FileStatus::Updated, None),
                }
            }
            Outcome::Refused { reason, lasting } => {
                match &known.file {
                    // A passing fault must not cost a track that is indexed.
                    Some(file) if file.hash.is_some() && !lasting => self.place(file, &sighting)?,
                    known => {
                        let recipe = if lasting { layout.recipe() } else { 0 };
                        let file = self.new_file(known.as_ref(), &sighting, recipe);
                        let file = NewFile { reason: Some(reason.clone()), ..file };
                        self.put(file, known.as_ref(), &sighting)?
                    }
                };
                (FileStatus::Refused, Some(reason))
            }
        };
        self.report(sighting.path(), status, reason);
        Ok(())
    }

    pub fn commit(&mut self, on_event: &mut dyn FnMut(Event<'_>)) -> Result<()> {
        self.has_changed |= !self.changes.is_empty();
        let records =
            self.records.iter().map(|(entry, record)| (*entry, record.as_ref())).collect();
        self.writer.commit(std::mem::take(&mut self.changes), records)?;
        self.records.clear();
        for report in self.reports.drain(..) {
            self.summary.count(report.status);
            on_event(Event::File(&report));
        }
        Ok(())
    }

    fn new_file(&self, known: Option<&KnownFile>, sighting: &Sighting, recipe: u32) -> NewFile {
        let id = known.map_or_else(|| self.writer.new_file_id(), |known| known.id);
        NewFile { id, stamp: sighting.stamp, recipe, hash: None, reason: None, tracks: Vec::new() }
    }

    fn add_track(&mut self, track: AnalysedTrack) -> NewTrack {
        let AnalysedTrack { offset_seconds, seconds, tags, encoding, record } = track;
        let entry = self.writer.new_entry();
        self.summary.seconds += seconds;
        self.records.push((entry, record));
        NewTrack { entry, offset_seconds, seconds, tags, encoding }
    }

    fn put(
        &mut self,
        file: NewFile,
        known: Option<&KnownFile>,
        sighting: &Sighting,
    ) -> Result<FileStatus> {
        let id = file.id;
        self.changes.push(Change::PutFile(file));
        match known {
            Some(known) => self.place(known, sighting),
            None => {
                self.changes.extend(sighting.paths.iter().map(|p| Change::PutPath(id, p.clone())));
                Ok(FileStatus::Added)
            }
        }
    }

    /// Stores the paths at which a known file was sighted. If one is new, the file has left those
    /// at which it no longer is. Returns what that means for the library.
    fn place(&mut self, file: &KnownFile, sighting: &Sighting) -> Result<FileStatus> {
        let mut settled: Vec<PathBuf> = sighting.paths.iter().map(|own| own.path.clone()).collect();
        let changed = sighting.paths.iter().filter(|own| !file.paths.contains(own));
        self.changes.extend(changed.map(|own| Change::PutPath(file.id, own.clone())));

        let is_new = |own: &KnownPath| file.paths.iter().all(|known| known.path != own.path);
        let has_new_path = sighting.paths.iter().any(is_new);
        // A look into a folder that is not in the library takes nothing out of the library.
        let may_leave = |known: &&KnownPath| {
            has_new_path
                && known.state != PathState::Removed
                && !sighting.has_path(&known.path)
                && (sighting.is_listed() || !known.state.is_listed())
        };
        let mut has_moved = false;
        for known in file.paths.iter().filter(may_leave) {
            let has_left = match self.presence.of_path(file, known)? {
                Finding::Present(_) => false,
                // A link on a drive that is away may well still lead to it.
                Finding::Away(_) => known.real.is_none(),
                Finding::Changed | Finding::Deleted | Finding::LongMissing => true,
            };
            if has_left {
                has_moved |= known.state != PathState::Cached;
                self.changes.push(Change::DropPath(file.id, known.path.clone()));
                settled.push(known.path.clone());
            }
        }
        self.settled.insert(file.id, settled);
        let joins_library = sighting.is_listed() && !file.paths[0].state.is_listed();
        Ok(match (has_moved, joins_library) {
            (true, _) => FileStatus::Moved,
            (false, true) => FileStatus::Added,
            (false, false) => FileStatus::Unchanged,
        })
    }
}
