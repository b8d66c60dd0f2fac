//! What one set of tracks has and another lacks.

use std::path::PathBuf;

use overhear_store::Track;
use serde::Serialize;

use super::copy::TrackCopy;
use super::ranking::audio_flaw;
use super::recordings::{Recording, Recordings};
use super::relation::Variant;

/// Why the other folder does not replace a file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissingReason {
    /// Nothing there has its sound.
    Missing,
    /// There is only a variant of it.
    Variant,
    /// The copy there is worse.
    Better,
    /// There seems to be a copy, but one of the two could not be read and measured.
    Unverified,
    /// The file cannot be used, so it was not compared.
    Refused,
    /// The file is music, but is not indexed, so it was not compared.
    NotIndexed,
}

/// A track or a file that the other folder does not replace.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Missing {
    /// The file.
    #[serde(flatten, serialize_with = "overhear_store::json::path")]
    #[schema(value_type = overhear_store::json::PathText)]
    pub path: PathBuf,
    /// Why it is listed.
    pub reason: MissingReason,
    /// The same, as the rest of a sentence that starts with its name.
    pub why: String,
    /// Its track, if it is indexed.
    pub track: Option<Track>,
    /// The variant or the copy in the other folder.
    pub other: Option<Track>,
    /// What sets it apart from a variant there.
    #[serde(flatten)]
    pub variant: Option<Variant>,
}

impl Missing {
    /// A file that has no track.
    pub fn of_file(path: PathBuf, reason: MissingReason, why: String) -> Self {
        Self { path, reason, why, track: None, other: None, variant: None }
    }

    fn of_track(track: &Track, reason: MissingReason, why: &str, other: Option<&Track>) -> Self {
        let file = Self::of_file(track.path.clone(), reason, why.into());
        Self { track: Some(track.clone()), other: other.cloned(), ..file }
    }

    fn without_copy(track: &Track) -> Self {
        Self::of_track(track, MissingReason::Missing, "has no copy there", None)
    }
}

impl Recordings<'_> {
    /// The tracks that are not `there`, and that no track there replaces.
    pub fn missing(&self, is_there: impl Fn(&Track) -> bool) -> Vec<Missing> {
        let members = |recording: &Recording| -> (Vec<_>, Vec<_>) {
            recording.members().map(|index| &self.copies[index]).partition(|it| is_there(&it.track))
        };
        let unique = self.unique.iter().filter(|track| !is_there(track));
        let mut missing = Vec::from_iter(unique.map(Missing::without_copy));
        for recording in &self.recordings {
            let (there, here) = members(recording);
            let variant = recording.variant_of.iter().find_map(|(number, variant)| {
                Some((&members(&self.recordings[*number]).0.first()?.track, variant))
            });
            missing.extend(here.into_iter().filter_map(|copy| match variant {
                _ if !there.is_empty() => unreplaced(copy, &there),
                None => Some(Missing::without_copy(&copy.track)),
                Some((other, variant)) => {
                    let (reason, why) = (MissingReason::Variant, "has only a variant there");
                    let missing = Missing::of_track(&copy.track, reason, why, Some(other));
                    Some(Missing { variant: Some(variant.clone()), ..missing })
                }
            }));
        }
        missing
    }
}

/// `None` if one of the `duplicates` is known to be as good as `copy`.
fn unreplaced(copy: &TrackCopy<'_>, duplicates: &[&TrackCopy<'_>]) -> Option<Missing> {
    let against = |other: &&TrackCopy<'_>| {
        let (reason, why) = match other.is_comparable_with(copy) {
            true => {
                let flaw = audio_flaw(other, copy)?.phrase();
                (MissingReason::Better, format!("is better than the copy there, which {flaw}"))
            }
            false => (MissingReason::Unverified, "may have only a variant there".into()),
        };
        Some(Missing::of_track(&copy.track, reason, &why, Some(&other.track)))
    };
    duplicates.iter().map(against).collect::<Option<Vec<_>>>()?.into_iter().next()
}
