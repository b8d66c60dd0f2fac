//! Finds damage in a database.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;

use crate::segment::Segment;
use crate::{Error, Result, Store};

/// Something that is wrong with a database.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// The segment, the database or the music file that it concerns.
    #[serde(flatten, serialize_with = "crate::json::path")]
    pub path: PathBuf,
    /// What is wrong, as the rest of a sentence that starts with the path.
    pub problem: String,
}

/// The outcome of a check.
#[derive(Clone, Debug, Serialize)]
pub struct CheckReport {
    /// How many tracks were checked.
    pub tracks: usize,
    /// What is wrong; nothing in a sound database.
    pub problems: Vec<Problem>,
}

impl Store {
    /// Reads the whole database, and verifies every checksum and that every track has its analyses.
    pub fn check(&self) -> Result<CheckReport> {
        loop {
            let generation = self.catalogue().generation()?;
            let report = self.check_once()?;
            // What changed during the check would look like damage.
            if report.problems.is_empty() || self.catalogue().generation()? == generation {
                return Ok(report);
            }
        }
    }

    fn check_once(&self) -> Result<CheckReport> {
        let complaint = |text| Problem {
            path: self.folder().into(),
            problem: format!("has a damaged catalogue: {text}"),
        };
        let mut problems: Vec<_> =
            self.catalogue().complaints()?.into_iter().map(complaint).collect();
        let entries = self.catalogue().entries()?;
        let segments = self.catalogue().manifest()?.segments;
        let mut intact = HashSet::new();
        for id in segments {
            let verified = Segment::open(self.folder(), id).and_then(|segment| {
                let verdict = segment.verify();
                let slots = segment.slots().iter().enumerate();
                let sound =
                    slots.filter(|(slot, _)| verdict.is_ok() || segment.record(*slot).is_ok());
                intact.extend(sound.map(|(_, slot)| slot.entry));
                verdict
            });
            match verified {
                Err(Error::Damaged { path, problem }) => {
                    problems.push(Problem { path, problem: problem.into() })
                }
                other => other?,
            }
        }
        for entry in entries.iter().filter(|entry| !intact.contains(entry)) {
            let track = self.catalogue().track_with("entry", *entry as i64)?;
            problems.extend(track.map(|track| Problem {
                path: track.path,
                problem: "has lost its analyses".into(),
            }));
        }
        Ok(CheckReport { tracks: entries.len(), problems })
    }
}
