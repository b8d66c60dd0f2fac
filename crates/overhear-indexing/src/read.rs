//! Reads one file: recognises content that is indexed already, or analyses it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use overhear_audio::AudioError;
use overhear_store::Stamp;
use overhear_store::catalogue::KnownFile;

use crate::analyse::{AnalysedTrack, Heartbeat, analyse};
use crate::error::FileError;
use crate::identify::Identified;
use crate::sheets::Layout;
use crate::sighting::Sighting;
use crate::vanished::Vanished;

/// How much is hashed between two heartbeats.
const HASHED_CHUNK_BYTES: u64 = 4 << 20;

/// A file that has to be read.
#[derive(Clone, Default)]
pub struct Job {
    pub sighting: Sighting,
    pub known: Identified,
    pub layout: Layout,
    /// Whether to analyse it even if its content is known.
    pub reread: bool,
}

pub enum Outcome {
    /// It has the content of this known file.
    Known(KnownFile),
    Analysed {
        /// The known file with the same content, whose analyses were not current.
        replaces: Option<KnownFile>,
        hash: [u8; 32],
        warning: Option<String>,
        tracks: Vec<AnalysedTrack>,
    },
    /// A refusal that is not `lasting` may go away without a change to the file.
    Refused { reason: String, lasting: bool },
}

pub fn read(job: &Job, vanished: &Vanished, heartbeat: &Heartbeat<'_>) -> Outcome {
    let outcome = recognise_or_analyse(job, vanished, heartbeat).unwrap_or_else(|error| {
        use AudioError::{Io, Missing, NeedsFfmpeg};
        let lasting = !matches!(error, FileError::Audio(Io(_) | Missing | NeedsFfmpeg { .. }));
        Outcome::Refused { reason: error.to_string(), lasting }
    });
    let now = job.sighting.path().metadata();
    if now.is_ok_and(|now| !job.sighting.stamp.resembles(Stamp::of(&now))) {
        return Outcome::Refused { reason: "changed while it was read".into(), lasting: false };
    }
    outcome
}

fn recognise_or_analyse(
    job: &Job,
    vanished: &Vanished,
    heartbeat: &Heartbeat<'_>,
) -> Result<Outcome, FileError> {
    let (path, bytes) = (job.sighting.path(), job.sighting.stamp.bytes);
    let hash = || hash_of(path, heartbeat).map_err(AudioError::from);
    let Identified { file: own, twins } = &job.known;
    let own = own.as_ref().filter(|own| own.hash.is_some() && own.stamp.bytes == bytes);
    // Hashing waits where it can, so that large files of other kinds are not read to their end.
    let may_be_known = own.is_some() || !twins.is_empty() || vanished.has_size(bytes);
    let early_hash = may_be_known.then(hash).transpose()?;
    let same = early_hash.and_then(|hash| {
        let has_hash = |file: &&KnownFile| file.hash == Some(hash);
        let twin = || twins.iter().filter(has_hash).find(|twin| vanished.claim(twin));
        let at_path = own.filter(has_hash).or_else(twin).cloned();
        at_path.or_else(|| vanished.claim_by_hash(path, bytes, hash))
    });
    match same {
        Some(file) if file.recipe == job.layout.recipe() && !job.reread => Ok(Outcome::Known(file)),
        replaces => {
            let (tracks, warning) = analyse(path, &job.layout, heartbeat)?;
            let hash = early_hash.map_or_else(hash, Ok)?;
            Ok(Outcome::Analysed { replaces, hash, warning, tracks })
        }
    }
}

pub fn hash_of(path: &Path, heartbeat: &Heartbeat<'_>) -> io::Result<[u8; 32]> {
    let (file, mut hasher) = (File::open(path)?, blake3::Hasher::new());
    loop {
        let before = hasher.count();
        if hasher.update_reader((&file).take(HASHED_CHUNK_BYTES))?.count() == before {
            return Ok(hasher.finalize().into());
        }
        if heartbeat().is_break() {
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
}
