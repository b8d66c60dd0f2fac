//! Finds damage in a database.

use std::collections::HashSet;
use std::path::PathBuf;

use overhear_control::Control;
use serde::Serialize;

use crate::catalogue::TrackFilter;
use crate::segment::Segment;
use crate::{Error, Result, Store};

/// Something that is wrong with a database.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Problem {
    /// The segment, the database or the music file that it concerns.
    #[serde(flatten, serialize_with = "crate::json::path")]
    #[schema(value_type = crate::json::PathText)]
    pub path: PathBuf,
    /// What is wrong, as the rest of a sentence that starts with the path.
    pub problem: String,
}

/// The outcome of a check.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct CheckReport {
    /// How many tracks were checked.
    pub tracks: usize,
    /// What is wrong; nothing in a sound database.
    pub problems: Vec<Problem>,
}

impl Store {
    /// Reads the whole database, and verifies every checksum and that every track has its analyses.
    pub fn check(&self, control: &Control) -> Result<CheckReport> {
        loop {
            let generation = self.catalogue()?.generation()?;
            let report = self.check_once(control)?;
            // What changed during the check would look like damage.
            if report.problems.is_empty() || self.catalogue()?.generation()? == generation {
                return Ok(report);
            }
        }
    }

    fn check_once(&self, control: &Control) -> Result<CheckReport> {
        let catalogue = self.catalogue()?;
        let complaint = |text| Problem {
            path: self.folder().into(),
            problem: format!("has a damaged catalogue: {text}"),
        };
        let mut problems: Vec<_> = catalogue.complaints()?.into_iter().map(complaint).collect();
        let tracks = catalogue.tracks(&TrackFilter::default())?;
        let segments = catalogue.manifest()?.segments;
        let mut intact = HashSet::new();
        for (done, name) in (0..).zip(&segments) {
            control.step("checking", done, Some(segments.len() as u64))?;
            let verified = Segment::open(self.folder(), *name).and_then(|segment| {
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
        let lost = tracks.iter().filter(|track| !intact.contains(&track.entry));
        problems.extend(lost.map(|track| Problem {
            path: track.path.clone(),
            problem: "has lost its analyses".into(),
        }));
        Ok(CheckReport { tracks: tracks.len(), problems })
    }
}
