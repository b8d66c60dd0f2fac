//! Reads one file: recognises content that is indexed already, or analyses it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use overhear_audio::AudioError;
use overhear_store::catalogue::{KnownFile, Stamp};
use parking_lot::Mutex;

use crate::analyse::{AnalysedTrack, analyse};
use crate::error::FileError;
use crate::plan::Job;

pub enum Outcome {
    /// Only its time of change differs.
    Same {
        file: i64,
    },
    Moved {
        file: i64,
    },
    Analysed {
        hash: [u8; 32],
        warning: Option<String>,
        tracks: Vec<AnalysedTrack>,
    },
    /// A refusal that is not `lasting` may go away without a change to the file.
    Refused {
        reason: String,
        lasting: bool,
    },
}

/// Indexed files that have left their paths, by size.
pub type Gone = Mutex<HashMap<u64, Vec<KnownFile>>>;

/// Called as the work advances. It breaks when the result is no longer wanted.
pub type Heartbeat<'a> = dyn Fn() -> ControlFlow<()> + 'a;

pub fn read(job: &Job, gone: &Gone, heartbeat: &Heartbeat<'_>) -> Outcome {
    let outcome = recognise_or_analyse(job, gone, heartbeat).unwrap_or_else(|error| {
        use AudioError::{Io, Missing, NeedsFfmpeg};
        let lasting = !matches!(error, FileError::Audio(Io(_) | Missing | NeedsFfmpeg { .. }));
        Outcome::Refused { reason: error.to_string(), lasting }
    });
    if Stamp::of(&job.path).is_some_and(|now| now != job.stamp) {
        return Outcome::Refused { reason: "changed while it was read".into(), lasting: false };
    }
    outcome
}

fn recognise_or_analyse(
    job: &Job,
    gone: &Gone,
    heartbeat: &Heartbeat<'_>,
) -> Result<Outcome, FileError> {
    let hash = || hash_of(&job.path, heartbeat).map_err(AudioError::from);
    let current = job.known.as_ref().filter(|known| known.recipe == job.layout.recipe());
    // Hashing waits where it can, so that large files of other kinds are not read to their end.
    let may_be_known = current.is_some_and(|known| known.stamp.bytes == job.stamp.bytes)
        || gone.lock().contains_key(&job.stamp.bytes);
    let early_hash = may_be_known.then(hash).transpose()?;
    if early_hash.is_some() {
        if let Some(known) = current.filter(|known| known.hash == early_hash) {
            return Ok(Outcome::Same { file: known.id });
        }
        if let Some(files) = gone.lock().get_mut(&job.stamp.bytes) {
            let same = (0..files.len()).filter(|place| files[*place].hash == early_hash);
            // Of several copies, the one that keeps its name is the one that moved.
            let best =
                same.max_by_key(|place| files[*place].path.file_name() == job.path.file_name());
            if let Some(place) = best {
                return Ok(Outcome::Moved { file: files.swap_remove(place).id });
            }
        }
    }
    let (tracks, warning) = analyse(&job.path, &job.layout, heartbeat)?;
    Ok(Outcome::Analysed { hash: early_hash.map_or_else(hash, Ok)?, warning, tracks })
}

pub fn hash_of(path: &Path, heartbeat: &Heartbeat<'_>) -> io::Result<[u8; 32]> {
    let (file, mut hasher) = (File::open(path)?, blake3::Hasher::new());
    loop {
        let before = hasher.count();
        if hasher.update_reader((&file).take(1 << 22))?.count() == before {
            return Ok(hasher.finalize().into());
        }
        if heartbeat().is_break() {
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
}
